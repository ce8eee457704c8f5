package read

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync/atomic"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/read/internal/limits"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/filters/read/internal/unpack"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A part is a chunk, and what came of it.
type part struct {
	chunk   parse.Chunk
	file    *File
	implied metav1.TypeMeta

	objects []pending
	// listed is the kind that it is a list of, or List if that may be any.
	listed string
	// document is set if it is a stage document or a Kong config.
	document []byte
	err      error
}

func (p *part) isEmpty() bool     { return p.err == nil && len(p.objects) == 0 && p.listed == "" }
func (p *part) isEmptyList() bool { return p.listed != "" && len(p.objects) == 0 }

// isKubernetes also holds for an empty list, which is what an empty cluster gives.
func (p *part) isKubernetes() bool {
	return p.isEmptyList() || slices.ContainsFunc(p.objects, pending.isObject)
}

// parse cuts files into parts, and names the objects in them.
func (r Reader) parse(pass *pipeline.Pass, files []File, collected *collection) ([]*part, error) {
	parts, err := partsOf(pass, files, collected)
	if err != nil {
		return nil, err
	}
	err = inParallel(parts, func(p *part) { p.parse(r.namespace()) })
	return slices.DeleteFunc(parts, (*part).isEmpty), err
}

func (r Reader) namespace() string { return cmp.Or(r.Namespace, "default") }

func partsOf(pass *pipeline.Pass, files []File, collected *collection) (parts []*part, _ error) {
	names := map[string]bool{}
	for _, file := range files {
		names[file.Name] = true
		if isTroubleshoots(file) {
			collected.tool = troubleshootSh
		}
	}
	aliasBytes := new(atomic.Int64)
	for _, file := range files {
		if file.IsSealed {
			reportSealed(pass, file)
			continue
		}
		if file.LeadsOut {
			continue
		}
		if !file.IsFound && len(bytes.TrimSpace(file.Data)) == 0 {
			return nil, fmt.Errorf("%s: it is empty; check that the command that wrote it succeeded", file.Name)
		}
		implied, skip := collected.see(&file, names)
		isOther := file.IsFound && implied.Kind == "" && !unpack.MayHoldObjects(file) && !tree.IsKustomization(file.Name)
		if skip || isOther {
			continue
		}
		file.Data = withoutLogs(file.Data)
		chunks, err := parse.Split(file.Name, file.Data, aliasBytes)
		if err != nil {
			parts = append(parts, &part{file: &file, err: err})
		}
		if len(parts)+len(chunks) > limits.Documents {
			return nil, limits.Exceeded(file.Name)
		}
		for _, c := range chunks {
			parts = append(parts, &part{chunk: c, file: &file, implied: implied})
		}
	}
	return parts, nil
}

func reportSealed(pass *pipeline.Pass, file File) {
	if path.Ext(file.Name) == ".log" {
		pass.Report(codes.NotRead, object.Place{}, "the log %s holds an encrypted bundle", path.Base(file.Name)).
			Suggest("Pass its key with -i to read that instead.")
	}
}

func (p *part) parse(namespace string) {
	if p.err != nil {
		return
	}
	var items []parse.Item
	items, p.listed, p.err = p.chunk.Items()
	p.objects = make([]pending, len(items))
	for i, it := range items {
		it.Implied = cmp.Or(it.Implied, p.implied)
		p.objects[i] = identify(it, namespace)
	}
	if len(items) == 1 && !p.file.IsFound && !p.isKubernetes() && isDocument(items[0].JSON) {
		p.document = items[0].JSON
	}
}

func isDocument(text []byte) bool {
	return gjson.GetBytes(text, "kicdumpStage").Exists() || gjson.GetBytes(text, "_format_version").Exists()
}

// firstProblem gives a reason not to go on. Among manifests, a file that was found and does not parse is none.
func firstProblem(parts []*part, isManifests bool) error {
	recognised := map[*File]bool{}
	for _, p := range parts {
		_, isSyntax := errors.AsType[*parse.Error](p.err)
		isSpared := p.file.IsFound && (isManifests && isSyntax || p.err != nil && !mayDeclareKinds(p.file))
		if p.err != nil && !isSpared {
			return p.err
		}
		if p.document != nil {
			const problem = "a stage document or a config cannot be mixed with other input; pass it alone"
			return fmt.Errorf("%s: %s", p.file.Name, problem)
		}
		if !recognised[p.file] {
			recognised[p.file] = slices.ContainsFunc(p.objects, pending.isObject)
		}
	}
	for _, p := range parts {
		if !recognised[p.file] && !p.file.IsFound && len(p.objects) > 0 {
			return nothingRead(p.file.Name, "check that it is the right file")
		}
	}
	return nil
}

func mayDeclareKinds(f *File) bool { return bytes.Contains(f.Data, []byte("kind")) }

func objectsOfParts(parts []*part) []*pending {
	objects := make([]*pending, 0, len(parts))
	for _, p := range parts {
		for i := range p.objects {
			if p.objects[i].isObject() {
				objects = append(objects, &p.objects[i])
			}
		}
	}
	return objects
}
