// Package baseline holds a last good config, in any of the forms that it comes in.
package baseline

import (
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A Baseline is a last good config. It may hold secrets.
type Baseline struct {
	Info
	content Content
}

// Content is what a baseline holds.
type Content struct {
	// One of Config and Pass is set. The pass is translated for each diff, by the filters of the other side.
	Config map[string]any
	Pass   *pipeline.Pass
	// Objects are those of a bundle, beside its config.
	Objects *object.Store
	// Hashed is set for what Kong gives out, and Redacted for what a bundle holds.
	Hashed, Redacted bool
	// NameMap is the ID of the name map, for a bundle whose names are stand-ins.
	NameMap string
	// Listed is set for the entity lists of a Kong with a database.
	Listed bool
	// Versionless is set for a bundle of a kicdump that knew one controller and one Kong.
	Versionless    bool
	SecretVersions map[object.Ref]string
}

// New returns a baseline of some content.
func New(info Info, content Content) *Baseline { return &Baseline{info, content} }

// Beside returns a baseline like another, that also has the objects which its config was made from.
func Beside(like *Baseline, objects *object.Store) *Baseline {
	b := *like
	b.content.Objects = objects
	return &b
}

// ConfigOf gives the config of a baseline that is not made from objects.
func ConfigOf(b *Baseline) map[string]any { return b.content.Config }

// Served is a config that some gateways have.
type Served struct {
	Gateways []string
	// Config is nil if it is not known, or if it IsCurrent: what the objects give.
	Config    *Baseline
	IsCurrent bool
	// HasOthers is set if it has consumers whose credentials were not read.
	HasOthers bool
}

// IsRead reports whether it is known what the config is.
func (s Served) IsRead() bool { return s.Config != nil || s.IsCurrent }

// Info says which baseline a diff is against, and how far to trust it.
type Info struct {
	// Kind is kong, controller, config, bundle, manifests or input.
	Kind   string `json:"kind"`
	Source string `json:"source"`
	Trust  string `json:"trust"`
	// RouterFlavor and KongVersion are those of the Kong that had the baseline. Where they are empty, they are taken
	// from the baseline's routes, or else from the other side.
	RouterFlavor string `json:"routerFlavor,omitempty"`
	KongVersion  string `json:"kongVersion,omitempty"`
	// Notes say what could not be compared.
	Notes []string `json:"notes,omitempty"`
}

// TrustIn says how far to trust a baseline of each kind.
var TrustIn = map[string]string{
	"kong": "It is what Kong was serving when it was asked.",
	"controller": "It is what the controller last pushed successfully, which may be a fallback config or an old one. " +
		"Some secrets in it cannot be compared.",
	"config":    "It is a file; Kong may never have accepted it.",
	"bundle":    "It is what the objects gave when that bundle was made, whether or not Kong accepted it.",
	"manifests": "It is what those manifests give, whether or not Kong ever had it.",
	"input":     "It is what the input gives without the overlay.",
}

// InfoOn describes a baseline of a kind.
func InfoOn(kind, source string) Info {
	return Info{Kind: kind, Source: source, Trust: TrustIn[kind]}
}

// ErrNotAConfig is what [Parse] returns for a document of another sort.
var ErrNotAConfig = errors.New("it is not a Kong config")

// Parse takes a config in YAML or JSON: as posted, as decK writes it, or as Kong's GET /config or the
// controller's /debug/config/successful wraps it. source names it in the diff, and must hold no secret.
func Parse(source string, data []byte) (*Baseline, error) {
	text, err := read.File{Name: source, Data: data}.JSON()
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if json.Unmarshal(text, &document) != nil || document["kind"] != nil {
		return nil, ErrNotAConfig
	}
	switch inner := document["config"].(type) {
	case string:
		return parseKongs(source, inner)
	case map[string]any:
		return New(InfoOn("controller", source), Content{Config: inner}), nil
	}
	if document["_format_version"] == nil && document["services"] == nil && len(document) > 0 {
		return nil, ErrNotAConfig
	}
	certificate := gjson.GetBytes(text, "[certificates.0.cert,ca_certificates.0.cert].0").Str
	content := Content{Config: document, Hashed: document["_transform"] == false}
	content.Redacted = redact.HasPlaceholders(text) || redact.IsReissued(certificate)
	return New(InfoOn("config", source), content), nil
}

func parseKongs(source, config string) (*Baseline, error) {
	baseline, err := Parse(source, []byte(config))
	if err != nil {
		return nil, err
	}
	baseline.Info = InfoOn("kong", source)
	baseline.content.Listed = !baseline.content.Hashed // Only an export says that it needs no transform.
	baseline.content.Hashed = true
	return baseline, nil
}

// OfManifests makes a baseline of a pass, which it takes over, and gives that the settings and schemas of another.
func OfManifests(source string, pass, like *pipeline.Pass) (*Baseline, error) {
	baseline, err := OfInput(pass)
	if err != nil {
		return nil, err
	}
	baseline.Info = InfoOn("manifests", source)
	if pass.Complete >= pipeline.State { // A stage document has its own settings.
		return baseline, nil
	}
	pass.Settings = like.Settings.Clone()
	pass.Schemas = like.Schemas
	if len(pass.Objects.All()) == 0 {
		baseline.Notes = []string{"The baseline contains no objects, so everything seems new."}
	}
	return baseline, nil
}

// OfInput makes a baseline of a pass, which it takes over: the input before an overlay.
func OfInput(pass *pipeline.Pass) (*Baseline, error) {
	return WithObjects(New(InfoOn("input", "the input without the overlay"), Content{}), pass)
}

// WithObjects returns a baseline like another, that is made by translating a pass.
func WithObjects(like *Baseline, pass *pipeline.Pass) (*Baseline, error) {
	if err := toModel(filters.All()).Check(pass); err != nil {
		return nil, err
	}
	content := Content{Pass: pass, Redacted: pass.Redacted, SecretVersions: like.content.SecretVersions}
	return New(like.Info, content), nil
}

func toModel(all []*pipeline.Filter) pipeline.Pipeline {
	return pipeline.Pipeline{Filters: all, To: pipeline.Model}
}
