package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

const enterpriseHint = "Only Kong Enterprise has %s. If you run that, pass its version with --kong-version."

// isEnterpriseChoice reports whether a plugin has a value that is one of the choices only in Kong Enterprise.
func isEnterpriseChoice(pass *pipeline.Pass, entity *kong.Entity, problem kong.Problem) bool {
	plugin, isPlugin := entity.Value.(*kong.Plugin)
	if !isPlugin || pass.Settings.Enterprise() || !strings.HasPrefix(problem.Message, "must be one of") ||
		!strings.HasPrefix(problem.Field, "config.") {
		return false
	}
	return kong.IsEnterpriseChoice(plugin.Name, problem.Field, problem.Value)
}

// hintFor says what to change, where there is more to say than to correct the value.
func hintFor(pass *pipeline.Pass, entity *kong.Entity, problem kong.Problem, at object.Place) string {
	message := problem.Message
	plugin, isPlugin := entity.Value.(*kong.Plugin)
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(message, prefix) })
	}
	switch {
	case strings.Contains(message, "Kong's router takes") && pass.Settings.Origins["router-flavor"] == "":
		return "Rewrite it. This assumes the router " + pass.Settings.RouterFlavor +
			": the Helm chart sets traditional, which accepts it. Pass --router-flavor to be sure."
	case entity.Type == "plugins" && slices.Contains([]string{"consumer", "route", "service"}, problem.Field):
		return fmt.Sprintf("Remove it from the %s's %s annotation.", problem.Field, annotation.Plugins)
	case strings.HasPrefix(problem.Field, "protocol") && (problem.Value == "ws" || problem.Value == "wss"):
		return "Use http and https, which carry WebSockets too. Only Kong Enterprise has ws and wss."
	case entity.Type == "routes" && starts("must not be the Host header"):
		return "Match on the host with the rule's host, or the route's hostnames."
	case entity.Type == "services" && starts("must not be set when protocol"):
		return "Remove it, or set " + annotation.Protocol + " on the Service to a protocol that has it."
	case entity.Type == "services" && strings.HasSuffix(problem.Field, "_timeout") && starts("must be from"):
		return "Kong counts it in milliseconds, and has no value for never: give a long time instead."
	case starts("must not be set") && len(problem.Others) > 0:
		return "Remove it, or change " + strings.Join(problem.Others, " or ") + "."
	case starts("needs exactly one", "takes at most one", "cannot be used with", "contradicts"):
		return "Set just one of them."
	case starts("needs different"):
		return "Change one of them."
	case starts("is required", "needs "):
		return "Add what is missing."
	case strings.HasSuffix(message, "not a field that Kong knows") && !pass.Settings.Enterprise() &&
		isPlugin && kong.IsEnterpriseField(plugin.Name, problem.Field):
		return fmt.Sprintf(enterpriseHint, "it")
	case strings.HasSuffix(message, "not a field that Kong knows") && len(problem.Choices) <= 16:
		return "The fields here are " + strings.Join(problem.Choices, ", ") + "."
	case strings.HasSuffix(message, "not a field that Kong knows"):
		return "Remove it. If it is a field of another Kong, pass that one's version with --kong-version."
	case starts("must be a list, not a"):
		return "Write it as a list, even of one entry: [a]."
	case starts("must be a string, not a number", "must be a string, not a fraction"),
		starts("must be a string, not a boolean"):
		return "Put it in quotes."
	case starts("must be a string, not an object"):
		return "Put it in quotes: YAML reads an unquoted a: b, or {a}, as an object."
	case starts("must be a number, not a string", "must be a whole number, not a string"):
		return "Write a number, and do not quote it."
	case starts("must be true or false, not a string"):
		return "Write true or false, and do not quote it."
	case at.Object.Kind == "Secret":
		return "Correct the value in the Secret."
	}
	return ""
}
