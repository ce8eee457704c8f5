package handler

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Headers has its names in lower case. Do not edit the lists of values.
type Headers map[string][]string

// All finds a header as OpenResty does, which tries - for _ when the name as given is not there.
func (h Headers) All(name string) []string {
	name = strings.ToLower(name)
	if values := h[name]; values != nil {
		return values
	}
	return h[strings.ReplaceAll(name, "_", "-")]
}

// First gives the first value of a header.
func (h Headers) First(name string) (value string, found bool) {
	if values := h.All(name); len(values) > 0 {
		return values[0], true
	}
	return "", false
}

// Has reports whether a header is there, even with no value.
func (h Headers) Has(name string) bool { return len(h.All(name)) > 0 }

func (h Headers) set(name, value string) { h[strings.ToLower(name)] = []string{value} }

func (h Headers) remove(name string) { delete(h, strings.ToLower(name)) }

// A Query is the parameters of a URL, in order.
type Query []Parameter

// A Parameter has its name and value decoded.
type Parameter struct {
	Name, Value string
	// IsBare is set for one with no equals sign.
	IsBare bool
	// IsSecret is set if its value may not be shown, and hasSecretName if its name may not either.
	IsSecret, hasSecretName bool
	// raw is how it was sent. It is empty once Kong has written the query anew.
	raw string
}

// ParseQuery reads the text after a question mark. isSecret tells the names of credentials.
func ParseQuery(text string, isSecret func(name string) bool) (query Query) {
	decode := func(text string) string {
		if decoded, err := url.QueryUnescape(text); err == nil {
			return decoded
		}
		return text
	}
	for raw := range strings.SplitSeq(text, "&") {
		name, value, hasValue := strings.Cut(raw, "=")
		p := Parameter{Name: decode(name), Value: decode(value), IsBare: !hasValue, raw: raw}
		p.IsSecret = isSecret != nil && isSecret(p.Name)
		query = append(query, p)
	}
	return query
}

// All lists the parameters of a name.
func (q Query) All(name string) Query {
	return slices.DeleteFunc(slices.Clone(q), func(p Parameter) bool { return p.Name != name })
}

func (q Query) without(name string) Query {
	return slices.DeleteFunc(slices.Clone(q), func(p Parameter) bool { return p.Name == name })
}

// Text writes the query, without a question mark.
func (q Query) Text() Text {
	var real, shown []string
	for _, p := range q {
		text := p.raw
		if text == "" && p.Name != "" {
			text = escapeComponent(p.Name)
			if !p.IsBare {
				text += "=" + escapeComponent(p.Value)
			}
		}
		real = append(real, text)
		switch name, _, _ := strings.Cut(text, "="); {
		case p.hasSecretName:
			text = Mask
		case p.IsSecret && p.Value != "":
			text = name + "=" + Mask
		}
		shown = append(shown, text)
	}
	return Text{strings.Join(real, "&"), strings.Join(shown, "&")}
}

// Escape percent-encodes the bytes that are not printable ASCII, and those that are unsafe.
func Escape(text, unsafe string) string {
	var escaped strings.Builder
	escaped.Grow(len(text))
	for i := range len(text) {
		if c := text[i]; c > ' ' && c <= '~' && strings.IndexByte(unsafe, c) < 0 {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	return escaped.String()
}

// EscapePath writes a path as Kong sends it to a backend.
func EscapePath(path string) string { return Escape(path, "\"<>\\^`{|}") }

func escapeComponent(text string) string { return Escape(text, "\"#$%&+,/:;<=>?@[\\]^`{|}") }

// UsualPort is the one that a URL leaves out.
func UsualPort(protocol string) string {
	if protocol == "https" || protocol == "grpcs" {
		return "443"
	}
	return "80"
}
