package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"filippo.io/age"

	"github.com/kicdump/kicdump/dump"
)

func parseRecipients(texts, files []string) (recipients []age.Recipient, _ error) {
	for i, text := range texts {
		recipient, err := dump.ParseRecipient(text)
		if err != nil {
			return nil, fmt.Errorf("recipient %d: %w", i+1, err)
		}
		recipients = append(recipients, recipient)
	}
	for _, path := range files {
		more, err := dump.ReadRecipients(path)
		if err != nil {
			return nil, err
		}
		recipients = append(recipients, more...)
	}
	return recipients, nil
}

// A destination is where a bundle goes. It is checked before any work is done.
type destination struct {
	path, uploadURL string
	sealing         dump.Sealing
	logLines        int
}

func (d destination) isFolder() bool {
	return strings.HasSuffix(d.path, "/") || strings.HasSuffix(d.path, string(os.PathSeparator))
}

func (a *app) destination(f *dumpFlags) (d destination, err error) {
	d = destination{path: f.output, sealing: dump.Sealing{Armor: f.armor}, logLines: f.logLines}
	if d.sealing.Recipients, err = parseRecipients(f.recipients, f.recipientFiles); err != nil {
		return d, err
	}
	encrypted, uploads := len(d.sealing.Recipients) > 0, f.upload || f.uploadURLFile != ""
	if uploads {
		if d.uploadURL, err = secretFrom("upload-url-file", f.uploadURLFile, uploadVariable); err != nil {
			return d, err
		}
	} else if d.path == "" {
		d.path = "kicdump.tar.gz" + map[bool]string{true: ".age"}[encrypted]
	}
	switch {
	case uploads && d.uploadURL == "":
		return d, errors.New("--upload needs the presigned URL in $" + uploadVariable + ", or in the file that --upload-url-file names")
	case uploads && !encrypted && !f.unencrypted:
		return d, errors.New("an upload should be encrypted; give a recipient with -r, or say --unencrypted")
	case f.armor && !encrypted:
		return d, errors.New("--armor is for an encrypted bundle; give a recipient with -r")
	case d.isFolder() && encrypted:
		return d, errors.New("a folder cannot be encrypted; give -o the name of a file")
	case d.path == "-" && !f.armor && (a.stdout.isTerminal || f.logLines > 0):
		return d, errors.New("a bundle is binary; redirect stdout, or add a recipient and --armor")
	}
	return d, nil
}

func (a *app) deliver(ctx context.Context, bundle *dump.Bundle, to destination) error {
	what := "the bundle"
	if bundle.Manifest.Partial {
		what = "a partial bundle"
	}
	if to.isFolder() {
		if err := bundle.WriteFolder(ctx, to.path); err != nil {
			return err
		}
		a.log.Info(fmt.Sprintf("wrote %s to %s; open report.html there", what, to.path))
		if to.uploadURL == "" {
			return nil
		}
	}
	archive, err := bundle.Archive(to.sealing)
	if err != nil {
		return err
	}
	// The file comes first, so that a failed upload leaves something to send by hand.
	if to.path != "" && to.path != "-" && !to.isFolder() {
		if err := dump.WriteFile(ctx, to.path, archive); err != nil {
			return err
		}
		a.log.Info(fmt.Sprintf("wrote %s to %s", what, to.path))
	}
	if to.uploadURL != "" {
		if err := dump.Upload(ctx, to.uploadURL, archive); err != nil {
			return err
		}
		a.log.Info("uploaded " + what)
	}
	if to.path != "-" {
		return nil
	}
	if lines := bytes.Count(archive, []byte("\n")); to.logLines > 0 && lines > to.logLines {
		return fmt.Errorf("the bundle has %d lines, and the log would keep %d; send it with --upload, write it to a volume, or narrow it with --only", lines, to.logLines)
	}
	a.stdout.write(archive)
	return nil
}
