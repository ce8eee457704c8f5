// Package codes is the catalogue of findings. A code's name and meaning never change.
package codes

import "github.com/kicdump/kicdump/pipeline"

// All lists every code.
var All []*pipeline.Code

func define(severity pipeline.Severity, name, doc, hint string) *pipeline.Code {
	code := &pipeline.Code{Name: name, Severity: severity, Doc: doc, Hint: hint}
	All = append(All, code)
	return code
}

const (
	rejected = pipeline.Rejected
	dropped  = pipeline.Dropped
	warning  = pipeline.Warning
	info     = pipeline.Info
)

// What is wrong with the input.
var (
	ObjectUnreadable = define(dropped, "object-unreadable",
		"An object has a field of the wrong type, no name, or an API version that clusters no longer serve.",
		"Correct it; the API server would refuse it too.")
	ObjectRepeated = define(dropped, "object-repeated",
		"The input has two different objects of one name.",
		"Rename or remove one. To try one in place of the other, pass it with --overlay.")
	FieldUnknown = define(warning, "field-unknown",
		"A manifest has a field that its kind does not.",
		"Check its spelling and indentation; the API server refuses or drops it.")
	NotRead = define(warning, "not-read",
		"A kind could not be read, so the result is partial.",
		"Collect it and run again.")
	ReferenceUnknown = define(info, "reference-unknown",
		"An object refers to one that could not be read. Nothing is concluded from its absence.",
		"The config differs from the controller's here. Make the object readable for the full picture.")
)

// Why the controller does not hold an object.
var (
	OtherController = define(info, "other-controller",
		"An object belongs to another controller.",
		"Nothing to do, unless that is a surprise.")
	BeingDeleted = define(info, "being-deleted",
		"An object is being deleted, so the controller has let go of it.",
		"If it lingers, look at its finalizers.")
	Unused = define(info, "unused",
		"Nothing that reaches Kong refers to a plugin or policy.",
		"Name it in an annotation, or delete it.")
	NotWatched = define(dropped, "not-watched",
		"An object of this controller's class is in a namespace that it does not watch.",
		"Add the namespace to the controller's --watch-namespace, or move the object.")
	KindDisabled = define(dropped, "kind-disabled",
		"A flag or a feature gate keeps the controller from reading an object's kind.",
		"Turn it on in the controller.")
	ClassMissing = define(dropped, "class-missing",
		"An object names no class, and the controller's is not the default.",
		"Give it the controller's class.")
	ClassMismatch = define(dropped, "class-mismatch",
		"An object names a class that looks like a mistake for the controller's, or a GatewayClass that does not exist.",
		"Correct the class.")
	GatewayNotAccepted = define(dropped, "gateway-not-accepted",
		"A Gateway of this controller is not accepted, or not programmed.",
		"Unless an operator manages it, annotate its GatewayClass with konghq.com/gatewayclass-unmanaged: \"true\".")
	ListenerUnusable = define(dropped, "listener-unusable",
		"A listener cannot be programmed, so no route attaches to it.",
		"Correct the listener.")
	RouteNotAttached = define(dropped, "route-not-attached",
		"No listener of this controller takes a route.",
		"Change the route's parentRefs or hostnames, or the listener's allowedRoutes.")
	ParentRefused = define(warning, "parent-refused",
		"A route is live, but one of its parents does not take it.",
		"Correct that parentRef, or remove it.")
	HostnameDropped = define(warning, "hostname-dropped",
		"An HTTPRoute is live without one of its hostnames, which no listener serves.",
		"Add a listener for it, or remove it from the route.")
	StatusStale = define(warning, "status-stale",
		"An object's recorded status disagrees with what a running controller would conclude.",
		"Check that the controller is running and leads, and that kicdump was given its flags.")
	PolicyRefused = define(dropped, "policy-refused",
		"The controller does not accept a BackendTLSPolicy, so traffic to its Service is not verified or encrypted.",
		"Correct the policy.")
)

// What translation leaves out or alters.
var (
	ServiceMissing = define(dropped, "service-missing",
		"A backend's Service or KongServiceFacade is not there.",
		"Create it, or correct the name.")
	PortMissing = define(dropped, "port-missing",
		"A backend's Service does not have the port that is asked for.",
		"Use one of the Service's ports.")
	SecretMissing = define(dropped, "secret-missing",
		"A Secret or ConfigMap that is referred to is not there, or lacks the key.",
		"Create it, or correct the name.")
	PluginMissing = define(dropped, "plugin-missing",
		"A route, service or consumer is live without a plugin that it names.",
		"Create the KongPlugin in that namespace, or correct the name.")
	AuthMissing = define(dropped, "auth-missing",
		"A route or service is live without a plugin that may be its authentication or access control.",
		"Treat it as open to anyone until the plugin is back.")
	ReferenceMissing = define(dropped, "reference-missing",
		"A policy, KongIngress, consumer group or other object that is referred to is not there.",
		"Create it, or correct the name.")
	GrantMissing = define(dropped, "grant-missing",
		"A reference across namespaces has no ReferenceGrant.",
		"Create the ReferenceGrant.")
	Unsupported = define(dropped, "unsupported",
		"An object uses something that the controller cannot translate, so it or a part of it is left out.",
		"Remove it, or use a KongPlugin instead.")
	FieldIgnored = define(warning, "field-ignored",
		"The controller translates an object as if one of its fields were not there.",
		"Remove it, or use a KongPlugin instead.")
	AnnotationIgnored = define(warning, "annotation-ignored",
		"An annotation has no effect: its name, its value or the object that it is on is wrong.",
		"Correct it, or remove it.")
	AnnotationsDiffer = define(dropped, "annotations-differ",
		"The Services behind one rule differ in their konghq.com annotations, so the rule is left out.",
		"Give all of them the same konghq.com annotations.")
	ConflictLost = define(dropped, "conflict-lost",
		"Objects claim one name, host or ID, and one or all of them lose.",
		"Keep one, or make them differ.")
	PluginUnusable = define(dropped, "plugin-unusable",
		"A plugin's config cannot be built, so what names it is live without it.",
		"Correct the plugin, or its Secret.")
	ConsumerUnusable = define(dropped, "consumer-unusable",
		"A KongConsumer has neither a username nor a custom ID.",
		"Give it a username.")
	CredentialUnusable = define(dropped, "credential-unusable",
		"A Secret cannot be made into a credential.",
		"Correct the Secret.")
	CredentialConflict = define(dropped, "credential-conflict",
		"Credentials share a key, username or client ID, so every consumer that has one is left out.",
		"Give each credential a value of its own.")
	CertificateUnusable = define(dropped, "certificate-unusable",
		"A Secret or ConfigMap does not hold a usable certificate.",
		"Put a PEM certificate in tls.crt, and its key in tls.key.")
	EntityUnusable = define(dropped, "entity-unusable",
		"A KongCustomEntity, KongVault or KongLicense cannot be made into an entity.",
		"Correct the object.")
)

// What Kong says.
var (
	Invalid = define(rejected, "invalid",
		"A value breaks Kong's schema.",
		"Correct the value.")
	Duplicate = define(rejected, "duplicate",
		"Entities share a name, ID or key that Kong needs to be unique.",
		"Rename or remove all but one.")
	Dangling = define(rejected, "dangling",
		"An entity refers to one that Kong cannot find.",
		"Remove the reference, or supply what it refers to.")
	EnterpriseOnly = define(rejected, "enterprise-only",
		"The config has something that only Kong Enterprise takes.",
		"Remove it. If Kong is Enterprise, pass its four-part version with --kong-version.")
	PluginNotEnabled = define(rejected, "plugin-not-enabled",
		"A plugin is not among those that the gateway has enabled.",
		"Correct its name, or add it to KONG_PLUGINS.")
	Unverified = define(warning, "unverified",
		"Kong may refuse this, but kicdump cannot know: it has no schema, or Kong is of another version or edition.",
		"Give Kong's own schemas with --schemas, or run against the cluster.")
	Fallback = define(warning, "fallback",
		"FallbackConfiguration is on, so the controller answers a rejection by leaving out the culprit and all that depends on it.",
		"Correct the culprit to bring these back.")
)

// What hurts later.
var (
	NoEndpoints = define(warning, "no-endpoints",
		"A Service has no ready endpoint, so Kong answers 503.",
		"Check the Service's selector, and that its pods are ready.")
	PathLiteral = define(warning, "path-literal",
		"A path looks like a regular expression, but is matched literally.",
		"In an Ingress, start it with /~ and set pathType: ImplementationSpecific. In an HTTPRoute, use type: RegularExpression.")
	RouteShadowed = define(warning, "route-shadowed",
		"Routes to different backends have the same match, so only one gets the traffic.",
		"Remove one, or make the matches differ.")
	CertificateExpiring = define(warning, "certificate-expiring",
		"A certificate has expired, or does within 14 days.",
		"Renew it.")
	Flapping = define(warning, "flapping",
		"The controller's result depends on map order, so it posts now one config and now another. kicdump shows one of them.",
		"Remove the ambiguity; each change of config rebuilds Kong's router.")
	ConfigLarge = define(warning, "config-large",
		"The config is near or over the 10 MB that Kong's Admin API takes by default.",
		"Raise nginx_admin_client_max_body_size in Kong, unless that is done.")
	Deprecated = define(info, "deprecated",
		"An object uses something that later controllers no longer have.",
		"Move to its replacement.")
)
