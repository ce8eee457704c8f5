package automaton

import (
	"encoding/binary"
	"errors"
	"regexp/syntax"
	"slices"
	"unicode"
)

// A Pattern is a compiled regular expression. Like those of Go, it matches anywhere in a text unless it is anchored.
// It is not for concurrent use.
type Pattern struct {
	program []syntax.Inst
	start   uint32
	lowers  bool
	// groups is shared by the searches of which this is the universe.
	groups map[string][][]rune
}

const anchors = syntax.EmptyBeginText | syntax.EmptyEndText

// Compile takes Go's syntax, but for assertions about lines and words. With lowers, a text is put in lower case first.
func Compile(source string, lowers bool) (*Pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	for _, instruction := range program.Inst {
		if instruction.Op == syntax.InstEmptyWidth && syntax.EmptyOp(instruction.Arg)&^anchors != 0 {
			return nil, errors.New("it has an assertion about lines or words")
		}
	}
	if program.StartCond()&syntax.EmptyBeginText == 0 {
		return Compile(`^(?s:.*)(?:`+source+`)`, lowers)
	}
	start := uint32(program.Start)
	return &Pattern{program: slices.Clone(program.Inst), start: start, lowers: lowers}, nil
}

// closure lists, in order, the instructions that some lead to without a character. A match makes the others moot.
func (p *Pattern) closure(reached []uint32, atStart, atEnd bool) []uint32 {
	reach := func(pc uint32) {
		if !slices.Contains(reached, pc) {
			reached = append(reached, pc)
		}
	}
	for i := 0; i < len(reached); i++ {
		switch instruction := &p.program[reached[i]]; instruction.Op {
		case syntax.InstMatch:
			return reached[i : i+1]
		case syntax.InstAlt, syntax.InstAltMatch:
			reach(instruction.Out)
			reach(instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			reach(instruction.Out)
		case syntax.InstEmptyWidth:
			if p.waitsForEnd(reached[i]) && atEnd || !p.waitsForEnd(reached[i]) && atStart {
				reach(instruction.Out)
			}
		}
	}
	reached = slices.DeleteFunc(reached, func(pc uint32) bool { return !p.consumes(pc) && !p.waitsForEnd(pc) })
	slices.Sort(reached)
	return slices.Compact(reached)
}

func (p *Pattern) hasMatched(pc uint32) bool { return p.program[pc].Op == syntax.InstMatch }

func (p *Pattern) consumes(pc uint32) bool { return p.program[pc].Op >= syntax.InstRune }

func (p *Pattern) waitsForEnd(pc uint32) bool {
	return p.program[pc].Op == syntax.InstEmptyWidth && syntax.EmptyOp(p.program[pc].Arg) == syntax.EmptyEndText
}

// literal gives the one character that an instruction takes, perhaps in either case.
func (p *Pattern) literal(pc uint32) (rune, bool) {
	if !p.consumes(pc) || len(p.program[pc].Rune) != 1 {
		return 0, false
	}
	return p.program[pc].Rune[0], true
}

// step gives the instruction after a character, if this one takes it. A match takes whatever follows.
func (p *Pattern) step(pc uint32, c rune) (uint32, bool) {
	if p.lowers {
		c = unicode.ToLower(c)
	}
	if p.hasMatched(pc) {
		return pc, true
	}
	return p.program[pc].Out, p.consumes(pc) && p.program[pc].MatchRune(c)
}

// appendRanges appends a key for the characters that an instruction takes. One that takes none adds nothing.
func (p *Pattern) appendRanges(key []byte, pc uint32) []byte {
	if !p.consumes(pc) {
		return key
	}
	for _, bound := range p.program[pc].Rune {
		key = binary.AppendUvarint(key, uint64(bound)+2)
	}
	if p.lowers {
		return append(key, 1)
	}
	return append(key, 0)
}
