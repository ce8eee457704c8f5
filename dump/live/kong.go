package live

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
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

func (a *Admin) describe(ctx context.Context) (kongRoot, error) {
	root, err := decode[kongRoot](a.getOfNode(ctx, "/"))
	if err == nil && root.Version == "" {
		return root, errNotKong
	}
	return root, err
}

// Learn sets what the controller learns from Kong: its version and router. It also takes its listeners and plugins.
// It asks under the settings' workspace.
func (a *Admin) Learn(ctx context.Context, settings *pipeline.Settings) error {
	root, err := a.within(settings.Workspace).describe(ctx)
	if err == nil {
		root.applyTo(settings)
	}
	return err
}

func (root kongRoot) applyTo(settings *pipeline.Settings) {
	// A value that is not understood leaves the default, and shows as having no origin.
	_ = settings.Set("kong-version", root.Version, "Kong's Admin API")
	_ = settings.Set("router-flavor", root.Configuration.RouterFlavor, "Kong's Admin API")
	settings.KongPlugins = slices.Sorted(maps.Keys(root.Plugins.Available))

	protocols := map[int]string{}
	root.Configuration.StreamListeners.addTo(protocols, "TCP", "TLS")
	root.Configuration.ProxyListeners.addTo(protocols, "HTTP", "HTTPS")
	if len(protocols) > 0 {
		settings.KongListeners = protocols
	}
}

func (l *kongListeners) addTo(protocols map[int]string, plain, secure string) {
	for _, listener := range *l {
		protocols[listener.Port] = plain
		if listener.SSL {
			protocols[listener.Port] = secure
		}
	}
}

// AddSchemas gives a pass the schemas of the plugins and custom entities among objects, where the built-in ones will
// not do. One that cannot be had is left out, and validation says so.
func (a *Admin) AddSchemas(ctx context.Context, pass *pipeline.Pass, objects *object.Store) {
	a = a.within(pass.Settings.Workspace)
	asked := map[string]bool{}
	isSilent := false // A gateway that has stopped answering costs the wait only once.
	fetch := func(path, name string, add func(string, *kong.Field)) {
		if asked[path+name] || isSilent {
			return
		}
		asked[path+name] = true
		schema, err := decode[kong.Field](a.getOfNode(ctx, path+url.PathEscape(name)))
		isSilent = isSilence(err)
		if err == nil && len(schema.Fields) > 0 {
			add(name, &schema)
		}
	}
	for _, o := range objects.All() {
		switch o := o.(type) {
		case crd.Plugin:
			name := o.Spec().Plugin
			isBuiltIn := pass.Settings.HasBuiltInSchemas() && pass.Schemas.Plugin(name) != nil
			if !isBuiltIn && pass.Schemas.Plugins[name] == nil {
				fetch("/schemas/plugins/", name, pass.Schemas.AddPlugin)
			}
		case *crd.KongCustomEntity:
			if pass.Schemas.Entity(o.Spec.Type) == nil {
				fetch("/schemas/", o.Spec.Type, pass.Schemas.AddEntity)
			}
		}
	}
}

// hash gives the hash of the config that a DB-less Kong holds.
// It is empty if Kong was never configured, or has a database.
func (a *Admin) hash(ctx context.Context) (string, error) {
	type kongStatus struct {
		Hash string `json:"configuration_hash"`
	}
	status, err := decode[kongStatus](a.getOfNode(ctx, "/status"))
	if strings.Trim(status.Hash, "0") == "" {
		return "", err
	}
	return status.Hash, err
}

var errNeverConfigured = errors.New("it has never been configured")

// Config returns what Kong is serving, in the form of GET /config.
// From a Kong with a database, it takes the entities of the settings' workspace that have the settings' tags.
func (a *Admin) Config(ctx context.Context, settings pipeline.Settings) ([]byte, error) {
	a = a.within(settings.Workspace)
	root, err := a.describe(ctx)
	if err != nil {
		return nil, err
	}
	patient := a.waiting(2 * a.timeout)
	if root.Configuration.Database != "off" {
		return patient.listEntities(ctx, settings)
	}
	if hash, err := a.hash(ctx); err != nil || hash == "" {
		return nil, cmp.Or(err, errNeverConfigured)
	}
	return patient.getOfNode(ctx, "/config")
}

// ErrInUse is what [Admin.Load] returns for a Kong that holds a config.
var ErrInUse = errors.New("this Kong already has a config")

// Load replaces the config of a DB-less test Kong, but one that has a config only by force.
// It returns Kong's reply if that is a refusal.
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
	const path = "/config?flatten_errors=1"
	status, reply, err := a.waiting(max(a.timeout, 5*time.Minute)).do(ctx, http.MethodPost, path, config)
	switch {
	case err != nil || status/100 == 2:
		return nil, err
	case status == http.StatusBadRequest || status == http.StatusInternalServerError:
		return reply, nil
	default:
		return nil, a.refusal(status, http.MethodPost, path)
	}
}
