package handler

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

type requestTransformer struct {
	onRequest
	transformer
	Method string `json:"http_method"`
}

// RequestTransformer edits the path, method, headers and query of a request.
func RequestTransformer() Handler { return &requestTransformer{} }

func (t *requestTransformer) Access(x *Exchange) {
	s := &scope{Exchange: x}
	if t.Replace.URI != "" {
		s.rewrite(t.Replace.URI)
	}
	x.Method = cmp.Or(strings.ToUpper(t.Method), x.Method)
	t.editHeaders(s)
	if len(slices.Concat(t.Remove.Query, t.Rename.Query, t.Replace.Query, t.Add.Query, t.Append.Query)) > 0 {
		t.editQuery(s)
	}
	bodyEntries := slices.Concat(t.Replace.Body, t.Add.Body, t.Append.Body)
	if x.Headers.Has("content-type") && slices.ContainsFunc(bodyEntries, isTemplate) {
		x.doubt("it has templates for the body, which is not known")
	}
}

func (s *scope) rewrite(template string) {
	path, known := s.render(template)
	switch {
	case s.Answer != nil:
	case !known:
		s.IsInexact = true
	case !strings.HasPrefix(path.Real, "/"):
		s.answer(500, "the rewrite gives a path that does not start with /")
	default:
		s.Path, s.IsRewritten = Text{EscapePath(path.Real), EscapePath(path.Shown)}, true
		s.IsInexact = s.IsInexact || s.hides(template)
	}
}

// each visits the entries of a list, with their templates filled in.
func (s *scope) each(entries []string, visit func(name string, value Text)) {
	for _, entry := range entries {
		name, template := splitEntry(entry)
		value, _ := s.render(template)
		if s.Show(template) == Mask {
			value.Shown = Mask
		}
		visit(name, value)
	}
}

func (t *requestTransformer) editHeaders(s *scope) {
	headers := maps.Clone(s.Headers) // Templates see the headers from before.
	setHost := func(value Text) {
		s.Host = value
		s.IsInexact = s.IsInexact || s.hides(value.Real)
	}
	isHost := func(name string) bool { return strings.EqualFold(name, "host") }
	s.each(t.Remove.Headers, func(name string, _ Text) {
		if headers.Has(name) && !isHost(name) {
			headers.remove(name)
		}
	})
	s.each(t.Rename.Headers, func(name string, to Text) {
		if values := headers.All(name); values != nil && !isHost(name) && !strings.EqualFold(name, to.Real) {
			headers[strings.ToLower(to.Shown)] = values
			headers.remove(name)
		}
	})
	s.each(t.Replace.Headers, func(name string, value Text) {
		if isHost(name) {
			setHost(value)
		} else if headers.Has(name) {
			headers.set(name, value.Real)
		}
	})
	s.each(t.Add.Headers, func(name string, value Text) {
		if !headers.Has(name) && !isHost(name) {
			headers.set(name, value.Real)
		}
	})
	s.each(t.Append.Headers, func(name string, value Text) {
		headers[strings.ToLower(name)] = append(slices.Clone(headers.All(name)), value.Real)
	})
	s.Headers = headers
}

// editQuery writes the query anew, in the order of its names. What the config puts in it may be a secret.
func (t *requestTransformer) editQuery(s *scope) {
	query, doubts := s.Query, len(s.Doubts)
	add := func(name string, value Text) {
		s.IsInexact = s.IsInexact || s.hides(name, value.Real)
		added := Parameter{Name: name, Value: value.Real, IsSecret: true, hasSecretName: s.Show(name) == Mask}
		query = append(slices.Clone(query), added)
	}
	s.each(t.Remove.Query, func(name string, _ Text) { query = query.without(name) })
	s.each(t.Rename.Query, func(name string, to Text) {
		moved := query.All(name)
		for i := range moved {
			moved[i].Name, moved[i].hasSecretName = to.Real, to.Shown != to.Real
		}
		if len(moved) > 0 {
			query = append(query.without(name).without(to.Real), moved...)
		}
	})
	s.each(t.Replace.Query, func(name string, value Text) {
		if len(query.All(name)) > 0 {
			query = query.without(name)
			add(name, value)
		}
	})
	s.each(t.Add.Query, func(name string, value Text) {
		if len(query.All(name)) == 0 {
			add(name, value)
		}
	})
	s.each(t.Append.Query, func(name string, value Text) {
		if there := query.All(name); len(there) == 1 && there[0].IsBare {
			query = query.without(name)
		}
		add(name, value)
	})
	s.Query = query.without("")
	for i := range s.Query {
		s.Query[i].raw = ""
	}
	slices.SortStableFunc(s.Query, func(a, b Parameter) int { return cmp.Compare(a.Name, b.Name) })
	s.IsInexact = s.IsInexact || len(s.Doubts) > doubts
}
