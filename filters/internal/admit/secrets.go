package admit

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	netv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Secrets applies the label selectors.
var Secrets = &pipeline.Filter{
	Name: "secrets",
	Doc: "keep the Secrets and ConfigMaps that have a selector's or Kong's label, " +
		"or that the controller tracks a reference to",
	Stage: pipeline.State,
	Run:   selectSecrets,
}

func selectSecrets(pass *pipeline.Pass) error {
	tracked := sync.OnceValue(func() map[object.Ref]bool { return trackedReferences(pass.State) })
	labelledOnly := versions.Of(&pass.Settings).Has(versions.LabelledSecretsOnly)
	for _, kind := range []string{"Secret", "ConfigMap"} {
		selector := pass.Settings.SelectorFor(kind).AsSelectorPreValidated()
		for _, o := range pass.State.OfKind(kind) {
			has := labels.Set(o.GetLabels())
			if selector.Matches(has) {
				continue
			}
			isHeldAnyway := has[annotation.CALabel] == "true" || isCredential(o) || tracked()[object.RefOf(o)]
			// The labels of an object that was not read are not known.
			if !isHeldAnyway || labelledOnly && !pass.Unknown(object.RefOf(o)) {
				pass.State.Remove(object.RefOf(o))
			}
		}
	}
	evictPolicyConfigMaps(pass.State)
	return nil
}

// isCredential goes by the label, which on a ConfigMap may have any value.
func isCredential(o object.Object) bool {
	label, labelled := o.GetLabels()[annotation.CredentialLabel]
	if _, isConfigMap := o.(*corev1.ConfigMap); isConfigMap || !labelled {
		return labelled
	}
	return slices.ContainsFunc(kong.CredentialTypes(), func(t kong.CredentialType) bool { return t.Label == label })
}

// evictPolicyConfigMaps follows the controller, which drops a BackendTLSPolicy's ConfigMaps right after it has
// taken them up, unless they are labelled as CA certificates.
func evictPolicyConfigMaps(state *object.Store) {
	for _, policy := range state.OfKind("BackendTLSPolicy") {
		refs := pipeline.References(policy)
		for _, ref := range refs {
			configMap, found := state.Find(ref).(*corev1.ConfigMap)
			namesake := object.Ref{Kind: "Secret", Namespace: ref.Namespace, Name: ref.Name}
			if found && configMap.Labels[annotation.CALabel] != "true" && !slices.Contains(refs, namesake) {
				state.Remove(ref)
			}
		}
	}
}

func trackedReferences(state *object.Store) map[object.Ref]bool {
	tracked := map[object.Ref]bool{}
	trackSecret := func(namespace, name string) {
		tracked[object.Ref{Kind: "Secret", Namespace: namespace, Name: name}] = true
	}
	for _, o := range state.All() {
		switch o := o.(type) {
		case *corev1.Service: // The CA certificates that it names are not tracked.
			trackSecret(o.Namespace, o.Annotations[annotation.ClientCert])
		case *gatewayv1.Gateway:
			for _, listener := range o.Spec.Listeners {
				for _, ref := range ptr.Deref(listener.TLS, gatewayv1.ListenerTLSConfig{}).CertificateRefs {
					if ptr.Deref(ref.Group, "") == "" { // One that spells its group core is valid, but is not tracked.
						trackSecret(lookup.In(o, ref.Namespace), string(ref.Name))
					}
				}
			}
		case *netv1.Ingress, *crd.TCPIngress, *gatewayv1.BackendTLSPolicy, *crd.KongConsumer, crd.Plugin:
			for _, ref := range pipeline.References(o) {
				tracked[ref] = true
			}
		}
	}
	return tracked
}
