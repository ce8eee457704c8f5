package flags

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"filippo.io/age"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/redact"
)

// Anonymity holds the flags that make a bundle anonymous.
type Anonymity struct {
	isOn    bool
	nameMap string
	keys    []string
}

// Register declares those of dump.
func (a *Anonymity) Register(flags *pflag.FlagSet) {
	a.registerForJob(flags)
	flags.StringVar(&a.nameMap, "name-map", "",
		"write the real name of each alias to this `FILE`, or extend it; - is stdout, for a log")
}

func (a *Anonymity) registerForJob(flags *pflag.FlagSet) {
	flags.BoolVar(&a.isOn, "anonymize", false, "also replace names, hosts, paths and addresses with aliases")
	flags.StringArrayVar(&a.keys, "name-map-recipient", nil,
		"encrypt the name map for this age or SSH public `KEY` of your own")
}

// Apply makes a job anonymous, if the flags say so.
func (a *Anonymity) Apply(job *dump.Job, in *Input, bundle *Bundle, stdout io.Writer) (err error) {
	switch {
	case !a.isOn && (a.nameMap != "" || a.keys != nil):
		return errors.New("a name map is for an anonymous bundle; add --anonymize")
	case !a.isOn:
		return nil
	case a.nameMap == "":
		return errors.New("--anonymize needs --name-map FILE, to store the real names")
	}
	if job.Output.NameMap.Recipients, err = a.recipients(bundle); err != nil {
		return err
	}
	if a.nameMap == "-" {
		if job.Output.Writer != nil && !job.Output.Sealing.Armor {
			return errors.New("stdout cannot carry both a name map and a binary bundle; add --armor")
		}
		job.Redaction.Names = redact.NewNames()
		job.Output.NameMap.Log = cmp.Or(job.Output.Writer, stdout) // The two share the lines that a log keeps.
		return nil
	}
	job.Output.NameMap.Path = a.nameMap
	job.Redaction.Names, err = in.Names(a.nameMap)
	if errors.Is(err, dump.ErrNoNameMap) {
		job.Redaction.Names, err = redact.NewNames(), nil
	}
	return err
}

// recipients refuses a key that opens the bundle too.
func (a *Anonymity) recipients(bundle *Bundle) (all []age.Recipient, _ error) {
	ofBundle, err := bundle.usableKeys()
	if err != nil {
		return nil, err
	}
	for i, key := range a.keys {
		recipient, err := parseRecipient(key)
		if err != nil {
			return nil, fmt.Errorf("--name-map-recipient %d: %w", i+1, err)
		}
		if slices.ContainsFunc(ofBundle, func(other string) bool { return bareKey(other) == bareKey(key) }) {
			return nil, errors.New("whoever opens the bundle could open the name map too; " +
				"give --name-map-recipient a key of your own")
		}
		all = append(all, recipient)
	}
	return all, nil
}

// bareKey leaves out the comment of an SSH key.
func bareKey(key string) string {
	fields := strings.Fields(key)
	return strings.Join(fields[:min(len(fields), 2)], " ")
}

// jobArgs gives the arguments for dump in a Job, whose name map goes to its log.
func (a *Anonymity) jobArgs(bundle *Bundle) ([]string, error) {
	switch {
	case !a.isOn && a.keys == nil:
		return nil, nil
	case !a.isOn:
		return nil, errors.New("a name map is for an anonymous bundle; add --anonymize")
	case a.keys == nil:
		return nil, errors.New("a Job's name map goes to its log, so it must be encrypted; " +
			"give --name-map-recipient a key of your own")
	}
	recipients, err := a.recipients(bundle)
	if err != nil {
		return nil, err
	}
	args := []string{"--anonymize", "--name-map=-"}
	for _, key := range a.keys {
		args = append(args, "--name-map-recipient="+key)
	}
	return args, checkRecipients(recipients)
}

// Names reads a name map, with the identities of -i.
func (in *Input) Names(path string) (*redact.Names, error) {
	reader, err := in.reader()
	if err != nil {
		return nil, err
	}
	return dump.ReadNames(path, reader.Identities...)
}
