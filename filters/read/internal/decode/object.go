// Package decode turns JSON values into typed Kubernetes objects. What is wrong with one becomes a finding on it.
package decode

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/support"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// An Object is decoded in two steps: [Identify] gives it a name, and [AddAll] later gives it a type.
type Object struct {
	APIVersion string
	Ref        object.Ref
	Source     object.Source
	// JSON is dropped in the second step, which sets Typed if translation reads the object and it is valid.
	JSON  []byte
	Typed object.Object

	// IsDecodable is set if translation reads its kind, and nothing is known to be wrong with it.
	IsDecodable bool
	// IsStored is set if a cluster has taken it, which may know newer fields.
	IsStored bool
	// IsDrifting is set if it has no namespace of its own.
	IsDrifting bool

	defaultNamespace string
	position         int
	isMasked         bool
	faults           []fault
}

// Item takes both steps at once.
func Item(item parse.Item, defaultNamespace string) *Object {
	o := Identify(item, defaultNamespace)
	if o == nil {
		return &Object{}
	}
	o.decode()
	return o
}

// Identify reads the kind and name of an item. It returns nil for one that is no Kubernetes object.
func Identify(item parse.Item, defaultNamespace string) *Object {
	get := func(path string) string { return gjson.GetBytes(item.JSON, path).Str }
	apiVersion := cmp.Or(get("apiVersion"), item.Implied.APIVersion)
	kindName := cmp.Or(get("kind"), item.Implied.Kind)
	metadata := gjson.GetBytes(item.JSON, "metadata").Raw
	namespace, name := gjson.Get(metadata, "namespace").Str, gjson.Get(metadata, "name").Str
	isNamed := gjson.Get(metadata, "name").Exists()
	if item.JSON[0] != '{' || !isNamed && (kindName == "" || apiVersion == "") || kindName+apiVersion == "" {
		return nil
	}
	o := &Object{
		APIVersion: apiVersion, Ref: object.Ref{Kind: kindName, Namespace: namespace, Name: name},
		Source: item.Source, JSON: item.JSON, IsDrifting: namespace == "", defaultNamespace: defaultNamespace,
	}
	version, _ := schema.ParseGroupVersion(apiVersion) // One that does not parse is no kind's.
	kind := pipeline.KindNamed(kindName)
	if kind == nil || kind.Name != kindName {
		o.checkUnknownKind(version.Group)
		return o
	}
	o.Ref.Namespace = cmp.Or(namespace, defaultNamespace)
	if kind.ClusterScoped {
		o.Ref.Namespace, o.IsDrifting = "", false
	}
	switch {
	case isNamesake(kind, version.Group):
	case apiVersion == "":
		o.unreadable("", "it has no apiVersion",
			fmt.Sprintf("Add apiVersion: %s.", kind.GroupVersionKind().GroupVersion()))
	case version.Group != kind.Group && isMisspelt(kind, version.Group):
		o.unreadable("apiVersion", "no cluster has "+kind.Name+" in this API group",
			fmt.Sprintf("Did you mean %s?", kind.GroupVersionKind().GroupVersion()))
	case version.Group != kind.Group || !slices.Contains(kind.Versions, version.Version):
		o.unreadable("apiVersion", fmt.Sprintf("no current cluster serves %s in this API version", kind.Name),
			fmt.Sprintf("Convert it to %s.", kind.GroupVersionKind().GroupVersion()))
	case IsUnfilled(o.Ref) && !gjson.Get(metadata, "uid").Exists(): // One in a bundle has a UID.
		o.unreadable("metadata", "this is a template that has not been rendered",
			"Pipe in the output of helm template, with -f -.")
	case len(item.JSON) > limits.ObjectBytes:
		o.unreadable("", "it is far larger than a cluster would store", "Split it up.")
	case name == "":
		o.unreadable("metadata", "it has no name", "Add metadata.name.")
	default:
		o.IsDecodable, o.IsStored = true, gjson.Get(metadata, "resourceVersion").Str != ""
	}
	return o
}

// isNamesake tells a kind such as Istio's Gateway from one of ours whose API version is old or misspelt.
func isNamesake(kind *pipeline.Kind, group string) bool {
	return group != kind.Group && group != "extensions" && group != "" && !strings.HasSuffix(group, "konghq.com") &&
		!isMisspelt(kind, group)
}

// isMisspelt also holds for a kind of Gateway API under the group of Ingress, and the other way round.
func isMisspelt(kind *pipeline.Kind, group string) bool {
	const shared = "networking.k8s.io"
	isNear := kind.Group != "" && pipeline.NearMiss(group, []string{kind.Group}) != ""
	return isNear && !strings.Contains(group, "x-k8s") ||
		strings.HasSuffix(kind.Group, shared) && strings.HasSuffix(group, shared)
}

var placeholder = regexp.MustCompile(`\{\{|<[\w -]+>|__\w+__|%\w+%|@\w+@|\[\[|(^|[/-])[A-Z]+(_[A-Z]+)+($|[/-])`)

// IsUnfilled reports whether a name is that of a template, or of scaffolding to copy.
func IsUnfilled(ref object.Ref) bool {
	name := ref.Namespace + "/" + ref.Name
	return strings.ContainsAny(name, "{<_%@[") && placeholder.MatchString(name)
}

func (o *Object) decode() {
	text := o.JSON
	o.JSON = nil
	if !o.IsDecodable {
		return
	}
	kind := pipeline.KindNamed(o.Ref.Kind)
	if kind.Name == "Secret" {
		text, o.isMasked = support.WithoutMasks(text)
	}
	typed, unknown, err := unmarshal(text, kind)
	if err != nil {
		o.mistyped(err)
		return
	}
	if typed.GetNamespace() == o.Ref.Namespace && typed.GetName() == o.Ref.Name {
		o.Ref = object.RefOf(typed) // One copy of the strings is enough.
	}
	typed.SetNamespace(o.Ref.Namespace)
	o.Typed = Tidy(kind, typed)
	if !o.IsStored {
		for _, err := range unknown {
			o.faults = append(o.faults, strayField(typed, err))
		}
	}
}

// unmarshal decodes as the API server does. A faster and stricter decoder goes first, which takes most objects.
func unmarshal(text []byte, kind *pipeline.Kind) (typed object.Object, unknown []error, err error) {
	if typed = kind.New(); jsonv2.Unmarshal(text, typed, rejectUnknown) == nil {
		return typed, nil, nil
	}
	typed = kind.New()
	unknown, err = kjson.UnmarshalStrict(text, typed)
	return typed, unknown, err
}

var rejectUnknown = jsonv2.RejectUnknownMembers(true)

// Tidy sets an object's kind, drops the bulk that nothing reads, and returns the object.
// Of its managedFields, it keeps who wrote more than its status, and when, with the owner of most fields first.
func Tidy(kind *pipeline.Kind, o object.Object) object.Object {
	o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	var writes []metav1.ManagedFieldsEntry
	largestFirst := func(a, b metav1.ManagedFieldsEntry) int { return b.FieldsV1.Size() - a.FieldsV1.Size() }
	slices.SortStableFunc(o.GetManagedFields(), largestFirst)
	for _, entry := range o.GetManagedFields() {
		if entry.Subresource == "" && entry.Time != nil {
			writes = append(writes, metav1.ManagedFieldsEntry{Manager: entry.Manager, Time: entry.Time})
		}
	}
	o.SetManagedFields(writes)
	delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	return o
}
