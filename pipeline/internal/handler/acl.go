package handler

import (
	"slices"
	"strings"
)

type acl struct {
	onRequest
	Allow      []string `json:"allow"`
	Deny       []string `json:"deny"`
	HidesGroup bool     `json:"hide_groups_header"`
}

// ACL refuses a consumer by its groups.
func ACL() Handler { return &acl{} }

func (a *acl) Access(x *Exchange) {
	if x.isAssumed {
		return
	}
	if x.Consumer == nil {
		x.answer(401, "no plugin has found a consumer")
		return
	}
	name, groups := x.Consumer.Name(), x.Consumer.Groups
	denied := slices.IndexFunc(a.Deny, func(group string) bool { return slices.Contains(groups, group) })
	allowed := slices.IndexFunc(a.Allow, func(group string) bool { return slices.Contains(groups, group) })
	switch {
	case denied >= 0:
		x.answer(403, "consumer %s is in the denied group %s", name, x.Show(a.Deny[denied]))
	case allowed >= 0:
		x.remark("consumer %s is in the group %s", name, x.Show(a.Allow[allowed]))
	case x.Directory().IsPartial || x.hides(slices.Concat(a.Allow, a.Deny, groups)...):
		x.doubt("not all groups of consumer %s and of the plugin are known", name)
	case len(a.Deny) > 0:
		x.remark("consumer %s is in no denied group", name)
	case len(groups) == 0 && !x.hasCredential:
		x.answer(401, "the anonymous consumer %s is in no group", name)
	default:
		x.answer(403, "consumer %s is not in the group %s", name, x.showAll(a.Allow))
	}
	if x.Answer == nil && !a.HidesGroup {
		x.Headers.set("X-Consumer-Groups", strings.Join(groups, ", "))
	}
}
