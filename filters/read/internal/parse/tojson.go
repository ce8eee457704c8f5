package parse

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

// toJSON writes a YAML node as JSON, with the meaning that kubectl gives it.
//
// sigs.k8s.io/yaml does the same, but it loses the lines, takes no limits, and hides a key that is given twice.
func toJSON(node *yamlv3.Node, size int, aliasBytes *atomic.Int64) ([]byte, error) {
	c := converter{out: make([]byte, 0, size), limit: 8*size + max(0, limits.AliasBytes-int(aliasBytes.Load()))}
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
	if depth > limits.Nesting {
		problem := fmt.Sprintf("it is nested deeper than %d; check the brackets and aliases there", limits.Nesting)
		return pastLimit{node.Line, problem}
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
		name, ok := keyName(cmp.Or(pair[0].Alias, pair[0]))
		switch {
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

func isMerge(key *yamlv3.Node) bool { return key.Tag == "!!merge" && key.Value == "<<" }

func (c *converter) merge(value *yamlv3.Node, taken map[string]bool, depth int) error {
	mappings := []*yamlv3.Node{value}
	if value.Kind == yamlv3.SequenceNode {
		mappings = value.Content
	}
	for _, mapping := range mappings {
		mapping = cmp.Or(mapping.Alias, mapping)
		c.merged += 1 + len(mapping.Content)
		if mapping.Kind != yamlv3.MappingNode {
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
