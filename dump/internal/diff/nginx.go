package diff

import (
	"slices"
	"strings"

	netv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/follow"
)

// tellFromNginx corrects the change of a request that ingress-nginx served before, and Kong did not.
func (t *trafficDiffer) tellFromNginx(change *RequestChange, s *sampled) {
	if t.baseline.Pass == nil || s.before.Route != nil || s.after.Route == nil {
		return
	}
	was, isIngress := t.baseline.Pass.Objects.Find(s.after.Route.Owner()).(*netv1.Ingress)
	if !isIngress {
		return
	}
	class := ptr.Deref(was.Spec.IngressClassName, was.Annotations["kubernetes.io/ingress.class"])
	if !strings.Contains(class, "nginx") {
		return
	}
	change.Before = follow.Outcome{
		Ties: []string{}, Objects: change.After.Objects, Unknown: "ingress-nginx served it, and is not modelled",
	}
	has := func(name string) bool { return was.Annotations["nginx.ingress.kubernetes.io/"+name] != "" }
	hadAuth := slices.ContainsFunc([]string{"auth-type", "auth-url", "auth-tls-secret"}, has)
	change.IsOpened = hadAuth && s.after.Status == 0 && t.after.Facts(s.after.Route).Access.IsPublic()
}
