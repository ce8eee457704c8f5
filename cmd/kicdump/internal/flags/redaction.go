package flags

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/redact"
)

const keyVariable = "KICDUMP_REDACTION_KEY"

// Redaction holds the flags that adjust redaction.
type Redaction struct {
	keep, redact []string
	keyFile      string
}

func (r *Redaction) register(flags *pflag.FlagSet) {
	r.RegisterPatterns(flags)
	flags.StringVar(&r.keyFile, "redaction-key", "",
		"make placeholders HMACs of their values, with the key in this `FILE` (default: $"+keyVariable+")")
}

// RegisterPatterns declares --keep and --redact.
func (r *Redaction) RegisterPatterns(flags *pflag.FlagSet) {
	flags.StringArrayVar(&r.keep, "keep", nil,
		"also keep what matches this `PATTERN`: plugin:NAME.FIELD, header:NAME, annotation:KEY, "+
			"label:KEY, or text:WORD for a name that looks like a key; @FILE has one per line")
	flags.StringArrayVar(&r.redact, "redact", nil,
		"also replace what matches this `PATTERN`, as for --keep, or consumer:username, consumer:custom_id, "+
			"path:PATH, host:HOST, namespace:NAME, address:RANGE or text:TEXT")
}

// Options reads the files that the flags name.
func (r *Redaction) Options() (redact.Options, error) {
	var options redact.Options
	var err error
	if options.Keep, err = WithFiles(r.keep); err != nil {
		return options, err
	}
	if options.Redact, err = WithFiles(r.redact); err != nil {
		return options, err
	}
	if _, err := redact.New(options); err != nil {
		return options, fmt.Errorf("--keep or --redact: %w", err)
	}

	key, err := secretFrom("redaction-key", r.keyFile, keyVariable)
	if err != nil || key == "" {
		return options, err
	}
	options.Key = []byte(key)
	_, err = redact.New(options)
	return options, err
}

func (r *Redaction) files() []string {
	return append(filesAmong(slices.Concat(r.keep, r.redact)), r.keyFile)
}
