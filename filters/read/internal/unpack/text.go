package unpack

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

// Text reads a small text file, such as a key, however it was saved. It never repeats a path that is a key itself.
func Text(path string) (string, error) {
	if strings.Contains(strings.ToUpper(path), "AGE-SECRET-KEY-") || strings.Contains(path, "PRIVATE KEY") {
		return "", errors.New("a private key was given in place of a file; save it to one, and give that")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w; check the path", path, errors.Unwrap(err))
	}
	data, err = asText(path, data)
	return string(data), err
}

// Damaged is the error for a file that does not decode. It leaves out the cause, which may quote what was read.
func Damaged(name string, cause error) error {
	if _, isLocal := errors.AsType[*fs.PathError](cause); isLocal {
		return cause
	}
	const advice = "get a new copy, and if it came from a log, all of that log"
	return fmt.Errorf("%s: it is cut short or damaged; %s", name, advice)
}

func readAll(name string, source io.Reader, depth int) ([]byte, error) {
	limit := limits.FileBytes
	if depth > 0 {
		limit = limits.PackedBytes
	}
	data, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if len(data) > limit {
		return nil, limits.Exceeded(name)
	}
	if err != nil {
		return nil, Damaged(name, err)
	}
	return data, nil
}

// asText drops a byte order mark, and decodes UTF-16 where one says so.
func asText(name string, data []byte) ([]byte, error) {
	if len(data) == 0 || data[0] < utf8.RuneSelf { // It has none, and needs no copy.
		return data, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, Damaged(name, err)
	}
	return text, nil
}
