package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/read/internal/contents"
	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/manifests"
	"github.com/kicdump/kicdump/filters/read/internal/saved"
	"github.com/kicdump/kicdump/pipeline"
)

// ErrNoObjects is the error for an input in which nothing could be read.
var ErrNoObjects = contents.ErrNoObjects

// Decode makes a pass of files. They hold manifests, a bundle or a support bundle, or else one stage document or
// config. No files make an empty pass, but files that hold none of these are [ErrNoObjects].
// Of a tree with several environments, the reader must name one.
func (r Reader) Decode(files []File) (*pipeline.Pass, error) {
	passes, err := r.DecodeEach(files)
	if err != nil {
		return nil, err
	}
	if len(passes) > 1 {
		return nil, fmt.Errorf("%s: it contains %d environments, which are never merged; "+
			"choose one with --environment: %s", files[0].Root, len(passes), environmentsOf(passes))
	}
	return passes[0], nil
}

// DecodeEach is [Reader.Decode] with a pass for each environment: each overlay or cluster that a tree deploys.
func (r Reader) DecodeEach(files []File) ([]*pipeline.Pass, error) {
	passes, err := r.decode(files)
	if err != nil || r.Environment == "" {
		return passes, err
	}
	i := slices.IndexFunc(passes, func(pass *pipeline.Pass) bool { return environmentOf(pass) == r.Environment })
	if i < 0 {
		return nil, fmt.Errorf("the input has no environment %s; it has %s",
			r.Environment, cmp.Or(environmentsOf(passes), "only one, which needs no name"))
	}
	return passes[i : i+1], nil
}

func environmentOf(pass *pipeline.Pass) string {
	if pass.Repository == nil {
		return ""
	}
	return pass.Repository.Environment
}

func environmentsOf(passes []*pipeline.Pass) string {
	var names []string
	for _, pass := range passes {
		names = append(names, environmentOf(pass))
	}
	return strings.Join(names, ", ")
}

func (r Reader) decode(files []File) ([]*pipeline.Pass, error) {
	pass := pipeline.NewPass()
	isBundle := FindBundle(files) != nil
	files, err := saved.OpenBundle(pass, files)
	if err != nil {
		return nil, err
	}
	input, err := contents.Of(pass, files, r.namespace())
	if err != nil {
		return nil, err
	}
	if name, text := input.Document(); text != nil {
		return []*pipeline.Pass{pass}, saved.OpenDocument(pass, name, text)
	}
	isManifests := !isBundle && !input.Collected.IsBundle()
	if err := input.FirstProblem(isManifests); err != nil {
		return nil, err
	}

	reader := manifests.Reader{
		Namespace: r.Namespace, DefaultNamespace: r.namespace(), Strict: r.Strict, Elsewhere: r.Elsewhere,
	}
	switch {
	case isManifests && input.IsTree():
		if reader.Charts, err = r.chartOptions(files); err != nil {
			return nil, err
		}
		return reader.Environments(pass, input)
	case len(files) > 0 && !input.IsKubernetes():
		return nil, input.ExplainNothing()
	case isManifests:
		return []*pipeline.Pass{pass}, reader.Add(pass, input.Objects())
	default:
		return []*pipeline.Pass{pass}, decode.AddAll(pass, input.Objects(), input.Collected)
	}
}

func (r Reader) namespace() string { return cmp.Or(r.Namespace, "default") }
