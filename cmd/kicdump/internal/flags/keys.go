package flags

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/plugin"
	"filippo.io/age/tag"
	"golang.org/x/crypto/ssh"

	"github.com/kicdump/kicdump/filters/read"
)

var errUnsupportedKey = errors.New("for SSH, age supports only ssh-ed25519, and ssh-rsa of 2048 bits or more")

// parseRecipient reads one public key of any type that the age command takes.
// Its errors never quote it, since it may be a private one.
func parseRecipient(text string) (age.Recipient, error) {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), isBlankOrComment)
	text = strings.TrimSpace(strings.Join(lines, "\n"))
	switch upper := strings.ToUpper(text); {
	case strings.Contains(upper, "AGE-SECRET-KEY-"), strings.HasPrefix(upper, "AGE-PLUGIN-"),
		strings.Contains(text, "PRIVATE KEY"):
		return nil, errors.New("this is a private key; " +
			"give the public one, which age-keygen -y or ssh-keygen -y prints")
	case strings.ContainsAny(text, "\r\n"):
		return nil, errors.New("this has several keys; give one key at a time, or a file of them")
	}
	if recipient, err := recipientByPrefix(text); err == nil {
		return recipient, nil
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text)); err == nil {
		return nil, errUnsupportedKey
	}
	return nil, errors.New("not a recipient; give a public key that starts with age1, ssh-ed25519 or ssh-rsa")
}

func recipientByPrefix(text string) (age.Recipient, error) {
	switch kind := text[:strings.LastIndex(text, "1")+1]; { // Bech32 has no 1 after the one that ends its prefix.
	case kind == "age1":
		return age.ParseX25519Recipient(text)
	case kind == "age1pq1":
		return age.ParseHybridRecipient(text)
	case kind == "age1tag1" || kind == "age1tagpq1":
		return tag.ParseRecipient(text)
	case strings.HasPrefix(kind, "age1"):
		return plugin.NewRecipient(text, pluginDialog())
	default:
		return agessh.ParseRecipient(text)
	}
}

// pluginDialog lets a plugin ask for a PIN or a touch on the terminal, as it does under age.
func pluginDialog() *plugin.ClientUI {
	say := func(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
	return plugin.NewTerminalUI(say, say)
}

// parseRecipients reads public keys, one to a line, with # for comments. Its messages call the text by a name.
// As age does, it passes over SSH keys of types that cannot encrypt, with a warning for each.
func parseRecipients(name, text string) (recipients []age.Recipient, warnings []string, _ error) {
	for i, line := range strings.Split(text, "\n") {
		if isBlankOrComment(line) {
			continue
		}
		switch recipient, err := parseRecipient(line); {
		case errors.Is(err, errUnsupportedKey):
			warnings = append(warnings, fmt.Sprintf("%s:%d: this key will not open the bundle: %v", name, i+1, err))
		case err != nil:
			return nil, nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		default:
			recipients = append(recipients, recipient)
		}
	}
	switch {
	case recipients != nil:
		return recipients, warnings, nil
	case warnings != nil:
		return nil, nil, fmt.Errorf("%s: it contains no recipient; %w", name, errUnsupportedKey)
	default:
		return nil, nil, fmt.Errorf("%s: it contains no recipient; put a public key on each line", name)
	}
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// readIdentities reads a file of age keys, which may be those of plugins, or an SSH private key that has no passphrase.
func readIdentities(path string) ([]age.Identity, error) {
	text, err := read.Text(path)
	if err != nil {
		return nil, err
	}
	if identity, err := agessh.ParseIdentity([]byte(text)); err == nil {
		return []age.Identity{identity}, nil
	}
	identities, err := parseIdentities(text)
	if err != nil || len(identities) == 0 {
		return nil, fmt.Errorf("%s: it is neither an age key nor an SSH key without a passphrase; "+
			"for one with a passphrase, pipe in the output of age -d, with -f -", path)
	}
	return identities, nil
}

func parseIdentities(text string) (identities []age.Identity, _ error) {
	for line := range strings.Lines(text) {
		if isBlankOrComment(line) {
			continue
		}
		identity, err := identityByPrefix(strings.TrimSpace(line))
		if err != nil {
			return nil, err
		}
		identities = append(identities, identity)
	}
	return identities, nil
}

func identityByPrefix(text string) (age.Identity, error) {
	switch {
	case strings.HasPrefix(text, "AGE-PLUGIN-"):
		return plugin.NewIdentity(text, pluginDialog())
	case strings.HasPrefix(text, "AGE-SECRET-KEY-PQ-"):
		return age.ParseHybridIdentity(text)
	default:
		return age.ParseX25519Identity(text)
	}
}
