// Package handler does to a request what Kong's plugins do. The table in package kong says which handler a plugin has.
//
// What a handler says is shown to people. It never has a value of the request, and has text from a config only
// through [Exchange.Show].
package handler

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// A Handler is a plugin with its config. It starts with Kong's defaults, and the config's JSON is decoded into it.
type Handler interface {
	// Access runs before the request is proxied, unless an earlier plugin has answered.
	Access(*Exchange)
	// Respond runs on the headers of the response, whoever has made it.
	Respond(*Exchange)
}

// onRequest is embedded by a handler that leaves the response alone.
type onRequest struct{}

func (onRequest) Respond(*Exchange) {}

// Mask stands for what may not be shown.
const Mask = "[redacted]"

// A Text is a real value, and as much of it as may be shown.
type Text struct{ Real, Shown string }

// Plain is a text that hides nothing.
func Plain(text string) Text { return Text{text, text} }

// A Gateway is what plugins ask of the Kong that they run in.
type Gateway interface {
	Directory() *Directory
	// IsHidden reports whether a value of the config stands for another, which is not known.
	IsHidden(value string) bool
	// Matches tries a PCRE pattern.
	Matches(pattern, subject string) (matches, known bool)
}

// An Exchange is a request on its way through the plugins, and what becomes of it.
type Exchange struct {
	Gateway
	Now time.Time
	// Show gives text from the running plugin's config, or the mask.
	Show func(text string) string

	// URI is as it was sent, with its query. SentPath is its path, normalised.
	URI, SentPath string
	Client        Client
	Captures      Captures

	// These are what the backend gets.
	Method     string
	Path, Host Text
	Query      Query
	Headers    Headers
	// IsRewritten is set once a plugin has replaced the path.
	IsRewritten bool

	Identity

	// Answer is set once a plugin answers in place of the backend.
	Answer *Answer
	// Response holds the names of the headers that plugins set on the response.
	Response map[string]bool
	// Remarks say what the running plugin has done, and Doubts what could not be known.
	Remarks, Doubts []string
	// IsInexact is set if the path, the host or the location is among those.
	IsInexact bool

	// isPreflight is set once the cors plugin has seen one.
	isPreflight bool
}

// Captures has the groups of a route's regular expression, by their names and by their numbers, which are float64.
// Each is a string, or false where the traditional router has a group that took no part.
type Captures map[any]any

// A Client is who Kong takes a request to come from.
type Client struct {
	// Address is not valid if it is not known. Basis says how Kong finds it, or why it is not known.
	Address netip.Addr
	Basis   string
	// IsAny lets the request past all rules for addresses.
	IsAny bool
}

// An Answer is a response that Kong makes itself.
type Answer struct {
	Status   int
	Cause    string
	Location Text
}

func (x *Exchange) answer(status int, format string, args ...any) {
	x.Answer = &Answer{Status: status, Cause: fmt.Sprintf(format, args...)}
}

func (x *Exchange) remark(format string, args ...any) {
	x.Remarks = append(x.Remarks, fmt.Sprintf(format, args...))
}

// doubt goes on as if the plugin had let the request pass.
func (x *Exchange) doubt(format string, args ...any) {
	x.Doubts = append(x.Doubts, fmt.Sprintf(format, args...))
}

func (x *Exchange) respondWith(names ...string) {
	for _, name := range names {
		x.Response[strings.ToLower(name)] = true
	}
}

// showAll reads "a or b".
func (x *Exchange) showAll(texts []string) string {
	var shown []string
	for _, text := range texts {
		shown = append(shown, x.Show(text))
	}
	return strings.Join(slices.Compact(shown), " or ")
}

// hides reports whether any of some values of the config is not known.
func (x *Exchange) hides(values ...string) bool { return slices.ContainsFunc(values, x.IsHidden) }

// hasBody reports whether the request has one, whose content is never known.
func (x *Exchange) hasBody() bool {
	length, _ := x.Headers.First("content-length")
	return strings.Trim(length, "0") != "" || x.Headers.Has("transfer-encoding")
}
