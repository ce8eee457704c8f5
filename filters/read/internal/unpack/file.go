package unpack

import (
	"bytes"
	"path"
	"slices"

	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

// A File is a text file of the input, with all wrapping taken off.
type File struct {
	// Name is its path. In an archive, that follows the archive's own.
	Name string
	Data []byte
	// Root is the path that was asked for, and that led to it. RootPath is that made absolute, and Path its own.
	Root, RootPath, Path string
	// IsFound is set if it lay in a folder or an archive, and so need not be for kicdump.
	IsFound bool
	// IsAside is set if it was read only because a kustomization names it.
	IsAside bool
	// IsPart is set if it is no manifest, and was read for a chart, Flux or Argo CD.
	IsPart bool
	// IsSealed is set for what may be a bundle, and was found and not opened. It has no data.
	IsSealed bool
	// LeadsOut is set for a link that leads out of the repository. It has no data.
	LeadsOut bool
	// Unread says what it is, if it has Kong's objects in a form that is not read. It has no data.
	Unread tree.What
}

// JSON returns the one document in a YAML or JSON file, as JSON. It is nil if the file has several, or none.
func (f File) JSON() ([]byte, error) { return parse.Document(f.Name, f.Data) }

// MayHoldObjects is a quick test that needs no parser.
func MayHoldObjects(file File) bool {
	has := func(text string) bool { return bytes.Contains(file.Data, []byte(text)) }
	return path.Ext(file.Name) != ".html" &&
		(has("apiVersion") || has("metadata") && slices.ContainsFunc(tree.KindsIn(file.Data), tree.IsRouting))
}
