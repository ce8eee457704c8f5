// Package object names and holds Kubernetes objects.
package object

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An Object is a pointer to a Kubernetes API struct whose Go name is its kind, such as *corev1.Service.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// A Ref names an object. As text it reads Kind/namespace/name, or Kind//name for a cluster-scoped one.
type Ref struct {
	Kind, Namespace, Name string
}

// RefOf names o.
func RefOf(o Object) Ref {
	return Ref{reflect.TypeOf(o).Elem().Name(), o.GetNamespace(), o.GetName()}
}

func (r Ref) String() string { return r.Kind + "/" + r.Namespace + "/" + r.Name }

// Compare orders by kind, namespace and name.
func (r Ref) Compare(other Ref) int {
	switch {
	case r.Kind != other.Kind:
		return strings.Compare(r.Kind, other.Kind)
	case r.Namespace != other.Namespace:
		return strings.Compare(r.Namespace, other.Namespace)
	default:
		return strings.Compare(r.Name, other.Name)
	}
}

// MarshalText implements [encoding.TextMarshaler].
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *Ref) UnmarshalText(text []byte) error {
	parts := strings.SplitN(string(text), "/", 3)
	if len(parts) != 3 {
		return errors.New("an object is named KIND/NAMESPACE/NAME")
	}
	*r = Ref{parts[0], parts[1], parts[2]}
	return nil
}

// A Place is an object, or one field of it.
type Place struct {
	Object Ref `json:"object"`
	// Field is a path such as spec.rules[0].host or metadata.annotations[konghq.com/plugins].
	Field string `json:"field,omitempty"`
}

// At is a field of o; the empty field is all of it.
func At(o Object, field string) Place { return Place{RefOf(o), field} }

// AtAnnotation is an annotation of o.
func AtAnnotation(o Object, key string) Place { return At(o, "metadata.annotations["+key+"]") }

// Dot is a field below p.
func (p Place) Dot(field string) Place {
	if p.Field != "" {
		field = p.Field + "." + field
	}
	return Place{p.Object, field}
}

// Item is an element of a list below p.
func (p Place) Item(list string, index int) Place {
	return p.Dot(list + "[" + strconv.Itoa(index) + "]")
}

func (p Place) String() string { return strings.TrimSpace(p.Object.String() + " " + p.Field) }

// A Source is where an object was read from.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// LineOf, where it is set, finds the line of a field, or of as much of its path as the file has.
	LineOf func(field string) int `json:"-"`
	// Patched, where it is set, finds the patch that gives a field its value. The line is 0 if none does.
	Patched func(field string) (file string, line int) `json:"-"`
}

// Locate finds the file and the line that a person edits to change a field.
func (s Source) Locate(field string) (file string, line int) {
	if field == "" || s.LineOf == nil {
		return s.File, s.Line
	}
	if s.Patched != nil {
		if file, line := s.Patched(field); line > 0 {
			return file, line
		}
	}
	return s.File, s.LineOf(field)
}

// CompareAge orders objects oldest first. One with no creation time has yet to be created, so it is the newest.
func CompareAge(a, b Object) int {
	ta, tb := a.GetCreationTimestamp().Time, b.GetCreationTimestamp().Time
	switch {
	case ta.IsZero() == tb.IsZero():
		return ta.Compare(tb)
	case ta.IsZero():
		return 1
	default:
		return -1
	}
}

// Clone copies the top level of an object. Maps, slices and pointers stay shared, so replace them and never edit them.
func Clone[T Object](o T) T {
	original := reflect.ValueOf(o).Elem()
	clone := reflect.New(original.Type())
	clone.Elem().Set(original)
	return clone.Interface().(T)
}

// Distinct sorts refs in place and drops repeats, but leaves the first few where they are.
func Distinct(refs []Ref, fixed int) []Ref {
	rest := slices.DeleteFunc(refs[fixed:], func(r Ref) bool { return slices.Contains(refs[:fixed], r) })
	slices.SortFunc(rest, Ref.Compare)
	return refs[:fixed+len(slices.Compact(rest))]
}

// LastWritten is when an object was made or last changed, apart from its status. It is zero if that is not known.
func LastWritten(o Object) time.Time {
	last := o.GetCreationTimestamp().Time
	for _, write := range o.GetManagedFields() {
		if write.Time != nil && write.Time.After(last) {
			last = write.Time.Time
		}
	}
	return last
}
