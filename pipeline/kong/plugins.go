package kong

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

// A pluginTraits is what kicdump knows of the plugins of one name.
type pluginTraits struct {
	name string
	// Plugins run from the highest priority down. It is 0 where open-source Kong has no such plugin.
	priority int
	// earlier is the priority before the minor version changedIn of Kong 3.
	earlier, changedIn int

	role role
	// run makes the handler that does to a request what the plugin does. With none, the role is all that is known.
	run func() handler.Handler
	// generated is set if the controller makes such plugins, for a filter or an annotation.
	generated bool
}

// A role is what a plugin may do to a request. The zero value stands for anything.
type role int

const (
	authenticates role = iota + 1
	identifies
	authorizes
	limitsAddresses
	answers
	rewrites
	runsCode
	inspects
	diverts
	edits
	limitsRate
	editsResponse
	observes
)

// mayDo says each role in words. A role from limitsRate on does not change what becomes of one request.
var mayDo = map[role]string{
	0:               "may do anything, since kicdump does not know this plugin",
	authenticates:   "refuses a request without valid credentials, which kicdump cannot check",
	identifies:      "may find the consumer",
	authorizes:      "may refuse a request by its consumer, or by a policy",
	limitsAddresses: "may refuse a request by the client's address",
	answers:         "may answer in place of the backend",
	rewrites:        "may change the path, the headers or the body",
	runsCode:        "runs your Lua, which may do anything",
	inspects:        "may refuse a request for its content",
	diverts:         "may send a request to another backend",
	edits:           "may change the headers or the body, and fail a request whose body it cannot handle",
	limitsRate:      "refuses requests once its limit is used up",
	editsResponse:   "may change the response",
	observes:        "does not change the outcome",
}

// pluginTable is the one place that says what a plugin does. Everything else asks a method of [Plugin].
var pluginTable = []pluginTraits{
	{name: "pre-function", priority: 1000000, role: runsCode},
	{name: "correlation-id", priority: 100001, earlier: 1, changedIn: 9, role: edits, run: handler.CorrelationID},
	{name: "zipkin", priority: 100000, role: observes},
	{name: "bot-detection", priority: 2500, role: inspects, run: handler.BotDetection},
	{name: "cors", priority: 2000, role: editsResponse, run: handler.CORS},
	{name: "session", priority: 1900, role: identifies, run: handler.Session},
	{name: "acme", priority: 1705, role: observes, run: handler.ACME},
	{name: "jwt", priority: 1450, role: authenticates, run: handler.JWT},
	{name: "oauth2", priority: 1400, role: authenticates},
	{name: "key-auth", priority: 1250, role: authenticates, run: handler.KeyAuth},
	{name: "ldap-auth", priority: 1200, role: authenticates},
	{name: "basic-auth", priority: 1100, role: authenticates, run: handler.BasicAuth},
	{name: "hmac-auth", priority: 1030, role: authenticates, run: handler.HMACAuth},
	{name: "grpc-gateway", priority: 998, role: rewrites},
	{name: "ip-restriction", priority: 990, role: limitsAddresses, run: handler.IPRestriction},
	{name: "request-size-limiting", priority: 951, role: inspects, run: handler.RequestSizeLimiting},
	{name: "acl", priority: 950, role: authorizes, run: handler.ACL},
	{name: "rate-limiting", priority: 910, role: limitsRate, run: handler.RateLimiting},
	{name: "response-ratelimiting", priority: 900, role: limitsRate},
	{name: "request-transformer", priority: 801, role: rewrites, generated: true, run: handler.RequestTransformer},
	{
		name: "response-transformer", priority: 800, generated: true, role: editsResponse,
		run: handler.ResponseTransformer,
	},
	{name: "redirect", priority: 779, role: answers, generated: true, run: handler.Redirect},
	{name: "ai-request-transformer", priority: 777, role: edits},
	{name: "ai-prompt-template", priority: 773, role: edits},
	{name: "ai-prompt-decorator", priority: 772, role: edits},
	{name: "ai-prompt-guard", priority: 771, role: inspects},
	{name: "ai-proxy", priority: 770, role: answers},
	{name: "ai-response-transformer", priority: 768, earlier: 769, changedIn: 9, role: edits},
	{name: "standard-webhooks", priority: 760, role: inspects},
	{name: "aws-lambda", priority: 750, role: answers},
	{name: "azure-functions", priority: 749, role: answers},
	{name: "proxy-cache", priority: 100, role: editsResponse, run: handler.ProxyCache},
	{name: "opentelemetry", priority: 14, role: observes},
	{name: "prometheus", priority: 13, role: observes},
	{name: "http-log", priority: 12, role: observes},
	{name: "statsd", priority: 11, role: observes},
	{name: "datadog", priority: 10, role: observes},
	{name: "file-log", priority: 9, role: observes},
	{name: "udp-log", priority: 8, role: observes},
	{name: "tcp-log", priority: 7, role: observes},
	{name: "loggly", priority: 6, role: observes},
	{name: "syslog", priority: 4, role: observes},
	{name: "grpc-web", priority: 3, role: edits},
	{name: "request-termination", priority: 2, role: answers, generated: true, run: handler.RequestTermination},
	{name: "post-function", priority: -1000, role: runsCode},

	// Kong Enterprise only. Their priorities are in enterprise.txt.
	{name: "ace", role: authorizes},
	{name: "ai-mcp-oauth2", role: authenticates},
	{name: "ai-mcp-proxy", role: answers},
	{name: "ai-proxy-advanced", role: answers},
	{name: "ai-rate-limiting-advanced", role: limitsRate},
	{name: "ai-semantic-prompt-guard", role: inspects},
	{name: "app-dynamics", role: observes},
	{name: "application-registration", role: authorizes},
	{name: "canary", role: diverts},
	{name: "confluent", role: answers},
	{name: "confluent-consume", role: answers},
	{name: "datakit", role: answers},
	{name: "degraphql", role: rewrites},
	{name: "exit-transformer", role: edits},
	{name: "forward-proxy", role: diverts},
	{name: "graphql-proxy-cache-advanced", role: editsResponse},
	{name: "graphql-rate-limiting-advanced", role: limitsRate},
	{name: "header-cert-auth", role: authenticates},
	{name: "injection-protection", role: inspects},
	{name: "jq", role: edits},
	{name: "json-threat-protection", role: inspects},
	{name: "jwe-decrypt", role: inspects},
	{name: "jwt-signer", role: authenticates},
	{name: "kafka-consume", role: answers},
	{name: "kafka-log", role: observes},
	{name: "kafka-upstream", role: answers},
	{name: "key-auth-enc", role: authenticates},
	{name: "konnect-application-auth", role: authenticates},
	{name: "ldap-auth-advanced", role: authenticates},
	{name: "mocking", role: answers},
	{name: "mtls-auth", role: authenticates},
	{name: "oas-validation", role: inspects},
	{name: "oauth2-introspection", role: authenticates},
	{name: "opa", role: authorizes},
	{name: "openid-connect", role: authenticates},
	{name: "proxy-cache-advanced", role: editsResponse, run: handler.ProxyCache},
	{name: "rate-limiting-advanced", role: limitsRate, run: handler.RateLimitingAdvanced},
	{name: "request-callout", role: edits},
	{name: "request-transformer-advanced", role: rewrites},
	{name: "request-validator", role: inspects},
	{name: "response-transformer-advanced", role: editsResponse},
	{name: "route-by-header", role: diverts},
	{name: "route-transformer-advanced", role: diverts},
	{name: "saml", role: authenticates},
	{name: "service-protection", role: limitsRate},
	{name: "solace-consume", role: answers},
	{name: "solace-log", role: observes},
	{name: "solace-upstream", role: answers},
	{name: "statsd-advanced", role: observes},
	{name: "tls-handshake-modifier", role: observes},
	{name: "tls-metadata-headers", role: edits},
	{name: "upstream-oauth", role: edits}, // It authenticates Kong to the backend, not the client to Kong.
	{name: "upstream-timeout", role: observes},
	{name: "vault-auth", role: authenticates},
	{name: "websocket-size-limit", role: limitsRate},
	{name: "xml-threat-protection", role: inspects},
}

var traitsByName = sync.OnceValue(func() map[string]pluginTraits {
	byName := make(map[string]pluginTraits, len(pluginTable))
	for _, row := range pluginTable {
		byName[row.name] = row
	}
	return byName
})

func (p *Plugin) role() role { return traitsByName()[p.Name].role }

func (p *Plugin) isInTable() bool { return traitsByName()[p.Name].name != "" }

// Priority gives the plugin's place in the order, highest first, in the Kong for which atLeast holds.
func (p *Plugin) Priority(inEnterprise bool, atLeast func(major, minor int) bool) (priority int, known bool) {
	if inEnterprise {
		if priority, known := EnterprisePriority(p.Name, atLeast); known {
			return priority, true
		}
	}
	row := traitsByName()[p.Name]
	if row.changedIn != 0 && !atLeast(3, row.changedIn) {
		return row.earlier, true
	}
	return row.priority, row.priority != 0
}

// MayBeGenerated reports whether the controller makes plugins of this name.
func (p *Plugin) MayBeGenerated() bool { return traitsByName()[p.Name].generated }

// Answers reports whether the plugin answers requests itself, or sends them somewhere other than the route's backend.
func (p *Plugin) Answers() bool { return p.role() == answers }

// Handler returns what does the plugin's work on a request, or nil if that is not modelled.
func (p *Plugin) Handler() handler.Handler {
	run := traitsByName()[p.Name].run
	if run == nil {
		return nil
	}
	configured := run()
	text, _ := json.Marshal(p.Config)
	_ = json.Unmarshal(text, configured) // Kong refuses a plugin with a field of the wrong type.
	return configured
}

// IsModelled reports whether the plugin has a handler.
func (p *Plugin) IsModelled() bool { return traitsByName()[p.Name].run != nil }

// MayDo says in words what a plugin of this name may do, and whether that can change what becomes of a request.
func (p *Plugin) MayDo() (words string, matters bool) { return mayDo[p.role()], p.role() < limitsRate }

// Observes reports whether the plugin leaves requests and responses as they are.
func (p *Plugin) Observes() bool { return p.role() == observes }

// MayKeepOut reports whether the plugin may refuse some clients and let others in, by a rule that is not known.
func (p *Plugin) MayKeepOut() bool {
	return !p.IsModelled() && (p.role() == 0 || p.role() == authorizes || p.role() == runsCode)
}

// UnmodelledFields lists the fields of the config that are set, and that only Kong Enterprise's plugin has.
func (p *Plugin) UnmodelledFields(schemas Schemas) (names []string) {
	known := builtIn("plugins/" + p.Name).Child("config")
	chosen := schemas.Plugin(p.Name).Child("config").WithoutDefaults(p.Config)
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		isSet := !isEmpty(chosen[name]) && chosen[name] != false
		if isSet && known != nil && known.Child(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// IsOpaque reports whether the plugin may do anything: it runs the user's code, or open-source Kong does not have it.
func (p *Plugin) IsOpaque() bool { return p.role() == runsCode || builtIns()["plugins/"+p.Name] == nil }

// Authenticates reports whether the plugin is known to ask for credentials.
func (p *Plugin) Authenticates() bool { return p.role() == authenticates }

var authenticationWord = regexp.MustCompile(`(^|-)(auth|jwt|oauth2|oidc|openid|saml)(-|$)`)

// MayAuthenticate is like [Plugin.Authenticates], but guesses from the name of a plugin that is not known.
func (p *Plugin) MayAuthenticate() bool {
	return p.Authenticates() || !p.isInTable() && authenticationWord.MatchString(p.Name)
}

// MayIdentify reports whether the plugin may tell later ones who the consumer is.
func (p *Plugin) MayIdentify() bool {
	return p.role() == identifies || p.MayAuthenticate() || p.IsOpaque()
}

// Authorizes reports whether the plugin refuses requests by their consumer, or by a policy.
func (p *Plugin) Authorizes() bool { return p.role() == authorizes }

// LimitsAddresses reports whether the plugin refuses requests by the client's address.
func (p *Plugin) LimitsAddresses() bool { return p.role() == limitsAddresses }

// Restricts reports whether the plugin, as it is configured, lets only some clients in, other than by authentication.
// A list of addresses to deny does not count, since anyone else gets in.
func (p *Plugin) Restricts() bool {
	allowed, _ := p.Config["allow"].([]any)
	return p.Authorizes() || p.LimitsAddresses() && len(allowed) > 0
}

// Guards reports whether the plugin is for authentication or access control, whatever its config.
func (p *Plugin) Guards() bool { return p.MayAuthenticate() || p.Authorizes() || p.LimitsAddresses() }

var guardHint = regexp.MustCompile(
	`(?i)auth|jwt|oidc|openid|saml|sso|login|acl|mtls|ldap|opa\b|key|token|ip-restrict|allowlist|whitelist|rbac`)

// MayGuard is like [Plugin.Guards], but guesses more freely from a name that is not known. That name may be a missing
// KongPlugin's, where a false alarm costs less than an open route.
func (p *Plugin) MayGuard() bool {
	return p.Guards() || !p.isInTable() && guardHint.MatchString(p.Name)
}
