package read

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kicdump/kicdump/filters/read/internal/tree"
)

type unpacker struct {
	identities []age.Identity
	exclude    []string
	// root is the folder, the archive or the file that is being read.
	root                   string
	files                  []File
	entries, kept, skipped int64
}

func (u *unpacker) path(name string, stdin io.Reader) error {
	if name == "-" && stdin != nil {
		return u.stream("stdin", stdin, 0)
	}
	info, err := os.Stat(name)
	if err != nil {
		return fmt.Errorf("%s: %w; check the path", name, errors.Unwrap(err))
	}
	if info.IsDir() {
		return cmp.Or(u.folder(name), u.gather())
	}
	if tree.IsKustomization(name) {
		u.root = filepath.Dir(name)
		if err := CheckLink(name); err != nil {
			return err
		}
		return cmp.Or(u.file(path.Clean(filepath.ToSlash(name))), u.gather())
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return u.stream(name, file, 0)
}

// stream takes the wrapping off something that was asked for by name.
func (u *unpacker) stream(name string, source io.Reader, depth int) error {
	if depth > maxWrapping {
		return fmt.Errorf("%s: it is wrapped more than %d times; unpack it first", name, maxWrapping)
	}
	buffered := bufio.NewReader(source)
	head, _ := buffered.Peek(262) // A failure to read comes up again below.
	switch {
	case bytes.HasPrefix(head, []byte("age-encryption.org/")):
		return u.decrypt(name, buffered, depth)
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return damaged(name, err)
		}
		return u.stream(name, unzipped, depth+1)
	case len(head) == 262 && string(head[257:]) == "ustar":
		return u.tar(name, buffered, depth)
	}
	data, err := readAll(name, buffered, depth)
	if err != nil {
		return err
	}
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return u.zip(name, data, depth)
	}
	data, err = asText(name, data)
	if err != nil {
		return err
	}
	if armored := findArmor(data); armored != nil {
		return u.decrypt(name, armor.NewReader(bytes.NewReader(armored)), depth)
	}
	if endsArmor(data) {
		const advice = "get all of that log, with kubectl logs --tail=-1"
		return fmt.Errorf("%s: the start of the encrypted bundle in it is missing; %s", name, advice)
	}
	return u.keep(File{Name: name, Data: data})
}

func damaged(name string, err error) error {
	if _, local := errors.AsType[*fs.PathError](err); local {
		return err
	}
	if errors.Is(err, errTooLarge) {
		return fmt.Errorf("%s: %w", name, err)
	}
	// The cause is left out, since a decoder may quote what it read.
	const advice = "get a new copy, and if it came from a log, all of that log"
	return fmt.Errorf("%s: it is cut short or damaged; %s", name, advice)
}

func readAll(name string, source io.Reader, depth int) ([]byte, error) {
	limit := maxFileBytes
	if depth > 0 {
		limit = maxPackedBytes
	}
	data, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if len(data) > limit {
		err = errTooLarge
	}
	if err != nil {
		return nil, damaged(name, err)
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
		return nil, damaged(name, err)
	}
	return text, nil
}

func (u *unpacker) keep(file File) error {
	u.kept += int64(len(file.Data))
	if u.kept > maxKeptBytes {
		return damaged(file.Name, errTooLarge)
	}
	u.files = append(u.files, file)
	return nil
}

func (u *unpacker) decrypt(name string, source io.Reader, depth int) error {
	if len(u.identities) == 0 {
		return fmt.Errorf("%s: it is encrypted; pass the key with -i FILE", name)
	}
	plain, err := age.Decrypt(source, u.identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		const advice = "pass the key of one of its recipients with -i"
		return fmt.Errorf("%s: it was not encrypted for this key; %s", name, advice)
	}
	if err != nil {
		return damaged(name, err)
	}
	return u.stream(name, plain, depth+1)
}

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
