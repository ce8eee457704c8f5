package dump

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
)

// A file is one of a bundle that is being made.
type file struct {
	content  pages
	checksum string
}

func written(write func(io.Writer) error) (f file, _ error) {
	sum := sha256.New()
	err := write(io.MultiWriter(&f.content, sum))
	f.checksum = hex.EncodeToString(sum.Sum(nil))
	return f, err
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
