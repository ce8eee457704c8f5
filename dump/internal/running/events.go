package running

import (
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// checkEvents reports the refusals that still hold, and that no finding explains.
func (j *judge) checkEvents() {
	blamed := map[object.Ref]bool{}
	for _, f := range slices.Concat(j.analysis.Real.Findings(), j.found.Findings()) {
		for _, ref := range f.Objects {
			blamed[ref] = blamed[ref] || f.Severity == pipeline.Rejected
		}
	}
	clean := sync.OnceValue(j.analysis.Redactor.TextWithNames)
	var onPod *live.Event
	for _, event := range slices.Backward(j.Events) { // An object's newest comes first.
		switch {
		case event.Reason != live.ApplyFailed || blamed[event.Object] || !j.stillHolds(event):
		case event.Object.Kind != "Pod":
			blamed[event.Object] = true
			j.found.Report(syncFailing, object.Place{Object: event.Object},
				"Kong refuses it, as the controller's Event %s says: %s",
				live.ApplyFailed, gist(clean()(event.Message)))
		case onPod == nil || event.LastSeen.After(onPod.LastSeen):
			onPod = &event
		}
	}
	if onPod == nil || j.isRejected || hasRejection(j.found) {
		return
	}
	finding := j.found.Report(syncFailing, object.Place{Object: onPod.Object},
		"the controller's sync fails, as its Event %s says: %s", live.ApplyFailed, gist(clean()(onPod.Message)))
	if j.configs() == 0 { // It may have been a timeout that has passed.
		finding.Severity = pipeline.Warning
	}
}

// stillHolds goes by the gateways, if they were read, and by what has happened since the Event.
func (j *judge) stillHolds(event live.Event) bool {
	isRead := slices.ContainsFunc(j.readings, func(r *reading) bool { return r.own != nil })
	if event.Object.Kind == "Pod" {
		isOurs := j.installation == nil || slices.Contains(j.controller.Pods, event.Object)
		return isOurs && !event.IsPast && j.controller.Down == "" && (!isRead || len(j.lasting) > 0)
	}
	o := j.analysis.Real.Objects.Find(event.Object)
	if o == nil || !event.LastSeen.IsZero() && object.LastWritten(o).After(event.LastSeen) {
		return false
	}
	if !isRead {
		return !event.IsPast && j.isOurs(event.Object)
	}
	for _, changes := range j.lasting {
		if slices.ContainsFunc(changes, func(c diff.Change) bool { return slices.Contains(c.Objects, event.Object) }) {
			return true
		}
	}
	return false
}

// isOurs reports whether the config has anything from an object. If not, the Event is another controller's, or old.
func (j *judge) isOurs(ref object.Ref) (isUsed bool) {
	shown := redact.Rename(j.analysis.Redactor, ref)
	j.analysis.Redacted.Model.Visit(func(entity *kong.Entity) {
		isUsed = isUsed || entity.Origin != nil && slices.Contains(entity.Origin.Objects(), shown)
	})
	return isUsed
}

// gist puts a message on one line, and cuts a long one short.
func gist(message string) string {
	const longest = 400
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > longest {
		return message[:max(0, strings.LastIndexByte(message[:longest], ' '))] + " ..."
	}
	return message
}
