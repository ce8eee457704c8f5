package live

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

type kongRoot struct {
	Version       string `json:"version"`
	Configuration struct {
		Database        string        `json:"database"`
		RouterFlavor    string        `json:"router_flavor"`
		ProxyListeners  kongListeners `json:"proxy_listeners"`
		StreamListeners kongListeners `json:"stream_listeners"`
	} `json:"configuration"`
	Plugins struct {
		Available map[string]json.RawMessage `json:"available_on_server"`
	} `json:"plugins"`
}

type kongListeners []struct {
	Port int  `json:"port"`
	SSL  bool `json:"ssl"`
}

// UnmarshalJSON takes {} for none, as Lua writes an empty list.
func (l *kongListeners) UnmarshalJSON(data []byte) error {
	type plain kongListeners
	if bytes.HasPrefix(data, []byte("{")) {
		return nil
	}
	return json.Unmarshal(data, (*plain)(l))
}

func (a *Admin) describe(ctx context.Context) (root kongRoot, err error) {
	if err = a.getJSON(ctx, "/", smallReply, &root); err == nil && root.Version == "" {
		err = errors.New("it does not answer as Kong does")
	}
	return root, err
}

// Learn sets what the controller learns from Kong: its version and router. It also takes its listeners and plugins.
func (a *Admin) Learn(ctx context.Context, settings *pipeline.Settings) error {
	root, err := a.describe(ctx)
	if err != nil {
		return err
	}
	// A value that is not understood leaves the default, and shows as having no origin.
	_ = settings.Set("kong-version", root.Version, "Kong's Admin API")
	_ = settings.Set("router-flavor", root.Configuration.RouterFlavor, "Kong's Admin API")
	settings.KongPlugins = slices.Sorted(maps.Keys(root.Plugins.Available))
	if len(root.Configuration.ProxyListeners)+len(root.Configuration.StreamListeners) == 0 {
		return nil
	}
	settings.KongListeners = map[int]string{}
	for _, l := range root.Configuration.StreamListeners {
		settings.KongListeners[l.Port] = map[bool]string{false: "TCP", true: "TLS"}[l.SSL]
	}
	for _, l := range root.Configuration.ProxyListeners {
		settings.KongListeners[l.Port] = map[bool]string{false: "HTTP", true: "HTTPS"}[l.SSL]
	}
	return nil
}

// AddSchemas gives a pass the schemas of the plugins and custom entities among objects, where the built-in ones will not do.
// One that cannot be had is left out, and validation says so.
func (a *Admin) AddSchemas(ctx context.Context, pass *pipeline.Pass, objects *object.Store) {
	isBuiltIn := pass.Settings.HasBuiltInSchemas()
	asked := map[string]bool{}
	fetch := func(path, name string, add func(string, *kong.Field)) {
		var schema kong.Field
		if !asked[path+name] && a.getJSON(ctx, path+url.PathEscape(name), smallReply, &schema) == nil && len(schema.Fields) > 0 {
			add(name, &schema)
		}
		asked[path+name] = true
	}
	for _, o := range objects.All() {
		switch o := o.(type) {
		case crd.Plugin:
			if name := o.Spec().Plugin; pass.Schemas.Plugins[name] == nil && (!isBuiltIn || pass.Schemas.Plugin(name) == nil) {
				fetch("/schemas/plugins/", name, pass.Schemas.AddPlugin)
			}
		case *crd.KongCustomEntity:
			if pass.Schemas.Entity(o.Spec.Type) == nil {
				fetch("/schemas/", o.Spec.Type, pass.Schemas.AddEntity)
			}
		}
	}
}

// hash gives the hash of the config that a DB-less Kong holds. It is empty if Kong was never configured, or has a database.
func (a *Admin) hash(ctx context.Context) (string, error) {
	var status struct {
		Hash string `json:"configuration_hash"`
	}
	err := a.getJSON(ctx, "/status", smallReply, &status)
	if strings.Trim(status.Hash, "0") == "" {
		return "", err
	}
	return status.Hash, err
}

var errNeverConfigured = errors.New("it has never been configured")

// Config returns what Kong is serving, in the form of GET /config. From a Kong with a database, it takes the entities that have the settings' tags.
func (a *Admin) Config(ctx context.Context, settings pipeline.Settings) ([]byte, error) {
	root, err := a.describe(ctx)
	if err != nil {
		return nil, err
	}
	if root.Configuration.Database != "off" {
		return a.listEntities(ctx, settings)
	}
	if hash, err := a.hash(ctx); err != nil || hash == "" {
		return nil, cmp.Or(err, errNeverConfigured)
	}
	return a.get(ctx, "/config", largeReply)
}

// entityPaths maps entity types to their lists. Those of plugins and of Enterprise may be absent.
var entityPaths = map[string]string{
	"services": "services", "routes": "routes", "upstreams": "upstreams", "plugins": "plugins", "consumers": "consumers",
	"certificates": "certificates", "snis": "snis", "ca_certificates": "ca_certificates", "vaults": "vaults", "consumer_groups": "consumer_groups",
	"keyauth_credentials": "key-auths", "basicauth_credentials": "basic-auths", "hmacauth_credentials": "hmac-auths",
	"jwt_secrets": "jwts", "oauth2_credentials": "oauth2", "acls": "acls", "mtls_auth_credentials": "mtls-auths",
}

func (a *Admin) listEntities(ctx context.Context, settings pipeline.Settings) ([]byte, error) {
	prefix := strings.TrimSuffix("/"+url.PathEscape(settings.Workspace), "/") + "/"
	lists := map[string][]map[string]any{}
	for entityType, path := range entityPaths {
		entities, err := a.list(ctx, prefix+path, settings.FilterTags)
		if err != nil && !errors.Is(err, statusError(http.StatusNotFound)) {
			return nil, err
		}
		lists[entityType] = entities
	}
	for _, certificate := range lists["certificates"] {
		delete(certificate, "snis") // They have a list of their own.
	}
	for _, upstream := range lists["upstreams"] {
		targets, err := a.list(ctx, fmt.Sprint(prefix, "upstreams/", upstream["id"], "/targets"), nil)
		if err != nil {
			return nil, err
		}
		lists["targets"] = append(lists["targets"], targets...)
	}
	config := map[string]any{"_format_version": "3.0"}
	for entityType, entities := range lists {
		if len(entities) > 0 {
			config[entityType] = entities
		}
	}
	if len(config) == 1 {
		return nil, fmt.Errorf("%w: it has no entity with the tags %s", errNeverConfigured, strings.Join(settings.FilterTags, ","))
	}
	text, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]string{"config": string(text)})
}

func (a *Admin) list(ctx context.Context, path string, tags []string) (entities []map[string]any, _ error) {
	query := url.Values{"size": {"1000"}}
	if len(tags) > 0 {
		query.Set("tags", strings.Join(tags, ","))
	}
	for {
		var page struct {
			Data   json.RawMessage `json:"data"`
			Offset string          `json:"offset"`
		}
		if err := a.getJSON(ctx, path+"?"+query.Encode(), largeReply, &page); err != nil {
			return nil, err
		}
		var some []map[string]any
		_ = json.Unmarshal(page.Data, &some) // An empty list may come as {}.
		if entities = append(entities, some...); page.Offset == "" || page.Offset == query.Get("offset") {
			return entities, nil
		}
		query.Set("offset", page.Offset)
	}
}

// ErrInUse is what [Admin.Load] returns for a Kong that holds a config.
var ErrInUse = errors.New("this Kong already holds a config")

// Load replaces the config of a DB-less test Kong, but one that has a config only by force. It returns Kong's reply if that is a refusal.
func (a *Admin) Load(ctx context.Context, config []byte, force bool) (refusal []byte, _ error) {
	root, err := a.describe(ctx)
	if err != nil {
		return nil, err
	}
	if root.Configuration.Database != "off" {
		return nil, errors.New("this Kong has a database; use translate --for deck, and decK")
	}
	if hash, err := a.hash(ctx); err != nil || hash != "" && !force {
		return nil, cmp.Or(err, ErrInUse)
	}
	status, reply, err := a.do(ctx, http.MethodPost, "/config?flatten_errors=1", config, 5*time.Minute)
	switch {
	case err != nil || status/100 == 2:
		return nil, err
	case status == http.StatusBadRequest || status == http.StatusInternalServerError:
		return reply, nil
	default:
		return nil, statusError(status)
	}
}
