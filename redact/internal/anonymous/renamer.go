package anonymous

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact/internal/allow"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

// A renamer changes the values of a redacted pass with text, its sentences with prose, and the UUIDs that name
// nothing with id. It changes every string but those that it names, so a new field is covered from the start.
type renamer struct {
	text, prose, id func(string) string
	// terms stay in a config, in a schema and as the key of an annotation.
	terms map[string]bool
}

func (n renamer) pass(real *pipeline.Pass) (*pipeline.Pass, error) {
	pass := real.Fork()
	pass.Objects = &object.Store{}
	for _, o := range real.Objects.All() {
		pass.Objects.Put(n.object(o))
	}
	if real.State != nil {
		pass.State = pass.Objects.Clone()
	}
	pass.Model = placeholder.Rename(real.Model, n.text)
	pass.Settings = n.settings(real.Settings)
	pass.Kept = n.patterns(real.Kept)
	pass.Gaps = n.gaps(real.Gaps)
	pass.Repository = n.repository(real.Repository)
	pass.Surroundings = placeholder.Rename(real.Surroundings, n.text)
	pass.Health = real.Health.Renamed(n.text)
	pass.SetFindings(n.findings(real.Findings()))
	pass.Sources = map[object.Ref]object.Source{}
	for _, ref := range slices.SortedFunc(maps.Keys(real.Sources), object.Ref.Compare) {
		pass.Sources[placeholder.Rename(ref, n.text)] = real.Sources[ref]
	}
	pass.Schemas = kong.Schemas{}
	if json.Unmarshal(placeholder.Rename(rewrite.JSON(real.Schemas), n.inSchema), &pass.Schemas) != nil {
		return nil, errors.New("the schemas cannot be redacted; leave out --schemas")
	}
	return pass, nil
}

// plugin keeps the name of one of Kong's own plugins.
func (n renamer) plugin(name string) string {
	if allow.IsKongsPlugin(name) || name == pipeline.BundledPlugins {
		return name
	}
	return n.text(name)
}

func (n renamer) inSchema(text string) string {
	if n.terms[text] {
		return text
	}
	return n.plugin(text)
}

func (n renamer) inConfig(text string) string {
	if n.terms[text] {
		return text
	}
	return n.text(text)
}

func (n renamer) object(real object.Object) object.Object {
	ref, uid := object.RefOf(real), real.GetUID()
	real = object.Clone(real)
	// A Secret's UID is the ID of its certificate, and can break a tie. Others need no place in a name map.
	isOwnID := ref.Kind != "Secret" && uuid.Validate(string(uid)) == nil
	if isOwnID {
		real.SetUID("")
	}
	o := placeholder.Rename(real, n.text)
	if isOwnID {
		o.SetUID(types.UID(n.id(string(uid))))
	}
	// The UID of a manifest is a hash of its name, which a guess could be held against.
	if shown := object.RefOf(o); shown != ref && uid != "" && o.GetUID() == uid {
		o.SetUID(types.UID(uuid.NewSHA1(uuid.Nil, []byte(shown.String())).String()))
	}

	n.restore(o, real)
	return o
}

// restore puts back into a renamed object what is no name after all.
func (n renamer) restore(o, real object.Object) {
	for key, value := range real.GetAnnotations() {
		if isNumber(value) && allow.Metadata()["annotations"][key] == allow.Name {
			o.GetAnnotations()[key] = value
		}
		if n.terms[key] {
			delete(o.GetAnnotations(), n.text(key))
			o.GetAnnotations()[key] = n.text(value)
		}
	}
	switch o := o.(type) {
	case crd.Plugin:
		spec := real.(crd.Plugin).Spec()
		o.Spec().Plugin, o.Spec().Config = n.plugin(spec.Plugin), placeholder.Rename(spec.Config, n.inConfig)
		for i, patch := range spec.ConfigPatches {
			o.Spec().ConfigPatches[i].Path = strings.Join(placeholder.Rename(strings.Split(patch.Path, "/"),
				n.inConfig), "/")
		}
	case *crd.KongCustomEntity:
		o.Spec.Fields = placeholder.Rename(real.(*crd.KongCustomEntity).Spec.Fields, n.inConfig)
	case *corev1.Secret:
		for key, value := range real.(*corev1.Secret).Data {
			switch {
			case strings.EqualFold(key, "group"):
			case isNumber(string(value)):
				o.Data[n.text(key)] = value
			default:
				o.Data[n.text(key)] = placeholder.Rename(value, n.inConfig)
			}
		}
	}
}

func isNumber(text string) bool {
	return strings.Trim(text, "0123456789-.") == "" && strings.Count(text, ".") < 2
}

func (n renamer) settings(real pipeline.Settings) pipeline.Settings {
	s := real
	s.ControllerVersion, s.KongVersion = "", ""
	s.FeatureGates, s.DisabledControllers, s.KongPlugins, s.Origins = nil, nil, nil, nil
	s.Kong.Database, s.Kong.RealIPHeader = "", ""
	s = placeholder.Rename(s, n.text)
	s.Kong.Database, s.Kong.RealIPHeader = real.Kong.Database, n.realIPHeader(real.Kong.RealIPHeader)
	s.ControllerVersion = real.ControllerVersion
	s.FeatureGates, s.DisabledControllers = real.FeatureGates, real.DisabledControllers
	s.KongPlugins = placeholder.Rename(real.KongPlugins, n.plugin)
	// A version in four parts is no address.
	suffix := strings.TrimLeft(real.KongVersion, "0123456789.")
	s.KongVersion = strings.TrimSuffix(real.KongVersion, suffix) + n.text(suffix)
	s.Origins = maps.Clone(real.Origins)
	for _, option := range slices.Sorted(maps.Keys(real.Origins)) {
		s.Origins[option] = n.prose(real.Origins[option])
	}
	return s
}

// realIPHeader keeps those that mean something to nginx.
func (n renamer) realIPHeader(name string) string {
	if slices.Contains([]string{"x-real-ip", "x-forwarded-for", "proxy_protocol"}, strings.ToLower(name)) {
		return name
	}
	return n.text(name)
}

func (n renamer) patterns(real []string) (patterns []string) {
	for _, pattern := range real {
		kind, rest, _ := strings.Cut(pattern, ":")
		patterns = append(patterns, kind+":"+n.text(rest))
	}
	return patterns
}

func (n renamer) gaps(real []pipeline.Gap) (gaps []pipeline.Gap) {
	for _, gap := range real {
		gap.Namespace, gap.Reason = n.text(gap.Namespace), n.prose(gap.Reason)
		gap.Except = slices.Sorted(slices.Values(placeholder.Rename(gap.Except, n.text)))
		gaps = append(gaps, gap)
	}
	return gaps
}

func (n renamer) repository(real *pipeline.Repository) *pipeline.Repository {
	if real == nil {
		return nil
	}
	repository := &pipeline.Repository{Unread: real.Unread, IsOverlay: real.IsOverlay}
	repository.Elsewhere = map[object.Ref]string{}
	repository.Unset, repository.Environment = placeholder.Rename(real.Unset, n.text), n.prose(real.Environment)
	for _, ref := range slices.SortedFunc(maps.Keys(real.Elsewhere), object.Ref.Compare) {
		repository.Elsewhere[placeholder.Rename(ref, n.text)] = n.prose(real.Elsewhere[ref])
	}
	return repository
}

func (n renamer) findings(findings []pipeline.Finding) []pipeline.Finding {
	for i := range findings {
		f := &findings[i]
		f.Objects, f.Missing = placeholder.Rename(f.Objects, n.text), placeholder.Rename(f.Missing, n.text)
		f.Awaits = placeholder.Rename(f.Awaits, n.text)
		f.Field, f.More = n.prose(f.Field), rewrite.Strings(f.More, n.prose)
		if !KeepsItsWords(*f) {
			f.Message, f.Hint = n.prose(f.Message), n.prose(f.Hint)
		}
	}
	return findings
}

// KeepsItsWords reports whether a finding's sentences are ones that anyone knows, where a stand-in would give its
// word away.
func KeepsItsWords(f pipeline.Finding) bool {
	return f.Is(anonymized, Inexact)
}
