package flags

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
)

// Requests are --requests and --host.
type Requests struct {
	files []string
	Host  string
}

// Register declares the two flags, with what they do in a command.
func (r *Requests) Register(cmd *cobra.Command, fileDoc, hostDoc string) {
	cmd.Flags().StringArrayVar(&r.files, "requests", nil, fileDoc)
	cmd.Flags().StringVar(&r.Host, "host", "", hostDoc)
}

// File is empty if none is named.
func (r *Requests) File() string { return strings.Join(r.files, ", ") }

// Read gives the text of the file, which may be compressed, or - for stdin. It is empty if none is named.
func (r *Requests) Read(in *Input) (string, error) {
	switch {
	case len(r.files) == 0:
		return "", nil
	case len(r.files) > 1:
		return "", errors.New("--requests takes one file; join several, and pipe them in with --requests -")
	case r.files[0] == "-" && slices.Contains(slices.Concat(in.Files, in.Overlays, []string{in.LastGood}), "-"):
		return "", errors.New("--requests and the input cannot both be stdin; save one to a file")
	}
	if info, err := os.Stat(r.files[0]); err == nil && info.IsDir() {
		return "", fmt.Errorf("%s: it is a folder; --requests takes one file", r.files[0])
	}
	files, err := read.Reader{Stdin: os.Stdin}.Unpack(r.files[0])
	if err != nil {
		return "", err
	}
	if len(files) != 1 {
		return "", fmt.Errorf("%s: it is an archive; unpack it, and pass one file to --requests", r.files[0])
	}
	return string(files[0].Data), nil
}

// Log parses what [Requests.Read] has given, and completes it with --host.
func (r *Requests) Log(text string) (*dump.Log, error) {
	if strings.ContainsAny(r.Host, "/*@ ") {
		return nil, errors.New("--host takes the name of one host, such as shop.example.com")
	}
	log, err := dump.ParseLog(r.File(), text)
	if err != nil {
		return nil, err
	}
	return log.On(strings.ToLower(r.Host)), nil
}
