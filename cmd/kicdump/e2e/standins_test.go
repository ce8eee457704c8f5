package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"sigs.k8s.io/yaml"
)

// readOnly serves JSON by path, and fails the test on any request but GET.
func readOnly(t *testing.T, replies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("a stand-in was sent %s %s", r.Method, r.URL)
		}
		reply, found := replies[r.URL.Path]
		w.Header().Set("Content-Type", "application/json")
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, cmp.Or(reply, `{"message":"Not found"}`))
	}
}

const kongToken = "made-up-admin-token"

// kongStandIn answers as a DB-less Kong that holds a config or, given none, as one that was never configured.
func kongStandIn(t *testing.T, config string) net.Addr {
	hash := "0123456789abcdef0123456789abcdef"
	if config == "" {
		hash = "00000000000000000000000000000000"
	}
	export, _ := json.Marshal(map[string]string{
		"config": "_transform: false\n" + cmp.Or(config, "_format_version: '3.0'\n"),
	})
	replies := readOnly(t, map[string]string{
		"/": `{"version": "3.9.3",
			"plugins": {"available_on_server": {"key-auth": {}, "rate-limiting": {}, "response-transformer": {}}},
			"configuration": {
			"database": "off", "router_flavor": "traditional", ` +
			`"proxy_listen": ["0.0.0.0:8000"], "stream_listen": ["off"], "trusted_ips": {}}}`,
		"/status": `{"configuration_hash": "` + hash + `"}`,
		"/config": string(export),
	})
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Kong-Admin-Token") != kongToken {
			t.Errorf("%s %s came without the controller's token", r.Method, r.URL)
		}
		replies(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr()
}

// controllerStandIn answers as the debug server of a controller whose last push was refused over the example's new
// consumer.
func controllerStandIn(t *testing.T, config string) net.Addr {
	content, err := yaml.YAMLToJSON([]byte(config))
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(readOnly(t, map[string]string{
		"/debug/config/successful": fmt.Sprintf(`{"hash": "\ufffd", "config": %s}`, content),
		"/debug/config/fallback":   `{"status": "not-triggered"}`,
		"/debug/config/raw-error": `{"code": 14, "message": "declarative config is invalid: {}", "fields": {}, ` +
			`"flattened_errors": [{
			"entity_type": "consumer", ` +
			`"entity_tags": ["k8s-name:billing-app", "k8s-namespace:billing", "k8s-kind:KongConsumer"],
			"entity": {"keyauth_credentials": [{"key": "made-up-billing-key"}]},
			"errors": [{"type": "entity", ` +
			`"message": "uniqueness violation: 'consumers' entity ` +
			`with username set to 'mobile-app' already declared"}]}]}`,
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr()
}

// forwardingNode adds a node that forwards ports, given as POD:PORT, to stand-ins.
func forwardingNode(t *testing.T, c *cluster, ports map[string]net.Addr) {
	standInNode(t, c, "/portForward/{namespace}/{pod}", func(w http.ResponseWriter, r *http.Request) {
		if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
			t.Error(err)
			return
		}
		var problems httpstream.Stream
		onStream := func(stream httpstream.Stream, replied <-chan struct{}) error {
			if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeError {
				problems = stream
				return nil
			}
			go func() {
				<-replied
				relay(stream, problems, ports[r.PathValue("pod")+":"+stream.Headers().Get(corev1.PortHeader)])
			}()
			return nil
		}
		connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, onStream)
		if connection != nil {
			<-connection.CloseChan()
		}
	})
}

// loggingNode adds a node on which every container has printed this log.
func loggingNode(t *testing.T, c *cluster, log string) {
	standInNode(t, c, "GET /containerLogs/", func(w http.ResponseWriter, r *http.Request) {
		for line := range strings.Lines(log) {
			if r.FormValue("timestamps") == "true" {
				line = "2030-01-01T00:00:00.123456789Z " + line
			}
			_, _ = io.WriteString(w, line)
		}
	})
}

// standInNode adds the node stand-in, whose kubelet serves one kind of request.
func standInNode(t *testing.T, c *cluster, pattern string, serve http.HandlerFunc) {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the kubelet was sent %s %s", r.Method, r.URL)
	})
	mux.HandleFunc(pattern, serve)
	kubelet := httptest.NewTLSServer(mux)
	t.Cleanup(kubelet.Close)
	_, port, _ := net.SplitHostPort(kubelet.Listener.Addr().String())
	c.apply(t, `
apiVersion: v1
kind: Node
metadata: {name: stand-in}
status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: `+port+`}}}
`)
}

func relay(data, problems httpstream.Stream, to net.Addr) {
	defer data.Close()
	defer problems.Close()
	if to == nil {
		_, _ = io.WriteString(problems, "nothing listens on that port")
		return
	}
	if pod, err := net.Dial("tcp", to.String()); err == nil {
		go func() {
			_, _ = io.Copy(pod, data)
			pod.Close()
		}()
		_, _ = io.Copy(data, pod)
	}
}
