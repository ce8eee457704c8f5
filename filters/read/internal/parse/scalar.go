package parse

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"
	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// booleans are those of YAML 1.1, which Kubernetes still reads.
var booleans = map[string]bool{
	"true": true, "y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"false": false, "n": false, "N": false, "no": false, "No": false, "NO": false,
	"off": false, "Off": false, "OFF": false,
}

func asBoolean(scalar *yamlv3.Node) (truth, ok bool) {
	truth, ok = booleans[scalar.Value]
	return truth, ok && scalar.Style == 0
}

func isTagged(scalar *yamlv3.Node) bool { return scalar.Style&yamlv3.TaggedStyle != 0 }

func isText(scalar *yamlv3.Node) bool {
	return !isTagged(scalar) && (scalar.Tag == "!!str" || scalar.Tag == "!!timestamp" || scalar.Tag == "!!merge")
}

func isDecimal(text string) bool {
	if text == "" || text[0] < '1' || text[0] > '9' {
		return false
	}
	_, err := strconv.Atoi(text)
	return err == nil
}

// spelling writes a scalar that is no plain text, for kubectl's own converter to say what it means.
func spelling(scalar *yamlv3.Node) string {
	if !isTagged(scalar) {
		return scalar.Value
	}
	tag := "!!str" // So is any tag that YAML does not define.
	switch scalar.Tag {
	case "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp":
		tag = scalar.Tag
	}
	return tag + " " + strconv.QuoteToASCII(scalar.Value)
}

// keyName gives a key as kubectl does, which reads it like any value and prints that: "on" is "true", and "010" "8".
func keyName(key *yamlv3.Node) (name string, ok bool) {
	if key.Kind != yamlv3.ScalarNode {
		return "", false
	}
	if truth, ok := asBoolean(key); ok {
		return strconv.FormatBool(truth), true
	}
	if isText(key) {
		return key.Value, true
	}
	encoded, err := yaml.YAMLToJSON(fmt.Appendf(nil, "? %s", spelling(key)))
	return gjson.GetBytes(encoded, "@keys.0").Str, err == nil
}

func (c *converter) scalar(node *yamlv3.Node) error {
	truth, isBoolean := asBoolean(node)
	switch {
	case isBoolean:
		c.out = strconv.AppendBool(c.out, truth)
	case isText(node):
		c.out = appendString(c.out, node.Value)
	case !isTagged(node) && node.Tag == "!!null":
		c.out = append(c.out, "null"...)
	case !isTagged(node) && isDecimal(node.Value):
		c.out = append(c.out, node.Value...)
	default:
		encoded, err := yaml.YAMLToJSON([]byte(spelling(node)))
		if err != nil {
			return nodeError(node, "JSON has no such value")
		}
		c.out = append(c.out, encoded...)
	}
	return nil
}

func appendString(out []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' {
			encoded, _ := json.Marshal(s) // Any string encodes.
			return append(out, encoded...)
		}
	}
	out = append(out, '"')
	out = append(out, s...)
	return append(out, '"')
}
