package live_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

// replies serves bodies by path and query, or else by path, and fails the test on anything but GET.
// An empty body is a 204.
func replies(t *testing.T, bodies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s was sent", r.Method, r.URL)
		}
		body, found := bodies[r.URL.RequestURI()]
		if !found {
			body, found = bodies[r.URL.Path]
		}
		w.Header().Set("Content-Type", "application/json")
		switch {
		case !found:
			w.WriteHeader(http.StatusNotFound)
		case body == "":
			w.WriteHeader(http.StatusNoContent)
		default:
			_, _ = io.WriteString(w, body)
		}
	}
}

func kongReplies(database, hash string) map[string]string {
	return map[string]string{
		"/": `{"version": "3.9.3", "plugins": {"available_on_server": {"cors": {}}},
			"configuration": {"database": "` + database + `", "router_flavor": "expressions",
				"proxy_listen": ["0.0.0.0:8443 ssl"], "stream_listen": ["off"], "trusted_ips": {}}}`,
		"/status": `{"configuration_hash": "` + strings.Repeat(hash, 32) + `"}`,
		"/config": `{"config": "` + hash + `"}`,
	}
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func connect(t *testing.T, url string, access live.Access) *live.Admin {
	t.Helper()
	admin, err := live.NewAdmin(url, access)
	if err != nil {
		t.Fatal(err)
	}
	return admin
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "CANARY") {
		t.Errorf("the error is %v, want one with %q and no secret", err, part)
	}
}

func TestAGatewayThatWasNeverConfiguredIsNoBaseline(t *testing.T) {
	for _, database := range []string{"off", "postgres"} {
		admin := connect(t, serve(t, replies(t, kongReplies(database, "0"))).URL, live.Access{})
		_, err := admin.Config(t.Context(), pipeline.DefaultSettings())
		wantError(t, err, "never been configured")
	}
}

func TestADatabaseIsReadPageByPage(t *testing.T) {
	const query = "size=1000&tags=managed-by-ingress-controller"
	bodies := kongReplies("postgres", "0")
	bodies["/team/services?"+query] = `{"data": [{"name": "a"}], "offset": "x="}`
	bodies["/team/services?offset=x%3D&"+query] = `{"data": [{"name": "b"}], "next": null}`
	bodies["/team/routes?"+query] = `{"data": {}}`
	bodies["/team/upstreams?"+query] = `{"data": [{"id": "u"}]}`
	bodies["/team/upstreams/u/targets"] = `{"data": [{"target": "t"}]}`
	bodies["/team/key-auths?"+query] = `{"data": [{"key": "k"}]}`
	settings := pipeline.DefaultSettings()
	settings.Workspace = "team"
	reply, err := connect(t, serve(t, replies(t, bodies)).URL, live.Access{}).Config(t.Context(), settings)
	var got struct{ Config string }
	if err := errors.Join(err, json.Unmarshal(reply, &got)); err != nil {
		t.Fatal(err)
	}
	const want = `{"_format_version":"3.0","keyauth_credentials":[{"key":"k"}],` +
		`"services":[{"name":"a"},{"name":"b"}],"targets":[{"target":"t"}],"upstreams":[{"id":"u"}]}`
	if got.Config != want {
		t.Errorf("got  %s\nwant %s", got.Config, want)
	}
}

func TestCredentialsFollowNoRedirect(t *testing.T) {
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the redirect was followed")
	}))
	server := serve(t, http.RedirectHandler(elsewhere.URL+"/CANARY", http.StatusTemporaryRedirect))
	access := live.Access{Header: http.Header{"Kong-Admin-Token": {"CANARY"}}}
	admin := connect(t, strings.Replace(server.URL, "//", "//user:CANARY@", 1), access)
	_, err := admin.Config(t.Context(), pipeline.DefaultSettings())
	wantError(t, err, "it answered 307")
	if admin.Name != server.URL {
		t.Errorf("its name is %s", admin.Name)
	}
}

func needsToken(token string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Kong-Admin-Token") != token {
			http.Error(w, "CANARY", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func TestAccessTakesACAAndAToken(t *testing.T) {
	server := httptest.NewTLSServer(needsToken("sesame", replies(t, kongReplies("off", "a"))))
	defer server.Close()
	settings := pipeline.DefaultSettings()
	wantError(t, connect(t, server.URL, live.Access{}).Learn(t.Context(), &settings), "not trusted")

	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	access := live.Access{CA: string(ca)}
	wantError(t, connect(t, server.URL, access).Learn(t.Context(), &settings), "--kong-admin-token-file")

	access.Header = http.Header{"Kong-Admin-Token": {"sesame"}}
	err := connect(t, server.URL, access).Learn(t.Context(), &settings)
	got := fmt.Sprintln(err, settings.KongVersion, settings.RouterFlavor, settings.KongListeners)
	if got != "<nil> 3.9.3 expressions map[8443:HTTPS]\n" {
		t.Errorf("got %s", got)
	}
}

// selfSigned makes a self-signed certificate and its key, in PEM.
func selfSigned(t *testing.T, names ...string) (cert, key string) {
	t.Helper()
	public, private, keyErr := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: names}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(keyErr, certErr, err); err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

// serveOnlyTo starts a Kong that lets in only the client with this certificate.
func serveOnlyTo(t *testing.T, cert string) *httptest.Server {
	server := httptest.NewUnstartedServer(replies(t, kongReplies("off", "a")))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AppendCertsFromPEM([]byte(cert))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestAccessTakesAClientCertificate(t *testing.T) {
	cert, key := selfSigned(t)
	strangersCert, strangersKey := selfSigned(t)
	server, settings := serveOnlyTo(t, cert), pipeline.DefaultSettings()
	learn := func(cert, key string) error {
		return connect(t, server.URL, live.Access{Cert: cert, Key: key, SkipVerify: true}).Learn(t.Context(), &settings)
	}
	wantError(t, learn("", ""), "the connection failed")
	wantError(t, learn(strangersCert, strangersKey), "the connection failed")
	if err := learn(cert, key); err != nil || settings.KongVersion != "3.9.3" {
		t.Errorf("with the certificate, the version is %s and the error %v", settings.KongVersion, err)
	}
	for _, access := range []live.Access{
		{Cert: cert}, {Key: key}, {Cert: cert, Key: strangersKey}, {Cert: cert, Key: "CANARY"},
	} {
		_, err := live.NewAdmin(server.URL, access)
		wantError(t, err, "not a pair")
	}
}

func TestLoadSparesAKongInUse(t *testing.T) {
	for name, c := range map[string]struct {
		database, hash string
		force          bool
		status         int
		want           string
	}{
		"empty": {"off", "0", false, http.StatusCreated, "1 posted, refusal , error <nil>"},
		"in use": {
			"off", "a", false, http.StatusCreated, "0 posted, refusal , error this Kong already has a config",
		},
		"forced":   {"off", "a", true, http.StatusCreated, "1 posted, refusal , error <nil>"},
		"refused":  {"off", "0", false, http.StatusBadRequest, "1 posted, refusal {}, error <nil>"},
		"too big":  {"off", "0", false, http.StatusRequestEntityTooLarge, "1 posted, refusal , error it answered 413"},
		"database": {"postgres", "0", true, http.StatusCreated, "0 posted, refusal , error this Kong has a database"},
	} {
		var posts atomic.Int32
		mux := http.NewServeMux()
		mux.Handle("/", replies(t, kongReplies(c.database, c.hash)))
		mux.HandleFunc("POST /config", func(w http.ResponseWriter, _ *http.Request) {
			posts.Add(1)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, "{}")
		})
		refusal, err := connect(t, serve(t, mux).URL, live.Access{}).Load(t.Context(), []byte("{}"), c.force)
		got := fmt.Sprintf("%d posted, refusal %s, error %v", posts.Load(), refusal, err)
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestOnlyTheDataPlanesOfTodayCount(t *testing.T) {
	reply := fmt.Sprintf(`{"next": null, "data": [
		{"hostname": "b", "last_seen": %[1]d, "sync_status": "plugin_set_incompatible"},
		{"hostname": "a", "last_seen": %[1]d, "sync_status": "normal"},
		{"hostname": "gone", "last_seen": 1, "sync_status": "normal"}]}`, time.Now().Unix())
	server := serve(t, replies(t, map[string]string{"/clustering/data-planes": reply}))
	planes, err := connect(t, server.URL, live.Access{}).DataPlanes(t.Context())
	got := fmt.Sprint(err)
	for _, plane := range planes {
		got += fmt.Sprintf(", %s %s", plane.Name, plane.Condition)
	}
	if got != "<nil>, a healthy, b unhealthy" {
		t.Errorf("got %s", got)
	}
}
