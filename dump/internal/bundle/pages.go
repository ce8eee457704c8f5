package bundle

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/klauspost/compress/s2"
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
	startErr := start.writeTo(sum)
	rest, err := packed(func(w io.Writer) error { return write(io.MultiWriter(w, sum)) })
	return file{slices.Concat(start, rest), hex.EncodeToString(sum.Sum(nil))}, errors.Join(startErr, err)
}

// pages are the content of a file.
type pages []page

type page struct {
	data []byte
	size int
	// isPacked is set if data is compressed. A large bundle then takes a fifth of the memory, for 3% more time.
	isPacked bool
}

func plain(text []byte) pages { return pages{{data: text, size: len(text)}} }

func packed(write func(io.Writer) error) (pages, error) {
	var p packer
	out := bufio.NewWriterSize(&p, 128<<10)
	err := write(out)
	err = errors.Join(err, out.Flush())
	return p.pages, err
}

// A packer makes a page of each write.
type packer struct {
	pages   pages
	scratch []byte
}

func (p *packer) Write(text []byte) (int, error) {
	p.scratch = s2.Encode(p.scratch, text)
	p.pages = append(p.pages, page{bytes.Clone(p.scratch), len(text), true})
	return len(text), nil
}

// texts yields the text of each page, which is valid until the next.
func (p pages) texts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var scratch []byte
		for _, page := range p {
			text := page.data
			if page.isPacked {
				scratch, _ = s2.Decode(scratch, text) // This process has encoded it.
				text = scratch
			}
			if !yield(text) {
				return
			}
		}
	}
}

func (p pages) writeTo(w io.Writer) error {
	for text := range p.texts() {
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}

func (p pages) size() (size int64) {
	for _, page := range p {
		size += int64(page.size)
	}
	return size
}

func (p pages) joined() []byte {
	if len(p) == 1 && !p[0].isPacked {
		return p[0].data
	}
	whole := make([]byte, 0, p.size())
	for text := range p.texts() {
		whole = append(whole, text...)
	}
	return whole
}
