package flags

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"
	"helm.sh/helm/v4/pkg/helmpath"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
)

// repository holds the flags for manifests that are kept in one.
type repository struct {
	kustomizations, exclude []string
	environment             string
	strict, staged          bool
	configPath              string
	helm                    read.Helm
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
	flags.BoolVar(&r.staged, "staged", false, "read the manifests as they are staged in Git")
	flags.StringArrayVar(&r.helm.Values, "helm-values", nil,
		"render the charts that nothing in the input installs with this values `FILE`")
	flags.StringVar(&r.helm.ReleaseName, "helm-release", "",
		"render those charts with this release `NAME` (default: the chart's own)")
	flags.BoolVar(&r.helm.Fetch, "fetch-charts", false, "download remote charts from their HTTP repositories")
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

// applyRepository adds the flags to an input.
func (in *Input) applyRepository(input *dump.Input) error {
	r := in.repository
	for _, pattern := range r.exclude {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return fmt.Errorf("--exclude: %w; check its brackets", err)
		}
	}
	input.Paths = slices.Concat(input.Paths, r.kustomizations)
	input.Reader.Exclude, input.Reader.Environment, input.Reader.Strict = r.exclude, r.environment, r.strict
	input.Reader.Helm = r.helm
	input.Reader.Helm.Cache = helmpath.CachePath()
	if input.Staged = r.staged; r.staged && len(input.Paths) == 0 {
		return errors.New("--staged goes with -f or -k")
	}
	return nil
}

// applySettingsFile adds what the settings file has to an input that has all its flags.
func (in *Input) applySettingsFile(input *dump.Input) (err error) {
	path, bare := in.repository.configPath, *input
	if input.LastGood != "" && len(input.Paths) > 1 { // What is piped in may be needed again.
		var piped bytes.Buffer
		input.Reader.Stdin, bare.Reader.Stdin = io.TeeReader(input.Reader.Stdin, &piped), &piped
	}
	input.EarlierSettings = func(twin func(string) string) (*dump.SettingsChange, error) {
		earlier, _ := findConfig(path, bare.Paths, twin) // A broken one said nothing, and a change may mend it.
		change := &dump.SettingsChange{Changes: in.Config.changesSince(earlier), Input: bare}
		if change.Changes == nil {
			return nil, nil
		}
		earlier.applyTo(&change.Input)
		change.File = cmp.Or(in.Config, &Config{}).Path
		return change, nil
	}
	in.Config, err = findConfig(path, input.Paths, func(folder string) string { return folder })
	in.Config.applyTo(input)
	return cmp.Or(err, in.Config.checkCharts())
}
