package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// decoded is what came of an item. It is zero for one that is no Kubernetes object.
type decoded struct {
	// ref is set for any Kubernetes object, and object for one that translation reads.
	ref    object.Ref
	object object.Object
	source object.Source
	faults []fault
	masked bool
}

type fault struct {
	code                 *pipeline.Code
	field, message, hint string
}

func (d decoded) unreadable(field, message, hint string) decoded {
	d.object, d.faults = nil, []fault{{codes.ObjectUnreadable, field, message, hint}}
	return d
}

// A pending object has a name, and has yet to be decoded.
type pending struct {
	decoded
	apiVersion string
	json       []byte
	// isDecodable is set if translation reads its kind, and nothing is known to be wrong with it.
	isDecodable bool
	// isStored is set if a cluster has taken it, which may know newer fields.
	isStored bool
	// isDrifting is set if it has no namespace of its own.
	isDrifting bool
	variables  *tree.Variables
	// position is its place in the input.
	position int
}

func (p pending) isObject() bool { return p.ref != object.Ref{} }

func decodeItem(it parse.Item, defaultNamespace string) decoded {
	p := identify(it, defaultNamespace)
	p.finish()
	return p.decoded
}

func identify(it parse.Item, defaultNamespace string) pending {
	get := func(path string) string { return gjson.GetBytes(it.JSON, path).Str }
	apiVersion := cmp.Or(get("apiVersion"), it.Implied.APIVersion)
	kindName := cmp.Or(get("kind"), it.Implied.Kind)
	metadata := gjson.GetBytes(it.JSON, "metadata").Raw
	namespace, name := gjson.Get(metadata, "namespace").Str, gjson.Get(metadata, "name").Str
	d := decoded{ref: object.Ref{Kind: kindName, Namespace: namespace, Name: name}, source: it.Source}
	if it.JSON[0] != '{' || d.ref.Name == "" && (kindName == "" || apiVersion == "") || kindName+apiVersion == "" {
		return pending{}
	}
	version, _ := schema.ParseGroupVersion(apiVersion) // One that does not parse is no kind's.
	kind := pipeline.KindNamed(kindName)
	p := pending{apiVersion: apiVersion, json: it.JSON, isDrifting: namespace == ""}
	if kind == nil || kind.Name != kindName {
		p.decoded = d.unknownKind(version.Group)
		return p
	}
	d.ref.Namespace = cmp.Or(namespace, defaultNamespace)
	if kind.ClusterScoped {
		d.ref.Namespace, p.isDrifting = "", false
	}
	switch {
	case isNamesake(kind, version.Group):
	case version.Group != kind.Group || !slices.Contains(kind.Versions, version.Version):
		d = d.unreadable("apiVersion", fmt.Sprintf("no current cluster serves %s in this API version", kind.Name),
			fmt.Sprintf("Convert it to %s.", kind.GroupVersionKind().GroupVersion()))
	case strings.Contains(d.ref.Name+d.ref.Namespace, "{{"):
		d = d.unreadable("metadata", "this is a template that has not been rendered",
			"Pipe in the output of helm template, with -f -.")
	case len(it.JSON) > limits.ObjectBytes:
		d = d.unreadable("", "it is far larger than a cluster would store", "Split it up.")
	case d.ref.Name == "":
		d = d.unreadable("metadata", "it has no name", "Add metadata.name.")
	default:
		p.isDecodable, p.isStored = true, gjson.Get(metadata, "resourceVersion").Str != ""
	}
	p.decoded = d
	return p
}

// isNamesake tells a kind such as Istio's Gateway from one of ours whose API version is old or misspelt.
func isNamesake(kind *pipeline.Kind, group string) bool {
	return group != kind.Group && group != "extensions" && group != "" && !strings.HasSuffix(group, "konghq.com")
}

func (p *pending) finish() {
	if p.isDecodable {
		p.decoded = p.with(p.json, p.isStored)
	}
	p.json = nil
}

func (d decoded) with(text []byte, isStored bool) decoded {
	kind := pipeline.KindNamed(d.ref.Kind)
	if kind.Name == "Secret" {
		text, d.masked = withoutMasks(text)
	}
	d.object = kind.New()
	unknown, err := kjson.UnmarshalStrict(text, d.object)
	if err != nil {
		return d.mistyped(err)
	}
	if d.object.GetNamespace() == d.ref.Namespace && d.object.GetName() == d.ref.Name {
		d.ref = object.RefOf(d.object) // One copy of the strings is enough.
	}
	d.object.SetNamespace(d.ref.Namespace)
	d.object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	tidy(d.object)
	if !isStored {
		for _, err := range unknown {
			d.faults = append(d.faults, strayField(d.object, err))
		}
	}
	return d
}

// tidy drops the bulk that nothing reads.
func tidy(o object.Object) {
	o.SetManagedFields(nil)
	delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
}

func (d decoded) unknownKind(group string) decoded {
	var kinds []string
	for _, kind := range pipeline.Kinds() {
		if kind.Group == group {
			kinds = append(kinds, kind.Name)
		}
	}
	if d.ref.Kind == "" && kinds != nil {
		return d.unreadable("", "it has no kind", "Add it.")
	}
	if near := pipeline.NearMiss(d.ref.Kind, kinds); near != "" {
		return d.unreadable("kind", "there is no kind "+d.ref.Kind, "Did you mean "+near+"?")
	}
	return d
}
