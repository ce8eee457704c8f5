package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// pageOf has some applications, each with a route, a plugin, three targets and a Secret.
func pageOf(applications int) Page {
	page, model := Page{Pass: pipeline.NewPass(), Version: "v1"}, &kong.Config{}
	for i := range applications {
		name := fmt.Sprint("app-", i)
		from := func(kind string) object.Place {
			return object.Place{Object: object.Ref{Kind: kind, Namespace: "team", Name: name}}
		}
		route := &kong.Route{Name: "team." + name + ".route", Hosts: []string{name + ".example.com"}, Paths: []string{`~/v\d+$`}, Origin: kong.From(from("Ingress"))}
		model.Services = append(model.Services, &kong.Service{
			Name: "team." + name + ".80", Host: name + ".svc", Routes: []*kong.Route{route}, Backends: []kong.Backend{{Target: from("Service").Object}},
		})
		model.Plugins = append(model.Plugins, &kong.Plugin{Name: "cors", Route: route.Name, Origin: kong.From(from("KongPlugin"))})
		model.Upstreams = append(model.Upstreams, &kong.Upstream{
			Name: name + ".svc", Targets: []*kong.Target{{Target: "192.0.2.1:80"}, {Target: "192.0.2.2:80"}, {Target: "192.0.2.3:80"}},
		})
		page.Replaced = append(page.Replaced, redact.Replacement{Place: "Secret/team/" + name + " data[key]", Rule: "secret"})
	}
	page.Pass.Model = model
	return page
}

// flowsIn reads the data of a page as a browser would: up to the first end tag.
func flowsIn(t *testing.T, page Page) []flow {
	t.Helper()
	var html bytes.Buffer
	if err := page.Write(&html); err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(html.String(), `id="data">`)
	text, _, _ = strings.Cut(text, "</script")
	var got struct{ Flows []flow }
	if err := json.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	return got.Flows
}

func TestFlows(t *testing.T) {
	page := pageOf(2)
	model := page.Pass.Model
	model.Plugins = model.Plugins[:1]
	model.Services[0].Routes[0].Hosts = []string{"</script>"}
	model.Services[1].Routes[0] = &kong.Route{Name: "tcp", Destinations: []kong.Destination{{Port: 9000}}, Origin: model.Services[1].Routes[0].Origin}
	model.Services[0].Routes[0].Headers = map[string][]string{"X-Tenant": {"a"}}
	model.Upstreams[1].Targets = nil
	for _, address := range strings.Fields("a b c d e f g") {
		model.Upstreams[1].Targets = append(model.Upstreams[1].Targets, &kong.Target{Target: address})
	}
	ref := func(kind, name string) object.Ref { return object.Ref{Kind: kind, Namespace: "team", Name: name} }
	want := []flow{{
		Object: ref("Ingress", "app-0"), Hosts: []string{"</script>"}, Route: "team.app-0.route", Match: []string{`~/v\d+$`, "header X-Tenant"}, Plugins: []string{"cors"},
		Service: "team.app-0.80", Targets: []string{"192.0.2.1:80", "192.0.2.2:80", "192.0.2.3:80"},
		Parts: []object.Ref{ref("Service", "app-0"), ref("KongPlugin", "app-0")},
	}, {
		Object: ref("Ingress", "app-1"), Route: "tcp", Match: []string{"port 9000"},
		Service: "team.app-1.80", Targets: []string{"a", "b", "c", "d", "e", "and 2 more"}, Parts: []object.Ref{ref("Service", "app-1")},
	}}
	if diff := cmp.Diff(want, flowsIn(t, page)); diff != "" {
		t.Error(diff)
	}
	if got := flowsIn(t, pageOf(0)); len(got) > 0 {
		t.Errorf("an empty model has the flows %v", got)
	}
}

func BenchmarkWrite(b *testing.B) {
	page := pageOf(10_000)
	for b.Loop() {
		var html bytes.Buffer // As a bundle has it.
		if err := page.Write(&html); err != nil {
			b.Fatal(err)
		}
		b.SetBytes(int64(html.Len()))
	}
}
