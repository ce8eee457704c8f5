package load

import (
	"net/http"
	"testing"

	"k8s.io/client-go/rest"
)

func TestOnlyAPodsOwnConfigLetsItDialPods(t *testing.T) {
	pod := rest.Config{Host: "https://api.test:443", BearerTokenFile: "/serviceaccount/token"}
	inPod := func() (*rest.Config, error) { return &pod, nil }
	outside := func() (*rest.Config, error) { return nil, rest.ErrNotInCluster }
	elsewhere := pod
	elsewhere.Host = "https://other.test"
	proxied := pod
	proxied.Proxy = http.ProxyFromEnvironment

	for name, c := range map[string]struct {
		config rest.Config
		own    func() (*rest.Config, error)
		want   bool
	}{
		"its own":                       {pod, inPod, true},
		"in no pod":                     {pod, outside, false},
		"another server":                {elsewhere, inPod, false},
		"a kubeconfig with its address": {rest.Config{Host: pod.Host, BearerToken: "other"}, inPod, false},
		"its address, behind a proxy":   {proxied, inPod, false},
	} {
		if got := isOwn(&c.config, c.own); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
