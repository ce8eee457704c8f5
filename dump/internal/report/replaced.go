package report

import "cmp"

// replaced is what redaction has taken out of one object.
type replaced struct {
	Object objectID      `json:"object"`
	Fields []replacement `json:"fields"`
}

type replacement struct {
	Field string `json:"field"`
	// Why is a position in Reasons.
	Why int `json:"why"`
}

func (b *builder) addReplaced() {
	groups := tableOf[objectID]((*[]replaced)(&b.Replaced))
	reason := textsOf(&b.Reasons)
	for _, r := range b.page.Replaced {
		ref, field, _ := r.Object()
		id := b.page.Objects.ids[ref]
		if id == 0 {
			field = r.Place
		}
		position := groups.position(id, func() replaced { return replaced{Object: id} })
		group := &b.Replaced[position]
		group.Fields = append(group.Fields, replacement{field, reason(cmp.Or(reasons[r.Rule], unlisted))})
	}
}
