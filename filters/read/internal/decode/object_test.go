package decode

import (
	"reflect"
	"testing"

	"github.com/tidwall/gjson"
	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/pipeline"
)

func TestTheOwnerOfMostFieldsComesFirst(t *testing.T) {
	const text = `{"apiVersion":"v1","kind":"Service","metadata":{"name":"a","managedFields":[
		{"manager":"label","time":"2026-01-01T00:00:00Z","fieldsV1":{"f:a":{}}},
		{"manager":"create","time":"2026-01-01T00:00:00Z","fieldsV1":{"f:b":{},"f:c":{}}}]}}`
	writes := Item(parse.Item{JSON: []byte(text)}, "shop").Typed.GetManagedFields()
	if len(writes) != 2 || writes[0].Manager != "create" {
		t.Errorf("the writes are %v", writes)
	}
}

func FuzzTheFasterDecoderAgreesWithTheAPIServers(f *testing.F) {
	for _, seed := range []string{
		`{"kind":"Service","metadata":{"name":"a","labels":{},"annotations":null,"creationTimestamp":null}}`,
		`{"kind":"Service","spec":{"ports":[{"port":80,"targetPort":"http"},{"targetPort":null},null]}}`,
		`{"kind":"Service","spec":{"ports":[{"port":8e1}],"externalIPs":[],"selector":{"a":null}}}`,
		`{"kind":"Service","metadata":{"name":"a","name":"b","Name":"c"}}`,
		`{"kind":"Secret","data":{"a":"YQ==","b":"","c":null},"stringData":{"d":"\ud800"}}`,
		`{"kind":"Secret","data":{"a":"YR==","b":"YQ\n=="}}`,
		`{"kind":"KongPlugin","plugin":"a","config": { "a" : 1.0 },"disabled":null,"ordering":{"before":{"a":[]}}}`,
		`{"kind":"KongPlugin","config":null,"configFrom":null,"configPatches":[{"valueFrom":{}}]}`,
		`{"kind":"HTTPRoute","spec":{"parentRefs":[{"name":"a"}],"rules":[{"backendRefs":[{"name":"b","weight":0}]}]}}`,
		`{"kind":"Ingress","metadata":{"managedFields":[{"fieldsV1":{"f:a":{}},"time":"2026-01-01T00:00:00Z"}]}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		kind := pipeline.KindNamed(gjson.GetBytes(text, "kind").Str)
		if kind == nil {
			return
		}
		want := kind.New()
		wantUnknown, wantErr := kjson.UnmarshalStrict(text, want)
		got, unknown, err := unmarshal(text, kind)
		if !reflect.DeepEqual(got, want) || len(unknown) != len(wantUnknown) || (err == nil) != (wantErr == nil) {
			t.Errorf("got %#v, %v, %v\nwant %#v, %v, %v", got, unknown, err, want, wantUnknown, wantErr)
		}
	})
}
