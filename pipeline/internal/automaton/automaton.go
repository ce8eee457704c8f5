// Package automaton sorts all texts by which of some regular expressions they match. It searches the product of their
// automata, so it finds every combination that can occur, and the shortest text for each.
package automaton

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
)

// A Class is the texts that match the same patterns.
type Class struct {
	Example string
	// Matches has the indexes of those patterns, in order.
	Matches []int
}

// alphabet is printable ASCII with the plainest characters first, since an example takes the first that will do.
// A search also tries any other character that a pattern spells out.
const alphabet = "x1/-abcdefghijklmnopqrstuvwyz023456789._ABCDEFGHIJKLMNOPQRSTUVWXYZ~!$&'()*+,;=:@[]^`{|}<>\"\\ "

// Classes divides the texts that match a universe. It takes at most so many steps, and says whether those were enough.
func Classes(universe *Pattern, patterns []*Pattern, steps int) (classes []Class, isComplete bool) {
	if universe.groups == nil {
		universe.groups = map[string][][]rune{}
	}
	s := search{patterns: append([]*Pattern{universe}, patterns...), seen: map[string]bool{}, groups: universe.groups}
	var start []thread
	for i, pattern := range s.patterns {
		start = append(start, thread{int32(i), pattern.start})
	}
	s.visit("", start)
	found := map[string]bool{}
	for ; len(s.queue) > 0; s.queue = s.queue[1:] {
		at := s.queue[0]
		s.queue[0] = state{}
		if matched := s.matched(at); len(matched) > 0 && matched[0].pattern == 0 && !found[keyOf(matched)] {
			found[keyOf(matched)] = true
			class := Class{Example: at.text}
			for _, t := range matched[1:] {
				class.Matches = append(class.Matches, int(t.pattern)-1)
			}
			classes = append(classes, class)
		}
		if s.steps > steps {
			return classes, false
		}
		s.expand(at)
	}
	return classes, true
}

// A thread is an instruction of a pattern that waits for the next character, or for the end.
type thread struct {
	pattern int32
	pc      uint32
}

// A state is where all patterns are after some text. Its threads are in order, so the universe's come first.
type state struct {
	text    string
	threads []thread
}

type search struct {
	patterns []*Pattern
	// queue has the shortest texts first.
	queue  []state
	seen   map[string]bool
	groups map[string][][]rune
	steps  int
}

func keyOf(threads []thread) string {
	key := make([]byte, 0, 4*len(threads))
	for _, t := range threads {
		key = binary.AppendUvarint(binary.AppendVarint(key, int64(t.pattern)), uint64(t.pc))
	}
	return string(key)
}

// visit queues the state that some threads lead to, unless it is known or outside the universe.
func (s *search) visit(text string, threads []thread) {
	if len(threads) == 0 || threads[0].pattern != 0 {
		return
	}
	s.steps += len(threads)
	threads = s.advance(threads, text == "", false)
	if key := keyOf(threads); !s.seen[key] {
		s.seen[key], s.queue = true, append(s.queue, state{text, threads})
	}
}

// advance takes each thread as far as it gets without a character.
func (s *search) advance(threads []thread, atStart, atEnd bool) []thread {
	waiting := make([]thread, 0, len(threads)+2)
	var room [32]uint32
	for i := 0; i < len(threads); {
		index, from := threads[i].pattern, room[:0]
		for ; i < len(threads) && threads[i].pattern == index; i++ {
			from = append(from, threads[i].pc)
		}
		for _, pc := range s.patterns[index].closure(from, atStart, atEnd) {
			waiting = append(waiting, thread{index, pc})
		}
	}
	return waiting
}

// matched has a thread for each pattern that matches if the text ends here.
func (s *search) matched(at state) []thread {
	return slices.DeleteFunc(s.advance(at.threads, at.text == "", true), func(t thread) bool {
		return !s.patterns[t.pattern].hasMatched(t.pc)
	})
}

// expand visits the states after one more character: each that a thread waits for, and one of each group of the rest.
func (s *search) expand(at state) {
	literal, others := map[rune][]thread{}, []thread{}
	var characters []rune
	for _, t := range at.threads {
		pattern := s.patterns[t.pattern]
		wanted, isLiteral := pattern.literal(t.pc)
		if !isLiteral {
			others = append(others, t)
			continue
		}
		for _, c := range slices.Compact([]rune{unicode.ToLower(wanted), unicode.ToUpper(wanted)}) {
			if next, ok := pattern.step(t.pc, c); ok {
				if literal[c] == nil {
					characters = append(characters, c)
				}
				literal[c] = append(literal[c], thread{t.pattern, next})
			}
		}
	}
	for _, group := range s.groupsFor(others) {
		if i := slices.IndexFunc(group, func(c rune) bool { return literal[c] == nil }); i >= 0 {
			characters = append(characters, group[i])
		}
	}
	slices.SortFunc(characters, func(a, b rune) int {
		return cmp.Or(cmp.Compare(uint(strings.IndexRune(alphabet, a)), uint(strings.IndexRune(alphabet, b))), int(a-b))
	})
	var next []thread
	for _, c := range characters {
		next = append(next[:0], literal[c]...)
		for _, t := range others {
			if pc, ok := s.patterns[t.pattern].step(t.pc, c); ok {
				next = append(next, thread{t.pattern, pc})
			}
		}
		slices.SortStableFunc(next, func(a, b thread) int { return int(a.pattern - b.pattern) })
		s.visit(at.text+string(c), next)
	}
	s.steps += len(others)
}

// groupsFor divides the alphabet into the characters that some threads treat alike. Few states differ in that.
func (s *search) groupsFor(threads []thread) [][]rune {
	var key []byte
	for _, t := range threads {
		key = s.patterns[t.pattern].appendRanges(key, t.pc)
	}
	if groups, isKnown := s.groups[string(key)]; isKnown {
		return groups
	}
	var groups [][]rune
	indexes := map[string]int{}
	for _, c := range alphabet {
		takers := keyOf(slices.DeleteFunc(slices.Clone(threads), func(t thread) bool {
			_, takes := s.patterns[t.pattern].step(t.pc, c)
			return !takes
		}))
		if _, isKnown := indexes[takers]; !isKnown {
			indexes[takers], groups = len(groups), append(groups, nil)
		}
		groups[indexes[takers]] = append(groups[indexes[takers]], c)
	}
	s.groups[string(key)] = groups
	return groups
}
