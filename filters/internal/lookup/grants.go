package lookup

import (
	"maps"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Grants indexes the ReferenceGrants of a state by what they allow. A target with no name stands for all of its kind.
type Grants map[grant]bool

type grant struct {
	fromGroup, fromKind, fromNamespace string
	toGroup                            string
	to                                 object.Ref
}

// IndexGrants indexes the ReferenceGrants of a state.
func IndexGrants(state *object.Store) Grants {
	grants := Grants{}
	for _, g := range object.List[*gatewayv1.ReferenceGrant](state) {
		for _, from := range g.Spec.From {
			for _, to := range g.Spec.To {
				name := string(ptr.Deref(to.Name, ""))
				grants[grant{
					fromGroup: string(from.Group), fromKind: string(from.Kind), fromNamespace: string(from.Namespace),
					toGroup: string(to.Group),
					to:      object.Ref{Kind: string(to.Kind), Namespace: g.Namespace, Name: name},
				}] = true
			}
		}
	}
	return grants
}

// WatchedGrants indexes the ReferenceGrants that count toward status.
// The controller reads those even if told not to hold any.
func WatchedGrants(pass *pipeline.Pass) Grants {
	grants := IndexGrants(pass.Objects)
	maps.DeleteFunc(grants, func(g grant, _ bool) bool { return !pass.Settings.Watches(g.to.Namespace) })
	return grants
}

// Allow reports whether a grant lets one object refer to another, whose group is as the reference spells it.
func (g Grants) Allow(from object.Ref, group string, to object.Ref) bool {
	named := grant{groupOf(from), from.Kind, from.Namespace, group, to}
	all := named
	all.to.Name = ""
	return g[named] || g[all]
}

func groupOf(ref object.Ref) string {
	if kind := pipeline.KindNamed(ref.Kind); kind != nil {
		return kind.Group
	}
	return ""
}

// Ungranted reports a reference that no grant allows, and prints the grant that it needs.
func Ungranted(
	pass *pipeline.Pass, by object.Place, group string, to object.Ref, consequence string,
) *pipeline.Finding {
	if pass.Unknown(object.Ref{Kind: "ReferenceGrant", Namespace: to.Namespace}) {
		return pass.Report(codes.ReferenceUnknown, by,
			"the ReferenceGrants for %s could not be read; here %s", Name(to), consequence)
	}
	from := by.Object
	return pass.Report(codes.GrantMissing, by, "no ReferenceGrant lets it refer to %s, so %s", Name(to), consequence).
		Suggest(grantHint, to.Name, from.Namespace, to.Namespace,
			groupOf(from), from.Kind, from.Namespace, group, to.Kind, to.Name)
}

// grantHint has to be the format itself, since a line break in an argument is escaped.
const grantHint = `Apply this:
apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata: {name: %s-from-%s, namespace: %s}
spec:
  from: [{group: %q, kind: %s, namespace: %s}]
  to: [{group: %q, kind: %s, name: %s}]`
