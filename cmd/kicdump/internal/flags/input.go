// Package flags declares the flags that commands share, and turns them into what package dump takes.
package flags

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Input holds the flags that say what to read and how to redact it.
type Input struct {
	Files, Overlays []string
	Patches         []string
	Without, Only   []string
	LastGood        string
	// Earlier are the settings of the last good config alone.
	Earlier   []dump.Setting
	Settings  Settings
	Redaction Redaction
	Cluster   Cluster
	Access    Access
	// Config is the settings file, once [Input.Job] has found one.
	Config *Config

	repository                   repository
	identityFiles, schemaFolders []string
}

// Register declares all of them but --last-good.
func (in *Input) Register(cmd *cobra.Command) {
	help.Input.Add(cmd, func(flags *pflag.FlagSet) {
		flags.StringArrayVarP(&in.Files, "file", "f", nil,
			"manifests, a stage document, a bundle or a support bundle, at this `PATH` or - (default: the cluster)")
		flags.StringArrayVar(&in.Overlays, "overlay", nil,
			"apply the manifests at this `PATH` on top of the input")
		flags.StringArrayVar(&in.Patches, "patch", nil,
			"change an object as kubectl patch would with this `[KIND/NS/NAME=]FILE`")
		flags.StringArrayVar(&in.Without, "without", nil,
			"leave out the objects that match `KIND/NS/NAME`, where * stands for any text")
		flags.StringArrayVar(&in.Only, "only", nil,
			"keep only the objects that match `KIND/NS/NAME`, and what they depend on or collide with")
		flags.StringArrayVar(&in.schemaFolders, "schemas", nil,
			"read more schemas from plugins/NAME.json and entities/NAME.json in this `FOLDER`")
		in.registerRepository(flags)
		in.RegisterIdentities(flags)
	})
	help.Redaction.Add(cmd, in.Redaction.register)
	in.Settings.Register(cmd)
	help.Cluster.Add(cmd, in.Cluster.register)
	help.Cluster.Add(cmd, in.Access.Register)
}

// RegisterIdentities declares -i alone, for a command that takes a bundle.
func (in *Input) RegisterIdentities(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&in.identityFiles, "identity", "i", nil,
		"open an encrypted bundle with the age or SSH key in this `FILE`")
}

// RegisterLastGood declares --last-good.
func (in *Input) RegisterLastGood(cmd *cobra.Command) {
	help.Baseline.Add(cmd, func(flags *pflag.FlagSet) {
		flags.StringVar(&in.LastGood, "last-good", "",
			"the `SOURCE` to compare with: a config, a bundle, manifests, git:REVISION, a URL, kong, controller "+
				"or none (default: the best there is)")
	})
}

// RegisterEarlier declares the flags that give the last good config its own versions.
func (in *Input) RegisterEarlier(cmd *cobra.Command) {
	help.Baseline.Add(cmd, func(flags *pflag.FlagSet) {
		add := func(name, doc string) {
			doc += " before an upgrade; with no --last-good, of the input itself"
			flags.Func("last-good-"+name, doc, func(value string) error {
				in.Earlier = append(in.Earlier, dump.Setting{Name: name, Value: value})
				return nil
			})
		}
		add("controller-version", "the controller's `VERSION`")
		add("kong-version", "Kong's `VERSION`")
		add("router-flavor", "Kong's router `FLAVOR`")
	})
}

// TakeBundle makes a bundle the input. No settings file bears on one.
func (in *Input) TakeBundle(path string) {
	in.Files, in.repository.configPath = []string{path}, "none"
}

// Job returns the job that the flags describe, with no output.
func (in *Input) Job() (dump.Job, error) {
	redaction, err := in.Redaction.Options()
	if err != nil {
		return dump.Job{}, err
	}
	input, err := in.input()
	return dump.Job{Input: input, Redaction: redaction}, err
}

func (in *Input) input() (dump.Input, error) {
	input := dump.Input{
		Paths:    in.Files,
		Overlays: in.Overlays,
		Settings: in.Settings,
		Schemas:  in.schemaFolders,
		LastGood: in.LastGood,

		LastGoodSettings: in.Earlier,
	}
	var err error
	if input.Reader, err = in.reader(); err != nil {
		return input, err
	}
	if err := in.applyRepository(&input); err != nil {
		return input, err
	}
	if input.Patches, err = in.patches(input.Reader); err != nil {
		return input, err
	}
	if input.Without, err = Patterns("without", in.Without); err != nil {
		return input, err
	}
	if input.Only, err = Patterns("only", in.Only); err != nil {
		return input, err
	}
	if len(input.Paths) == 0 {
		if input.Cluster, err = in.Cluster.cluster(); err != nil {
			return input, err
		}
	}
	if len(input.Paths) == 0 || strings.Contains(in.LastGood, "://") {
		input.Access, err = in.Access.Read()
		input.Access.Timeout = in.Cluster.timeout
	}
	if err != nil {
		return input, err
	}
	return input, in.applySettingsFile(&input)
}

func (in *Input) reader() (read.Reader, error) {
	reader := read.Reader{Stdin: os.Stdin, Namespace: in.Cluster.overrides.Context.Namespace}
	for _, path := range in.identityFiles {
		identities, err := readIdentities(path)
		if err != nil {
			return reader, err
		}
		reader.Identities = append(reader.Identities, identities...)
	}
	return reader, nil
}

func (in *Input) patches(reader read.Reader) (all []read.Patch, _ error) {
	for _, path := range in.Patches {
		var target object.Ref
		name, rest, isAimed := strings.Cut(path, "=")
		if isAimed && !exists(path) && target.UnmarshalText([]byte(name)) == nil {
			path = rest
		}
		patches, err := reader.Patches(path, target)
		if err != nil {
			return nil, err
		}
		all = append(all, patches...)
	}
	return all, nil
}

// OtherFiles lists the files that the flags name besides the objects: keys, tokens and the like.
func (in *Input) OtherFiles() []string {
	return slices.Concat(in.identityFiles, in.Redaction.files(), in.Cluster.files(), in.Access.files())
}
