package report

import (
	"fmt"
	"slices"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// A behaviour is what many routes have in common.
type behaviour struct {
	Open bool `json:"open"`
	// IsUnsure is set if a plugin that the bundle lacks may change who gets in.
	IsUnsure bool `json:"isUnsure,omitempty"`
	// Access says in a few words what limits that.
	Access []string       `json:"access,omitempty"`
	Facts  []explain.Fact `json:"facts"`
	// Who says it in full. Admitted is the position in Audiences of the consumers that get in.
	Who      []string `json:"who,omitempty"`
	Admitted *int     `json:"admitted,omitempty"`
}

func (b *builder) behaviourOf(r *router.Route, way follow.Way) behaviour {
	result := behaviour{Facts: explain.Handling(r, way.Facts)}
	if r.IsStream() {
		return result
	}
	access := way.Access
	result.Open, result.Access, result.Who = access.IsPublic(), limitsOf(access), access.Describe(nil, -1)
	if len(access.Auth) > 0 && b.mayListConsumers(r, access) {
		switch admitted, isKnown := b.router.Admitted(r); {
		case len(admitted) > 0:
			result.Who = access.Describe([]string{"these consumers"}, 1)
			// The router gives routes with one rule the very same list.
			result.Admitted = new(b.audiences.position(&admitted[0], func() (positions []int) {
				for _, consumer := range admitted {
					positions = append(positions, b.consumerAt[consumer])
				}
				return positions
			}))
		case isKnown:
			result.Who = access.Describe(nil, 0)
		}
	}
	if access.EndedBy != "" {
		return result
	}
	if b.Lacking.Consumers != "" && len(access.Auth) > 0 && !access.Open {
		result.Who = append(result.Who, "Unknown who else: "+b.Lacking.Consumers)
	}
	if b.Lacking.GlobalPlugins != "" {
		result.IsUnsure = true
		result.Who = append(result.Who, "Unknown whether a global plugin changes that: "+b.Lacking.GlobalPlugins)
	}
	if slices.ContainsFunc(way.Cut, func(ref object.Ref) bool { return ref.Kind != "Service" }) {
		result.IsUnsure = true
		result.Who = append(result.Who, "Unknown whether an object that was left out changes that")
	}
	return result
}

func limitsOf(access router.Access) (limits []string) {
	if len(access.Auth)+len(access.Unknown) > 0 {
		auth := router.Access{Auth: access.Auth, Either: access.Either, Open: access.Open, Unknown: access.Unknown}
		limits = append(limits, "authentication: "+auth.String())
	}
	if len(access.Allow)+len(access.Deny) > 0 {
		limits = append(limits, "only for some ACL groups")
	}
	if len(access.From) > 0 {
		limits = append(limits, "only from allowed addresses")
	}
	return limits
}

// mayListConsumers keeps many rules times many consumers from making the page quadratic. The first rules list theirs.
func (b *builder) mayListConsumers(r *router.Route, access router.Access) bool {
	const mostPairs = 500_000
	rule := fmt.Sprint(access.Auth, access.Anonymous, access.Allow, access.Deny)
	if b.endsSomeOnRoutes {
		rule += r.Name
	}
	if len(b.accessRules)*len(b.Consumers) <= mostPairs {
		b.accessRules[rule] = true
	}
	return b.accessRules[rule]
}
