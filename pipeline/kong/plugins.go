package kong

// A pluginTraits is what kicdump knows of the plugins of one name.
type pluginTraits struct {
	name string
	// Plugins run from the highest priority down. It is 0 where open-source Kong has no such plugin.
	priority int
	// earlier is the priority before the minor version changedIn of Kong 3.
	earlier, changedIn int

	role role
	// generated is set if the controller makes such plugins, for a filter or an annotation.
	generated bool
}

// A role is what a plugin may do to a request. The zero value stands for anything that no rule asks about.
type role int

const (
	authenticates   role = iota + 1 // It refuses a request without valid credentials.
	identifies                      // It may find the consumer, but refuses no request.
	authorizes                      // It refuses a request by its consumer, or by a policy.
	limitsAddresses                 // It refuses a request by the client's address.
	answers                         // It answers, or sends the request somewhere other than the route's backend.
	rewrites                        // It may change the path or the Host header.
	runsCode                        // It runs the user's Lua.
)

// pluginTable is the one place that says what a plugin does. Everything else asks a method of [Plugin].
var pluginTable = []pluginTraits{
	{name: "pre-function", priority: 1000000, role: runsCode},
	{name: "correlation-id", priority: 100001, earlier: 1, changedIn: 9},
	{name: "zipkin", priority: 100000},
	{name: "bot-detection", priority: 2500},
	{name: "cors", priority: 2000},
	{name: "session", priority: 1900, role: identifies},
	{name: "acme", priority: 1705},
	{name: "jwt", priority: 1450, role: authenticates},
	{name: "oauth2", priority: 1400, role: authenticates},
	{name: "key-auth", priority: 1250, role: authenticates},
	{name: "ldap-auth", priority: 1200, role: authenticates},
	{name: "basic-auth", priority: 1100, role: authenticates},
	{name: "hmac-auth", priority: 1030, role: authenticates},
	{name: "grpc-gateway", priority: 998},
	{name: "ip-restriction", priority: 990, role: limitsAddresses},
	{name: "request-size-limiting", priority: 951},
	{name: "acl", priority: 950, role: authorizes},
	{name: "rate-limiting", priority: 910},
	{name: "response-ratelimiting", priority: 900},
	{name: "request-transformer", priority: 801, role: rewrites, generated: true},
	{name: "response-transformer", priority: 800, generated: true},
	{name: "redirect", priority: 779, role: answers, generated: true},
	{name: "ai-request-transformer", priority: 777},
	{name: "ai-prompt-template", priority: 773},
	{name: "ai-prompt-decorator", priority: 772},
	{name: "ai-prompt-guard", priority: 771},
	{name: "ai-proxy", priority: 770, role: answers},
	{name: "ai-response-transformer", priority: 768, earlier: 769, changedIn: 9},
	{name: "standard-webhooks", priority: 760},
	{name: "aws-lambda", priority: 750, role: answers},
	{name: "azure-functions", priority: 749, role: answers},
	{name: "proxy-cache", priority: 100},
	{name: "opentelemetry", priority: 14},
	{name: "prometheus", priority: 13},
	{name: "http-log", priority: 12},
	{name: "statsd", priority: 11},
	{name: "datadog", priority: 10},
	{name: "file-log", priority: 9},
	{name: "udp-log", priority: 8},
	{name: "tcp-log", priority: 7},
	{name: "loggly", priority: 6},
	{name: "syslog", priority: 4},
	{name: "grpc-web", priority: 3},
	{name: "request-termination", priority: 2, role: answers, generated: true},
	{name: "post-function", priority: -1000, role: runsCode},

	// Kong Enterprise only. Their priorities are in enterprise.txt.
	{name: "ai-mcp-oauth2", role: authenticates},
	{name: "header-cert-auth", role: authenticates},
	{name: "jwt-signer", role: authenticates},
	{name: "key-auth-enc", role: authenticates},
	{name: "konnect-application-auth", role: authenticates},
	{name: "ldap-auth-advanced", role: authenticates},
	{name: "mtls-auth", role: authenticates},
	{name: "oauth2-introspection", role: authenticates},
	{name: "opa", role: authorizes},
	{name: "openid-connect", role: authenticates},
	{name: "saml", role: authenticates},
	{name: "upstream-oauth"}, // It authenticates Kong to the backend, not the client to Kong.
	{name: "vault-auth", role: authenticates},
}
