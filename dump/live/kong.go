package live

import (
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

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

type kongRoot struct {
	Version       string   `json:"version"`
	Configuration kongConf `json:"configuration"`
	Plugins       struct {
		Available map[string]json.RawMessage `json:"available_on_server"`
	} `json:"plugins"`
}

// A kongConf has each of Kong's settings by its name.
type kongConf map[string]json.RawMessage

// text gives a setting as kong.conf has it. Lua writes an empty list as {}.
func (c kongConf) text(name string) string {
	var items []string
	for _, item := range gjson.ParseBytes(c[name]).ForEach {
		items = append(items, item.String())
	}
	return strings.Join(items, ",")
}

func (root kongRoot) hasDatabase() bool { return root.Configuration.text("database") != "off" }

func (a *Admin) describe(ctx context.Context) (kongRoot, error) {
	root, err := decode[kongRoot](a.getOfNode(ctx, "/"))
	if err == nil && root.Version == "" {
		return root, errNotKong
	}
	return root, err
}

// Learn takes Kong's version, its router and its own settings, but for those that are known already, and for its
// plugins, which an upgrade may add to. It asks under the settings' workspace.
func (a *Admin) Learn(ctx context.Context, settings *pipeline.Settings) error {
	root, err := a.within(settings.Workspace).describe(ctx)
	if err == nil {
		known := settings.Clone()
		isWanted := func(option string) bool { return !known.Knows(option) && option != pipeline.KongPlugins }
		root.applyTo(settings, isWanted)
	}
	return err
}

func (root kongRoot) applyTo(settings *pipeline.Settings, isWanted func(option string) bool) {
	values := pipeline.ReadKongConf(root.Configuration["proxy_listen"] != nil, root.lookUp) // A role may see less.
	values["kong-version"], values["router-flavor"] = root.Version, root.Configuration.text("router_flavor")
	maps.DeleteFunc(values, func(option, _ string) bool { return !isWanted(option) })
	settings.SetAll(values, "Kong's Admin API")
}

func (root kongRoot) lookUp(name string) (string, pipeline.Lookup) {
	switch {
	case name == "plugins" && root.Plugins.Available != nil:
		return strings.Join(slices.Collect(maps.Keys(root.Plugins.Available)), ","), pipeline.Found
	case root.Configuration[name] == nil:
		return "", pipeline.Unset
	}
	return root.Configuration.text(name), pipeline.Found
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

// ErrNeverConfigured is in the error of [Admin.Config] for a Kong that has no config.
var ErrNeverConfigured = errors.New("it has never been configured")

// Config returns what Kong is serving, in the form of GET /config.
// From a Kong with a database, it takes the entities of the settings' workspace that have the settings' tags.
func (a *Admin) Config(ctx context.Context, settings pipeline.Settings) ([]byte, error) {
	a = a.within(settings.Workspace)
	root, err := a.describe(ctx)
	if err != nil {
		return nil, err
	}
	patient := a.waiting(2 * a.timeout)
	if root.hasDatabase() {
		return patient.listEntities(ctx, settings)
	}
	if hash, err := a.hash(ctx); err != nil || hash == "" {
		return nil, cmp.Or(err, ErrNeverConfigured)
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
	if root.hasDatabase() {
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
