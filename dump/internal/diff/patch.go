package diff

import (
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/wI2L/jsondiff"
)

// longestAligned is the longest list whose items are lined up before they are compared. That takes quadratic time,
// so longer lists are compared position by position.
const longestAligned = 1000

// patchOf gives the operations that turn one masked entity into another.
func patchOf(before, after map[string]any) ([]Operation, error) {
	cut := cutLists{}
	was, is := cut.toChanges("", before, after)
	var options []jsondiff.Option
	if max(longestList(was), longestList(is)) <= longestAligned {
		options = append(options, jsondiff.LCS())
	} else {
		was, is, cut = before, after, nil
	}
	patch, err := jsondiff.Compare(was, is, options...)
	var operations []Operation
	for _, op := range patch {
		operations = append(operations, Operation{op.Type, cut.restore(op.Path), shown(op.Value), shown(op.OldValue)})
	}
	return operations, err
}

// cutLists holds how many items were cut off the start of each long list, by its JSON Pointer.
type cutLists map[string]int

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// toChanges cuts off the ends that long lists share, so that one new address in a block list is one operation.
func (c cutLists) toChanges(pointer string, before, after any) (any, any) {
	switch was := before.(type) {
	case map[string]any:
		if is, ok := after.(map[string]any); ok {
			was, is = maps.Clone(was), maps.Clone(is)
			for key := range was {
				if _, inBoth := is[key]; inBoth {
					was[key], is[key] = c.toChanges(pointer+"/"+pointerEscaper.Replace(key), was[key], is[key])
				}
			}
			return was, is
		}
	case []any:
		if is, ok := after.([]any); ok && max(len(was), len(is)) > longestAligned {
			for min(len(was), len(is)) > 0 && reflect.DeepEqual(was[len(was)-1], is[len(is)-1]) {
				was, is = was[:len(was)-1], is[:len(is)-1]
			}
			for min(len(was), len(is)) > 0 && reflect.DeepEqual(was[0], is[0]) {
				was, is = was[1:], is[1:]
				c[pointer+"/"]++
			}
			return was, is
		}
	}
	return before, after
}

// restore turns a pointer into a cut list into one into the whole list.
func (c cutLists) restore(pointer string) string {
	for list, count := range c {
		if rest, isWithin := strings.CutPrefix(pointer, list); isWithin {
			step, _, _ := strings.Cut(rest, "/")
			index, _ := strconv.Atoi(step) // Aligned lists have no "-".
			return list + strconv.Itoa(count+index) + rest[len(step):]
		}
	}
	return pointer
}

func longestList(value any) (longest int) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			longest = max(longest, longestList(member))
		}
	case []any:
		longest = len(value)
		for _, item := range value {
			longest = max(longest, longestList(item))
		}
	}
	return longest
}

// replacedUnseen says that a field has another value, and shows neither.
func replacedUnseen(field string) Operation {
	mask := shown("[redacted]")
	return Operation{Op: jsondiff.OperationReplace, Path: "/" + field, Value: mask, Old: mask}
}
