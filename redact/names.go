package redact

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/router"
	"github.com/kicdump/kicdump/redact/internal/alias"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/anonymous"
	"github.com/kicdump/kicdump/redact/internal/ledger"
)

// Names is a name map: the stand-ins for the names, hosts, paths and addresses of anonymous bundles.
// Whoever has it can read them, so it stays with the cluster's owner. It is not safe for concurrent use.
type Names struct{ aliases *alias.Map }

// NewNames returns an empty map, whose stand-ins will be like those of no other.
func NewNames() *Names {
	return &Names{alias.New(func(word string) bool { return allow.CommonWords()[word] })}
}

// ParseNames reads what [Names.MarshalJSON] has written. Its errors quote nothing.
func ParseNames(text []byte) (*Names, error) {
	names := NewNames()
	if err := names.aliases.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	return names, nil
}

// MarshalJSON implements [encoding/json.Marshaler].
func (n *Names) MarshalJSON() ([]byte, error) { return n.aliases.MarshalJSON() }

// ID tells this map from others, however it has been extended. It is no secret.
func (n *Names) ID() string { return n.aliases.ID() }

// NameMapOf gives the ID of the name map that a pass with these findings was made anonymous by, or nothing.
func NameMapOf(findings []pipeline.Finding) string { return anonymous.NameMapOf(findings) }

// Reveal puts the real names back into any text about an anonymous bundle.
func (n *Names) Reveal(text string) string { return n.aliases.Reveal(text) }

// Request gives the request that fares in an anonymous bundle as a real one does in the cluster.
// A value that a route matches on becomes its placeholder.
func (n *Names) Request(real router.Request) router.Request {
	request := real
	path, query, hasQuery := strings.Cut(real.Path, "?")
	request.Host, request.Path = n.aliases.ReplaceInRequest(real.Host), n.aliases.ReplaceInPath(path)
	if hasQuery {
		request.Path += "?" + n.query(query)
	}
	request.Consumer = n.aliases.ReplaceInRequest(real.Consumer)
	if real.From.IsValid() {
		request.From, _ = netip.ParseAddr(n.aliases.ReplaceInRequest(real.From.String())) // It stays an address.
	}
	request.Headers = map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(real.Headers)) {
		standIn := n.aliases.ReplaceInRequest(name)
		for _, value := range real.Headers[name] {
			value = cmp.Or(n.aliases.Match(name, value), n.value(value))
			request.Headers[standIn] = append(request.Headers[standIn], value)
		}
	}
	return request
}

func (n *Names) value(real string) string {
	return n.aliases.ReplaceInRequest(ledger.Sealed(real, n.aliases))
}

func (n *Names) query(real string) string {
	parameters := strings.Split(real, "&")
	for i, parameter := range parameters {
		name, value, hasValue := strings.Cut(parameter, "=")
		parameters[i] = n.aliases.ReplaceInRequest(name)
		if hasValue {
			decoded, _ := url.QueryUnescape(value) // What does not decode matches no route.
			parameters[i] += "=" + cmp.Or(n.aliases.Match(name, decoded), n.value(value))
		}
	}
	return strings.Join(parameters, "&")
}

// IsEmpty reports whether the map has no stand-in yet.
func (n *Names) IsEmpty() bool { return n.aliases.IsEmpty() }

// CatchUp makes the map one that has all the names of a stored one too. It reports false if the two have gone
// separate ways, so that to store this one would lose names.
func (n *Names) CatchUp(stored *Names) bool {
	if n.aliases.IsEmpty() || stored.aliases.Extends(n.aliases) {
		n.aliases = stored.aliases
	}
	return n.aliases.Extends(stored.aliases)
}
