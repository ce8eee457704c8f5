package pipeline

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// FormatVersion is the version of stage documents and bundles that this release writes.
const FormatVersion = 1

// Context is what a later run needs besides the objects or the model. Stage documents and bundles carry it.
type Context struct {
	FormatVersion int      `json:"formatVersion"`
	Redacted      bool     `json:"redacted"`
	Kept          []string `json:"kept,omitempty"`
	// RedactedFor is the Kong whose schemas redaction went by, if that is not the one in the settings.
	RedactedFor  string       `json:"redactedFor,omitempty"`
	Settings     Settings     `json:"settings"`
	Schemas      kong.Schemas `json:"schemas,omitzero"`
	Gaps         []Gap        `json:"gaps,omitempty"`
	Cuts         []Cut        `json:"cuts,omitempty"`
	Repository   *Repository  `json:"repository,omitempty"`
	Surroundings Surroundings `json:"surroundings,omitzero"`
	Health       *Health      `json:"health,omitempty"`
	// Findings are those of the stages that the later run will not repeat.
	Findings []Finding `json:"findings,omitempty"`
}

// Context returns the context of a pass as it is now.
func (p *Pass) Context() Context {
	return Context{
		FormatVersion, p.Redacted, p.Kept, p.RedactedFor(), p.Settings, p.Schemas, p.Gaps, p.Cuts, p.Repository,
		p.Surroundings, p.Health, p.Findings(),
	}
}

// PlaceholderPrefix starts each word that redaction puts in the place of a value.
const PlaceholderPrefix = "redacted-"

// Placeholder matches such a word.
var Placeholder = regexp.MustCompile(PlaceholderPrefix + `[a-z2-7]{10}`)

// RedactedFor gives the version of Kong that the input was redacted for, if the settings now have another.
// A field's name or a choice that only this one has may then be a placeholder.
func (p *Pass) RedactedFor() string {
	if p.redactedFor == p.Settings.KongVersion {
		return ""
	}
	return p.redactedFor
}

// Resume gives a pass the context that an earlier one left.
func (p *Pass) Resume(c Context) error {
	if c.FormatVersion < 1 || c.FormatVersion > FormatVersion {
		const format = "it has format version %d, and this kicdump reads up to %d: use a newer one"
		return fmt.Errorf(format, c.FormatVersion, FormatVersion)
	}
	p.Redacted, p.Kept = c.Redacted, c.Kept
	if c.Redacted {
		p.redactedFor = cmp.Or(c.RedactedFor, c.Settings.KongVersion)
	}
	p.Settings, p.Schemas, p.Gaps, p.Cuts = c.Settings, c.Schemas, c.Gaps, c.Cuts
	p.Repository, p.Surroundings, p.Health = c.Repository, c.Surroundings, c.Health
	p.SetFindings(append(p.Findings(), c.Findings...))
	return nil
}

// A Document is the state or the model, written out.
type Document struct {
	Stage Stage `json:"kicdumpStage"`
	// Done is set if the stage is not whole, and names its filters that have run.
	Done []string `json:"done,omitempty"`
	Context
	Sources map[object.Ref]object.Source `json:"sources,omitempty"`
	// Objects is the state. A model carries it for as long as filters are left that read it.
	Objects []json.RawMessage `json:"objects,omitempty"`
	Model   *kong.Config      `json:"model,omitempty"`
}

// WriteJSON writes the stage that the pass is in. The objects are a bare List, and the config is bare too,
// so that kubectl and Kong take them; the other two are a [Document]. It redacts nothing.
func (p *Pass) WriteJSON(w io.Writer) error {
	switch p.Stage() {
	case Objects:
		return WriteList(w, p.Objects)
	case Config:
		return p.Config.WriteJSON(w)
	}
	document := Document{Stage: p.Stage(), Done: p.Done, Context: p.Context(), Sources: p.Sources, Model: p.Model}
	if p.Complete < Model {
		for _, o := range p.State.All() {
			encoded, err := json.Marshal(o)
			if err != nil {
				return fmt.Errorf("encoding %s: %w", object.RefOf(o), err)
			}
			document.Objects = append(document.Objects, encoded)
		}
	}
	return json.NewEncoder(w).Encode(document)
}

// WriteList writes objects as a List that kubectl can create: namespaces first, and an object to a line.
func WriteList(w io.Writer, objects *object.Store) error {
	out := bufio.NewWriter(w)
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)

	out.WriteString(`{"apiVersion":"v1","kind":"List","items":[`)
	separator := "\n"
	for _, kind := range kinds {
		for _, o := range objects.OfKind(kind.Name) {
			if o.GetResourceVersion() != "" || o.GetManagedFields() != nil {
				o = object.Clone(o)
				o.SetManagedFields(nil)
				o.SetResourceVersion("") // The API server refuses to create an object that has one.
			}
			line.Reset()
			if err := encoder.Encode(o); err != nil {
				return fmt.Errorf("encoding %s: %w", object.RefOf(o), err)
			}
			out.WriteString(separator)
			out.Write(line.Bytes()[:line.Len()-1])
			separator = ",\n"
		}
	}
	out.WriteString("\n]}\n")
	return out.Flush()
}
