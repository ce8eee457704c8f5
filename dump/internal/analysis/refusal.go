package analysis

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A Refusal is Kong's reply to a config that it did not take, tied to objects and redacted.
type Refusal struct {
	// Faults are the entities that Kong names, and the errors that it ties to none.
	Faults []Fault `json:"faults"`
	// Predicted are kicdump's own rejected findings. They decide where Kong's reply is empty or misleading.
	Predicted []pipeline.Finding `json:"predicted"`
}

// A Fault is what Kong has against one entity.
type Fault struct {
	Entity   string       `json:"entity,omitempty"`
	Objects  []object.Ref `json:"objects"`
	Messages []string     `json:"messages"`
	// Confirmed is set if a predicted finding names one of the objects.
	Confirmed bool `json:"confirmed"`
}

// ExplainRefusal ties Kong's reply to POST /config to objects. It quotes no secret from it.
func (a *Analysis) ExplainRefusal(reply []byte) (*Refusal, error) {
	faults := gjson.GetBytes(reply, "flattened_errors")
	if !json.Valid(reply) || !gjson.GetBytes(reply, "message").Exists() && !faults.Exists() {
		return nil, errors.New("it is not Kong's reply to a config; " +
			"save the JSON body of that, or the controller's /debug/config/raw-error")
	}
	refusal := &Refusal{Faults: []Fault{}, Predicted: []pipeline.Finding{}}
	clean, blamed := a.Redactor.Text(), map[object.Ref]bool{}
	for _, finding := range a.Redacted.Findings() {
		if finding.Severity == pipeline.Rejected {
			refusal.Predicted = append(refusal.Predicted, finding)
			for _, ref := range finding.Objects {
				blamed[ref] = true
			}
		}
	}
	for _, entry := range faults.Array() {
		fault := Fault{Entity: clean(entry.Get("entity_type").Str), Objects: []object.Ref{}}
		fault.Messages = messagesOf(entry, clean)
		if ref, ok := taggedIn(entry); ok {
			ref = object.Ref{Kind: clean(ref.Kind), Namespace: clean(ref.Namespace), Name: clean(ref.Name)}
			fault.Objects = append(fault.Objects, ref)
			fault.Confirmed = blamed[ref] || a.suppliesTo(ref, blamed)
		}
		if fault.Messages != nil {
			refusal.Faults = append(refusal.Faults, fault)
		}
	}
	if loose := leaves(gjson.GetBytes(reply, "fields"), clean); loose != nil {
		refusal.Faults = append(refusal.Faults, Fault{Objects: []object.Ref{}, Messages: loose})
	}
	return refusal, nil
}

func taggedIn(entry gjson.Result) (object.Ref, bool) {
	var tags []string
	for _, tag := range entry.Get("entity_tags").Array() {
		tags = append(tags, tag.Str)
	}
	return kong.Tagged(tags)
}

func messagesOf(entry gjson.Result, clean func(string) string) (messages []string) {
	entityType := entry.Get("entity_type").Str
	for _, problem := range entry.Get("errors").Array() {
		field, message := problem.Get("field").Str, problem.Get("message").Str
		// When anything else is wrong, Kong also blames sound certificates for the links that their SNIs have to them.
		isNoise := strings.HasSuffix(field, "certificate") && entityType != "service" ||
			entityType == "certificate" && message == "value must be null"
		if !isNoise {
			messages = append(messages, clean(strings.TrimPrefix(field+": "+message, ": ")))
		}
	}
	return messages
}

// suppliesTo reports whether an entity that is tagged with ref has a part from a blamed object.
func (a *Analysis) suppliesTo(ref object.Ref, blamed map[object.Ref]bool) bool {
	o := a.Redacted.Objects.Find(ref)
	isBlamed := func(other object.Ref) bool { return blamed[other] }
	return o != nil && slices.ContainsFunc(pipeline.References(o), isBlamed)
}

func leaves(value gjson.Result, clean func(string) string) (messages []string) {
	if value.Type == gjson.String {
		return []string{clean(value.Str)}
	}
	if value.IsObject() || value.IsArray() {
		for key, member := range value.ForEach {
			for _, message := range leaves(member, clean) {
				if key.Type == gjson.String {
					message = clean(key.Str) + ": " + message
				}
				messages = append(messages, message)
			}
		}
	}
	return messages
}

// ControllerAccount is what the controller's debug server says of its last failure, redacted. It may be out of date.
type ControllerAccount struct {
	Refusal  *Refusal       `json:"refusal,omitempty"`
	Fallback *live.Fallback `json:"fallback,omitempty"`
}

// ExplainController ties what the controller reports to objects.
func (a *Analysis) ExplainController(reported *live.ControllerReport) ControllerAccount {
	refusal, _ := a.ExplainRefusal(reported.RawError) // It is absent if nothing has failed.
	if refusal != nil {
		refusal.Predicted = WithoutSources(refusal.Predicted)
	}
	return ControllerAccount{refusal, redact.Rename(a.Redactor, reported.Fallback)}
}

// WithoutSources takes out files and lines. They mean nothing to whoever gets a bundle,
// and lines move with the size of secrets.
func WithoutSources(findings []pipeline.Finding) []pipeline.Finding {
	for i := range findings {
		findings[i].File, findings[i].Line = "", 0
	}
	return findings
}
