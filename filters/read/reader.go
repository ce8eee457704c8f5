// Package read is where objects come from: files, archives, bundles and clusters.
// No filter can tell which of them fed it.
package read

import (
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"

	"filippo.io/age"

	"github.com/kicdump/kicdump/pipeline"
)

// A File is a text file of the input, with all wrapping taken off.
type File struct {
	// Name is its path. In an archive, that follows the archive's own.
	Name string
	Data []byte
	// root is the path that was asked for, and that led to it. rootPath is that made absolute, and path its own.
	root, rootPath, path string
	// isAside is set if it was read only because a kustomization names it.
	isAside bool
	// found is set if it lay in a folder or an archive, and so need not be for kicdump.
	found bool
	// isSealed is set for what may be a bundle, and was found and not opened. It has no data.
	isSealed bool
	// leadsOut is set for a link that leads out of the repository. It has no data.
	leadsOut bool
	// aliasBytes counts what aliases have added to all files of one input.
	aliasBytes *atomic.Int64
}

// A Reader reads files. Its zero value takes whatever is not encrypted.
type Reader struct {
	// Identities open encrypted bundles.
	Identities []age.Identity
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Namespace is for the manifests that name none. The default is "default".
	Namespace string
	// Exclude leaves out what it matches in folders and archives: a name, or a few steps of a path, with * and ?.
	Exclude []string
	// Environment picks one of the overlays or clusters that a tree deploys.
	Environment string
	// Strict takes manifests for a whole cluster, so that what is absent is missing. An export is always taken so.
	Strict bool
	// Elsewhere match objects that exist, though the manifests do not hold them.
	Elsewhere []pipeline.Pattern
	// Warn, if set, is told of what is passed over and is no part of the input, such as an old bundle among manifests.
	Warn func(message string)
	// Opened, if set, is told the name of each file that is a part of the input.
	Opened func(name string)
}

// Read decodes the files, folders and archives at these paths, whatever they hold.
func (r Reader) Read(paths ...string) (*pipeline.Pass, error) {
	files, err := r.Unpack(paths...)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, nothingRead(strings.Join(paths, ", "), "check the path")
	}
	return r.Decode(files)
}

// Unpack reads paths into memory: it walks folders, opens archives, and decrypts. It writes nothing.
func (r Reader) Unpack(paths ...string) ([]File, error) {
	var files []File
	u := &unpacker{identities: r.Identities, exclude: r.Exclude}
	for _, name := range paths {
		u.root = name
		if err := u.path(name, r.Stdin); err != nil {
			return nil, err
		}
		rest, strays := withoutStrayBundles(u.files)
		for i := range rest {
			rest[i].root, rest[i].rootPath, rest[i].path = rootName(name), absolute(u.root), absolute(rest[i].Name)
			if r.Opened != nil && !rest[i].isSealed {
				r.Opened(rest[i].Name)
			}
		}
		for _, stray := range strays {
			r.warn(stray + " is left out: it is a bundle or an archive among manifests; give it to -f to read it")
		}
		files, u.files = append(files, rest...), nil
	}
	return files, nil
}

func rootName(name string) string {
	if name == "-" {
		return "stdin"
	}
	return name
}

func absolute(name string) string {
	full, _ := filepath.Abs(name) // Without a working folder, no file with a relative name was read.
	return filepath.ToSlash(full)
}

func (r Reader) warn(message string) {
	if r.Warn != nil {
		r.Warn(message)
	}
}
