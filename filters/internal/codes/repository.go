package codes

import "github.com/kicdump/kicdump/pipeline"

// What a repository leaves open.
var (
	LeftOut = define(warning, "left-out",
		"A chart, a HelmRelease, a remote base or a similar source was not read, so its objects were not checked.",
		"Render it, and add the output with another -f.",
		pipeline.AboutFiles, pipeline.Listing)
	FileBroken = define(dropped, "file-broken",
		"A file does not parse, or a kustomization does not build. It is a warning if no routing object is in it.",
		"Correct it, or leave it out with --exclude.",
		pipeline.AboutFiles, pipeline.HidesChanges)
	MadeElsewhere = define(warning, "made-elsewhere",
		"The manifests reference objects that they do not contain, which are assumed to exist. "+
			"The severity is info if something in the manifests creates those objects.",
		"If they exist, list them under elsewhere in .kicdump.yaml. If the input is complete, pass --strict.",
		pipeline.Listing)
	VariableUnset = define(warning, "variable-unset",
		"A field has a variable whose value is not in the input. Its default or a placeholder is used, "+
			"and the field is not checked.",
		"Give it a value in the postBuild of its Flux Kustomization, "+
			"or substitute first: envsubst | kicdump check -f -",
		pipeline.Listing)
	UnusedInvalid = define(warning, "unused-invalid",
		"Kong would reject a plugin that no route in the manifests references yet.",
		"Correct it; the controller's admission webhook rejects it too.")
)
