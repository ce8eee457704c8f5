// Package read is where objects come from: files, archives, bundles and clusters.
// No filter can tell which of them fed it.
package read

import (
	"io"
	"strings"

	"filippo.io/age"

	"github.com/kicdump/kicdump/filters/read/internal/contents"
	"github.com/kicdump/kicdump/filters/read/internal/saved"
	"github.com/kicdump/kicdump/filters/read/internal/unpack"
	"github.com/kicdump/kicdump/pipeline"
)

// A File is a text file of the input, with all wrapping taken off. Name is its path, and Data its content.
type File = unpack.File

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
	// Helm says how to render charts.
	Helm Helm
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
		return nil, contents.NoObjects(strings.Join(paths, ", "), "check the path")
	}
	return r.Decode(files)
}

// Unpack reads paths into memory: it walks folders, opens archives, and decrypts. It writes nothing.
func (r Reader) Unpack(paths ...string) ([]File, error) {
	var files []File
	unpacker := &unpack.Unpacker{Identities: r.Identities, Exclude: r.Exclude, Stdin: r.Stdin}
	for _, name := range paths {
		all, err := unpacker.Unpack(name)
		if err != nil {
			return nil, err
		}
		kept, strays := saved.WithoutStrayBundles(all)
		for _, file := range kept {
			if r.Opened != nil && !file.IsSealed {
				r.Opened(file.Name)
			}
		}
		for _, stray := range strays {
			if r.Warn != nil {
				r.Warn(stray + " is left out: it is a bundle or an archive among manifests; give it to -f to read it")
			}
		}
		files = append(files, kept...)
	}
	return files, nil
}

// FindBundle picks the files of a bundle out of others, by their names in it. It is nil if there is no bundle.
func FindBundle(files []File) map[string]File { return saved.FindBundle(files) }

// Text reads a small text file, such as a key, however it was saved. It never repeats a path that is a key itself.
func Text(path string) (string, error) { return unpack.Text(path) }

// CheckLink returns an error if a file that was found, and not named, is a link that leads out of its repository.
func CheckLink(path string) error { return unpack.CheckLink(path) }
