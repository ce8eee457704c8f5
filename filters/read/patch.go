package read

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kicdump/kicdump/filters/read/internal/cluster"
	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/supply"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Patch changes some fields of one object, as kubectl patch does.
type Patch struct {
	Target object.Ref
	// JSON is a list of RFC 6902 operations, or else the fields to merge: strategically into a built-in kind,
	// and as in RFC 7386 into a custom one, since an API server takes nothing else there.
	JSON   json.RawMessage
	Source object.Source

	written parse.Chunk
}

// Patches reads the patches in a file. With no target, each names its own by kind and metadata.
func (r Reader) Patches(path string, target object.Ref) ([]Patch, error) {
	files, err := r.Unpack(path)
	if err != nil {
		return nil, err
	}
	if len(files) != 1 || files[0].IsFound {
		return nil, fmt.Errorf("%s: a patch is one file; give each by itself", path)
	}
	chunks, err := parse.Split(files[0].Name, files[0].Data, nil)
	if err != nil {
		return nil, err
	}
	var patches []Patch
	for _, c := range chunks {
		whole, err := c.Whole()
		if err != nil {
			return nil, err
		}
		if whole.JSON == nil {
			continue
		}
		patch := Patch{JSON: whole.JSON, Source: whole.Source, written: c}
		patch.Target, err = r.targetOf(patch.JSON, target)
		if err != nil {
			return nil, patch.failed(err)
		}
		patches = append(patches, patch)
	}
	if len(patches) == 0 {
		return nil, fmt.Errorf("%s: it contains no patch; check that it is the right file", files[0].Name)
	}
	return patches, nil
}

func (r Reader) targetOf(patch []byte, given object.Ref) (object.Ref, error) {
	get := func(path string) string { return gjson.GetBytes(patch, path).Str }
	named := object.Ref{Kind: get("kind"), Namespace: get("metadata.namespace"), Name: get("metadata.name")}
	target := cmp.Or(given, named)
	kind := pipeline.KindNamed(target.Kind)
	switch {
	case patch[0] != '{' && patch[0] != '[':
		return target, errors.New("it is no patch; write the fields to change, or a list of operations")
	case target.Kind == "" || target.Name == "":
		return target, errors.New("it does not say which object it is for; " +
			"add kind and metadata.name, or give it as KIND/NS/NAME=FILE")
	case kind == nil:
		return target, errors.New("it is not for a kind that the controller reads; check its kind, " +
			"or give the whole object with --overlay")
	case kind.ClusterScoped:
		return object.Ref{Kind: kind.Name, Name: target.Name}, nil
	}
	return object.Ref{Kind: kind.Name, Namespace: cmp.Or(target.Namespace, r.namespace()), Name: target.Name}, nil
}

func (p Patch) failed(err error) error {
	return fmt.Errorf("%s:%d: %w", p.Source.File, p.Source.Line, err)
}

// Apply changes the target in a pass. What an API server would refuse of the result is a finding.
func (p Patch) Apply(pass *pipeline.Pass) error {
	original := pass.Objects.Find(p.Target)
	if original == nil {
		return p.failed(fmt.Errorf("the input has no %s; check its kind, namespace and name", p.Target))
	}
	text, err := p.over(original)
	if err != nil {
		return p.failed(err)
	}
	item := parse.Item{JSON: text, Source: p.sourceOver(pass.Sources[p.Target])}
	patched := decode.Item(item, p.Target.Namespace)
	if patched.Ref != p.Target {
		return p.failed(fmt.Errorf("it changes the kind, namespace or name of %s, which no patch can", p.Target))
	}
	if patched.Typed == nil && !patched.HasFaults() {
		return p.failed(fmt.Errorf("its apiVersion is not that of %s; correct it", p.Target))
	}
	pass.Sources = maps.Clone(pass.Sources)
	pass.Sources[p.Target] = patched.Source
	patched.Report(pass)
	if patched.Typed != nil {
		pass.Objects.Put(patched.Typed)
		pass.Repository = pass.Repository.WithoutUnset(func(at object.Place) bool {
			return at.Object == p.Target && valueAt(original, at.Field) != valueAt(patched.Typed, at.Field)
		})
		document := tree.Document{APIVersion: patched.APIVersion, Ref: p.Target, JSON: text, Source: patched.Source}
		pass.Repository = supply.AfterPatch(pass.Repository, document)
	}
	pass.Redacted = false // The patch may hold a secret.
	return nil
}

// over gives the patched object. It drops the libraries' errors, which quote values.
func (p Patch) over(original object.Object) ([]byte, error) {
	kind := pipeline.KindNamed(p.Target.Kind)
	original = object.Clone(original)
	original.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	text, err := json.Marshal(original)
	switch {
	case err != nil:
		return nil, err
	case p.JSON[0] == '[':
		return p.operate(text)
	case cluster.IsBuiltIn(kind):
		text, err = strategicpatch.StrategicMergePatch(text, p.JSON, original)
	default:
		text, err = jsonpatch.MergePatch(text, p.JSON)
	}
	if err != nil {
		return nil, fmt.Errorf("it cannot be merged into %s; check that its fields have the shape of the object's, "+
			"and that each item of a merged list has its key, such as the port of a Service's port", p.Target)
	}
	return text, nil
}

func (p Patch) operate(text []byte) ([]byte, error) {
	operations, err := jsonpatch.DecodePatch(p.JSON)
	if err != nil {
		return nil, errors.New("it is not a JSON Patch; give each item an op, a path, and its value or from")
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = limits.ObjectBytes
	for i := range operations {
		text, err = operations[i:i+1].ApplyWithOptions(text, options)
		if err != nil || len(text) > limits.ObjectBytes {
			return nil, fmt.Errorf("operation %d fails on %s; check its path against translate --to objects",
				i+1, p.Target)
		}
	}
	return text, nil
}

// sourceOver sends a reader to the patch for the fields that it sets, and to the object's own file for the rest.
func (p Patch) sourceOver(base object.Source) object.Source {
	if base.LineOf == nil {
		return p.Source
	}
	source := base
	source.Patched = func(field string) (string, int) {
		if line := p.written.LineInPatch(field); line > 0 {
			return p.Source.File, line
		}
		return base.Locate(field)
	}
	return source
}

// fieldStep matches a key or an index in a field such as spec.rules[0].host.
var fieldStep = regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`)

func valueAt(o object.Object, field string) string {
	text, _ := json.Marshal(o) // It was decoded from JSON.
	value := gjson.ParseBytes(text)
	for _, step := range fieldStep.FindAllStringSubmatch(field, -1) {
		value = value.Get(gjson.Escape(step[1] + step[2]))
	}
	return value.Raw
}
