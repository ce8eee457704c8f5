package handler

import (
	"maps"
	"strings"
)

type correlationID struct {
	Header string `json:"header_name"`
	Echoes bool   `json:"echo_downstream"`
}

// CorrelationID gives a request an ID.
func CorrelationID() Handler { return &correlationID{Header: "Kong-Request-ID"} }

func (c *correlationID) Access(x *Exchange) {
	if id, _ := x.Headers.First(c.Header); id == "" {
		x.Headers.set(c.Header, Mask)
	}
}

func (c *correlationID) Respond(x *Exchange) {
	if c.Echoes {
		x.respondWith(c.Header)
	}
}

// edits is what a transformer does to one part of a message. Each entry is a name, or NAME:VALUE.
type edits struct {
	Headers []string `json:"headers"`
	Query   []string `json:"querystring"`
	Body    []string `json:"body"`
	URI     string   `json:"uri"`
}

type transformer struct{ Remove, Rename, Replace, Add, Append edits }

func splitEntry(entry string) (name, value string) {
	name, value, _ = strings.Cut(entry, ":")
	return name, strings.TrimLeft(value, ":")
}

type responseTransformer struct{ transformer }

// ResponseTransformer edits the headers of a response. Those of the backend are not known.
func ResponseTransformer() Handler { return &responseTransformer{} }

func (responseTransformer) Access(*Exchange) {}

func (t *responseTransformer) Respond(x *Exchange) {
	before := maps.Clone(x.Response)
	for _, entry := range t.Remove.Headers {
		name, _ := splitEntry(strings.ToLower(entry))
		delete(x.Response, name)
	}
	for _, entry := range t.Rename.Headers {
		if name, renamed := splitEntry(strings.ToLower(entry)); before[name] {
			delete(x.Response, name)
			x.respondWith(renamed)
		}
	}
	// These two go by the headers as they were before any removal.
	for _, entry := range t.Replace.Headers {
		if name, value := splitEntry(strings.ToLower(entry)); before[name] && value != "" {
			x.respondWith(name)
		}
	}
	for _, entry := range t.Add.Headers {
		if name, value := splitEntry(strings.ToLower(entry)); !before[name] && value != "" {
			x.respondWith(name)
		}
	}
	for _, entry := range t.Append.Headers {
		name, _ := splitEntry(entry)
		x.respondWith(name)
	}
}
