package alias

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// A file is a map as JSON. Its maps are by what is real.
type file struct {
	Version   int               `json:"kicdumpNameMap"`
	ID        string            `json:"id"`
	Key       []byte            `json:"key"`
	Words     map[string]string `json:"words"`
	Addresses map[string]string `json:"addresses,omitempty"`
	Matches   map[string]string `json:"matches,omitempty"`
	Kept      []string          `json:"kept,omitempty"`
	Ranked    []string          `json:"ranked,omitempty"`
}

const version = 1

// MarshalJSON implements [json.Marshaler].
func (m *Map) MarshalJSON() ([]byte, error) {
	f := file{Version: version, ID: m.ID(), Key: m.key, Words: map[string]string{}}
	f.Addresses, f.Matches = m.addresses, m.matches
	f.Kept = slices.Sorted(maps.Keys(m.kept))
	for _, t := range []*table{&m.words, &m.ids} {
		t.settle()
		for _, e := range t.byReal {
			f.Words[e.real] = e.standIn
		}
		for _, e := range t.sorted(isRanked) {
			f.Ranked = append(f.Ranked, e.real)
		}
	}
	return json.Marshal(f)
}

// UnmarshalJSON fills a map that [New] has just made. Its errors quote nothing.
func (m *Map) UnmarshalJSON(text []byte) error {
	var f file
	if json.Unmarshal(text, &f) != nil || f.Version < 1 || len(f.Key) < 16 {
		return errors.New("it is not a name map, or is damaged")
	}
	if f.Version > version {
		return errors.New("it is the name map of a newer kicdump")
	}
	m.key = f.Key
	maps.Copy(m.matches, f.Matches)
	for _, word := range f.Kept {
		m.kept[word] = true
	}
	for real, standIn := range f.Addresses {
		m.addresses[real], m.realAddresses[standIn] = standIn, real
	}
	for real, standIn := range f.Words {
		t := m.tableOf(real)
		if len(standIn) == 0 || t.byStandIn[standIn] != nil {
			return errors.New("two of its words have the same alias, or one has none")
		}
		t.byReal[real] = &entry{real: real}
		t.assign(t.byReal[real], standIn)
	}
	for _, real := range f.Ranked {
		if e := m.tableOf(real).byReal[real]; e != nil {
			e.isRanked = true
		}
	}
	return nil
}

// IsEmpty reports whether no stand-in has been drawn.
func (m *Map) IsEmpty() bool { return len(m.words.byReal)+len(m.ids.byReal)+len(m.addresses) == 0 }

// Extends reports whether this map has the key and each stand-in of another.
func (m *Map) Extends(other *Map) bool {
	for _, t := range []*table{&other.words, &other.ids} {
		for word, e := range t.byReal {
			if own := m.tableOf(word).byReal[word]; own == nil || own.standIn != e.standIn {
				return false
			}
		}
	}
	for real, standIn := range other.addresses {
		if m.addresses[real] != standIn {
			return false
		}
	}
	return bytes.Equal(m.key, other.key)
}
