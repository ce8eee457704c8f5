package ledger

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/alias"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
)

const NamespaceTag = "k8s-namespace:"

// NamespaceOf gives the namespace that an object is in, or that it is.
func NamespaceOf(ref object.Ref) string {
	if ref.Kind == "Namespace" {
		return ref.Name
	}
	return ref.Namespace
}

var dottedName = regexp.MustCompile(`[\w*-]+(\.[\w*-]+)*\.[[:alpha:]*][\w-]*`)

// hideRequested has the words and addresses of each kept value that a pattern matches replaced, wherever they stand.
// The signs between them stay, so that a host is still a host and a regular expression is still one.
func (r *Ledger) hideRequested() {
	if !r.HasValuePatterns && r.quoted == nil {
		return
	}
	all := func(alias.Piece) bool { return true }
	isAskedAddress := func(p alias.Piece) bool {
		return p.IsAddress && (r.isAsked("address", p.Text) || r.isInAskedRange(p.Text))
	}
	for _, value := range r.quoted {
		r.takeOut(value, all)
	}
	for place, kept := range r.AllKept() {
		for value := range strings.SplitSeq(string(kept), "\n") {
			namespace, isNamespace := strings.CutPrefix(value, NamespaceTag)
			isName := !strings.ContainsAny(value, ` "`) // The rest with no place are sentences and JSON.
			isAskedText := (place != "" || isName) && r.isAsked("text", value)
			if isAskedText || r.isAskedPath(value) || isNamespace && r.isAsked("namespace", namespace) {
				r.takeOut(value, all)
			}
			for _, host := range dottedName.FindAllString(value, -1) {
				if PathIn(value) == "" && r.isAsked("host", host) {
					r.takeOut(host, all)
				}
			}
			r.takeOut(value, isAskedAddress)
		}
	}
	// A finding may have a name that no kept object has.
	for _, pattern := range r.Redact {
		kind, value, _ := strings.Cut(pattern, ":")
		if slices.Contains([]string{"namespace", "host", "text"}, kind) && !strings.Contains(value, "*") {
			r.takeOut(value, all)
		}
	}
}

// KeepElsewhere records free text that is shown, but is no part of the review, such as that of a baseline.
func (r *Ledger) KeepElsewhere(text string) {
	if r.Name(text); r.isAsked("text", text) {
		r.quoted = append(r.quoted, text)
	}
}

// Quote records a name that is shown, though the annotation that has it is not kept.
func (r *Ledger) Quote(annotation, name string) {
	if r.Name(name); r.isAsked("annotation", annotation) || r.isAsked("host", name) || r.isAsked("text", name) {
		r.quoted = append(r.quoted, name)
	}
}

func (r *Ledger) isAsked(kind, value string) bool {
	_, redact := r.Asked(kind, value)
	return redact
}

// PathIn takes the marks of a regular expression off a path. It is empty for other text.
func PathIn(value string) string {
	path := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(value, "/~"), "~"), "$")
	if !strings.HasPrefix(path, "/") {
		return ""
	}
	return path
}

func (r *Ledger) isAskedPath(value string) bool {
	path := PathIn(value)
	return path != "" && (r.isAsked("path", value) || r.isAsked("path", path))
}

// IsRequestedWhole reports whether a pattern is meant for a value in which takeOut would find nothing to replace.
// A pattern with a * spares such a value unless it is a path, since it is most likely a setting such as true or GET.
func (r *Ledger) IsRequestedWhole(value string) bool {
	isMeant := r.isAskedPath(value) || slices.Contains(r.Redact, "text:"+value) ||
		PathIn(value) != "" && r.isAsked("text", value)
	hasName := false
	if isMeant {
		alias.Substitute(value, func(p alias.Piece) string {
			hasName = hasName || p.IsAddress || allow.IsName(strings.ToLower(p.Text))
			return ""
		})
	}
	return isMeant && !hasName
}

func (r *Ledger) isInAskedRange(text string) bool {
	host, _, _ := strings.Cut(text, "/")
	address, _ := netip.ParseAddr(host) // What is none is in no range.
	return slices.ContainsFunc(r.Redact, func(pattern string) bool {
		asked, err := netip.ParsePrefix(strings.TrimPrefix(pattern, "address:"))
		return err == nil && asked.Contains(address)
	})
}

// takeOut gives a stand-in to each wanted piece of a value, but for Kong's own words and what is too short to tell.
func (r *Ledger) takeOut(value string, isWanted func(alias.Piece) bool) {
	alias.Substitute(value, func(p alias.Piece) string {
		piece, _, _ := strings.Cut(strings.ToLower(p.Text), "/")
		if r.Renames.pieces[piece] != "" || !isWanted(p) {
			return ""
		}
		number := len(r.Renames.pieces) + 1
		address, err := netip.ParseAddr(piece)
		switch {
		case !p.IsAddress && allow.IsName(piece):
			r.Renames.pieces[piece] = placeholder.Of(placeholder.Digest(nil, "requested "+strconv.Itoa(number), ""))
		case err == nil && !address.IsUnspecified():
			r.Renames.pieces[piece] = testAddress(address, number).String()
		}
		return ""
	})
}

// testAddress gives an address of the same family from the ranges that are set aside for tests.
func testAddress(like netip.Addr, number int) netip.Addr {
	a, b, c := byte(number>>16), byte(number>>8), byte(number)
	if like.Is4() {
		return netip.AddrFrom4([4]byte{198, 18 + a, b, c})
	}
	return netip.AddrFrom16([16]byte{0: 0x20, 1: 0x01, 2: 0x0d, 3: 0xb8, 13: a, 14: b, 15: c})
}
