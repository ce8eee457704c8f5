package flat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Pair is one entity before and after. One side is nil if it was added or removed.
type Pair struct{ Before, After *Entity }

// Either is the entity after, or else before.
func (p Pair) Either() *Entity { return cmp.Or(p.After, p.Before) }

// rounds is the number of ways in which two entities can be the same one.
const rounds = 3

// keys gives an entity's identities, the surest first. One that is empty matches nothing.
func (e *Entity) keys() [rounds]string {
	join := func(fields ...string) string {
		for i, field := range fields {
			fields[i] = e.Text(field)
		}
		return strings.Join(fields, "\x00")
	}
	owner := ""
	if e.Tagged != (object.Ref{}) {
		owner = e.Tagged.String()
	}
	named := func(name string) [rounds]string { return [rounds]string{name + "\x00" + owner, name} }
	switch e.Type {
	case "routes": // The controller can give several one name.
		name, fields := e.LinkName(), e.Fields
		exactly := fmt.Sprint(name, owner, fields["paths"], fields["expression"], fields["headers"], fields["methods"])
		return [rounds]string{exactly, name + "\x00" + owner, name}
	case "services", "upstreams", "snis", "consumer_groups", "consumers":
		return named(e.LinkName())
	case "vaults":
		return named(e.Text("prefix"))
	case "targets":
		return named(join("upstream", "target"))
	case "plugins":
		return named(join("name", "service", "route", "consumer", "consumer_group"))
	case memberships:
		keys := named(join("consumer", "consumer_group"))
		// As posted, a consumer with only a custom_id has no name here.
		if e.Text("consumer") == "" || e.parent != nil && e.parent.Text("username") == "" {
			keys[2] = e.Text("consumer_group")
		}
		return keys
	case "certificates":
		return [rounds]string{e.ID, owner, e.Text("cert")}
	case "ca_certificates":
		return [rounds]string{e.ID + "\x00" + owner, e.ID, e.Text("cert")} // Some controllers post several with one ID.
	case "licenses":
		return [rounds]string{"the licence"}
	}
	if kong.Singular(e.Type) == "credential" {
		value := join("consumer", "key", "username", "client_id", "group", "subject_name")
		return [rounds]string{value + owner, join("consumer") + owner, value}
	}
	return [rounds]string{fmt.Sprint(e.Fields), join("service", "route", "consumer", "name", "uri"), "any"}
}

// Match pairs entities by identity, never by position.
// It then has the entities before refer to certificates as those after do.
func Match(before, after []*Entity) []Pair {
	partner := partners(before, after)
	pairs := make([]Pair, 0, len(after))
	certificates := map[string]string{}
	for _, e := range after {
		pairs = append(pairs, Pair{partner[e], e})
		if e.Type == "certificates" && partner[e] != nil {
			certificates[partner[e].LinkName()] = e.LinkName()
		}
	}
	for _, e := range before {
		if partner[e] == nil {
			pairs = append(pairs, Pair{Before: e})
		}
		for _, field := range []string{"certificate", "client_certificate"} {
			if renamed := certificates[e.Text(field)]; renamed != "" {
				e.Fields[field] = renamed
			}
		}
	}
	return pairs
}

// partners maps each entity that is on both sides to itself on the other.
func partners(before, after []*Entity) map[*Entity]*Entity {
	type key struct{ entityType, identity string }
	keysOf := make(map[*Entity][rounds]string, len(before)+len(after))
	for _, e := range slices.Concat(before, after) {
		keysOf[e] = e.keys()
	}
	partner := make(map[*Entity]*Entity, len(keysOf))
	for round := range rounds {
		waiting := map[key][]*Entity{}
		for _, e := range before {
			k := key{e.Type, keysOf[e][round]}
			if partner[e] == nil && k.identity != "" {
				waiting[k] = append(waiting[k], e)
			}
		}
		for _, e := range after {
			k := key{e.Type, keysOf[e][round]}
			if partner[e] != nil || len(waiting[k]) == 0 {
				continue
			}
			first := waiting[k][0]
			waiting[k] = waiting[k][1:]
			partner[e], partner[first] = first, e
		}
	}
	return partner
}
