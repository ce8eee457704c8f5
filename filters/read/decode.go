package read

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

// ErrNoObjects is the error for an input in which nothing could be read.
var ErrNoObjects = errors.New("it holds no Kubernetes object, bundle or Kong config")

func nothingRead(name, advice string) error {
	return fmt.Errorf("%s: %w; %s", name, ErrNoObjects, advice)
}

// Decode makes a pass of files. They hold manifests, a bundle or a support bundle, or else one stage document or
// config. No files make an empty pass, but files that hold none of these are [ErrNoObjects].
// Of a tree with several environments, the reader must name one.
func (r Reader) Decode(files []File) (*pipeline.Pass, error) {
	passes, err := r.DecodeEach(files)
	if err != nil {
		return nil, err
	}
	if len(passes) > 1 {
		return nil, fmt.Errorf("%s: it holds %d environments, which are never merged; "+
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
	files, err := openBundle(pass, files)
	if err != nil {
		return nil, err
	}
	collected := &collection{covered: map[string]bool{}, visited: map[string]bool{}}
	parts, err := r.parse(pass, files, collected)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 && parts[0].document != nil {
		return []*pipeline.Pass{pass}, openDocument(pass, parts[0].file.Name, parts[0].document)
	}

	collected.cover(parts)
	isManifests := !isBundle && collected.tool == ""
	if err := firstProblem(parts, isManifests); err != nil {
		return nil, err
	}
	if isManifests && slices.ContainsFunc(files, func(file File) bool { return file.IsFound }) {
		return r.decodeTree(pass, files, parts)
	}
	if len(files) > 0 && !slices.ContainsFunc(parts, (*part).isKubernetes) {
		return nil, explainNothing(files)
	}
	if isManifests {
		err = r.addManifests(pass, manifestSet{objects: objectsOfParts(parts)})
	} else {
		err = addObjects(pass, objectsOfParts(parts), collected)
	}
	return []*pipeline.Pass{pass}, err
}

func explainNothing(files []File) error {
	if i := slices.IndexFunc(files, func(file File) bool { return file.IsSealed }); i >= 0 {
		return nothingRead(files[i].Root, "to read "+files[i].Name+", give it to -f alone, and any key to -i")
	}
	return nothingRead(cmp.Or(files[0].Root, files[0].Name), "check that it is the right one")
}
