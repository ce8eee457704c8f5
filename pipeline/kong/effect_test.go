package kong

import (
	"slices"
	"testing"
)

func TestTheNarrowestPluginThatCanRunDoes(t *testing.T) {
	global := &Plugin{Name: "cors"}
	onService := &Plugin{Name: "cors", Service: "s"}
	onRoute := &Plugin{Name: "cors", Route: "r"}
	disabled := &Plugin{Name: "key-auth", Route: "r", Enabled: new(false)}
	auth := &Plugin{Name: "key-auth", Service: "s", Protocols: []string{"https"}}
	forStreams := &Plugin{Name: "ip-restriction", Route: "r", Protocols: []string{"tcp"}}
	forAll := &Plugin{Name: "ip-restriction"}
	forConsumer := &Plugin{Name: "rate-limiting", Route: "r", Consumer: "c"}
	config := Config{Plugins: []*Plugin{
		global, onService, onRoute, disabled, auth, forStreams, forAll, forConsumer,
		{Name: "acl", Route: "other"},
		{Name: "rate-limiting", ConsumerGroup: "g"},
	}}
	index, service, route := config.IndexPlugins(), &Service{Name: "s"}, &Route{Name: "r"}
	want := []Effect{
		{Plugin: onRoute, Scope: "route"},
		{Plugin: disabled, Scope: "route", Disabled: true},
		{Plugin: forStreams, Scope: "route", OtherProtocols: true},
		{Plugin: onService, Scope: "service", Overridden: true},
		{Plugin: auth, Scope: "service"},
		{Plugin: global, Scope: "global", Overridden: true},
		{Plugin: forAll, Scope: "global"},
	}
	if got := index.On(service, route); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	first, count := index.ForConsumers(service, route, 1)
	if count != 2 || !slices.Equal(first, []Effect{{Plugin: forConsumer, Scope: "route"}}) {
		t.Errorf("the first of %d for consumers is %v", count, first)
	}
}

func TestAPluginWithNoProtocolsHasThoseOfItsSchema(t *testing.T) {
	stream := &Route{Protocols: []string{"tcp"}}
	for name, want := range map[string]bool{"key-auth": false, "ip-restriction": true, "home-made": true} {
		if got := (&Plugin{Name: name}).fits(stream); got != want {
			t.Errorf("%s runs on a stream: %v, want %v", name, got, want)
		}
	}
}
