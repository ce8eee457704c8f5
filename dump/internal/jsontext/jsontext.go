// Package jsontext writes plain data, which always encodes, as JSON that is not meant for HTML.
package jsontext

import (
	"bytes"
	"encoding/json"
)

func marshal(value any, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value)
	return out.Bytes()
}

// Compact has no white space.
func Compact(value any) []byte { return bytes.TrimSpace(marshal(value, "")) }

// Pretty is indented, and ends in a line break.
func Pretty(value any) []byte { return marshal(value, "  ") }
