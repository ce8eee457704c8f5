package router

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// Access says who gets through a route's authentication and ACL.
type Access struct {
	// Auth names the authentication plugins that run.
	Auth []string `json:"auth,omitempty"`
	// Either is set if any one of them will do. Otherwise a request must pass each that has no anonymous consumer.
	Either bool `json:"either,omitempty"`
	// Open is set if a request with no credentials gets in.
	Open bool `json:"open"`
	// Anonymous is set if such a request goes on as an anonymous consumer.
	Anonymous bool `json:"anonymous,omitempty"`
	// Allow and Deny are the groups of the acl plugin.
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
	// Unknown names the plugins that run and may refuse requests: those of which nothing is known, and those that go by
	// something that is not, such as the client's address.
	Unknown []string `json:"unknown,omitempty"`
}

// String gives a few words, for a table.
func (a Access) String() string {
	joint := " and "
	if a.Either {
		joint = " or "
	}
	text := strings.Join(a.Auth, joint)
	switch {
	case text == "" && len(a.Unknown) > 0:
		text = "unknown (" + strings.Join(a.Unknown, ", ") + ")"
	case text == "":
		text = "none"
	case a.Open:
		text += ", optional"
	}
	if a.hasACL() {
		text += ", acl"
	}
	return text
}

func (a Access) hasACL() bool { return len(a.Allow)+len(a.Deny) > 0 }

// A gate is a route's [Access], with what it takes to judge a consumer.
type gate struct {
	Access
	// required names the plugins of Auth that have no anonymous consumer.
	required []string
	route    *Route
	entities *entities
}

func (r *Router) gateOf(route *Route, plugins []Plugin) gate {
	g := gate{route: route, entities: r.indexed()}
	var anonymous *kong.Consumer
	consumers := g.entities.consumers
	for _, plugin := range plugins {
		switch {
		case plugin.Idle != "":
		case plugin.Authenticates:
			g.Auth = append(g.Auth, plugin.Name)
			// Kong fails the request if the anonymous consumer does not exist.
			name, _ := plugin.Entity.Config["anonymous"].(string)
			if name == "" || consumers[name] == nil {
				g.required = append(g.required, plugin.Name)
			} else {
				anonymous = consumers[name]
			}
		case plugin.Name == "acl":
			groups := configOf[struct{ Allow, Deny []string }](plugin)
			g.Allow, g.Deny = groups.Allow, groups.Deny
		case plugin.Unranked, plugin.Entity.Restricts():
			g.Unknown = append(g.Unknown, plugin.Name)
		}
	}
	g.Anonymous = len(g.Auth) > 0 && len(g.required) == 0
	g.Either = g.Anonymous && len(g.Auth) > 1
	g.Open = len(g.Auth) == 0 && !g.hasACL() || g.Anonymous && g.letsThrough(anonymous)
	return g
}

// letsThrough judges a consumer that has been authenticated.
func (g gate) letsThrough(consumer *kong.Consumer) bool {
	isIn := func(groups []string) bool {
		return slices.ContainsFunc(consumer.ACLs, func(acl *kong.Credential) bool {
			return slices.Contains(groups, ptr.Deref(acl.Group, ""))
		})
	}
	isTerminated := slices.ContainsFunc(g.entities.terminations[consumer], func(p *kong.Plugin) bool {
		return (p.Route == "" || p.Route == g.route.Name) && (p.Service == "" || p.Service == g.route.Service.Name)
	})
	return !isTerminated && !isIn(g.Deny) && (len(g.Allow) == 0 || isIn(g.Allow))
}

// Admitted lists the consumers whose credentials get them into a route. It is not known, and known is false, if a
// plugin checks credentials that the config does not hold.
func (r *Router) Admitted(route *Route) (admitted []*kong.Consumer, known bool) {
	g := r.gateOf(route, r.plugins(route))
	credentials := map[string]kong.CredentialType{}
	for _, credential := range kong.CredentialTypes() {
		credentials[credential.Label] = credential
	}
	if slices.ContainsFunc(g.Auth, func(plugin string) bool { return credentials[plugin].Of == nil }) {
		return nil, false
	}
	for _, consumer := range r.config.Consumers {
		passes := func(plugin string) bool { return len(*credentials[plugin].Of(consumer)) > 0 }
		fails := func(plugin string) bool { return !passes(plugin) }
		if slices.ContainsFunc(g.Auth, passes) && !slices.ContainsFunc(g.required, fails) && g.letsThrough(consumer) {
			admitted = append(admitted, consumer)
		}
	}
	return admitted, true
}
