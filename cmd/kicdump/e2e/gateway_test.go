package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"sigs.k8s.io/yaml"
)

type entity = map[string]any

// A gateway answers as the Admin API of Kong 3.9.3 was seen to. Each post gets a new hash, new times and new IDs for
// what has none. With a database it has lists in place of /config, and the controller's entities have its tag.
type gateway struct {
	address     net.Addr
	hasDatabase bool
	// isSilent has it fail to give its config. afterExport, if set, is called once it has given that.
	isSilent    bool
	afterExport func()

	mu    sync.Mutex
	hash  string
	lists map[string][]entity
}

const controllerTag = "managed-by-ingress-controller"

func startGateway(t *testing.T, hasDatabase bool) *gateway {
	g := &gateway{hasDatabase: hasDatabase}
	g.restart()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/config" && g.afterExport != nil {
			defer g.afterExport()
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		replies := map[string]string{}
		if reply := g.replyTo(r); reply != nil {
			text, _ := json.Marshal(reply)
			replies[r.URL.Path] = string(text)
		}
		readOnly(t, replies)(w, r)
	}))
	t.Cleanup(server.Close)
	g.address = server.Listener.Addr()
	return g
}

func (g *gateway) restart() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hash, g.lists = strings.Repeat("0", 32), map[string][]entity{}
}

// post takes a config as the controller renders it.
func (g *gateway) post(t *testing.T, config string) {
	g.restart()
	var nested entity
	if err := json.Unmarshal([]byte(config), &nested); err != nil {
		t.Fatal(err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hash = fmt.Sprintf("%.16x", rand.Text())
	g.unnest(nested, "")
}

func (g *gateway) unnest(parent entity, link string) {
	for _, list := range strings.Fields("services routes upstreams targets consumers keyauth_credentials plugins") {
		items, _ := parent[list].([]any)
		delete(parent, list)
		for _, item := range items {
			e := item.(entity)
			if tags, _ := e["tags"].([]any); g.hasDatabase {
				e["tags"] = append(tags, controllerTag)
			}
			if link != "" {
				e[link] = entity{"id": parent["id"]}
			}
			g.store(list, e)
			g.unnest(e, strings.TrimSuffix(list, "s"))
		}
	}
}

func (g *gateway) store(list string, e entity) {
	if e["id"] == nil {
		e["id"] = uuid.NewString()
	}
	e["created_at"] = time.Now().UnixNano()
	g.lists[list] = append(g.lists[list], e)
}

// add makes an entity as someone does through the Admin API.
func (g *gateway) add(list string, e entity) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.store(list, e)
}

func (g *gateway) replyTo(r *http.Request) any {
	database := map[bool]string{false: "off", true: "postgres"}[g.hasDatabase]
	parts := strings.Split(r.URL.Path, "/")[1:]
	switch list := parts[len(parts)-1]; {
	case list == "":
		return entity{"version": "3.9.3", "configuration": entity{
			"database": database, "role": "traditional", "router_flavor": "traditional",
			"proxy_listen": []string{"0.0.0.0:8000"}, "stream_listen": []string{"off"}, "trusted_ips": entity{},
		}}
	case list == "status" && !g.hasDatabase:
		return entity{"configuration_hash": g.hash}
	case list == "config" && !g.hasDatabase && !g.isSilent:
		export, _ := yaml.Marshal(g.lists)
		return entity{"config": "_format_version: '3.0'\n_transform: false\n" + string(export)}
	case g.hasDatabase && parts[0] != "schemas":
		isOther := func(e entity) bool {
			tags, _ := e["tags"].([]any)
			return r.FormValue("tags") != "" && !slices.Contains(tags, any(r.FormValue("tags"))) ||
				list == "targets" && e["upstream"].(entity)["id"] != parts[1]
		}
		all := g.lists[strings.Replace(list, "key-auths", "keyauth_credentials", 1)]
		return entity{"data": slices.DeleteFunc(append([]entity{}, all...), isOther), "next": nil}
	}
	return nil
}
