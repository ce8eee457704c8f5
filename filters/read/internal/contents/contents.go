// Package contents parses the files of an input and names the objects in them. It decides which files count, and
// which mistakes in them end the run.
package contents

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/saved"
	"github.com/kicdump/kicdump/filters/read/internal/support"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/filters/read/internal/unpack"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Contents are what some files hold.
type Contents struct {
	// Collected says how the files were collected, if they are a support bundle.
	Collected *support.Collection

	files []unpack.File
	parts []*part
}

// A part is a chunk of a file, and what came of it.
type part struct {
	file    *unpack.File
	chunk   parse.Chunk
	implied metav1.TypeMeta

	// values counts its items, whether or not they are objects.
	values  int
	objects []*decode.Object
	// listed is the kind that it is a list of, or List if that may be any.
	listed string
	// document is set if it is a stage document or a Kong config.
	document []byte
	err      error
}

// Of parses files. Objects that name no namespace get the one given.
func Of(pass *pipeline.Pass, files []unpack.File, namespace string) (*Contents, error) {
	c := &Contents{Collected: support.NewCollection(files), files: files}
	aliasBytes := new(atomic.Int64)
	for _, file := range files {
		if file.IsSealed {
			reportSealed(pass, file)
		} else if err := c.split(file, aliasBytes); err != nil {
			return nil, err
		}
	}
	if err := decode.InParallel(c.parts, func(p *part) { p.parse(namespace) }); err != nil {
		return nil, err
	}
	c.parts = slices.DeleteFunc(c.parts, func(p *part) bool { return p.err == nil && p.values == 0 && p.listed == "" })
	kinds := map[string]bool{}
	for _, p := range c.parts {
		kinds[p.listed] = true
		for _, o := range p.objects {
			kinds[o.Ref.Kind] = true
		}
	}
	c.Collected.Cover(kinds)
	return c, nil
}

func reportSealed(pass *pipeline.Pass, file unpack.File) {
	if path.Ext(file.Name) == ".log" {
		pass.Report(codes.NotRead, object.Place{}, "the log %s contains an encrypted bundle", path.Base(file.Name)).
			Suggest("Pass its key with -i to read that instead.")
	}
}

// split adds the parts of a file, unless it is one to pass over.
func (c *Contents) split(file unpack.File, aliasBytes *atomic.Int64) error {
	if !file.IsFound && len(bytes.TrimSpace(file.Data)) == 0 {
		return fmt.Errorf("%s: it is empty; check that the command that wrote it succeeded", file.Name)
	}
	if file.LeadsOut || file.IsPart || file.Unread != "" {
		return nil
	}
	implied, skip := c.Collected.See(file)
	isOther := file.IsFound && implied.Kind == "" && !unpack.MayHoldObjects(file) && !tree.IsKustomization(file.Name)
	if skip || isOther {
		return nil
	}
	file.Data = support.WithoutLogs(file.Data)
	chunks, err := parse.Split(file.Name, file.Data, aliasBytes)
	if err != nil {
		c.parts = append(c.parts, &part{file: &file, err: err})
	}
	if len(c.parts)+len(chunks) > limits.Documents {
		return limits.Exceeded(file.Name)
	}
	for _, chunk := range chunks {
		c.parts = append(c.parts, &part{file: &file, chunk: chunk, implied: implied})
	}
	return nil
}

func (p *part) parse(namespace string) {
	if p.err != nil {
		return
	}
	var items []parse.Item
	items, p.listed, p.err = p.chunk.Items()
	p.values = len(items)
	for _, item := range items {
		item.Implied = cmp.Or(item.Implied, p.implied)
		if o := decode.Identify(item, namespace); o != nil {
			p.objects = append(p.objects, o)
		}
	}
	if len(items) == 1 && !p.file.IsFound && p.objects == nil && saved.IsDocument(items[0].JSON) {
		p.document = items[0].JSON
	}
}

// Document gives the stage document or Kong config, if that is all there is.
func (c *Contents) Document() (name string, text []byte) {
	if len(c.parts) != 1 {
		return "", nil
	}
	return c.parts[0].file.Name, c.parts[0].document
}

// Objects lists the objects of all files.
func (c *Contents) Objects() []*decode.Object {
	objects := make([]*decode.Object, 0, len(c.parts))
	for _, p := range c.parts {
		objects = append(objects, p.objects...)
	}
	return objects
}

// IsKubernetes reports whether there is an object, or at least an empty list.
func (c *Contents) IsKubernetes() bool {
	return c.HasEmptyList() || slices.ContainsFunc(c.parts, func(p *part) bool { return p.objects != nil })
}

// HasEmptyList reports whether there is a list with no items, which is what an empty cluster gives.
func (c *Contents) HasEmptyList() bool {
	return slices.ContainsFunc(c.parts, func(p *part) bool { return p.listed != "" && p.values == 0 })
}
