package codes

import "github.com/kicdump/kicdump/pipeline"

// What depends on the versions of the controller and of Kong.
var (
	Approximated = doubting("how this version of the controller differs",
		define(warning, "approximated",
			"The controller is not a release that kicdump knows exactly, so the nearest known release is used.",
			"Small differences from Kong's config may come from that. Give the exact release with "+
				"--controller-version.",
			pipeline.AboutVersions))
	KongApproximated = doubting("how this Kong differs from the nearest known version",
		define(info, "kong-approximated",
			"kicdump has no schemas for this version of Kong, so it uses the schemas and rules of another version.",
			"Kong may accept or reject different configs. For the plugins, give its own schemas with --schemas, "+
				"or read the cluster.",
			pipeline.AboutVersions))
	NotRecorded = define(info, "not-recorded",
		"kicdump follows the source or documentation of this version of the controller, Kong Operator or Kong, "+
			"and is not tested against the real program.",
		"Small differences from the real config or verdict may come from that.",
		pipeline.AboutVersions, pipeline.Untested)
	OperatorUnchecked = define(warning, "operator-unchecked",
		"An object is not checked: a Konnect kind, or Kong Operator's Gateway in a run for the standalone controller.",
		"Check them in a run of their own, with --controller-version operator.")
	OperatorRefuses = doubting("whether Kong Operator serves all of this",
		define(warning, "operator-refuses",
			"By its source code, Kong Operator would not set up a Gateway, attach a route or see a Secret.",
			"Add the object that it needs, unless that is deployed from elsewhere.", pipeline.HidesChanges))
	FieldDeprecated = define(warning, "field-deprecated",
		"A plugin's config has a field that this Kong has deprecated, or no longer publishes.",
		"Move to its replacement before Kong drops it.")
	HTTPSOnly = define(warning, "https-only",
		"Routes set no protocols, and from Kong 3.14 on that means https only: plain HTTP gets a 426.",
		"To serve plain HTTP too, annotate them with konghq.com/protocols: http,https.")
	VerificationOff = define(warning, "verification-off",
		"A service or plugin turns off the check of a TLS certificate, which Kong rejects by default from 3.14 on.",
		"Turn the check on, or run Kong with tls_certificate_verify=off.")
)
