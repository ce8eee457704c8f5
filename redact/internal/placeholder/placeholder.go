// Package placeholder knows the forms of what stands for a secret: a word, a UUID, a key and a certificate.
package placeholder

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

const (
	// Prefix starts each placeholder.
	Prefix = pipeline.PlaceholderPrefix
	// UUIDPrefix starts one that is a UUID. It is as near to "redacted" as hex gets.
	UUIDPrefix = "4edac7ed-"
	// Address stands for one that must be an IP address.
	Address = "192.0.2.1"
	// Mask stands for a secret in text that is only shown.
	Mask = "[redacted]"
)

var (
	// Pattern matches a placeholder.
	Pattern     = pipeline.Placeholder
	lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")
)

// Is reports whether a value is just a placeholder.
func Is(value string) bool {
	return len(value) == len(Prefix)+10 && strings.HasPrefix(value, Prefix) && Pattern.MatchString(value)
}

// Fills reports whether a value is a template with a placeholder for its %s.
func Fills(template, value string) bool {
	found := Pattern.FindString(value)
	return found != "" && value == strings.ReplaceAll(template, "%s", found)
}

// Of spells a digest as a placeholder.
func Of(digest []byte) string { return Prefix + lowerBase32.EncodeToString(digest)[:10] }

// UUIDOf spells a digest as a UUID.
func UUIDOf(digest [sha256.Size]byte) string {
	return fmt.Sprintf("%s%x-4000-8000-%x", UUIDPrefix, digest[:2], digest[2:8])
}

// Digest depends on the place alone or, with a key, on the value alone.
func Digest(key []byte, place, value string) []byte {
	if len(key) == 0 {
		sum := sha256.Sum256([]byte(place))
		return sum[:]
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(value))
	return mac.Sum(nil)
}
