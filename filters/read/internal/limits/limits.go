// Package limits holds the limits on input. docs/input.md lists them.
package limits

import "fmt"

// Each is well above what a cluster of 50,000 objects needs.
const (
	FileBytes   = 512 << 20 // of one file
	PackedBytes = 256 << 20 // of one that comes compressed or encrypted, since a small input can hold that
	KeptBytes   = 1 << 30   // of all the files that are decoded
	SkipBytes   = 8 << 30   // of all that is unpacked, with the logs that are passed over
	LogBytes    = 64 << 20  // that are searched of a log in a folder or an archive
	Entries     = 200_000   // in archives and folders
	Wrapping    = 6         // archives and encryption, one inside the other
	Documents   = 1_000_000 // in all files, and members of one list
	ObjectBytes = 16 << 20  // of one object, as JSON
	TreeValues  = 4_000_000 // in a YAML document that is parsed whole
	Nesting     = 200       // of YAML and JSON
	AliasBytes  = 16 << 20  // that aliases may add to all YAML, beyond eight times the size of each document
)

// Exceeded is the error for a file, or a FILE:LINE, that is past a limit on size.
func Exceeded(place string) error {
	const advice = "see the limits in docs/input.md, and pass a part of it"
	return fmt.Errorf("%s: it is larger than kicdump reads; %s", place, advice)
}
