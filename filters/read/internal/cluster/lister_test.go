package cluster_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// fakeAPI is a cluster with these handlers, by the last part of the path. All other lists are empty.
type fakeAPI map[string]http.HandlerFunc

func (f fakeAPI) connect(t *testing.T) *read.Cluster {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if handle := f[path.Base(r.URL.Path)]; handle != nil {
			handle(w, r)
		} else {
			fmt.Fprint(w, `{"items": []}`)
		}
	}))
	t.Cleanup(server.Close)
	cluster, err := read.NewCluster(&rest.Config{Host: server.URL, QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func collectFrom(t *testing.T, cluster *read.Cluster, how read.Collection) (held []string, gaps []pipeline.Gap) {
	t.Helper()
	pass := pipeline.NewPass()
	if err := cluster.Collect(t.Context(), pass, how); err != nil {
		t.Fatal(err)
	}
	for _, o := range pass.Objects.All() {
		held = append(held, o.GetName())
	}
	slices.Sort(held)
	return held, pass.Gaps
}

// listPage answers with objects of a kind, each given as the JSON of its fields, from within its metadata on.
func listPage(kind, next string, items ...string) http.HandlerFunc {
	gvk := pipeline.KindNamed(kind).GroupVersionKind()
	for i, item := range items {
		items[i] = fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"namespace": "shop", %s}`,
			gvk.GroupVersion(), kind, item)
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"apiVersion": %q, "kind": "%sList", "metadata": {"continue": %q}, "items": [%s]}`,
			gvk.GroupVersion(), kind, next, strings.Join(items, ","))
	}
}

func failWith(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", code) }
}

// inTurn lets each handler answer once, and the last from then on.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var calls atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) { handlers[min(int(calls.Add(1)), len(handlers))-1](w, r) }
}

func TestCollect(t *testing.T) {
	first, last := listPage("Service", "more", `"name": "a"}`), listPage("Service", "", `"name": "b"}`)
	serving := func(resource string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"groupVersion": "configuration.konghq.com/v1", "resources": [{"name": %q}]}`, resource)
		}
	}
	for name, test := range map[string]struct {
		api  fakeAPI
		held []string
		gaps []pipeline.Gap
	}{
		"pages": {api: fakeAPI{"services": inTurn(first, last)}, held: []string{"a", "b"}},
		"faults that pass": {
			api:  fakeAPI{"services": inTurn(failWith(429), first, failWith(503), last)},
			held: []string{"a", "b"},
		},
		"an expired token": {api: fakeAPI{"services": inTurn(first, failWith(410), last)}, held: []string{"b"}},
		"a later page fails": {
			api:  fakeAPI{"services": inTurn(first, failWith(400))},
			gaps: []pipeline.Gap{{Kind: "Service", Reason: "the list failed: BadRequest"}},
		},
		"a portal's page": {
			api: fakeAPI{
				"services": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Log in</html>") },
			},
			gaps: []pipeline.Gap{{Kind: "Service", Reason: "the list failed: no whole reply"}},
		},
		"a missing CRD": {api: fakeAPI{"kongplugins": failWith(404)}},
		"a forbidden CRD": {
			api:  fakeAPI{"kongplugins": failWith(403), "v1": serving("kongplugins")},
			gaps: []pipeline.Gap{{Kind: "KongPlugin", Reason: pipeline.Forbidden}},
		},
		"a forbidden CRD that is missing": {
			api: fakeAPI{"kongplugins": failWith(403), "v1": serving("kongconsumers")},
		},
		"a forbidden CRD in a missing version": {api: fakeAPI{"kongplugins": failWith(403), "v1": failWith(404)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			held, gaps := collectFrom(t, test.api.connect(t), read.Collection{})
			if diff := cmp.Diff(test.held, held) + cmp.Diff(test.gaps, gaps); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCollectHoldsOnlyTheSecretsInUse(t *testing.T) {
	secrets := listPage("Secret", "",
		`"name": "credential"}`, `"name": "bystander"}`, `"name": "for-an-overlay"}`,
		`"name": "ca", "labels": {"konghq.com/ca-cert": "true"}}`)
	api := fakeAPI{
		"kongconsumers": listPage("KongConsumer", "",
			`"name": "app"}, "username": "app", "credentials": ["credential"]`),
		"configmaps": listPage("ConfigMap", "", `"name": "credential"}`),
		"secrets": func(w http.ResponseWriter, r *http.Request) {
			if got := r.URL.Query().Get("fieldSelector"); got != "type!=helm.sh/release.v1" {
				t.Errorf("the field selector %q has the server send Helm's releases", got)
			}
			if got := r.URL.Query().Get("resourceVersion"); got != "0" {
				t.Errorf("the version %q has the server load Helm's releases from etcd", got)
			}
			secrets(w, r)
		},
	}
	also := []object.Ref{{Kind: "Secret", Namespace: "shop", Name: "for-an-overlay"}}
	held, _ := collectFrom(t, api.connect(t), read.Collection{Also: also})
	if diff := cmp.Diff([]string{"app", "ca", "credential", "for-an-overlay"}, held); diff != "" {
		t.Error(diff)
	}
}

func TestCollectMarksAFailedSearchForTheController(t *testing.T) {
	cluster := fakeAPI{"pods": failWith(410)}.connect(t)
	all := func(*struct{}) bool { return true }
	if _, err := read.List(t.Context(), cluster, "/api/v1/pods", url.Values{}, all); err == nil {
		t.Fatal("the list did not fail")
	}
	if _, gaps := collectFrom(t, cluster, read.Collection{}); len(gaps) != 1 || gaps[0].Kind != "Pod" {
		t.Errorf("the gaps are %v, want one for pods", gaps)
	}
}

// withRoleInShop answers as to a user who may list only in that namespace.
func withRoleInShop(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.HasSuffix(r.URL.Path, "/namespaces/shop/services"):
		listPage("Service", "", `"name": "cart"}`)(w, r)
	case strings.Contains(r.URL.Path, "/namespaces/shop/"):
		fmt.Fprint(w, `{"items": []}`)
	default:
		failWith(http.StatusForbidden)(w, r)
	}
}

func TestCollectFallsBackToOneNamespace(t *testing.T) {
	cluster := clusterOf(t, withRoleInShop, nil)
	pass := pipeline.NewPass()
	if err := cluster.Collect(t.Context(), pass, read.Collection{Namespace: "shop"}); err != nil {
		t.Fatal(err)
	}
	here := object.Ref{Kind: "Service", Namespace: "shop", Name: "cart"}
	elsewhere := object.Ref{Kind: "Service", Namespace: "billing", Name: "cart"}
	if pass.Objects.Find(here) == nil || pass.Unknown(here) || !pass.Unknown(elsewhere) {
		t.Errorf("it read %d objects, with the gaps %v", len(pass.Objects.All()), pass.Gaps)
	}

	err := cluster.Collect(t.Context(), pipeline.NewPass(), read.Collection{Namespace: "default"})
	if !strings.Contains(fmt.Sprint(err), "every list is forbidden") {
		t.Errorf("in another namespace, the error is %v", err)
	}
}

func TestAPanicWhileCollectingIsNotQuoted(t *testing.T) {
	how := read.Collection{Progress: func(int) { panic("CANARY") }}
	text := fmt.Sprint(fakeAPI{}.connect(t).Collect(t.Context(), pipeline.NewPass(), how))
	if !strings.Contains(text, "internal error") || strings.Contains(text, "CANARY") {
		t.Errorf("the error is %s", text)
	}
}
