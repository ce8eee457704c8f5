package codes

import "github.com/kicdump/kicdump/pipeline"

// What translation leaves out or alters.
var (
	ServiceMissing = define(dropped, "service-missing",
		"A backend's Service or KongServiceFacade does not exist.",
		"Create it, or correct the name.")
	PortMissing = define(dropped, "port-missing",
		"A backend's Service does not have the port that is asked for.",
		"Use one of the Service's ports.",
		pipeline.NoTargets)
	SecretMissing = define(dropped, "secret-missing",
		"A referenced Secret or ConfigMap does not exist, or does not have the key.",
		"Create it, or correct the name.")
	PluginMissing = define(dropped, "plugin-missing",
		"A route, service or consumer is live without a plugin that it references.",
		"Create the KongPlugin in that namespace, or correct the name.")
	AuthMissing = define(dropped, "auth-missing",
		"A route or service is live without a plugin that may be its authentication or access control.",
		"Treat it as open to anyone until the plugin is fixed.",
		pipeline.PerObject)
	ReferenceMissing = define(dropped, "reference-missing",
		"A referenced policy, KongIngress, consumer group or other object does not exist.",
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
		"Objects have the same name, host or ID, so one or all of them are left out.",
		"Keep one, or make them differ.")
	PluginUnusable = define(dropped, "plugin-unusable",
		"A plugin's config cannot be built, so the objects that reference it are live without it.",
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
		"A Secret or ConfigMap does not contain a usable certificate.",
		"Put a PEM certificate in tls.crt, and its key in tls.key.")
	EntityUnusable = define(dropped, "entity-unusable",
		"A KongCustomEntity, KongVault or KongLicense cannot be made into an entity.",
		"Correct the object.")
)
