package load

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/dump/internal/operator"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// edit applies the overlay, which may be nil, and the patches, and takes out the objects that are not wanted.
func (l *Loaded) edit(overlay *pipeline.Pass, warn func(string)) error {
	if !l.input.namesObjects() {
		return nil
	}
	if l.isStage || overlay != nil && overlay.Complete > 0 {
		return errors.New("--overlay, --patch, --without and --only work on objects, and a stage document is past them")
	}
	if overlay != nil && overlay.Others != nil && operator.Configures(overlay.Others.Operator) {
		l.reconfigure(warn)
	}
	if overlay != nil || len(l.input.Patches) > 0 {
		l.Before = l.Pass.Fork()
	}
	if overlay != nil {
		for _, o := range overlay.Objects.All() {
			text, _ := json.Marshal(o) // It was decoded from JSON.
			warnOfPlaceholders(warn, text, object.RefOf(o), overlay.Sources[object.RefOf(o)])
		}
		if !l.Pass.IsManifests() && overlay.Repository != nil && len(overlay.Repository.Unset) > 0 {
			warn("the overlay has variables with no value, and gets placeholders for them; substitute them first")
		}
		filters.Overlay(l.Pass, overlay)
	}
	if err := l.patch(warn); err != nil {
		return err
	}
	return filters.Without(l.Pass, l.input.Without...)
}

func (l *Loaded) patch(warn func(string)) error {
	var last object.Source
	for _, patch := range l.input.Patches {
		if patch.Source.File == last.File && patch.Source.Line > last.Line {
			const advice = "kubectl patch takes one patch to a file, so give this one its own"
			warn(fmt.Sprintf("%s:%d: %s", patch.Source.File, patch.Source.Line, advice))
		}
		last = patch.Source
		warnOfPlaceholders(warn, patch.JSON, patch.Target, patch.Source)
		if err := patch.Apply(l.Pass); err != nil {
			return err
		}
	}
	return nil
}

// warnOfPlaceholders is for a fix that was copied out of a bundle, and would write over the real values.
func warnOfPlaceholders(warn func(string), text []byte, ref object.Ref, source object.Source) {
	found := redact.HasPlaceholders(text)
	for _, value := range gjson.GetBytes(text, "data").ForEach {
		decoded, _ := base64.StdEncoding.DecodeString(value.Str) // Only a Secret's are encoded.
		found = found || redact.HasPlaceholders(decoded)
	}
	if found {
		warn(fmt.Sprintf("%s:%d: the change to %s contains a placeholder, which would replace the real value "+
			"in a cluster; set only the fields that change, with --patch", source.File, source.Line, ref))
	}
}

// narrow leaves only the objects that were asked for. To tell what they need takes the filters of the objects stage.
func (l *Loaded) narrow(ctx context.Context, steps pipeline.Pipeline) error {
	if len(l.input.Only) > 0 {
		if steps.Filters == nil {
			steps.Filters = filters.All()
		}
		steps.To = pipeline.Objects
		if err := steps.Run(ctx, l.Pass); err != nil {
			return err
		}
		if err := filters.Only(ctx, l.Pass, l.input.Only...); err != nil {
			return err
		}
	}
	if l.Before != nil {
		keepShared(l.Before.Objects, l.Pass.Objects)
	}
	return nil
}

// keepShared takes out of before what after lacks, so that an object that was left out is no change.
func keepShared(before, after *object.Store) {
	for _, o := range before.All() {
		if ref := object.RefOf(o); after.Find(ref) == nil {
			before.Remove(ref)
		}
	}
}
