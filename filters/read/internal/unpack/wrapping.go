package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/klauspost/compress/gzip"

	"github.com/kicdump/kicdump/filters/read/internal/limits"
)

// stream takes the wrapping off something that was asked for by name.
func (u *Unpacker) stream(name string, source io.Reader, depth int) error {
	if depth > limits.Wrapping {
		return fmt.Errorf("%s: it is wrapped more than %d times; unpack it first", name, limits.Wrapping)
	}
	buffered := bufio.NewReader(source)
	head, _ := buffered.Peek(262) // A failure to read comes up again below.
	switch {
	case bytes.HasPrefix(head, []byte("age-encryption.org/")):
		return u.decrypt(name, buffered, depth)
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return Damaged(name, err)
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

func (u *Unpacker) decrypt(name string, source io.Reader, depth int) error {
	if len(u.Identities) == 0 {
		return fmt.Errorf("%s: it is encrypted; pass the key with -i FILE", name)
	}
	plain, err := age.Decrypt(source, u.Identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		const advice = "pass the key of one of its recipients with -i"
		return fmt.Errorf("%s: it was not encrypted for this key; %s", name, advice)
	}
	if err != nil {
		return Damaged(name, err)
	}
	return u.stream(name, plain, depth+1)
}

func (u *Unpacker) tar(name string, source io.Reader, depth int) error {
	archive := tar.NewReader(source)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksums of gzip and age come after the last entry.
			_, err = io.Copy(io.Discard, io.LimitReader(source, 1<<20))
			if err == nil {
				return nil
			}
		}
		if err != nil {
			return Damaged(name, err)
		}
		if err := u.count(name, header.Size); err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg && (isWanted(header.Name) || isPackedPart(header.Name)) {
			if err := u.member(name+path.Clean("/"+header.Name), archive, depth); err != nil {
				return err
			}
		}
	}
}

func (u *Unpacker) zip(name string, data []byte, depth int) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Damaged(name, err)
	}
	for _, entry := range archive.File {
		if err := u.count(name, entry.FileInfo().Size()); err != nil {
			return err
		}
		within := path.Clean("/" + strings.ReplaceAll(entry.Name, `\`, "/")) // PowerShell writes backslashes.
		if !entry.Mode().IsRegular() || !isWanted(within) && !isPackedPart(within) {
			continue
		}
		file, err := entry.Open()
		if err != nil {
			return Damaged(name, err)
		}
		if err := errors.Join(u.member(name+within, file, depth+1), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
