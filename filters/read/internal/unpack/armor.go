package unpack

import (
	"bytes"
	"regexp"

	"filippo.io/age/armor"
)

var (
	// What kubectl's --prefix and --timestamps, or the container runtime, put before a line.
	logPrefix = `(?:\[[^\]\s]+\] )?(?:\d{4}-\d\d-\d\dT\S+ (?:std(?:out|err) [FP] )?)?`
	armorLine = regexp.MustCompile(
		`(?m)^` + logPrefix + `(-----(?:BEGIN|END) AGE ENCRYPTED FILE-----|[A-Za-z0-9+/=]+)[ \t\r]*$`)
)

// findArmor returns the last armored file in a text, bare of what a log has added. It is nil if there is none.
func findArmor(text []byte) (armored []byte) {
	start := lastIndex(text, armor.Header)
	if start < 0 {
		return nil
	}
	for line := range bytes.Lines(text[bytes.LastIndexByte(text[:start], '\n')+1:]) {
		m := armorLine.FindSubmatch(line)
		if m == nil && armored == nil {
			return nil // It is indented or quoted, as in a manifest that SOPS has encrypted.
		}
		if m == nil {
			continue
		}
		armored = append(armored, m[1]...)
		armored = append(armored, '\n')
		if string(m[1]) == armor.Footer {
			break
		}
	}
	return armored
}

// endsArmor reports whether a text has the last line of an armored file, as a log does whose head is cut off.
func endsArmor(text []byte) bool {
	end := lastIndex(text, armor.Footer)
	return end >= 0 && armorLine.Match(text[bytes.LastIndexByte(text[:end], '\n')+1:end+len(armor.Footer)])
}

// lastIndex first rules out a text with no armor, which is far faster forwards, and without the dashes that YAML is
// full of.
func lastIndex(text []byte, line string) int {
	if !bytes.Contains(text, bytes.Trim([]byte(line), "-")) {
		return -1
	}
	return bytes.LastIndex(text, []byte(line))
}
