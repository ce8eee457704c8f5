package live

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

// An entity is as the Admin API lists it. All its fields are passed on, known or not.
type entity map[string]any

// entityPaths maps entity types to their lists. Those of plugins and of Enterprise may be absent.
func entityPaths() map[string]string {
	return map[string]string{
		"acls":                  "/acls",
		"basicauth_credentials": "/basic-auths",
		"ca_certificates":       "/ca_certificates",
		"certificates":          "/certificates",
		"consumer_groups":       "/consumer_groups",
		"consumers":             "/consumers",
		"hmacauth_credentials":  "/hmac-auths",
		"jwt_secrets":           "/jwts",
		"keyauth_credentials":   "/key-auths",
		"mtls_auth_credentials": "/mtls-auths",
		"oauth2_credentials":    "/oauth2",
		"plugins":               "/plugins",
		"routes":                "/routes",
		"services":              "/services",
		"snis":                  "/snis",
		"upstreams":             "/upstreams",
		"vaults":                "/vaults",
	}
}

// listEntities reads a Kong that has a database, and gives the result in the form of GET /config.
func (a *Admin) listEntities(ctx context.Context, settings pipeline.Settings) ([]byte, error) {
	tags, shownTags := a.ownTags(settings), "the tags "+strings.Join(settings.FilterTags, ",")
	if a.scope.secretTags != nil {
		shownTags = "the controller's tags"
	}
	paths := entityPaths()
	if settings.SkipCACertificates {
		delete(paths, "ca_certificates") // They belong to no workspace, so its token may not read them.
	}
	lists := map[string][]entity{}
	for _, entityType := range slices.Sorted(maps.Keys(paths)) {
		entities, err := a.list(ctx, a.inWorkspace(paths[entityType]), tags, 0)
		if err != nil && !answered(err, http.StatusNotFound) {
			return nil, err
		}
		lists[entityType] = entities
	}
	for _, certificate := range lists["certificates"] {
		delete(certificate, "snis") // They have a list of their own.
	}
	for _, upstream := range lists["upstreams"] {
		targets, err := a.list(ctx, a.inWorkspace(fmt.Sprint("/upstreams/", upstream["id"], "/targets")), nil, 0)
		if err != nil {
			return nil, err
		}
		lists["targets"] = append(lists["targets"], targets...)
	}

	config := map[string]any{}
	for entityType, entities := range lists {
		for _, e := range entities {
			e.dropTags(a.scope.secretTags)
		}
		if len(entities) > 0 {
			config[entityType] = entities
		}
	}
	if len(config) == 0 {
		return nil, fmt.Errorf("%w: it has no entity with %s", ErrNeverConfigured, shownTags)
	}
	config["_format_version"] = "3.0"
	text, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]string{"config": string(text)})
}

func (a *Admin) ownTags(settings pipeline.Settings) []string {
	if a.scope.secretTags != nil {
		return a.scope.secretTags
	}
	return settings.FilterTags
}

// mostForeign bounds the consumers that are read beside the controller's, since an application may make millions.
const mostForeign = 10_000

// Foreign lists, by type, the entities in Kong's database that can take traffic or a name from the controller's own.
func (a *Admin) Foreign(ctx context.Context, settings pipeline.Settings) (map[string][]any, error) {
	a = a.within(settings.Workspace)
	foreign := map[string][]any{}
	add := func(entityType, path string, most int) error {
		entities, err := a.list(ctx, a.inWorkspace(path), nil, most)
		for _, e := range entities {
			tags, _ := e["tags"].([]any)
			lacks := func(tag string) bool { return !slices.Contains(tags, any(tag)) }
			if slices.ContainsFunc(a.ownTags(settings), lacks) {
				e.dropTags(a.scope.secretTags)
				foreign[entityType] = append(foreign[entityType], map[string]any(e))
			}
		}
		return err
	}
	err := add("consumers", "/consumers", mostForeign)
	for _, entityType := range []string{"services", "routes", "plugins", "upstreams"} {
		err = cmp.Or(err, add(entityType, "/"+entityType, 0))
	}
	for _, upstream := range foreign["upstreams"] {
		err = cmp.Or(err, add("targets", fmt.Sprint("/upstreams/", upstream.(map[string]any)["id"], "/targets"), 0))
	}
	return foreign, err
}

// list stops once it has the most, unless that is 0.
func (a *Admin) list(ctx context.Context, path string, tags []string, most int) (entities []entity, _ error) {
	type kongPage struct {
		Data   json.RawMessage `json:"data"`
		Offset string          `json:"offset"`
	}
	query := url.Values{"size": {"1000"}}
	if len(tags) > 0 {
		query.Set("tags", strings.Join(tags, ","))
	}
	for {
		page, err := decode[kongPage](a.get(ctx, path+"?"+query.Encode()))
		if err != nil {
			return nil, err
		}
		var some []entity
		_ = json.Unmarshal(page.Data, &some) // An empty list may come as {}.
		entities = append(entities, some...)
		if page.Offset == "" || page.Offset == query.Get("offset") || most > 0 && len(entities) >= most {
			return entities, nil
		}
		query.Set("offset", page.Offset)
	}
}

func (e entity) dropTags(secret []string) {
	if tags, hasTags := e["tags"].([]any); hasTags {
		e["tags"] = slices.DeleteFunc(tags, func(tag any) bool { return slices.Contains(secret, fmt.Sprint(tag)) })
	}
}
