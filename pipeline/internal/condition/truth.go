package condition

// A Truth has three values, so that what cannot be known is not guessed. And takes the least, and Or the greatest.
type Truth uint8

const (
	No Truth = iota
	Maybe
	Yes
)

// TruthOf is never Maybe.
func TruthOf(holds bool) Truth {
	if holds {
		return Yes
	}
	return No
}

// Fold joins the truths of some items by And or Or, and stops as soon as it can.
func Fold[T any](op Operator, items []T, judge func(T) Truth) Truth {
	result := TruthOf(op == And)
	for _, item := range items {
		switch t := judge(item); t {
		case TruthOf(op == Or):
			return t
		case Maybe:
			result = Maybe
		}
	}
	return result
}
