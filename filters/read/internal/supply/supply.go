// Package supply tells an object that is missing from one that manifests leave to something else.
package supply

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/filters/internal/admit"
	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Facts are what manifests say of the objects that they do not hold.
type Facts struct {
	// Objects are those that were read, and Unreadable those that were there and did not decode.
	Objects    *object.Store
	Unreadable []object.Ref
	// Declared match what the user says is there.
	Declared []pipeline.Pattern
	Promises []Promise
	Omitted  []tree.Omission
	// Pods are the templates of the workloads.
	Pods []*corev1.Pod
	// Beside are in the tree, in a part that may be deployed too.
	Beside []object.Ref
	// Guessed are from charts whose release names are not known.
	Guessed sets.Set[object.Ref]
	// Drifting have no namespace of their own, and Unnamed a variable in their name.
	Drifting, Unnamed []object.Ref
}

// An index is the facts, as they are looked up.
type index struct {
	Facts
	promised                     map[object.Ref]pipeline.Supply
	unreadable, drifting, beside sets.Set[object.Ref]
	// workloads holds the Services that would be named for those.
	workloads sets.Set[object.Ref]
	// names lists what the input holds or promises, by kind and namespace.
	names map[object.Ref][]string
	// The input is where these namespaces get their credentials, and their certificates.
	credentials, certificates map[string]bool
	hasGuessedService         bool
}

// Supplier returns the function for [pipeline.Repository]. It builds its index when it is first called,
// which for manifests that lack and promise nothing is never.
func (f Facts) Supplier() func(want, by object.Ref) pipeline.Supply {
	indexed := sync.OnceValue(f.index)
	return func(want, by object.Ref) pipeline.Supply {
		if len(f.Promises) == 0 && f.Objects.Find(want) != nil {
			return pipeline.Supply{}
		}
		return indexed().supply(want, by)
	}
}

func (f Facts) index() *index {
	x := &index{
		Facts: f, promised: map[object.Ref]pipeline.Supply{}, names: map[object.Ref][]string{},
		credentials: map[string]bool{}, certificates: map[string]bool{},
		unreadable: sets.New(f.Unreadable...), drifting: sets.New(f.Drifting...), beside: sets.New[object.Ref](),
	}
	x.workloads = sets.New[object.Ref]()
	for _, pod := range f.Pods {
		for _, name := range []string{pod.Name, pod.Labels["app"], pod.Labels["app.kubernetes.io/name"]} {
			for _, suffix := range []string{"", "-svc", "-service"} {
				x.workloads.Insert(object.Ref{Kind: "Service", Namespace: pod.Namespace, Name: name + suffix})
			}
		}
	}
	for ref := range f.Guessed {
		x.hasGuessedService = x.hasGuessedService || ref.Kind == "Service"
	}
	for _, ref := range f.Drifting {
		x.drifting.Insert(anywhere(ref))
	}
	for _, ref := range f.Beside {
		if isClusterScoped(ref) { // Kustomize gives it a namespace all the same.
			ref = anywhere(ref)
		}
		x.beside.Insert(ref)
	}
	for _, o := range f.Objects.All() {
		x.hold(object.RefOf(o))
		secret, isSecret := o.(*corev1.Secret)
		if isSecret && (secret.Type == corev1.SecretTypeTLS || secret.Labels[annotation.CredentialLabel] != "") {
			x.credentials[secret.Namespace], x.certificates[secret.Namespace] = true, true
		}
	}
	for _, promise := range f.Promises {
		x.promised[promise.Ref] = promise.Supply
		x.hold(promise.Ref)
		if promise.Labels[annotation.CredentialLabel] != "" {
			x.credentials[promise.Ref.Namespace] = true
		}
		if promise.From == "cert-manager" {
			x.certificates[promise.Ref.Namespace] = true
		}
	}
	return x
}

func (x *index) hold(ref object.Ref) {
	x.names[shelf(ref)] = append(x.names[shelf(ref)], ref.Name)
}

func shelf(ref object.Ref) object.Ref    { return object.Ref{Kind: ref.Kind, Namespace: ref.Namespace} }
func anywhere(ref object.Ref) object.Ref { return object.Ref{Kind: ref.Kind, Name: ref.Name} }

func isClusterScoped(ref object.Ref) bool {
	kind := pipeline.KindNamed(ref.Kind)
	return kind != nil && kind.ClusterScoped
}

func possibly(from string) pipeline.Supply {
	return pipeline.Supply{From: from, Certainty: pipeline.Possible}
}

// supply goes from what the input says for sure to what it only allows.
func (x *index) supply(want, by object.Ref) pipeline.Supply {
	var missing pipeline.Supply
	switch {
	case x.promised[want].From != "":
		return x.promised[want]
	case x.Objects.Find(want) != nil, x.unreadable.Has(want):
		return missing
	case x.promised[anywhere(want)].From != "":
		return x.promised[anywhere(want)]
	case slices.ContainsFunc(x.Declared, func(pattern pipeline.Pattern) bool { return pattern.Matches(want) }):
		return pipeline.Supply{From: "another place, as the settings say", Certainty: pipeline.Promised}
	case x.beside.HasAny(want, anywhere(want)):
		return possibly("another part of the tree")
	case x.driftsTo(want, by):
		return possibly(admit.AppliedNamespace)
	case slices.ContainsFunc(x.Unnamed, func(ref object.Ref) bool { return shelf(ref) == shelf(want) }):
		return possibly("an object with a variable in its name")
	case want.Kind == "Service" && !x.Guessed.Has(by) && x.hasGuessedService:
		return possibly("a chart whose release name is not known")
	case x.isMisspelt(want):
		return missing
	}
	if slices.ContainsFunc(x.Omitted, func(omission tree.Omission) bool { return omission.MayMake(want) }) {
		return possibly("what was left unread")
	}
	if x.holdsItsLike(want, by) {
		return missing
	}
	return pipeline.Supply{From: "another place, since the input has no similar object", Certainty: pipeline.Absent}
}

// driftsTo reports whether the namespace that manifests are applied in could bring two objects together.
func (x *index) driftsTo(want, by object.Ref) bool {
	isBesideDrifter := x.drifting.Has(by) && by.Namespace == want.Namespace
	return x.drifting.Has(anywhere(want)) || isBesideDrifter && len(x.Objects.Named(want.Kind, want.Name)) > 0
}

func (x *index) isMisspelt(want object.Ref) bool {
	const most = 1000 // Among more names, any has a neighbour, and the search would cost the square.
	names := x.names[shelf(want)]
	return len(names) <= most && pipeline.NearMiss(want.Name, names) != ""
}

// kongsOwnService matches those that Kong's charts make, which are installed before any manifests are applied.
var kongsOwnService = regexp.MustCompile(`kong.*-(proxy|admin|manager)$`)

// holdsItsLike reports whether the input is the place where such an object is kept.
func (x *index) holdsItsLike(want, by object.Ref) bool {
	holds := func(kind string) bool { return len(x.Objects.OfKind(kind)) > 0 }
	switch {
	case len(x.Objects.Named(want.Kind, want.Name)) > 0:
		return true
	case want.Kind == "KongPlugin", want.Kind == "KongClusterPlugin":
		return holds("KongPlugin") || holds("KongClusterPlugin")
	case want.Kind == "Secret" && by.Kind == "KongConsumer":
		return x.credentials[want.Namespace]
	case want.Kind == "Secret" && !strings.HasSuffix(by.Kind, "Plugin"):
		return x.certificates[want.Namespace]
	case want.Kind == "Secret", want.Kind == "ConfigMap", want.Kind == "Namespace", want.Kind == "IngressClass":
		return false // Each has an owner of its own, so one says nothing of the next.
	case want.Kind == "GatewayClass" && !strings.Contains(want.Name, "kong"):
		return false // A cloud or a mesh brings its own.
	case want.Kind == "Service":
		return x.workloads.Has(want) && !kongsOwnService.MatchString(want.Name)
	}
	return holds(want.Kind)
}
