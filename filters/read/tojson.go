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

func (c *converter) within(node *yamlv3.Node, depth int) error {
	if depth > maxNesting {
		return nodeError(node, fmt.Sprint("it is nested deeper than ", maxNesting))
	}
	if len(c.out)+c.merged > c.limit {
		return nodeError(node, "its aliases expand too far")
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

// members writes a mapping's own pairs, then those that it merges in. Within a merge, taken holds the keys that are written.
func (c *converter) members(node *yamlv3.Node, taken map[string]bool, depth int) error {
	var merges []*yamlv3.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := cmp.Or(pair[0].Alias, pair[0]), pair[1]
		switch {
		case key.Kind != yamlv3.ScalarNode:
			return nodeError(key, "a key is not a plain value")
		case key.Tag == "!!merge" && value.Kind == yamlv3.SequenceNode:
			merges = append(merges, value.Content...)
		case key.Tag == "!!merge":
			merges = append(merges, value)
		case !taken[key.Value]:
			c.separate()
			c.out = append(appendString(c.out, key.Value), ':')
			if err := c.value(value, depth+1); err != nil {
				return err
			}
		}
	}
	if taken == nil && merges == nil {
		return nil
	}
	if taken == nil {
		taken = map[string]bool{}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		taken[pair[0].Value] = true
	}
	for _, merge := range merges {
		merge = cmp.Or(merge.Alias, merge)
		if c.merged += 1 + len(merge.Content); merge.Kind != yamlv3.MappingNode {
			return nodeError(merge, "only a mapping can be merged")
		}
		if err := c.within(merge, depth); err != nil {
			return err
		}
		if err := c.members(merge, taken, depth+1); err != nil {
			return err
		}
	}
	return nil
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
