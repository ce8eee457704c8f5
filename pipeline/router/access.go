package router

import (
	"cmp"
	"fmt"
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
	// From and NotFrom are the addresses of the ip-restriction plugin.
	From    []string `json:"from,omitempty"`
	NotFrom []string `json:"notFrom,omitempty"`
	// EndedBy names a plugin that answers every request that gets as far, so that none reaches the backend.
	EndedBy string `json:"endedBy,omitempty"`
	// Unknown names the plugins that run, and may refuse clients by a rule that is not known.
	Unknown []string `json:"unknown,omitempty"`
}

// IsPublic reports whether a stranger is sure to reach the backend, unless its address is denied.
func (a Access) IsPublic() bool { return a.Open && a.EndedBy == "" && len(a.From)+len(a.Unknown) == 0 }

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
	if len(a.From) > 0 {
		text += ", by address"
	}
	if a.EndedBy != "" {
		text += " (" + a.EndedBy + " answers)"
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
			from, _, _ := plugin.Entity.Origin.Supplier("config.anonymous")
			if name != "" && plugin.Entity.IsOpaque() || r.isUnread(from) {
				g.Unknown = append(g.Unknown, plugin.Name)
			}
			if name == "" || consumers[name] == nil || plugin.Entity.IsOpaque() {
				g.required = append(g.required, plugin.Name)
			} else {
				anonymous = consumers[name]
			}
		case plugin.Entity.Guards() && r.lacksConfig(plugin.Entity):
			g.Unknown = append(g.Unknown, plugin.Name)
		case plugin.Name == "acl":
			g.Allow, g.Deny = textsOf(plugin.Entity, "allow"), textsOf(plugin.Entity, "deny")
		case plugin.Entity.LimitsAddresses():
			g.From, g.NotFrom = textsOf(plugin.Entity, "allow"), textsOf(plugin.Entity, "deny")
		case endsAll(plugin.Entity):
			g.EndedBy = cmp.Or(g.EndedBy, plugin.Name)
		case plugin.Entity.MayKeepOut():
			g.Unknown = append(g.Unknown, plugin.Name)
		}
	}
	g.Anonymous = len(g.Auth) > 0 && len(g.required) == 0
	g.Either = g.Anonymous && len(g.Auth) > 1
	g.Open = len(g.Auth) == 0 && !g.hasACL() || g.Anonymous && g.letsThrough(anonymous)
	return g
}

// Shown hides the groups and the addresses of a route's access that [Router.MayShow] does not allow.
func (r *Router) Shown(route *Route, a Access) Access {
	for _, list := range []*[]string{&a.Allow, &a.Deny, &a.From, &a.NotFrom} {
		*list = slices.Clone(*list)
		for i, text := range *list {
			(*list)[i] = r.show(text, r.running(route, nil)...)
		}
	}
	return a
}

// endsAll reports whether a plugin answers every request.
func endsAll(plugin *kong.Plugin) bool {
	trigger, _ := plugin.Config["trigger"].(string)
	return plugin.Name == "redirect" || plugin.Name == "request-termination" && trigger == ""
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
// plugin checks credentials that the config does not hold. Do not edit the list.
func (r *Router) Admitted(route *Route) (admitted []*kong.Consumer, known bool) {
	g := r.gateOf(route, r.running(route, nil))
	credentials := map[string]kong.CredentialType{}
	for _, credential := range kong.CredentialTypes() {
		credentials[credential.Label] = credential
	}
	// mtls-auth may need no consumer, or find one without a credential.
	isElsewhere := func(plugin string) bool { return credentials[plugin].Of == nil || plugin == "mtls-auth" }
	if slices.ContainsFunc(g.Auth, isElsewhere) {
		return nil, false
	}
	key := fmt.Sprint(g.Auth, g.required, g.Allow, g.Deny)
	if g.entities.endsOnRoutes {
		key += route.Name
	}
	if admitted, isKnown := g.entities.admitted[key]; isKnown {
		return admitted, true
	}
	for _, consumer := range r.config.Consumers {
		passes := func(plugin string) bool { return len(*credentials[plugin].Of(consumer)) > 0 }
		fails := func(plugin string) bool { return !passes(plugin) }
		if slices.ContainsFunc(g.Auth, passes) && !slices.ContainsFunc(g.required, fails) && g.letsThrough(consumer) {
			admitted = append(admitted, consumer)
		}
	}
	g.entities.admitted[key] = admitted
	return admitted, true
}

// Describe says who gets in, in a line or more. It takes the names of the first few consumers of [Router.Admitted],
// and the number of all. That is negative if they are not known.
func (a Access) Describe(first []string, admitted int) []string {
	if a.EndedBy != "" && len(a.Unknown) == 0 {
		return []string{"no one: " + a.EndedBy + " answers in place of the backend"}
	}
	lines := []string{a.whoever(admitted >= 0)}
	if len(a.From) > 0 {
		lines = append(lines, "only from "+someOf(a.From[:min(len(a.From), 5)], len(a.From)))
	}
	if len(a.NotFrom) > 0 {
		lines = append(lines, "not from "+someOf(a.NotFrom[:min(len(a.NotFrom), 5)], len(a.NotFrom)))
	}
	if admitted >= 0 && !a.Open {
		lines = append(lines, "today: "+cmp.Or(someOf(first, admitted), "no consumer in this input"))
	}
	if len(a.Unknown) > 0 && !a.Open {
		lines = append(lines, "the rest is up to "+strings.Join(a.Unknown, " and ")+", and is not known")
	}
	return lines
}

func (a Access) whoever(isConsumer bool) string {
	joint := " and "
	if a.Either {
		joint = " or "
	}
	switch auth := strings.Join(a.Auth, joint); {
	case a.Open && len(a.Unknown) > 0:
		return "not known: that is up to " + strings.Join(a.Unknown, " and ")
	case a.Open && len(a.From) > 0:
		return "a client with an allowed address; it needs no credentials"
	case a.Open && a.Anonymous:
		return "anyone: a request that fails " + auth + " goes on as the anonymous consumer"
	case a.Open:
		return "anyone: no authentication plugin runs"
	case auth == "" && len(a.Unknown) > 0:
		return "not known: an acl plugin runs, with no known authentication before it"
	case auth == "":
		return "no one: an acl plugin runs with no authentication before it"
	case len(a.Allow) > 0:
		return "whoever passes " + auth + " and is in the ACL group " + strings.Join(a.Allow, " or ")
	case len(a.Deny) > 0:
		return "whoever passes " + auth + " and is not in the ACL group " + strings.Join(a.Deny, " or ")
	case isConsumer:
		return "any consumer that passes " + auth + ", from any namespace; an acl plugin would limit that"
	default:
		return "whoever passes " + auth
	}
}

func someOf(first []string, all int) string {
	if all > len(first) {
		return fmt.Sprintf("%s, and %d more", strings.Join(first, ", "), all-len(first))
	}
	return strings.Join(first, ", ")
}
