package flags

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/dump"
)

// repository holds the flags for manifests that are kept in one.
type repository struct {
	kustomizations, exclude []string
	environment             string
	strict                  bool
	configPath              string
}

func (in *Input) registerRepository(flags *pflag.FlagSet) {
	r := &in.repository
	flags.FuncP("kustomize", "k", "build the kustomization in this `FOLDER`, and read nothing else of it",
		func(folder string) error {
			file, err := kustomizationIn(folder)
			r.kustomizations = append(r.kustomizations, file)
			return err
		})
	flags.StringArrayVar(&r.exclude, "exclude", nil,
		"leave out the files and folders that match this `PATTERN`, such as examples or deploy/*.dev.yaml")
	flags.StringVar(&r.environment, "environment", "",
		"read only the overlay or cluster of this `NAME`, in a tree that has several")
	flags.BoolVar(&r.strict, "strict", false,
		"treat the manifests as a whole cluster, so that an absent object is reported as missing")
	flags.StringVar(&r.configPath, "config", "",
		"read settings from this `FILE`, or none (default: the "+configName+" beside or above the manifests)")
}

func kustomizationIn(folder string) (string, error) {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name), nil
		}
	}
	return "", errors.New("it is not a folder with a kustomization.yaml; give plain manifests to -f")
}

// applyRepository adds the flags to an input, and under them what the settings file has.
func (in *Input) applyRepository(input *dump.Input) error {
	r := in.repository
	for _, pattern := range r.exclude {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return fmt.Errorf("--exclude: %w; check its brackets", err)
		}
	}
	input.Paths = slices.Concat(input.Paths, r.kustomizations)
	input.Reader.Exclude, input.Reader.Environment, input.Reader.Strict = r.exclude, r.environment, r.strict
	var err error
	in.Config, err = findConfig(r.configPath, input.Paths)
	if in.Config != nil {
		in.Config.applyTo(input)
	}
	return err
}
