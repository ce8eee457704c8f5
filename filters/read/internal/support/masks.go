package support

import (
	"bytes"
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters/internal/admit"
)

// WithoutMasks empties the values of a Secret that a collector has masked.
func WithoutMasks(secret []byte) (_ []byte, masked bool) {
	for _, value := range gjson.GetBytes(secret, "data").ForEach {
		// A mask may stand there bare.
		decoded, _ := base64.StdEncoding.DecodeString(value.Str[:min(len(value.Str), 32)])
		if isMask(value.Str) || isMask(string(decoded)) {
			secret, masked = bytes.ReplaceAll(secret, []byte(value.Raw), []byte(`""`)), true
		}
	}
	return secret, masked
}

func isMask(value string) bool {
	length, isLength := strings.CutSuffix(value, " bytes long")
	return admit.IsMasked(value) || isLength && length != "" && strings.Trim(length, "0123456789") == ""
}
