package terminal

import (
	"bytes"
	"encoding/json"

	yamlv2 "go.yaml.in/yaml/v2"
	kjson "sigs.k8s.io/json"
)

// Document prints JSON in the format "yaml" or "json".
func (p *Printer) Document(content []byte, format string) error {
	content = p.screen.Hide(content) // YAML folds long lines, so the screen reads the JSON.
	if format == "yaml" {
		converted, err := toYAML(content)
		p.emitData(converted)
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, content, "", "  "); err != nil {
		return err
	}
	p.emit([]byte(Harmless(indented.String(), "\n\t")))
	return nil
}

// toYAML does not hand the text to yaml.JSONToYAML, which reads it as YAML, where not every JSON string is allowed.
func toYAML(content []byte) ([]byte, error) {
	var value any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(content, &value); err != nil {
		return nil, err
	}
	return yamlv2.Marshal(value)
}
