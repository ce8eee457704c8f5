package router

import (
	"cmp"
	"fmt"
	"strings"
)

// String tells in one line where a plugin comes from, for whom it runs, and why if it does not.
func (p Plugin) String() string {
	remarks := []string{p.Object.String()}
	add := func(applies bool, remark string) {
		if applies {
			remarks = append(remarks, remark)
		}
	}
	add(p.Generated, "made by the controller")
	add(p.Scope == "global" && p.Consumer+p.ConsumerGroup == "", "global")
	add(p.Scope == "service", "on the Service")
	add(p.Consumer != "", "only for consumer "+p.Consumer)
	add(p.ConsumerGroup != "", "only for group "+p.ConsumerGroup)
	add(p.Unranked, "its place in the order is not known")
	text := fmt.Sprintf("%s (%s)", p.Name, strings.Join(remarks, ", "))
	if p.Idle != "" {
		text += " does not run: " + p.Idle
	}
	return text
}

// Describe says who gets in, in a line or more. It takes the names of the first few consumers of [Router.Admitted],
// and the number of all. That is negative if they are not known.
func (a Access) Describe(first []string, admitted int) (lines []string) {
	joint := " and "
	if a.Either {
		joint = " or "
	}
	auth := strings.Join(a.Auth, joint)
	switch {
	case a.Anonymous && a.Open:
		lines = append(lines, "anyone: a request that fails "+auth+" goes on as the anonymous consumer")
	case a.Open && len(a.Unknown) > 0:
		return []string{"not known: that is up to " + strings.Join(a.Unknown, " and ")}
	case a.Open:
		lines = append(lines, "anyone: no authentication plugin runs")
	case auth == "":
		lines = append(lines, "no one: an acl plugin runs with no authentication before it")
	case len(a.Allow) > 0:
		lines = append(lines, "whoever passes "+auth+" and is in the ACL group "+strings.Join(a.Allow, " or "))
	case len(a.Deny) > 0:
		lines = append(lines, "whoever passes "+auth+" and is not in the ACL group "+strings.Join(a.Deny, " or "))
	case admitted >= 0:
		lines = append(lines, "any consumer that passes "+auth+", from any namespace; an acl plugin would limit that")
	default:
		lines = append(lines, "whoever passes "+auth)
	}
	if admitted >= 0 && !a.Open {
		names := strings.Join(first, ", ")
		if more := admitted - len(first); more > 0 {
			names += fmt.Sprintf(", and %d more", more)
		}
		lines = append(lines, "today: "+cmp.Or(names, "no consumer in this input"))
	}
	if len(a.Unknown) > 0 {
		lines = append(lines, "unless "+strings.Join(a.Unknown, " or ")+" denies them, which is not known")
	}
	return lines
}
