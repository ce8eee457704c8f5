package dump

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"github.com/klauspost/pgzip"

	"github.com/kicdump/kicdump/filters/read"
)

// Sealing says how to wrap a bundle. Its zero value is a plain .tar.gz.
type Sealing struct {
	Recipients []age.Recipient
	// Armor makes the encrypted bundle text, which survives a log or a ticket.
	Armor bool
}

// Archive returns the bundle as a .tar.gz, which depends on nothing but its files, encrypted if there are recipients.
func (b *Bundle) Archive(sealing Sealing) ([]byte, error) {
	if sealing.Armor && len(sealing.Recipients) == 0 {
		return nil, errors.New("armor is for an encrypted bundle; give a recipient")
	}
	var out bytes.Buffer
	var w io.Writer = &out
	var layers []io.Closer
	wrap := func(layer io.WriteCloser) { w, layers = layer, append(layers, layer) }
	if sealing.Armor {
		wrap(armor.NewWriter(w))
	}
	if len(sealing.Recipients) > 0 {
		encrypted, err := age.Encrypt(w, sealing.Recipients...)
		if err != nil {
			return nil, fmt.Errorf("encrypting: %w", err)
		}
		wrap(encrypted)
	}
	wrap(pgzip.NewWriter(w))
	archive := tar.NewWriter(w)
	wrap(archive)

	for _, name := range bundleFiles {
		if content := b.files[name]; content != nil {
			if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: content.size(), ModTime: b.Manifest.Time}); err != nil {
				return nil, err
			}
			if err := content.writeTo(archive); err != nil {
				return nil, err
			}
		}
	}
	for _, layer := range slices.Backward(layers) {
		if err := layer.Close(); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// ParseRecipient reads an age or SSH public key. Its errors never quote it, since it may be a private one.
func ParseRecipient(text string) (age.Recipient, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(strings.ToUpper(text), "AGE-SECRET-KEY-") || strings.Contains(text, "PRIVATE KEY") {
		return nil, errors.New("this is a private key; give the public one, which age-keygen -y or ssh-keygen -y prints")
	}
	if recipient, err := agessh.ParseRecipient(text); err == nil {
		return recipient, nil
	}
	if recipients, err := age.ParseRecipients(strings.NewReader(text)); err == nil && len(recipients) == 1 {
		return recipients[0], nil
	}
	return nil, errors.New("not a recipient; give a public key that starts with age1, ssh-ed25519 or ssh-rsa")
}

// ReadRecipients reads a file of recipients, one to a line, with # for comments.
func ReadRecipients(path string) (recipients []age.Recipient, _ error) {
	text, err := read.Text(path)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		recipient, err := ParseRecipient(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		recipients = append(recipients, recipient)
	}
	if recipients == nil {
		return nil, fmt.Errorf("%s: it holds no recipient; put a public key on each line", path)
	}
	return recipients, nil
}

// ReadIdentities reads a file of age keys, or an SSH private key that has no passphrase.
func ReadIdentities(path string) ([]age.Identity, error) {
	text, err := read.Text(path)
	if err != nil {
		return nil, err
	}
	if identity, err := agessh.ParseIdentity([]byte(text)); err == nil {
		return []age.Identity{identity}, nil
	}
	if identities, err := age.ParseIdentities(strings.NewReader(text)); err == nil {
		return identities, nil
	}
	return nil, fmt.Errorf("%s: it is no age key, nor an SSH key without a passphrase; for one with a passphrase, pipe in the output of age -d, with -f -", path)
}
