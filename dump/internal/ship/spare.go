package ship

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/kicdump/kicdump/filters/read"
)

// checkSpares refuses to write over an input, a key, a name map or another output, under whatever name or link.
func (o Output) checkSpares(inputs []string) error {
	for _, target := range o.targets() {
		if path := findFile(target, inputs); path != "" {
			return fmt.Errorf("the bundle would replace %s, which this run reads; give -o another path", path)
		}
		if path := findFile(target, o.Spare); path != "" {
			return fmt.Errorf("the bundle would replace %s, which this run uses; give -o another path", path)
		}
		if what := o.irreplaceable(target); what != "" {
			return fmt.Errorf("the bundle would replace %s, which %s; give -o another path", target, what)
		}
	}
	if path := findFile(o.NameMap.Path, o.Spare); path != "" {
		return fmt.Errorf("the name map would replace %s, which this run uses; give --name-map another path", path)
	}
	return nil
}

func (o Output) targets() []string {
	if o.isFolder() {
		return FilesIn(o.Path)
	}
	return []string{o.Path}
}

// findFile returns the one of some paths that leads to a target, which need not exist yet. A device is never lost.
func findFile(target string, paths []string) string {
	replaced, err := os.Stat(target)
	if target == "" || err == nil && !replaced.Mode().IsRegular() {
		return ""
	}
	i := slices.IndexFunc(paths, func(path string) bool {
		if other, otherErr := os.Stat(path); err == nil || otherErr == nil {
			return os.SameFile(replaced, other)
		}
		return path != "" && resolve(path) == resolve(target)
	})
	if i < 0 {
		return ""
	}
	return paths[i]
}

var (
	nameMapText = regexp.MustCompile(`(?m)^\s*\{?\s*"kicdumpNameMap"|` + nameMapMark + armor.Header)
	keyText     = regexp.MustCompile(`(?m)^\s*(AGE-SECRET-KEY-|AGE-PLUGIN-|-----BEGIN [A-Z ]*PRIVATE KEY)`)
)

// irreplaceable says what a file holds, if that cannot be made again. No flag of this run need name it.
func (o Output) irreplaceable(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := read.Text(path) // What cannot be read cannot be told.
	isArmored := strings.HasPrefix(text, armor.Header)
	var content io.Reader = strings.NewReader(text)
	if isArmored {
		content = armor.NewReader(content)
	}
	header, _ := age.ExtractHeader(content) // It is empty unless the file is encrypted.
	switch {
	case strings.HasPrefix(text, "\x1f\x8b"):
	case nameMapText.MatchString(text), bytes.Contains(header, []byte("-> "+nameMapStanza)):
		return "contains a name map"
	case keyText.MatchString(text), bytes.Contains(header, []byte("-> scrypt ")):
		return "contains a private key"
	case isArmored && !o.Sealing.Armor: // The first release did not mark its name maps.
		return "may be an encrypted name map"
	}
	return ""
}

// isWithin reports whether a path is another, or lies below it.
func isWithin(path, other string) bool {
	below, err := filepath.Rel(resolve(other), resolve(path))
	return err == nil && filepath.IsLocal(below)
}

// resolve follows the links in a path, whose last step need not exist.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if linked, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(linked, filepath.Base(path))
	}
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		return linked
	}
	return path
}
