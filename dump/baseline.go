package dump

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A Baseline is a last good config. It may hold secrets.
type Baseline struct {
	BaselineInfo

	// One of these two is set.
	config map[string]any
	model  *kong.Config
	// hashed is set for what Kong gives out, and redacted for what a bundle holds.
	hashed, redacted bool
	// listed is set for the entity lists of a Kong with a database.
	listed         bool
	secretVersions map[object.Ref]string
}

// BaselineInfo says which baseline a diff is against, and how far to trust it.
type BaselineInfo struct {
	// Kind is kong, controller, config, bundle, manifests or input.
	Kind   string `json:"kind"`
	Source string `json:"source"`
	Trust  string `json:"trust"`
	// Notes say what could not be compared.
	Notes []string `json:"notes,omitempty"`
}

var trustIn = map[string]string{
	"kong":       "It is what Kong was serving when it was asked.",
	"controller": "It is what the controller last pushed with success, which may be a fallback config or an old one. Some secrets in it cannot be compared.",
	"config":     "It is a file; nothing says that Kong ever took it.",
	"bundle":     "It is what the objects gave when that bundle was made, whether or not Kong took it.",
	"manifests":  "It is what those manifests give with today's settings, whether or not Kong ever had it.",
	"input":      "It is what the input gives without the overlay.",
}

func newBaseline(kind, source string) *Baseline {
	return &Baseline{BaselineInfo: BaselineInfo{Kind: kind, Source: source, Trust: trustIn[kind]}}
}

// ErrNotAConfig is what [ParseBaseline] returns for a document of another sort.
var ErrNotAConfig = errors.New("it is no Kong config")

// ParseBaseline takes a config in YAML or JSON: as posted, as decK writes it, or as Kong's GET /config or the
// controller's /debug/config/successful wraps it. source names it in the diff, and must hold no secret.
func ParseBaseline(source string, data []byte) (*Baseline, error) {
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
		baseline, err := ParseBaseline(source, []byte(inner))
		if err == nil {
			baseline.listed = !baseline.hashed // Only an export says that it needs no transform.
			baseline.Kind, baseline.Trust, baseline.hashed = "kong", trustIn["kong"], true
		}
		return baseline, err
	case map[string]any:
		baseline := newBaseline("controller", source)
		baseline.config = inner
		return baseline, nil
	}
	if document["_format_version"] == nil && document["services"] == nil && len(document) > 0 {
		return nil, ErrNotAConfig
	}
	baseline := newBaseline("config", source)
	baseline.config, baseline.hashed, baseline.redacted = document, document["_transform"] == false, redact.HasPlaceholders(text)
	return baseline, nil
}

// ReadBaseline takes a file or a folder: a config, a bundle, or manifests, which it translates with the settings and schemas of like.
func ReadBaseline(ctx context.Context, reader read.Reader, path string, like *pipeline.Pass) (*Baseline, error) {
	files, err := reader.Unpack(path)
	if err != nil {
		return nil, err
	}
	source := filepath.Base(path)
	if bundle, err := OpenBundle(files); bundle != nil || err != nil {
		if err != nil {
			return nil, err
		}
		return bundle.baseline(source)
	}
	if len(files) == 1 {
		if baseline, err := ParseBaseline(files[0].Name, files[0].Data); err == nil {
			baseline.Source = source
			return baseline, nil
		}
	}
	pass, err := reader.Decode(files)
	if err != nil {
		return nil, err
	}
	if pass.Complete < pipeline.State {
		pass.Settings, pass.Schemas = like.Settings.Clone(), like.Schemas
	}
	isEmpty := pass.Complete < pipeline.State && len(pass.Objects.All()) == 0
	baseline, err := BaselineOf(ctx, pass)
	if err == nil {
		baseline.Kind, baseline.Source, baseline.Trust = "manifests", source, trustIn["manifests"]
		if isEmpty {
			baseline.Notes = []string{"The baseline holds no objects, so everything seems new."}
		}
	}
	return baseline, err
}

// BaselineOf translates a pass, which it takes over: the input before an overlay.
func BaselineOf(ctx context.Context, pass *pipeline.Pass) (*Baseline, error) {
	if err := (pipeline.Pipeline{Filters: filters.All(), To: pipeline.Model}).Run(ctx, pass); err != nil {
		return nil, err
	}
	baseline := newBaseline("input", "the input without the overlay")
	baseline.model, baseline.redacted = pass.Model, pass.Redacted
	return baseline, nil
}

func (b *Bundle) baseline(source string) (*Baseline, error) {
	baseline := newBaseline("bundle", source)
	baseline.redacted, baseline.secretVersions = true, b.Manifest.SecretVersions
	if json.Unmarshal(b.files[configFile].joined(), &baseline.config) != nil {
		return nil, fmt.Errorf("%s: its %s is damaged; get a new copy", source, configFile)
	}
	return baseline, nil
}
