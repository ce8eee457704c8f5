package decode

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

type fault struct {
	code                 *pipeline.Code
	field, message, hint string
}

// HasFaults reports whether something is wrong with it. If it is not typed either, it is unreadable.
func (o *Object) HasFaults() bool { return o.faults != nil }

// Report makes a finding of each fault.
func (o *Object) Report(pass *pipeline.Pass) {
	for _, f := range o.faults {
		pass.Report(f.code, object.Place{Object: o.Ref, Field: f.field}, "%s", f.message).Suggest("%s", f.hint)
	}
}

func (o *Object) unreadable(field, message, hint string) {
	o.faults = []fault{{codes.ObjectUnreadable, field, message, hint}}
}

func (o *Object) checkUnknownKind(group string) {
	var kinds []string
	for _, kind := range pipeline.Kinds() {
		if kind.Group == group {
			kinds = append(kinds, kind.Name)
		}
	}
	if o.Ref.Kind == "" && kinds != nil {
		o.unreadable("", "it has no kind", "Add it. The key is kind, in lower case.")
	} else if near := pipeline.NearMiss(o.Ref.Kind, kinds); near != "" {
		o.unreadable("kind", "there is no kind "+o.Ref.Kind, "Did you mean "+near+"?")
	}
}

var jsonTypes = map[reflect.Kind]string{
	reflect.String: "a string", reflect.Bool: "true or false", reflect.Slice: "a list",
	reflect.Map: "an object", reflect.Struct: "an object",
}

// mistyped words a decoder's error without the value.
func (o *Object) mistyped(err error) {
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		o.unreadable("data", "a value in data is not base64", "Encode it, or move it to stringData.")
		return
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		o.unreadable("", "a time or a quantity in it does not parse", codes.ObjectUnreadable.Hint)
		return
	}
	// The path has the Go names of embedded structs, which start with a capital.
	isGoName := func(step string) bool { return step == "" || step[0] < 'a' }
	field := strings.Join(slices.DeleteFunc(strings.Split(wrong.Field, "."), isGoName), ".")
	found := strings.Fields(wrong.Value)[0]
	hint := codes.ObjectUnreadable.Hint
	if wrong.Type.Kind() == reflect.String {
		hint = `Put the value in quotes: "true", "80".`
	}
	o.unreadable(field, fmt.Sprintf("%s has %s where it needs %s", field,
		cmp.Or(map[string]string{"array": "a list", "object": "an object", "bool": "a boolean"}[found], "a "+found),
		cmp.Or(jsonTypes[wrong.Type.Kind()], "a whole number")), hint)
}
