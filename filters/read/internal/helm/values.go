package helm

import (
	"bytes"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
)

// Values have whatever shape a chart gives them.
type Values = map[string]any

// Merge lays a values file over some values, as helm -f does.
func Merge(values Values, text []byte) (_ Values, ok bool) {
	more, err := loader.LoadValues(bytes.NewReader(text))
	return loader.MergeMaps(values, more), err == nil
}

// A Parameter is one value, as helm --set takes it.
type Parameter struct {
	Name, Value string
	ForceString bool
}

// Set edits values in place.
func (p Parameter) Set(values Values) (ok bool) {
	value := p.Value
	if !strings.HasPrefix(value, "{") { // That is a list.
		value = strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
	}
	if p.ForceString {
		return strvals.ParseIntoString(p.Name+"="+value, values) == nil
	}
	return strvals.ParseInto(p.Name+"="+value, values) == nil
}
