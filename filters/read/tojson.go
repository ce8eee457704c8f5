package read

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	yamlv3 "go.yaml.in/yaml/v3"
)

// toJSON writes a YAML node as JSON, with the meaning that kubectl gives it.
//
// sigs.k8s.io/yaml does the same, but takes three times as long and loses the line numbers.
func toJSON(node *yamlv3.Node, size int, aliasBytes *atomic.Int64) ([]byte, error) {
	c := converter{out: make([]byte, 0, size), limit: 8*size + max(0, maxAliasBytes-int(aliasBytes.Load()))}
	err := c.value(node, 0)
	aliasBytes.Add(int64(max(0, len(c.out)+c.merged-8*size)))
	return c.out, err
}

type converter struct {
	out []byte
	// merged counts the keys that merges have gone through, which cost time even where they add nothing.
	merged, limit int
}

func nodeError(node *yamlv3.Node, problem string) error {
	return fmt.Errorf("yaml: line %d: %s", node.Line, problem)
}

// pastLimit is the error for YAML that is valid, but too much.
type pastLimit struct {
	line    int
	problem string
}

func (e pastLimit) Error() string { return e.problem }

func (c *converter) within(node *yamlv3.Node, depth int) error {
	if depth > maxNesting {
		return pastLimit{node.Line, fmt.Sprint("it is nested deeper than ", maxNesting, "; check the brackets and aliases there")}
	}
	if len(c.out)+c.merged > c.limit {
		return pastLimit{node.Line, "its aliases expand too far; write out what they stand for"}
	}
	return nil
}

func (c *converter) value(node *yamlv3.Node, depth int) error {
	if err := c.within(node, depth); err != nil {
		return err
	}
	switch node.Kind {
	case yamlv3.AliasNode:
		return c.value(node.Alias, depth+1)
	case yamlv3.SequenceNode:
		c.out = append(c.out, '[')
		for _, item := range node.Content {
			c.separate()
			if err := c.value(item, depth+1); err != nil {
				return err
			}
		}
		c.out = append(c.out, ']')
	case yamlv3.MappingNode:
		c.out = append(c.out, '{')
		if err := c.members(node, nil, depth); err != nil {
			return err
		}
		c.out = append(c.out, '}')
	default:
		return c.scalar(node)
	}
	return nil
}

func (c *converter) separate() {
	if last := c.out[len(c.out)-1]; last != '[' && last != '{' {
		c.out = append(c.out, ',')
	}
}

// members writes a mapping's pairs. Within a merge, taken holds the keys that are written.
func (c *converter) members(node *yamlv3.Node, taken map[string]bool, depth int) error {
	if taken == nil && slices.ContainsFunc(node.Content, isMerge) {
		taken = map[string]bool{}
	}
	for i := 0; i < len(node.Content); i += 2 {
		pair := node.Content[i:]
		if taken != nil { // To kubectl the last one counts, so a merge overrides the keys above it.
			pair = node.Content[len(node.Content)-2-i:]
		}
		var err error
		switch name, ok := keyName(cmp.Or(pair[0].Alias, pair[0])); {
		case !ok:
			err = nodeError(pair[0], "a key is null, or not a plain value")
		case isMerge(pair[0]):
			err = c.merge(pair[1], taken, depth)
		case !taken[name]:
			if taken != nil {
				taken[name] = true
			}
			c.separate()
			c.out = append(appendString(c.out, name), ':')
			err = c.value(pair[1], depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isMerge(key *yamlv3.Node) bool { return key.Tag == "!!merge" }

func (c *converter) merge(value *yamlv3.Node, taken map[string]bool, depth int) error {
	mappings := []*yamlv3.Node{value}
	if value.Kind == yamlv3.SequenceNode {
		mappings = value.Content
	}
	for _, mapping := range mappings {
		mapping = cmp.Or(mapping.Alias, mapping)
		if c.merged += 1 + len(mapping.Content); mapping.Kind != yamlv3.MappingNode {
			return nodeError(mapping, "only a mapping can be merged")
		}
		if err := c.within(mapping, depth); err != nil {
			return err
		}
		if err := c.members(mapping, taken, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// keyName gives a key as kubectl does, which reads it like any value and prints that: "on" becomes "true", and "010" "8".
func keyName(key *yamlv3.Node) (name string, ok bool) {
	if truth, isOld := oldBooleans[key.Value]; isOld && key.Style == 0 {
		return strconv.FormatBool(truth), true
	}
	if key.Tag != "!!int" && key.Tag != "!!float" && key.Tag != "!!bool" {
		return key.Value, key.Kind == yamlv3.ScalarNode && key.Tag != "!!null"
	}
	var value any
	err := key.Decode(&value)
	if number, isFloat := value.(float64); isFloat {
		value = float32(number)
	}
	return fmt.Sprint(value), err == nil
}

func (c *converter) scalar(node *yamlv3.Node) error {
	switch node.Tag {
	case "!!null":
		c.out = append(c.out, "null"...)
	case "!!int", "!!float", "!!bool", "!!binary":
		if _, err := strconv.Atoi(node.Value); err == nil && node.Tag == "!!int" && node.Value[0] > '0' {
			c.out = append(c.out, node.Value...)
			return nil
		}
		var value any
		err := node.Decode(&value)
		encoded, encodeErr := json.Marshal(value)
		if err != nil || encodeErr != nil {
			return nodeError(node, "JSON has no such value")
		}
		c.out = append(c.out, encoded...)
	default:
		if truth, isOld := oldBooleans[node.Value]; isOld && node.Style == 0 {
			c.out = strconv.AppendBool(c.out, truth)
		} else {
			c.out = appendString(c.out, node.Value)
		}
	}
	return nil
}

// oldBooleans are those of YAML 1.1, which Kubernetes still reads.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func appendString(out []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' {
			encoded, _ := json.Marshal(s) // Any string encodes.
			return append(out, encoded...)
		}
	}
	return append(append(append(out, '"'), s...), '"')
}
