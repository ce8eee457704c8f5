package codes

import "github.com/kicdump/kicdump/pipeline"

// What goes wrong between a client, a load balancer and Kong.
var (
	ListenMismatch = define(warning, "listen-mismatch",
		"A port of the proxy Service and Kong's listen behind it disagree on TLS or the PROXY protocol, "+
			"or Kong does not listen there.",
		"Make the Service's annotations and targetPort agree with Kong's proxy_listen and stream_listen.",
		pipeline.StopsRequests)
	ListenMissing = define(warning, "listen-missing",
		"A TCP, TLS or UDP rule is for a port that Kong does not listen on.",
		"Add the port to Kong's stream_listen and to its proxy Service; in Kong's chart, proxy.stream does both.")
	ClientHidden = define(warning, "client-hidden",
		"A plugin goes by the client's address, and Kong sees only that of a load balancer or a node.",
		"Have the load balancer pass the address on, and set Kong's trusted_ips and real_ip_header.")
	AdminExposed = define(warning, "admin-exposed",
		"A route leads to Kong's Admin API, with no authentication and no limit on addresses.",
		"Remove the route, or give it an authentication plugin. "+
			"Whoever reaches the Admin API can read every secret, and replace the config.")
	ChallengeBlocked = define(warning, "challenge-blocked",
		"A plugin refuses the requests with which an ACME server checks a host, so no certificate is issued.",
		"Put the plugin on each route that needs it in place of making it global, or use the DNS-01 challenge.")
	PlainTwin = define(warning, "plain-twin",
		"A route is only for https, and another with the same match accepts plain HTTP.",
		"Remove one. Kong chooses between them without regard to the scheme.",
		pipeline.GoesByIDs)
	WebhookForeign = define(warning, "webhook-foreign",
		"The admission webhook of another Kong release judges this controller's plugins.",
		"Give each release's webhook a namespaceSelector or an objectSelector.")
)
