package kong

import (
	"slices"
	"testing"

	"k8s.io/utils/ptr"
)

func TestTheNarrowestEnabledPluginRuns(t *testing.T) {
	global, onService, onRoute := &Plugin{Name: "cors"}, &Plugin{Name: "cors", Service: "s"}, &Plugin{Name: "cors", Route: "r"}
	auth := &Plugin{Name: "key-auth", Service: "s"}
	config := Config{Plugins: []*Plugin{
		global, onService, onRoute, auth,
		{Name: "key-auth", Route: "r", Enabled: ptr.To(false)}, {Name: "acl", Route: "other"}, {Name: "rate-limiting", Route: "r", Consumer: "c"},
	}}
	got := config.IndexPlugins().On(&Service{Name: "s"}, &Route{Name: "r"})
	want := []Effect{{onRoute, []*Plugin{onService, global}}, {Plugin: auth}}
	if !slices.EqualFunc(got, want, func(a, b Effect) bool { return a.Plugin == b.Plugin && slices.Equal(a.Overrides, b.Overrides) }) {
		t.Errorf("got %v, want %v", got, want)
	}
}
