package rewrite

import (
	"bytes"
	"encoding/json"
)

// JSON encodes a value that was decoded from JSON, on one line.
func JSON(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return bytes.TrimSpace(out.Bytes())
}

// Decoded copies a value by way of JSON.
func Decoded[T any](value T) (copied T) {
	_ = json.Unmarshal(JSON(value), &copied) // What does not encode is left out.
	return copied
}
