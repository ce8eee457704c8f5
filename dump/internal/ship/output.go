// Package ship takes a bundle and its name map where they are to go, and destroys no file on the way.
package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/bundle"
)

// Output says where a bundle goes. With the zero value, it stays in memory.
type Output struct {
	// Path is a file, or a folder if it ends in a slash.
	Path string
	// UploadURL is a presigned URL to PUT the archive to.
	UploadURL string
	// UploadHeader is sent with it, for a URL that was signed with headers.
	UploadHeader http.Header
	// Writer gets the archive last, in one call.
	Writer  io.Writer
	Sealing bundle.Sealing
	// Unencrypted lets an upload go ahead with no recipient.
	Unencrypted bool
	// NameMap is for a job whose redaction has Names.
	NameMap NameMap
	// Spare names files, such as other outputs, that the bundle must not replace. Those of the input, private keys and
	// name maps are always spared.
	Spare []string
}

func (o Output) isFolder() bool {
	return o.Path != "" && os.IsPathSeparator(o.Path[len(o.Path)-1])
}

// check finds what would stop the bundle from leaving, before any work is done.
func (o Output) check() error {
	encrypted := len(o.Sealing.Recipients) > 0
	switch {
	case o.UploadURL != "" && !encrypted && !o.Unencrypted:
		return errors.New("an upload should be encrypted; give a recipient with -r, or pass --unencrypted")
	case o.Sealing.Armor && !encrypted:
		return errors.New("--armor is for an encrypted bundle; give a recipient with -r")
	case o.isFolder() && encrypted:
		return errors.New("a folder cannot be encrypted; give -o the name of a file")
	case strings.Contains(o.Path, "://"):
		return errors.New("-o takes a path; for a presigned URL, see --upload")
	case o.UploadURL != "":
		return cmp.Or(checkUpload(o.UploadURL, o.UploadHeader), o.Sealing.Check())
	}
	return o.Sealing.Check()
}

// FilesIn lists the paths that a bundle in a folder may have.
func FilesIn(folder string) []string {
	var paths []string
	for _, name := range bundle.FileNames {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// ship writes to the disk first, so that a failed upload leaves something to send by hand.
func (o Output) ship(ctx context.Context, b *bundle.Bundle, shipped func(string)) error {
	what := "the bundle"
	if b.Manifest.Partial {
		what = "a partial bundle"
	}
	if o.isFolder() {
		if err := writeFolder(ctx, b, o.Path); err != nil {
			return err
		}
		shipped(fmt.Sprintf("wrote %s to %s; open report.html there", what, o.Path))
	}

	toFile := o.Path != "" && !o.isFolder()
	if !toFile && o.UploadURL == "" && o.Writer == nil {
		return nil
	}
	archive, err := b.Archive(o.Sealing)
	if err != nil {
		return err
	}
	if toFile {
		if err := writeFile(ctx, o.Path, archive); err != nil {
			return err
		}
		shipped(fmt.Sprintf("wrote %s to %s", what, o.Path))
	}
	if o.UploadURL != "" {
		if err := upload(ctx, o.UploadURL, o.UploadHeader, archive); err != nil {
			return err
		}
		shipped("uploaded " + what)
	}
	if o.Writer != nil {
		_, err = o.Writer.Write(archive)
	}
	return err
}
