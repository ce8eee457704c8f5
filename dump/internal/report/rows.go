package report

import (
	"bytes"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// rows are a list of structs, in which most differ from an earlier one only in a few values, such as their names.
// Such a row is written as an array: how many rows back that one is and then, for each value that differs, how many to
// pass over before it, and what it is. Each value stays whole and plain, so the guard can search the page.
type rows[T any] []T

func (r rows[T]) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return writeRows(encoder, len(r), func(i int) any { return &r[i] })
}

func writeRows(encoder *jsontext.Encoder, count int, rowAt func(int) any) error {
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	latest := map[string]*writtenRow{} // By shape.
	row := &writtenRow{}
	var shape, patch []byte
	for i := range count {
		row.position = i
		row.text.Reset()
		if err := jsonv2.MarshalWrite(&row.text, rowAt(i), encoder.Options()); err != nil {
			return err
		}
		shape = row.split(shape[:0])
		text, earlier := row.text.Bytes(), latest[string(shape)]
		if earlier != nil && row.keepsOrder {
			patch = row.appendPatch(patch[:0], earlier)
			text = patch
		}
		if err := encoder.WriteValue(text); err != nil {
			return err
		}
		if earlier == nil {
			latest[string(shape)], row = row, &writtenRow{}
		} else {
			*earlier, *row = *row, *earlier // The next row reuses the earlier one's memory.
		}
	}
	return encoder.WriteToken(jsontext.EndArray)
}

type writtenRow struct {
	position int
	text     bytes.Buffer
	// values are the strings, numbers, booleans and nulls in the text.
	values [][]byte
	// keepsOrder is false if a key starts with a digit, since JavaScript may put that one first.
	keepsOrder bool
}

// split finds the values in the text, which is compact JSON, and appends the rest to shape.
func (r *writtenRow) split(shape []byte) []byte {
	r.values, r.keepsOrder = r.values[:0], true
	for text := r.text.Bytes(); len(text) > 0; {
		end, isValue := 1, true
		switch text[0] {
		case '{', '}', '[', ']', ',', ':':
			isValue = false
		case '"':
			for ; text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
			end++
			isValue = text[end] != ':'
			r.keepsOrder = r.keepsOrder && (isValue || text[1] < '0' || text[1] > '9')
		default:
			end = bytes.IndexAny(text, ",]}")
		}
		if isValue {
			r.values, shape = append(r.values, text[:end]), append(shape, '_')
		} else {
			shape = append(shape, text[:end]...)
		}
		text = text[end:]
	}
	return shape
}

func (r *writtenRow) appendPatch(patch []byte, earlier *writtenRow) []byte {
	patch = strconv.AppendInt(append(patch, '['), int64(r.position-earlier.position), 10)
	passed := int64(0)
	for i, value := range r.values {
		if bytes.Equal(value, earlier.values[i]) {
			passed++
			continue
		}
		patch = strconv.AppendInt(append(patch, ','), passed, 10)
		patch, passed = append(append(patch, ','), value...), 0
	}
	return append(patch, ']')
}
