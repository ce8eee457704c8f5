package read

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/filters/internal/codes"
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
	// json is nil if there is nothing more to decode.
	json []byte
	// isStored is set if a cluster has taken it, which may know newer fields.
	isStored bool
	// position is its place in the input.
	position int
}

func (it item) decode(defaultNamespace string) decoded {
	p := it.identify(defaultNamespace)
	p.finish()
	return p.decoded
}

func (it item) identify(defaultNamespace string) pending {
	get := func(path string) string { return gjson.GetBytes(it.json, path).Str }
	apiVersion, kindName := cmp.Or(get("apiVersion"), it.implied.APIVersion), cmp.Or(get("kind"), it.implied.Kind)
	metadata := gjson.GetBytes(it.json, "metadata").Raw
	d := decoded{ref: object.Ref{Kind: kindName, Namespace: gjson.Get(metadata, "namespace").Str, Name: gjson.Get(metadata, "name").Str}, source: it.source}
	if it.json[0] != '{' || d.ref.Name == "" && (kindName == "" || apiVersion == "") || kindName+apiVersion == "" {
		return pending{}
	}
	version, _ := schema.ParseGroupVersion(apiVersion) // One that does not parse is no kind's.
	kind := pipeline.KindNamed(kindName)
	if kind == nil || kind.Name != kindName {
		return pending{decoded: d.unknownKind(version.Group)}
	}
	if d.ref.Namespace = cmp.Or(d.ref.Namespace, defaultNamespace); kind.ClusterScoped {
		d.ref.Namespace = ""
	}
	switch {
	case version.Group != kind.Group && version.Group != "extensions" && version.Group != "" && !strings.HasSuffix(version.Group, "konghq.com"):
		// A namesake, such as Istio's Gateway.
	case version.Group != kind.Group || !slices.Contains(kind.Versions, version.Version):
		d = d.unreadable("apiVersion", fmt.Sprintf("no current cluster serves %s in this API version", kind.Name),
			fmt.Sprintf("Convert it to %s.", kind.GroupVersionKind().GroupVersion()))
	case strings.Contains(d.ref.Name+d.ref.Namespace, "{{"):
		d = d.unreadable("metadata", "this is a template that has not been rendered", "Pipe in the output of helm template, with -f -.")
	case len(it.json) > maxObjectBytes:
		d = d.unreadable("", "it is far larger than a cluster would store", "Split it up.")
	case d.ref.Name == "":
		d = d.unreadable("metadata", "it has no name", "Add metadata.name.")
	default:
		return pending{decoded: d, json: it.json, isStored: gjson.Get(metadata, "resourceVersion").Str != ""}
	}
	return pending{decoded: d}
}

func (p *pending) finish() {
	if p.json != nil {
		p.decoded, p.json = p.with(p.json, p.isStored), nil
	}
}

func (d decoded) with(text []byte, isStored bool) decoded {
	kind := pipeline.KindNamed(d.ref.Kind)
	if kind.Name == "Secret" {
		text, d.masked = withoutMasks(text)
	}
	var unknown []error
	// The first decoder is twice as fast, and stricter. What it refuses goes to the API server's own.
	if d.object = kind.New(); jsonv2.Unmarshal(text, d.object, jsonv2.RejectUnknownMembers(!isStored)) != nil {
		var err error
		d.object = kind.New()
		if unknown, err = kjson.UnmarshalStrict(text, d.object); err != nil {
			return d.mistyped(err)
		}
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

var jsonTypes = map[reflect.Kind]string{
	reflect.String: "a string", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Map: "an object", reflect.Struct: "an object",
}

// mistyped words a decoder's error without the value.
func (d decoded) mistyped(err error) decoded {
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return d.unreadable("data", "a value in data is not base64", "Encode it, or move it to stringData.")
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return d.unreadable("", "a time or a quantity in it does not parse", codes.ObjectUnreadable.Hint)
	}
	// The path has the Go names of embedded structs, which start with a capital.
	steps := slices.DeleteFunc(strings.Split(wrong.Field, "."), func(step string) bool { return step == "" || step[0] < 'a' })
	field, found := strings.Join(steps, "."), strings.Fields(wrong.Value)[0]
	hint := codes.ObjectUnreadable.Hint
	if wrong.Type.Kind() == reflect.String {
		hint = `Put the value in quotes: "true", "80".`
	}
	return d.unreadable(field, fmt.Sprintf("%s has %s where it needs %s", field,
		cmp.Or(map[string]string{"array": "a list", "object": "an object", "bool": "a boolean"}[found], "a "+found),
		cmp.Or(jsonTypes[wrong.Type.Kind()], "a whole number")), hint)
}

// strayField words the complaint about an unknown or repeated field. It names the field only if that is
// like one of the kind's, since a slip in a manifest can turn a secret into a key.
func strayField(o object.Object, err error) fault {
	var path string
	if fieldErr, ok := errors.AsType[kjson.FieldError](err); ok {
		path = fieldErr.FieldPath()
	}
	names := fieldNames(reflect.TypeOf(o), map[reflect.Type]bool{})
	known := ""
	for step := range strings.SplitSeq(path, ".") {
		name, _, _ := strings.Cut(step, "[")
		near := pipeline.NearMiss(name, names)
		switch {
		case slices.Contains(names, name):
			known += "." + step
		case near != "":
			field := strings.TrimPrefix(known+"."+step, ".")
			return fault{codes.FieldUnknown, field, "there is no field " + field, "Did you mean " + near + "?"}
		default:
			return fault{codes.FieldUnknown, strings.TrimPrefix(known, "."), "a field here is unknown, or given twice", codes.FieldUnknown.Hint}
		}
	}
	if strings.HasPrefix(err.Error(), "duplicate") {
		return fault{codes.FieldUnknown, path, path + " is given twice", "Keep one."}
	}
	return fault{codes.FieldUnknown, path, "there is no field " + path, "Check its indentation: it belongs elsewhere."}
}

func fieldNames(t reflect.Type, seen map[reflect.Type]bool) (names []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || seen[t] {
		return nil
	}
	seen[t] = true
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
		names = append(names, fieldNames(field.Type, seen)...)
	}
	return names
}
