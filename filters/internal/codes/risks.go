package codes

// What hurts later.
var (
	NoEndpoints = define(warning, "no-endpoints",
		"A Service has no ready endpoint, so Kong answers 503.",
		"Check the Service's selector, and that its pods are ready.")
	PathLiteral = define(warning, "path-literal",
		"A path looks like a regular expression, but is matched literally.",
		"Use a prefix if you can. A regular expression starts with /~ in an Ingress, "+
			"and has type: RegularExpression in an HTTPRoute.")
	RouteShadowed = define(warning, "route-shadowed",
		"Routes to different backends have the same match, so only one gets the traffic.",
		"Remove one, or make the matches differ.")
	CertificateExpiring = define(warning, "certificate-expiring",
		"A certificate has expired, or does within 14 days.",
		"Renew it.")
	Flapping = define(warning, "flapping",
		"The controller's result depends on map order, so it switches between different configs. "+
			"kicdump shows one of them.",
		"Remove the ambiguity; each change of config rebuilds Kong's router.")
	ConfigLarge = define(warning, "config-large",
		"The config is near or over the 10 MB that Kong's Admin API accepts by default.",
		"Raise nginx_admin_client_max_body_size in Kong, unless that is done.")
	Deprecated = define(info, "deprecated",
		"An object uses something that later controllers no longer have.",
		"Move to its replacement.")
)
