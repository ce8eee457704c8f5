package admit

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Unknowns runs last, so that no other filter has to know what manifests leave open.
var Unknowns = &pipeline.Filter{
	Name:  "unknowns",
	Doc:   "withdraw the findings that are caused by the placeholder of a variable, or by an assumed object",
	Stage: pipeline.Config,
	Run:   withdrawFindings,
}

func withdrawFindings(pass *pipeline.Pass) error {
	repository := pass.Repository
	if repository == nil || len(repository.Unset)+len(repository.Elsewhere) == 0 {
		return nil
	}
	unset := map[object.Ref][]string{}
	for _, place := range repository.Unset {
		unset[place.Object] = append(unset[place.Object], place.Field)
	}
	pass.SetFindings(slices.DeleteFunc(pass.Findings(), func(f pipeline.Finding) bool {
		switch pipeline.CodeNamed(f.Code) {
		case codes.VariableUnset, codes.MadeElsewhere:
			return false
		case codes.ReferenceUnknown: // One of those has said it.
			return len(pass.Gaps) == 0
		}
		return restsOnVariable(f, unset) || restsOnStandIn(f, pass)
	}))
	return nil
}

// compared lists, by code, the fields that a finding rests on in any of its objects.
func compared(code *pipeline.Code) []string {
	switch code {
	case codes.PortMissing:
		return []string{"spec.ports"}
	case codes.AnnotationsDiffer:
		return []string{"metadata.annotations"}
	case codes.RouteNotAttached, codes.ParentRefused, codes.HostnameDropped:
		return []string{"spec.hostnames", "spec.listeners", "metadata.namespace"}
	case codes.RouteOvertaken, codes.RouteTie, codes.AuthBypassed, codes.CORSPreflight:
		return []string{"spec.rules", "spec.hostnames", "metadata.annotations"}
	case codes.CertificateMismatch, codes.SNIWithoutTLS:
		return []string{"spec.tls", "spec.listeners"}
	case codes.BackendProtocol, codes.HostPreserved:
		return []string{"spec.externalName", "metadata.annotations"}
	}
	return nil
}

func restsOnVariable(f pipeline.Finding, unset map[object.Ref][]string) bool {
	isAt := func(ref object.Ref, field string) bool {
		return slices.ContainsFunc(unset[ref], func(variable string) bool { return overlap(variable, field) })
	}
	if f.Is(codes.CredentialUnusable) { // That is about a Secret's keys and labels.
		return isAt(f.Subject(), "metadata.labels")
	}
	// Kong may name no field.
	if (f.Field != "" || f.Severity == pipeline.Rejected) && isAt(f.Subject(), f.Field) {
		return true
	}
	for _, field := range compared(pipeline.CodeNamed(f.Code)) {
		if slices.ContainsFunc(f.Objects, func(ref object.Ref) bool { return isAt(ref, field) }) {
			return true
		}
	}
	return false
}

// overlap reports whether one field is the other, or a part of it.
func overlap(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	rest, starts := strings.CutPrefix(a, b)
	return starts && (b == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// restsOnStandIn holds for a finding about what is inside an object from elsewhere.
func restsOnStandIn(f pipeline.Finding, pass *pipeline.Pass) bool {
	kind := "Secret"
	switch pipeline.CodeNamed(f.Code) {
	case codes.PortMissing, codes.AnnotationsDiffer, codes.NoEndpoints:
		kind = "Service"
	case codes.CertificateUnusable, codes.PluginUnusable:
	default:
		return false
	}
	return slices.ContainsFunc(f.Objects, func(ref object.Ref) bool { return ref.Kind == kind && pass.Unknown(ref) })
}
