package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact"
)

// input holds the flags that say what to read and how to redact it, which most commands share.
type input struct {
	files, overlays, without, only []string
	identityFiles, schemaFolders   []string
	settings                       []setting
	cluster                        clusterFlags
	access                         accessFlags

	keep, redact []string
	keyFile      string
}

type setting struct{ name, value string }

// A settingFlag notes its value, to be applied over whatever the input brings.
type settingFlag struct {
	option pipeline.Option
	given  *[]setting
}

func (f settingFlag) String() string { return "" }
func (f settingFlag) Type() string   { return cmp.Or(f.option.Value, "bool") }

func (f settingFlag) Set(value string) error {
	// As with the controller's flags, a list that is given twice adds up.
	if i := slices.IndexFunc(*f.given, func(s setting) bool { return s.name == f.option.Name }); i >= 0 && strings.HasSuffix(f.option.Value, "...") {
		value = (*f.given)[i].value + "," + value
		*f.given = slices.Delete(*f.given, i, i+1)
	}
	*f.given = append(*f.given, setting{f.option.Name, value})
	return new(pipeline.DefaultSettings()).Set(f.option.Name, value, "")
}

func (in *input) register(cmd *cobra.Command) {
	group(cmd, groupInput, func(flags *pflag.FlagSet) {
		flags.StringArrayVarP(&in.files, "file", "f", nil, "manifests, a stage document, a bundle or a support bundle, at this `PATH` or - (default: the cluster)")
		flags.StringArrayVar(&in.overlays, "overlay", nil, "apply the manifests at this `PATH` on top of the input")
		flags.StringArrayVar(&in.without, "without", nil, "leave out the objects that match `KIND/NS/NAME`, where * stands for any text")
		flags.StringArrayVar(&in.only, "only", nil, "keep only the objects that match `KIND/NS/NAME`, and what they depend on or collide with")
		flags.StringArrayVar(&in.schemaFolders, "schemas", nil, "take more schemas from plugins/NAME.json and entities/NAME.json in this `FOLDER`")
		in.registerIdentities(flags)
	})
	group(cmd, groupRedaction, func(flags *pflag.FlagSet) {
		in.registerPatterns(flags)
		flags.StringVar(&in.keyFile, "redaction-key", "", "make placeholders HMACs of their values, with the key in this `FILE` (default: $"+keyVariable+")")
	})
	in.registerSettings(cmd)
	group(cmd, groupCluster, in.cluster.register)
	group(cmd, groupCluster, in.access.register)
}

func (in *input) registerIdentities(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&in.identityFiles, "identity", "i", nil, "open an encrypted bundle with the age or SSH key in this `FILE`")
}

func (in *input) registerPatterns(flags *pflag.FlagSet) {
	flags.StringArrayVar(&in.keep, "keep", nil, "also keep what matches this `PATTERN`: plugin:NAME.FIELD, header:NAME or annotation:KEY; @FILE has one to a line")
	flags.StringArrayVar(&in.redact, "redact", nil, "also replace what matches this `PATTERN`, as for --keep, or consumer:username or consumer:custom_id")
}

func (in *input) registerSettings(cmd *cobra.Command) {
	group(cmd, groupSettings, func(flags *pflag.FlagSet) {
		for _, option := range pipeline.Options() {
			if flag := flags.VarPF(settingFlag{option, &in.settings}, option.Name, "", option.Doc); option.Value == "" {
				flag.NoOptDefVal = "true"
			}
		}
	})
	complete(cmd, "router-flavor", kong.Traditional, kong.TraditionalCompatible, kong.Expressions)
}

func (in *input) applySettings(settings *pipeline.Settings) {
	for _, s := range in.settings {
		_ = settings.Set(s.name, s.value, "flag") // It was checked as it was given.
	}
	if settings.Now.IsZero() {
		settings.Now = time.Now().UTC().Truncate(time.Second)
	}
}

func (in *input) reader() (read.Reader, error) {
	reader := read.Reader{Stdin: os.Stdin, Namespace: in.cluster.overrides.Context.Namespace}
	for _, path := range in.identityFiles {
		identities, err := dump.ReadIdentities(path)
		if err != nil {
			return reader, err
		}
		reader.Identities = append(reader.Identities, identities...)
	}
	return reader, nil
}

const keyVariable = "KICDUMP_REDACTION_KEY"

func (in *input) redaction() (options redact.Options, err error) {
	key, err := secretFrom("redaction-key", in.keyFile, keyVariable)
	if key != "" && len(key) < 16 {
		err = errors.New("the redaction key is so short that placeholders could be guessed; use the output of openssl rand -hex 32")
	}
	if key != "" {
		options.Key = []byte(key)
	}
	var keepErr, redactErr error
	options.Keep, keepErr = withFiles(in.keep)
	options.Redact, redactErr = withFiles(in.redact)
	if _, patternErr := redact.New(options); patternErr != nil {
		err = cmp.Or(err, fmt.Errorf("--keep or --redact: %w", patternErr))
	}
	return options, cmp.Or(keepErr, redactErr, err)
}

// secretFrom reads a secret from a file or else from the environment. The path is never repeated: it may be the secret itself.
func secretFrom(flag, path, variable string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv(variable)), nil
	}
	text, err := read.Text(path)
	if text = strings.TrimSpace(text); err != nil || text == "" {
		return "", fmt.Errorf("--%s takes the path of a file that holds the value, and that cannot be read or is empty; or set $%s", flag, variable)
	}
	return text, nil
}

// withFiles replaces each @FILE by its lines.
func withFiles(values []string) (all []string, _ error) {
	for _, value := range values {
		path, isFile := strings.CutPrefix(value, "@")
		if !isFile {
			all = append(all, value)
			continue
		}
		text, err := read.Text(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				all = append(all, line)
			}
		}
	}
	return all, nil
}
