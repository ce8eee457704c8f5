package codes

import "github.com/kicdump/kicdump/pipeline"

// What Kong takes, and that does to traffic what few people mean.
var (
	RouteOvertaken = define(warning, "route-overtaken",
		"A broad route gets requests that were meant for a more specific route to another backend.",
		"Narrow the broad route, so that it no longer matches them.",
		pipeline.GoesByIDs)
	RouteTie = define(warning, "route-tie",
		"Routes to different backends match a request equally well, so their IDs or their order decide.",
		"Make the matches differ.",
		pipeline.GoesByIDs)
	PathParameter = define(warning, "path-parameter",
		"A path has a {parameter}, a :parameter or a final *, which Kong matches as plain text.",
		"Remove that part and all that follows it, and use the rest as a prefix. A prefix matches every path below it.")

	AuthIdle = define(warning, "auth-idle",
		"An authentication or access control plugin does not run: it is disabled, or is for other protocols.",
		"Fix the plugin, or remove it if the route is meant to be open.")
	AuthBypassed = define(warning, "auth-bypassed",
		"A route without authentication lies under a path that has it. Plugins do not pass from route to route.",
		"Add the same plugins to this route, unless it is meant to be public.")
	AuthForeign = define(warning, "auth-foreign",
		"A route relies on another controller's annotation for authentication or access control, "+
			"and Kong does not read it.",
		"Add the Kong plugin that does the job.")

	AnnotationForeign = define(warning, "annotation-foreign",
		"An annotation is another controller's, and nothing does its job in Kong.",
		"Remove it, unless another controller serves this object too.")
	AnnotationRetired = define(warning, "annotation-retired",
		"An annotation is one that Kong's controller no longer reads, or its prefix is not quite konghq.com.",
		"Use today's annotation.")

	BackendProtocol = define(warning, "backend-protocol",
		"Kong speaks another protocol to a Service than its port or its route suggests.",
		"Set konghq.com/protocol on the Service to what its pods speak.")
	HostPreserved = define(warning, "host-preserved",
		"A backend that expects a Host header of its own gets the client's.",
		"Set konghq.com/preserve-host: \"false\" on the Ingress or the route. That applies to all of its rules.")
	BackendAbsent = define(warning, "backend-absent",
		"A rule has no backend that receives traffic, and no plugin answers instead, so Kong answers 503.",
		"Give the rule a backend, or remove it.")
	RegexTooSlow = define(warning, "regex-too-slow",
		"Regular expressions that backtrack have used up kicdump's time for them, so a route was not checked.",
		"Remove nested repeats such as (a*)*, which are slow in Kong too. Without lookaround, there is no time limit.")

	CORSPreflight = define(warning, "cors-preflight",
		"A route has the cors plugin, but a browser's preflight request does not get its answer.",
		"Let the route match OPTIONS.")
	PluginScope = define(warning, "plugin-scope",
		"A plugin runs on more traffic, or on less, than its object suggests.",
		"List the plugin in konghq.com/plugins on only the objects that should have it.")
	ACLWithoutAuth = define(warning, "acl-without-auth",
		"A route has the acl plugin, and no plugin that says who the consumer is, so every request gets 401.",
		"Add an authentication plugin, such as key-auth.")
	ACLGroupEmpty = define(warning, "acl-group-empty",
		"An acl plugin allows a group that no consumer is in.",
		"Correct the name, or give a consumer a Secret with the label konghq.com/credential: acl and that group.")
	CORSOrigin = define(warning, "cors-origin",
		"An origin of the cors plugin is written so that it does not match what a browser sends.",
		"Write it as a browser does, such as https://app.example.com, or as a regular expression.")
	PluginTwice = define(warning, "plugin-twice",
		"A route has two plugins of one name in the same scope, and Kong runs only one.",
		"Do both jobs in one: with filters alone, or in the KongPlugin alone.")
	CredentialNewline = define(warning, "credential-newline",
		"A key, password or group ends in a newline, so it does not match what a client sends.",
		"Make the Secret again without it: with printf or echo -n, or with |- in YAML.")
	PortUndeclared = define(warning, "port-undeclared",
		"A Service's targetPort is not among the ports that its pods declare.",
		"Correct the targetPort. If the pods do listen there, declare the port in their containers.")
	MeshBypassed = define(warning, "mesh-bypassed",
		"Kong has the sidecar of a service mesh, and sends to the addresses of pods, not to their Service.",
		"Annotate each Service with ingress.kubernetes.io/service-upstream: \"true\", "+
			"or set serviceUpstream in the class's IngressClassParameters.")
	TemplateName = define(warning, "template-name",
		"A template of request-transformer reads a name that its sandbox does not have.",
		"It has headers, query_params, uri_captures, shared and type, "+
			"unless Kong's untrusted_lua settings give it more.")

	TLSOffloaded = define(warning, "tls-offloaded",
		"Port 443 leads to Kong's plain port, so an https-only route sees no request as HTTPS.",
		"If the load balancer sends X-Forwarded-Proto, list its addresses, and no others, in Kong's trusted_ips. "+
			"If not, let these routes accept http too, and redirect at the load balancer.")
	RedirectDowngrade = define(warning, "redirect-downgrade",
		"A redirect on an HTTPS listener leads to plain HTTP, where Gateway API would keep the request's scheme.",
		"Add scheme: https to the redirect.")
	HostnameIgnored = define(warning, "hostname-ignored",
		"A GRPCRoute has no hostnames, and the controller does not give it those of its listeners.",
		"Add the hostnames to the route.")
	CertificateMismatch = define(warning, "certificate-mismatch",
		"Kong serves a host a certificate that is not for that host.",
		"Use a certificate that is valid for the host.")
	SNIWithoutTLS = define(warning, "sni-without-tls",
		"A TCPIngress rule has a host, which only a TLS connection can match, and nothing says that it is for TLS.",
		"For plain TCP, remove the host and give the rule a port of its own. For TLS, list the host in spec.tls.")
)
