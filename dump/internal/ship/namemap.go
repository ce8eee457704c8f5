package ship

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/redact"
)

// NameMap says where the name map of an anonymous bundle goes. With the zero value, it stays in memory.
type NameMap struct {
	// Path is a file, which gets mode 0600. One that is there must be a name map, and is extended.
	// Runs with one path take turns.
	Path string
	// Log gets it as lines that [ReadNames] finds among others. That takes recipients.
	Log io.Writer
	// Recipients are the cluster owner's own. Whoever can open the map can read the bundle's real names.
	Recipients []age.Recipient
}

// nameMapMark starts each line of a name map in a log, so that no reader takes it for the bundle.
const nameMapMark = "name-map: "

// ErrNoNameMap is what [ReadNames] wraps for a file that is absent or empty.
var ErrNoNameMap = errors.New("there is no name map")

var errSealedNames = errors.New("the name map is encrypted or cut short; give its key with -i")

// ReadNames reads a name map from a file, or from a log that has one. The identities open one that is encrypted.
func ReadNames(path string, identities ...age.Identity) (*redact.Names, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil, fmt.Errorf("%s: %w; give the one that dump --anonymize wrote", path, ErrNoNameMap)
	}
	text, err := read.Text(path)
	if err != nil {
		return nil, err
	}
	if inLog := lastNameMapIn(text); inLog != "" {
		text = inLog
	}
	content := []byte(text)
	if strings.HasPrefix(text, armor.Header) {
		if content, err = decrypt(text, identities); err != nil {
			return nil, fmt.Errorf("%s: %w", path, errSealedNames)
		}
	}
	names, err := redact.ParseNames(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return names, nil
}

func lastNameMapIn(log string) string {
	var armored strings.Builder
	for _, m := range regexp.MustCompile(nameMapMark+`([^\r\n]*)`).FindAllStringSubmatch(log, -1) {
		if m[1] == armor.Header {
			armored.Reset()
		}
		armored.WriteString(m[1] + "\n")
	}
	return armored.String()
}

func decrypt(armored string, identities []age.Identity) ([]byte, error) {
	plain, err := age.Decrypt(armor.NewReader(strings.NewReader(armored)), identities...)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

// check finds what would lose the map or let it out, before any work is done.
func (m NameMap) check(output Output) error {
	if m.Log != nil && len(m.Recipients) == 0 {
		return errors.New("a name map must not reach a log in clear; give --name-map-recipient a key of your own")
	}
	if err := (bundle.Sealing{Recipients: m.Recipients}).Check(); err != nil || m.Path == "" {
		return err
	}
	if output.Path != "" && isWithin(m.Path, output.Path) {
		return errors.New("the name map would be in the bundle, or in its place; give --name-map another path")
	}
	info, err := os.Stat(m.Path)
	if err != nil {
		return nil // It is new, or writing it will say what is wrong.
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: a name map goes in a file of its own", m.Path)
	}
	text, err := read.Text(m.Path)
	switch isSealed := strings.HasPrefix(text, armor.Header); {
	case err != nil:
		return err
	case isSealed && len(m.Recipients) == 0:
		return fmt.Errorf("%s: it is encrypted, and would be replaced in clear; add --name-map-recipient", m.Path)
	case !isSealed && text != "" && !strings.HasPrefix(strings.TrimSpace(text), "{"):
		return fmt.Errorf("%s: it contains more than a name map, and would be replaced; give another path", m.Path)
	}
	return nil
}

// open waits until no other run has the file, and brings names up to what that has now. The caller must unlock it.
func (m NameMap) open(names *redact.Names, identities []age.Identity) (unlock func(), _ error) {
	if names == nil || m.Path == "" {
		return func() {}, nil
	}
	unlock = sync.OnceFunc(lock(hidden(resolve(m.Path), "run")))
	stored, err := ReadNames(m.Path, identities...)
	switch {
	case errors.Is(err, ErrNoNameMap), errors.Is(err, errSealedNames) && !names.IsEmpty():
		return unlock, nil // The caller has read one that is encrypted, with a key of its own.
	case err == nil && !names.CatchUp(stored):
		err = fmt.Errorf("%s: it is another name map, whose names would be lost; give --name-map another path", m.Path)
	}
	return unlock, err
}

// ship comes before the bundle's, which nobody could read without the map.
func (m NameMap) ship(ctx context.Context, names *redact.Names, shipped func(string)) error {
	if names == nil {
		return nil
	}
	recipients := slices.Clone(m.Recipients)
	if len(recipients) > 0 {
		recipients[0] = marking{recipients[0]}
	}
	content, err := bundle.Seal(bundle.Sealing{Recipients: recipients, Armor: len(recipients) > 0},
		jsontext.Pretty(names))
	if err != nil {
		return err
	}
	if m.Path != "" {
		if err := writeFile(ctx, m.Path, content); err != nil {
			return err
		}
		shipped("wrote the name map to " + m.Path + "; do not share it")
	}
	if m.Log != nil {
		var marked bytes.Buffer
		for line := range bytes.Lines(content) {
			marked.WriteString(nameMapMark + string(line))
		}
		_, err = m.Log.Write(marked.Bytes())
	}
	return err
}

// nameMapStanza tells an encrypted name map from an encrypted bundle, so that no bundle replaces it.
const nameMapStanza = "kicdump-name-map"

// marking adds that stanza to a recipient's own. age passes over a stanza that it does not know.
type marking struct{ age.Recipient }

func (m marking) WrapWithLabels(fileKey []byte) (stanzas []*age.Stanza, labels []string, err error) {
	if labelled, ok := m.Recipient.(age.RecipientWithLabels); ok {
		stanzas, labels, err = labelled.WrapWithLabels(fileKey)
	} else {
		stanzas, err = m.Wrap(fileKey)
	}
	if len(stanzas) > 0 && stanzas[0].Type != "scrypt" { // A passphrase must stand alone.
		stanzas = append(stanzas, &age.Stanza{Type: nameMapStanza})
	}
	return stanzas, labels, err
}
