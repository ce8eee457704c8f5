package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/object"
)

// Severity is how much a finding matters.
type Severity int

// The severities, least first.
const (
	Info     Severity = iota + 1
	Warning           // it works, but perhaps not as meant, or not for long
	Dropped           // something meant for this controller does not reach Kong
	Rejected          // Kong rejects the whole config
)

var severityNames = []string{"", "info", "warning", "dropped", "rejected"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText implements [encoding.TextMarshaler].
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Severity) UnmarshalText(text []byte) error {
	i := slices.Index(severityNames, string(text))
	if i < 1 {
		return fmt.Errorf("a severity is one of %s", strings.Join(severityNames[1:], ", "))
	}
	*s = Severity(i)
	return nil
}

// A Finding is something that a filter has to say about objects.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// More has the rest of a list that the message cuts short with "and 3 more".
	More []string `json:"more,omitempty"`
	Hint string   `json:"hint,omitempty"`
	// Objects are all that take part. Field, File and Line are of the first.
	Objects []object.Ref `json:"objects"`
	Field   string       `json:"field,omitempty"`
	File    string       `json:"file,omitempty"`
	Line    int          `json:"line,omitempty"`
	// Missing is the object that is referred to and is not there, if that is the trouble.
	Missing object.Ref `json:"missing,omitzero"`
	// Awaits is the plugin or the Gateway that the subject needs, and that does not work.
	Awaits object.Ref `json:"awaits,omitzero"`
}

type findingKey struct {
	code, message string
	at            object.Place
}

// Report records a finding, once however often it is reported. The zero place is for one about no object.
// The message must not quote what may be a secret.
func (p *Pass) Report(code *Code, at object.Place, format string, args ...any) *Finding {
	key := findingKey{code.Name, sentence(format, args...), at}
	if known := p.reported[key]; known != nil {
		return known
	}
	f := &Finding{
		Code: code.Name, Severity: code.Severity, Message: key.message, Hint: code.Hint,
		Objects: []object.Ref{}, Field: at.Field,
	}
	f.Involve(at.Object)
	f.File, f.Line = p.Sources[at.Object].Locate(at.Field)
	if p.reported == nil {
		p.reported = map[findingKey]*Finding{}
	}
	p.reported[key], p.findings = f, append(p.findings, f)
	return f
}

// sentence has several lines only if its format does. A line break in a name must not start a line of the output.
func sentence(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	if strings.Contains(format, "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\n", `\n`)
}

// Involve names more objects that take part.
func (f *Finding) Involve(refs ...object.Ref) *Finding {
	for _, ref := range refs {
		if ref != (object.Ref{}) {
			f.Objects = append(f.Objects, ref)
		}
	}
	return f
}

// Suggest replaces the hint.
func (f *Finding) Suggest(format string, args ...any) *Finding {
	f.Hint = sentence(format, args...)
	return f
}

// Subject is the object that a finding is chiefly about. It is zero if there is none.
func (f Finding) Subject() object.Ref {
	if len(f.Objects) == 0 {
		return object.Ref{}
	}
	return f.Objects[0]
}

// Compare orders findings worst first, then by code and object.
func (f Finding) Compare(other Finding) int {
	return cmp.Or(cmp.Compare(other.Severity, f.Severity), cmp.Compare(f.Code, other.Code),
		f.Subject().Compare(other.Subject()), cmp.Compare(f.Field, other.Field), cmp.Compare(f.Message, other.Message))
}

// Findings returns the findings so far, worst first.
func (p *Pass) Findings() []Finding {
	findings := make([]Finding, len(p.findings))
	for i, f := range p.findings {
		findings[i] = *f
		findings[i].More = slices.Clone(f.More)
		findings[i].Objects = object.Distinct(append([]object.Ref{}, f.Objects...), min(1, len(f.Objects)))
	}
	slices.SortStableFunc(findings, Finding.Compare)
	return findings
}

// SetFindings replaces the findings so far.
func (p *Pass) SetFindings(findings []Finding) {
	p.findings, p.reported = make([]*Finding, len(findings)), make(map[findingKey]*Finding, len(findings))
	for i, f := range findings {
		f.Objects, f.More = slices.Clone(f.Objects), slices.Clone(f.More)
		p.findings[i] = &f
		p.reported[findingKey{f.Code, f.Message, object.Place{Object: f.Subject(), Field: f.Field}}] = &f
	}
}
