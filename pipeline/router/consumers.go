package router

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/internal/handler"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// consumer finds a consumer by its username, its custom ID or its ID. It is nil if there is none.
func (r *Router) consumer(name string) *handler.Consumer {
	entity := r.indexed().consumers[name]
	if entity == nil {
		return nil
	}
	return r.indexed().directory().Consumers[cmp.Or(entity.ID, entity.Name())]
}

// HasConsumer reports whether a request can be asked as a consumer of this name.
func (r *Router) HasConsumer(name string) bool { return r.consumer(name) != nil }

func (r *Router) newDirectory() *handler.Directory {
	d := &handler.Directory{
		Consumers:   map[string]*handler.Consumer{},
		Credentials: map[handler.CredentialID]*handler.Credential{},
		Hidden:      map[string]bool{},
		IsPartial:   r.ConsumersUnknown,
	}
	types := kong.CredentialTypes()
	for _, entity := range r.config.Consumers {
		consumer := &handler.Consumer{ID: entity.ID, Username: entity.Username, CustomID: entity.CustomID}
		d.Consumers[cmp.Or(entity.ID, entity.Name())], d.Consumers[entity.Username] = consumer, consumer
		for _, acl := range entity.ACLs {
			consumer.Groups = append(consumer.Groups, ptr.Deref(acl.Group, ""))
		}
		for _, kind := range types {
			for _, credential := range *kind.Of(entity) {
				consumer.Plugins = append(consumer.Plugins, kind.Label)
				r.addCredential(d, kind.Label, consumer, credential)
			}
		}
	}
	return d
}

func (r *Router) addCredential(d *handler.Directory, plugin string, owner *handler.Consumer, entity *kong.Credential) {
	key := ptr.Deref(cmp.Or(entity.Key, entity.Username), "")
	credential := &handler.Credential{
		Consumer:  owner,
		Secret:    ptr.Deref(cmp.Or(entity.Password, entity.Secret), ""),
		Algorithm: ptr.Deref(entity.Algorithm, ""),
		Expires:   ptr.Deref(entity.TTL, 0) != 0,
	}
	if credential.Algorithm != "" && !strings.HasPrefix(credential.Algorithm, "HS") {
		credential.Secret = ptr.Deref(entity.RSAPublicKey, "")
	}
	// In a redacted config, even a public key is another than the real one.
	if r.IsHidden != nil {
		credential.Secret = handler.Mask
	}
	d.Hidden[plugin] = d.Hidden[plugin] || r.IsHidden != nil || gateway{r}.IsHidden(key)
	d.Credentials[handler.CredentialID{Plugin: plugin, Key: key}] = credential
}

// groupsOf lists the consumer groups of Kong Enterprise that a consumer is in.
func (r *Router) groupsOf(consumer *kong.Consumer) (groups []string) {
	for _, membership := range r.config.Memberships {
		if membership.Consumer == consumer.Name() {
			groups = append(groups, membership.ConsumerGroup)
		}
	}
	return groups
}

// IsCredential reports whether a query parameter may hold one, on this route or another.
func (r *Router) IsCredential(parameter string) bool {
	return r.indexed().credentialNames()[strings.ToLower(parameter)]
}

func (r *Router) findCredentialNames() map[string]bool {
	names := map[string]bool{}
	for _, name := range append([]string{"jwt", "token", "access_token", "password"}, handler.UsualKeyNames...) {
		names[name] = true
	}
	for _, plugin := range r.config.Plugins {
		for _, field := range []string{"key_names", "uri_param_names"} {
			for _, name := range textsOf(plugin, field) {
				names[strings.ToLower(name)] = true
			}
		}
	}
	return names
}

// WithoutCredentials hides those in the query of a URL or a path.
func (r *Router) WithoutCredentials(address string) string {
	start, query, _ := strings.Cut(address, "?")
	if query == "" {
		return address
	}
	return start + "?" + handler.ParseQuery(query, r.IsCredential).Text().Shown
}

// textsOf reads a list in a plugin's config.
func textsOf(plugin *kong.Plugin, field string) (texts []string) {
	items, _ := plugin.Config[field].([]any)
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}
