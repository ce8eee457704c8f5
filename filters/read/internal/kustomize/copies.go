package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/kustomize/api/types"
)

// A Copy is a copy or move operation of a JSON patch, or one target of a replacement.
type Copy struct {
	from, to field
	// joins is set if the text that was there stays, around what is copied.
	joins bool
	// Text is on its line of the file.
	Text string
}

// A field is a path in the objects of a kind and a name, each of which is empty for any.
type field struct{ kind, name, path string }

var (
	bracketed = regexp.MustCompile(`\[[^\]]*\]`)
	listStep  = regexp.MustCompile(`^(-|\*|\d+)$`)
)

// fieldAt takes all items of a list for one.
func fieldAt(kind, name, path, separator string) field {
	steps := ""
	for step := range strings.SplitSeq(bracketed.ReplaceAllString(path, "*"), separator) {
		if step != "" {
			steps += listStep.ReplaceAllString(step, "*") + "/"
		}
	}
	return field{kind, name, steps}
}

func (f field) mayShareObject(other field) bool {
	mayEqual := func(a, b string) bool { return a == b || a == "" || b == "" || strings.ContainsAny(a+b, "*|") }
	return mayEqual(f.kind, other.kind) && mayEqual(f.name, other.name)
}

// CopiesBy lists what a mapping copies, if it is an operation or a replacement.
func CopiesBy(mapping *yamlv3.Node) (copies []Copy) {
	var entry struct {
		Op, From, Path string
		Source         *types.SourceSelector
		Targets        []types.TargetSelector
	}
	mayCopy := func(key *yamlv3.Node) bool { return key.Value == "from" || key.Value == "targets" || key.Value == "<<" }
	if !slices.ContainsFunc(mapping.Content, mayCopy) {
		return nil
	}
	_ = mapping.Decode(&entry) // Kustomize refuses one of another shape.
	if entry.Op == "copy" || entry.Op == "move" {
		from, to := fieldAt("", "", entry.From, "/"), fieldAt("", "", entry.Path, "/")
		return []Copy{{from: from, to: to, Text: entry.Path}}
	}
	if entry.Source == nil {
		return nil
	}
	from := fieldAt(entry.Source.Kind, entry.Source.Name, cmp.Or(entry.Source.FieldPath, "metadata.name"), ".")
	for _, target := range entry.Targets {
		selector := ptr.Deref(target.Select, types.Selector{})
		joins := target.Options != nil && target.Options.Delimiter != ""
		for _, path := range target.FieldPaths {
			to := fieldAt(selector.Kind, selector.Name, path, ".")
			copies = append(copies, Copy{from, to, joins, path})
		}
	}
	return copies
}

// A CopyCounter follows how often the same text ends up in an object. Its count is an upper bound.
type CopyCounter struct {
	done  []copied
	total int
}

type copied struct {
	to   field
	size int
}

// Add returns the total so far.
func (c *CopyCounter) Add(next Copy) int {
	size := c.sizeOf(next.from)
	c.total += size
	if next.joins {
		size += c.sizeOf(next.to)
	}
	c.done = append(c.done, copied{next.to, size})
	return c.total
}

// sizeOf counts a field itself, or the largest copy that it may be a part of, and all copies within it.
func (c *CopyCounter) sizeOf(f field) int {
	own, within := 1, 0
	for _, earlier := range c.done {
		switch {
		case !earlier.to.mayShareObject(f):
		case strings.HasPrefix(f.path, earlier.to.path):
			own = max(own, earlier.size)
		case strings.HasPrefix(earlier.to.path, f.path):
			within += earlier.size
		}
	}
	return own + within
}
