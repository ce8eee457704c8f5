package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
)

// A file is one of a bundle that is being made.
type file struct {
	content  pages
	checksum string
}

func written(write func(io.Writer) error) (file, error) { return continued(nil, write) }

// continued makes a file that shares its start with others.
func continued(start pages, write func(io.Writer) error) (file, error) {
	sum := sha256.New()
	var rest pages
	err := errors.Join(start.writeTo(sum), write(io.MultiWriter(&rest, sum)))
	return file{slices.Concat(start, rest), hex.EncodeToString(sum.Sum(nil))}, err
}

// pages are the content of a file. One buffer that grew by doubling would take three times its size on the way.
type pages [][]byte

func (p *pages) Write(text []byte) (int, error) {
	last := len(*p) - 1
	if last < 0 || cap((*p)[last])-len((*p)[last]) < len(text) {
		*p, last = append(*p, make([]byte, 0, max(len(text), 256<<10))), last+1
	}
	(*p)[last] = append((*p)[last], text...)
	return len(text), nil
}

func (p pages) writeTo(w io.Writer) error {
	for _, page := range p {
		if _, err := w.Write(page); err != nil {
			return err
		}
	}
	return nil
}

func (p pages) size() (size int64) {
	for _, page := range p {
		size += int64(len(page))
	}
	return size
}

func (p pages) joined() []byte {
	if len(p) == 1 {
		return p[0]
	}
	return bytes.Join(p, nil)
}
