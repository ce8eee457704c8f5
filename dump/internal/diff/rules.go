package diff

import (
	"crypto/sha1" //nolint:gosec // It is how Kong stores passwords.
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/verdict"

	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// isUnknowable reports whether a difference could come from what was not read.
func (d *differ) isUnknowable(pair flat.Pair) bool {
	entity := pair.Either()
	switch {
	case len(d.Real.Gaps) == 0:
		return false
	case entity.Type == "targets" && d.Real.Unknown(object.Ref{Kind: "EndpointSlice"}):
		return true
	case pair.After == nil && entity.Parent() != nil && d.isUnknowable(flat.Pair{Before: entity.Parent()}):
		return true
	case pair.After == nil && isAskedForByRoutes(entity) && slices.ContainsFunc(d.Real.Gaps, hidesRoutes):
		return true
	}
	return slices.ContainsFunc(responsible(pair, nil), func(ref object.Ref) bool {
		return d.uncertain[ref] || d.Real.Unknown(ref) && (ref.Kind == "Secret" || d.Real.Objects.Find(ref) == nil)
	})
}

// isAskedForByRoutes holds for services, upstreams, plugins and certificates, whose tags do not name the route.
func isAskedForByRoutes(e *flat.Entity) bool {
	return e.Type != "consumers" && kong.Singular(e.Type) != "credential" && !isRouting(e.Tagged.Kind)
}

func hidesRoutes(gap pipeline.Gap) bool { return isRouting(gap.Kind) }

func isRouting(kind string) bool {
	isIngress := strings.HasSuffix(kind, "Ingress") && kind != "KongIngress"
	return isIngress || strings.HasSuffix(kind, "Route") || kind == "Gateway"
}

// isOmitted reports whether a baseline of this kind lacks such an entity even when Kong has it.
func (d *differ) isOmitted(e *flat.Entity) bool {
	_, isCustom := e.Model.Value.(*kong.CustomEntity)
	if d.baseline.Listed {
		isUnlisted := isCustom || e.Type == "consumer_group_consumers" || e.Type == "licenses"
		d.unlisted = d.unlisted || isUnlisted
		return isUnlisted || e.Type == "ca_certificates" && d.Real.Settings.SkipCACertificates
	}
	return e.Type == "keyauth_credentials" && d.keysExpire || isCustom && d.baseline.Kind == "controller"
}

// forgive returns the fields before, with those that only seem to differ set to what they are after.
func (d *differ) forgive(pair flat.Pair) map[string]any {
	before, after := maps.Clone(pair.Before.Fields), pair.After.Fields
	same := func(field string) {
		before[field] = after[field]
		if after[field] == nil {
			delete(before, field)
		}
	}
	for field := range pair.Before.Fields {
		if d.isDisguised(pair, field) {
			same(field)
		}
	}
	if pair.After.Type == "consumer_group_consumers" && before["consumer"] == nil {
		same("consumer") // The controller posts no name for a consumer that has only a custom_id.
	}
	if d.baseline.Hashed {
		same("ttl")
	}
	withoutGenerated(before, after, d.schemas().Entity(pair.After.Type))
	if pair.After.Type == "plugins" {
		d.forgiveConfig(before, after)
	}
	return before
}

func (d *differ) schemas() kong.Schemas { return d.Real.Settings.KongSchemas(d.Real.Schemas) }

// isDisguised reports whether the baseline has a placeholder or a hash for the value that a field has now.
func (d *differ) isDisguised(pair flat.Pair, field string) bool {
	was, is := pair.Before.Text(field), pair.After.Text(field)
	switch {
	case was == "":
		return false
	case strings.HasPrefix(was, "{vault://"): // The controller's own placeholders.
		return was == "{vault://redacted-value}" || was == fmt.Sprintf("{vault://%.16x}", sha256.Sum256([]byte(is)))
	case d.baseline.Hashed && field == "password" && pair.Before.Parent() != nil:
		salted := []byte(is + pair.Before.Parent().ID)
		isSHA1 := was == fmt.Sprintf("%x", sha1.Sum(salted))             //nolint:gosec // As above.
		return isSHA1 || was == fmt.Sprintf("%x", sha256.Sum256(salted)) // That is from 3.14 on, and under FIPS.
	default: // A hashed client secret is salted.
		return d.baseline.Hashed && field == "client_secret" && pair.After.Fields["hash_secret"] == true
	}
}

func (d *differ) forgiveConfig(before, after map[string]any) {
	name, _ := after["name"].(string)
	schema := d.schemas().Plugin(name).Child("config")
	was, _ := before["config"].(map[string]any)
	is, _ := after["config"].(map[string]any)
	if was == nil {
		return
	}
	was = maps.Clone(was)
	withoutGenerated(was, is, schema)
	switch {
	case name == "session" && is["secret"] == nil:
		delete(was, "secret") // Kong draws its default at random when it starts.
	case schema == nil && d.baseline.Model == nil && d.baseline.Kind != "bundle":
		// The baseline may have defaults that are not known here.
		maps.DeleteFunc(was, func(field string, _ any) bool { return is[field] == nil })
	}
	before["config"] = was
	if len(was) == 0 {
		delete(before, "config")
	}
}

// withoutGenerated drops the values that Kong made up for fields that are not given.
func withoutGenerated(before, after map[string]any, schema *kong.Field) {
	maps.DeleteFunc(before, func(name string, _ any) bool {
		field := schema.Child(name)
		return field != nil && field.Auto && after[name] == nil
	})
}

// secretFields lists the fields of a plugin that, on either side, came from a Secret or may have.
func (d *differ) secretFields(pair flat.Pair) (fields []string) {
	for _, side := range []*flat.Entity{pair.Before, pair.After} {
		if side != nil && side.Model != nil {
			fields = append(fields, redact.SecretFields(side.Model)...)
		}
	}
	before := pair.Before
	if before == nil || before.Model != nil || before.Type != "plugins" || d.baseline.Redacted {
		return fields
	}
	// A config does not say where its values came from, so that is judged by the object as it is today.
	isSameObject := pair.After != nil && (before.Tagged == pair.After.Tagged || before.Tagged == object.Ref{})
	isGenerated := strings.HasSuffix(before.Tagged.Kind, "Route")
	k8sPlugin, exists := d.Real.Objects.Find(before.Tagged).(crd.Plugin)
	isInline := exists && k8sPlugin.Spec().Sources() == nil
	if isSameObject || isGenerated || isInline {
		return fields
	}
	return []string{"config"}
}

// blindSpots lists the findings on whose account the diff may lack changes, unless the baseline had them too.
func (d *differ) blindSpots() []pipeline.Finding {
	var earlier []pipeline.Finding
	switch {
	case d.baseline.Pass != nil:
		earlier = redact.Hidden(d.Redactor, d.baseline.Translated.Findings())
	case d.Real.Redacted: // What a bundle's writer could not read is no change of today.
		return nil
	}
	return slices.DeleteFunc(verdict.With(verdict.New, verdict.Compare(earlier, d.Redacted.Findings())),
		func(f pipeline.Finding) bool { return !f.Has(pipeline.HidesChanges) || f.Severity < pipeline.Warning })
}
