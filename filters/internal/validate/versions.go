package validate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// KongVersion reports what Kong's list of breaking changes says of a config, and no schema does.
var KongVersion = &pipeline.Filter{
	Name:  "kong-version",
	Doc:   "report what this version of Kong has deprecated, or handles differently from earlier versions",
	Stage: pipeline.Config,
	Run: func(pass *pipeline.Pass) error {
		checkPluginFields(pass)
		if !pass.Settings.KongAtLeast(3, 10) {
			reportUnlinkedSNIs(pass)
		}
		if pass.Settings.KongAtLeast(3, 14) {
			reportHTTPSOnly(pass)
			reportUnverifiedServices(pass)
		}
		return nil
	},
}

// oldestKnown is the first minor version of Kong 3 whose plugins are known. Most of them are far older.
const oldestKnown = 4

// reportLacking reports a plugin of another version or edition. It could still be installed, as any other can.
func reportLacking(pass *pipeline.Pass, plugin string, at object.Place) bool {
	const unless = "so Kong rejects it unless it is installed"
	settings := &pass.Settings
	since := kong.FirstKnown(plugin, settings.Enterprise())
	switch {
	case since == 0 && !settings.Enterprise() && kong.FirstKnown(plugin, true) != 0:
		pass.Report(codes.Unverified, at,
			"%s is a plugin of Kong Enterprise, and open-source Kong %s does not have it, %s; its config is unchecked",
			plugin, settings.KongVersion, unless).
			Suggest("If Kong is Enterprise, pass its four-part version with --kong-version, such as 3.14.0.0.")
	case since <= oldestKnown, settings.KongAtLeast(3, since):
		return false
	case settings.Enterprise() && since == 9 && settings.KongAtLeast(3, 5):
		return false // It came with one of the versions that are not known.
	default:
		pass.Report(codes.Unverified, at,
			"Kong %s does not have the plugin %s, %s", settings.KongVersion, plugin, unless).
			Suggest("Upgrade Kong: 3.%d has it.", since)
	}
	return true
}

// reportUnlinkedSNIs follows Kong, which checks a config twice if it has a basic-auth credential. The second time, an
// SNI must name its certificate.
func reportUnlinkedSNIs(pass *pipeline.Pass) {
	i := slices.IndexFunc(pass.Model.Consumers, func(c *kong.Consumer) bool { return len(c.BasicAuth) > 0 })
	if i < 0 {
		return
	}
	for _, certificate := range pass.Model.Certificates {
		if len(certificate.SNIs) > 0 && certificate.SNIs[0].Certificate.ID == "" {
			pass.Report(codes.Invalid, certificate.Origin.Owner(),
				"this controller's SNIs do not name their certificate, "+
					"which Kong rejects beside a basic-auth credential").
				Involve(pass.Model.Consumers[i].Origin.Owner().Object).Suggest("Upgrade the controller.")
		}
	}
}

func reportHTTPSOnly(pass *pipeline.Pass) {
	var owners []object.Ref
	for _, route := range pass.Model.Routes() {
		owner := route.Origin.Owner().Object
		isUnknown := pass.Settings.AssumeAttached && owner.Kind != "Ingress" // Its listeners would give it protocols.
		if len(route.Protocols) == 0 && !isUnknown {
			owners = append(owners, owner)
		}
	}
	if len(owners) > 0 {
		first := object.Place{Object: slices.MinFunc(owners, object.Ref.Compare)}
		pass.Report(codes.HTTPSOnly, first,
			"routes that set no protocols accept only https in Kong %s, so plain HTTP gets a 426",
			pass.Settings.KongVersion).
			Involve(owners...)
	}
}

const refusesUnverified = "which Kong rejects unless tls_certificate_verify is off"

func reportUnverifiedServices(pass *pipeline.Pass) {
	for _, service := range pass.Model.Services {
		speaksTLS := slices.Contains([]string{"https", "tls", "grpcs", "wss"}, service.Protocol)
		if speaksTLS && !ptr.Deref(service.TLSVerify, true) {
			at, _, _ := service.Origin.Supplier("tls_verify")
			pass.Report(codes.VerificationOff, at, "tls_verify is false, %s", refusesUnverified)
		}
	}
}

// A deprecation is of a field that Kong's schema still shows as any other.
type deprecation struct {
	since int
	// plugins is the start of their names, and field the end of its path. With a value, only that one is deprecated.
	plugins, field, value string
	replacement           string
}

var deprecations = []deprecation{
	{since: 10, plugins: "ai-", field: "route_type", value: "preserve", replacement: "llm_format"},
	{since: 10, plugins: "ai-", field: "model.options.upstream_path", replacement: "model.options.upstream_url"},
	{since: 13, plugins: "ai-semantic", field: "rules.max_request_body_size", replacement: "max_request_body_size"},
	{since: 14, plugins: "openid-connect", field: "upstream_headers_claims", replacement: "upstream_headers"},
	{since: 14, plugins: "openid-connect", field: "upstream_headers_names", replacement: "upstream_headers"},
	{since: 14, plugins: "openid-connect", field: "downstream_headers_claims", replacement: "downstream_headers"},
	{since: 14, plugins: "openid-connect", field: "downstream_headers_names", replacement: "downstream_headers"},
	{since: 14, plugins: "openid-connect", field: "consumer_claim", replacement: "consumer_claims"},
	{since: 14, plugins: "opentelemetry", field: "access_logs_endpoint", replacement: "access_logs.endpoint"},
}

// verifySwitches are the ends of the names of the fields that turn the check of a certificate on.
var verifySwitches = []string{
	"ssl_verify", "https_verify", "tls_verify", "ssl_validate_certificate", "verify_ldap_host",
}

func checkPluginFields(pass *pipeline.Pass) {
	schemas := pass.Settings.KongSchemas(pass.Schemas)
	checked := map[object.Place]bool{}
	for _, plugin := range pass.Model.Plugins { // The nested ones are the controller's own.
		owner := plugin.Origin.Owner()
		if checked[owner] {
			continue
		}
		checked[owner] = true
		// The built-in schemas have the shorthands of 3.9, which are still plain fields in earlier versions.
		if pass.Settings.KongAtLeast(3, 9) || pass.Schemas.Plugins[plugin.Name] != nil {
			fieldChecker{pass, plugin}.value(schemas.Plugin(plugin.Name).Child("config"), "config", plugin.Config)
		}
	}
}

type fieldChecker struct {
	pass   *pipeline.Pass
	plugin *kong.Plugin
}

func (c fieldChecker) value(schema *kong.Field, path string, value any) {
	if schema == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			c.value(schema.Elements, fmt.Sprintf("%s[%d]", path, i), item)
		}
	case map[string]any:
		for _, member := range slices.Concat(schema.Fields, schema.Shorthands) {
			isShorthand := slices.Contains(schema.Shorthands, member)
			given := value[member.Name]
			if given != nil && (isShorthand || !reflect.DeepEqual(given, member.Default)) {
				c.member(member, path+"."+member.Name, value, isShorthand)
			}
		}
	}
}

// member checks a field of a record, whose value is not the default.
func (c fieldChecker) member(schema *kong.Field, path string, record map[string]any, isShorthand bool) {
	settings := &c.pass.Settings
	given := record[schema.Name]
	at, _ := placeOf(&kong.Entity{Value: c.plugin, Origin: &c.plugin.Origin}, path)

	i := slices.IndexFunc(deprecations, func(d deprecation) bool {
		isField := strings.HasPrefix(c.plugin.Name, d.plugins) && strings.HasSuffix(path, "."+d.field)
		return isField && (d.value == "" || d.value == given) && settings.KongAtLeast(3, d.since)
	})
	switch {
	case i >= 0:
		what := strings.TrimSuffix(path+": "+deprecations[i].value, ": ")
		c.pass.Report(codes.FieldDeprecated, at, "in the %s plugin, %s is deprecated", c.plugin.Name, what).
			Suggest("Use %s.", deprecations[i].replacement)
	case isShorthand && len(schema.Deprecation.ReplacedWith) > 0:
		c.pass.Report(codes.FieldDeprecated, at, "in the %s plugin, %s is deprecated", c.plugin.Name, path).
			Suggest("Use %s.", replacementsOf(schema))
	case isShorthand:
		c.pass.Report(codes.FieldDeprecated, at,
			"in the %s plugin, %s is deprecated or gone: it is not among the fields of Kong %s",
			c.plugin.Name, path, settings.KongVersion)
	}

	isSwitch := slices.ContainsFunc(verifySwitches, func(end string) bool { return strings.HasSuffix(path, end) })
	if isSwitch && given == false && record["ssl"] != false && settings.KongAtLeast(3, 14) {
		c.pass.Report(codes.VerificationOff, at,
			"in the %s plugin, %s is false, %s", c.plugin.Name, path, refusesUnverified)
	}
	c.value(schema, path, given)
}

func replacementsOf(shorthand *kong.Field) string {
	var paths []string
	for _, replacement := range shorthand.Deprecation.ReplacedWith {
		paths = append(paths, strings.Join(replacement.Path, "."))
	}
	return strings.Join(paths, " and ")
}
