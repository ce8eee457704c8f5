package bundle

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/kicdump/kicdump/dump/internal/jsontext"
)

func indented(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(jsontext.Pretty(value))
		return err
	}
}

// lined writes an object with one list, an item to a line.
func lined[T any](name string, items []T) func(io.Writer) error {
	list := make([]any, len(items))
	for i := range items {
		list[i] = &items[i]
	}
	return linedLists(map[string]any{name: list})
}

func linedLists(members map[string]any) func(io.Writer) error {
	return func(w io.Writer) error {
		out, separator := bufio.NewWriter(w), "{"
		for _, name := range slices.Sorted(maps.Keys(members)) {
			fmt.Fprintf(out, "%s%s:", separator, jsontext.Compact(name))
			separator = ",\n"
			list, isList := members[name].([]any)
			if !isList {
				out.Write(jsontext.Compact(members[name]))
				continue
			}
			out.WriteString("[")
			for i, item := range list {
				out.WriteString(",\n"[1-min(i, 1):])
				out.Write(jsontext.Compact(item))
			}
			out.WriteString("\n]")
		}
		out.WriteString("}\n")
		return out.Flush()
	}
}
