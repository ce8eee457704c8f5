package scrub

import "reflect"

// isSame reports whether two values of one type are equal at the top level, and refer to the very same things below it.
//
// Redaction always builds a value from what is listed. Only if that turns out to be the same as the real one
// does it take the real one instead, to save memory: so sharing can let nothing through.
func isSame(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Struct:
		for i := range a.NumField() {
			if !isSame(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Slice:
		return a.Len() == b.Len() && a.UnsafePointer() == b.UnsafePointer()
	case reflect.Map, reflect.Pointer:
		return a.UnsafePointer() == b.UnsafePointer()
	case reflect.String:
		return a.String() == b.String()
	default:
		return a.Equal(b)
	}
}
