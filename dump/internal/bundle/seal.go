package bundle

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"filippo.io/age"
	"filippo.io/age/armor"
	"filippo.io/age/plugin"
	"github.com/klauspost/pgzip"
)

// Sealing says how to wrap a bundle. Its zero value is a plain .tar.gz.
type Sealing struct {
	Recipients []age.Recipient
	// Armor makes the encrypted bundle text, which survives a log or a ticket.
	Armor bool
}

// Check finds out, by encrypting nothing, whether a bundle could be sealed: whether the recipients go together,
// and whether their plugins run.
func (s Sealing) Check() error {
	_, err := s.layers(io.Discard)
	return err
}

// layers returns the writers that armor and encrypt, each into the one before.
func (s Sealing) layers(out io.Writer) (layers []io.WriteCloser, _ error) {
	if len(s.Recipients) == 0 {
		if s.Armor {
			return nil, errors.New("armor is for an encrypted bundle; give a recipient")
		}
		return nil, nil
	}
	if s.Armor {
		layers = append(layers, armor.NewWriter(out))
		out = layers[0]
	}
	encrypted, err := age.Encrypt(out, s.Recipients...)
	if missing, isMissing := errors.AsType[*plugin.NotFoundError](err); isMissing {
		return nil, fmt.Errorf("a recipient needs the program age-plugin-%s; install it on PATH", missing.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot encrypt: %w; check the recipients", err)
	}
	return append(layers, encrypted), nil
}

// Archive returns the bundle as a .tar.gz, which depends on nothing but its files, encrypted if there are recipients.
func (b *Bundle) Archive(sealing Sealing) ([]byte, error) {
	var out bytes.Buffer
	layers, err := sealing.layers(&out)
	if err != nil {
		return nil, err
	}
	var sealed io.Writer = &out
	if len(layers) > 0 {
		sealed = layers[len(layers)-1]
	}
	// The default level takes half as long again, for a bundle that is 4% smaller.
	compressed, err := pgzip.NewWriterLevel(sealed, 3)
	if err != nil {
		return nil, err
	}
	archive := tar.NewWriter(compressed)
	layers = append(layers, compressed, archive)

	for _, name := range FileNames {
		content := b.files[name]
		if content == nil {
			continue
		}
		header := &tar.Header{Name: name, Mode: 0o600, Size: content.size(), ModTime: b.Manifest.Time}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if err := content.writeTo(archive); err != nil {
			return nil, err
		}
	}
	for _, layer := range slices.Backward(layers) {
		if err := layer.Close(); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// Seal encrypts another file than a bundle.
func Seal(s Sealing, content []byte) ([]byte, error) {
	var out bytes.Buffer
	layers, err := s.layers(&out)
	if err != nil || len(layers) == 0 {
		return content, err
	}
	_, err = layers[len(layers)-1].Write(content)
	for i := len(layers) - 1; i >= 0; i-- {
		err = errors.Join(err, layers[i].Close())
	}
	return out.Bytes(), err
}
