package flags

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"filippo.io/age"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
)

const (
	uploadVariable        = "KICDUMP_UPLOAD_URL"
	uploadHeadersVariable = "KICDUMP_UPLOAD_HEADERS"
)

// Bundle holds the flags about the bundle that dump and job share.
type Bundle struct {
	RecipientFiles      []string
	Stages, Unencrypted bool

	recipients []string
}

// Register declares them.
func (b *Bundle) Register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&b.recipients, "recipient", "r", nil, "encrypt for this age or SSH public `KEY`")
	flags.StringArrayVarP(&b.RecipientFiles, "recipients-file", "R", nil, "encrypt for the public keys in this `FILE`")
	flags.BoolVar(&b.Stages, "stages", false, "add the state and the model to the bundle")
	flags.BoolVar(&b.Unencrypted, "unencrypted", false, "let the bundle leave this machine without encryption")
}

// Recipients parses those of -r and -R. A value of -r may have several lines, as a file has.
func (b *Bundle) Recipients(warn func(string)) ([]age.Recipient, error) {
	var all []age.Recipient
	addLines := func(name, text string) error {
		recipients, warnings, err := parseRecipients(name, text)
		for _, warning := range warnings {
			warn(warning)
		}
		all = append(all, recipients...)
		return err
	}
	for i, text := range b.recipients {
		name := fmt.Sprint("recipient ", i+1)
		if strings.Contains(text, "\n") {
			if err := addLines(name, text); err != nil {
				return nil, err
			}
			continue
		}
		recipient, err := parseRecipient(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, recipient)
	}
	for _, path := range b.RecipientFiles {
		text, err := read.Text(path)
		if err != nil {
			return nil, err
		}
		if err := addLines(path, text); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Output holds the flags that say where a bundle goes.
type Output struct {
	Bundle
	// LogLines is set if stdout is a log.
	LogLines int

	path, uploadURLFile string
	uploadHeaders       []string
	armor, upload       bool
}

// Register declares them.
func (o *Output) Register(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "output", "o", "",
		"write to this `PATH`: a .tar.gz, a folder if it ends in /, or - "+
			"(default kicdump.tar.gz, or kicdump.tar.gz.age)")
	o.Bundle.Register(flags)
	flags.BoolVarP(&o.armor, "armor", "a", false, "write the encrypted bundle as text")
	flags.BoolVar(&o.upload, "upload", false, "PUT the bundle to the presigned URL in $"+uploadVariable)
	flags.StringVar(&o.uploadURLFile, "upload-url-file", "", "PUT the bundle to the presigned URL in this `FILE`")
	flags.StringArrayVar(&o.uploadHeaders, "upload-header", nil,
		"a header for the upload, as `NAME:VALUE`; @FILE and $"+uploadHeadersVariable+" have one per line")
	flags.IntVar(&o.LogLines, "log-lines", 0,
		"stdout is a log that keeps `N` lines: send messages there too, and refuse a bundle that it would cut")
}

// Read returns the output that the flags describe. It must not replace the spared files, nor any that these name.
func (o *Output) Read(stdout *terminal.Printer, spare []string, warn func(string)) (dump.Output, error) {
	output := dump.Output{
		Sealing:     dump.Sealing{Armor: o.armor},
		Unencrypted: o.Unencrypted,
		Spare:       slices.Concat(spare, o.RecipientFiles, filesAmong(o.uploadHeaders), []string{o.uploadURLFile}),
	}
	var err error
	if output.Sealing.Recipients, err = o.Recipients(warn); err != nil {
		return output, err
	}
	if output.UploadURL, err = o.uploadURL(); err != nil {
		return output, err
	}
	if output.UploadHeader, err = o.uploadHeader(); err != nil {
		return output, err
	}

	switch {
	case o.uploadHeaders != nil && output.UploadURL == "":
		return output, errors.New("--upload-header is for an upload; add --upload or --upload-url-file")
	case o.path == "-" && !o.armor && (stdout.IsTerminal() || o.LogLines > 0):
		return output, errors.New("a bundle is binary; redirect stdout, or add a recipient and --armor")
	case o.path == "-":
		output.Writer = &log{out: stdout.Sealed(), limit: o.LogLines}
	case o.path != "" || output.UploadURL != "":
		output.Path = o.path
	case len(output.Sealing.Recipients) > 0:
		output.Path = "kicdump.tar.gz.age"
	default:
		output.Path = "kicdump.tar.gz"
	}
	return output, nil
}

func (o *Output) uploadURL() (string, error) {
	if !o.upload && o.uploadURLFile == "" {
		return "", nil
	}
	url, err := secretFrom("upload-url-file", o.uploadURLFile, uploadVariable)
	if err == nil && url == "" {
		return "", errors.New("--upload needs the presigned URL in $" + uploadVariable +
			", or in the file that --upload-url-file names")
	}
	return url, err
}

func (o *Output) uploadHeader() (http.Header, error) {
	lines, err := WithFiles(o.uploadHeaders)
	if err != nil {
		return nil, err
	}
	return parseHeader("upload-header", append(significantLines(os.Getenv(uploadHeadersVariable)), lines...))
}

// A log refuses a bundle that it would cut. With no limit, it takes any.
type log struct {
	out   io.Writer
	limit int
	// lines counts those so far, which a name map may have taken.
	lines int
}

func (l *log) Write(archive []byte) (int, error) {
	l.lines += bytes.Count(archive, []byte("\n"))
	if l.limit > 0 && l.lines > l.limit {
		return 0, fmt.Errorf("the bundle has %d lines, and the log would keep %d; "+
			"send it with --upload, write it to a volume, or narrow it with --only", l.lines, l.limit)
	}
	return l.out.Write(archive)
}
