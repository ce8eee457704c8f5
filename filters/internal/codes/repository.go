package codes

import "github.com/kicdump/kicdump/pipeline"

// What a repository leaves open.
var (
	LeftOut = define(warning, "left-out",
		"A chart, a HelmRelease, a remote base or the like was not read, so its objects were not checked.",
		"Render it, and add the output with another -f.",
		pipeline.AboutFiles, pipeline.Listing)
	FileBroken = define(dropped, "file-broken",
		"A file does not parse, or a kustomization does not build. It is a warning if no routing object is in it.",
		"Correct it, or leave it out with --exclude.",
		pipeline.AboutFiles)
	MadeElsewhere = define(warning, "made-elsewhere",
		"Manifests refer to objects that they do not hold, and that are taken to exist. "+
			"It is info if something in them makes those.",
		"If they exist, list them under elsewhere in .kicdump.yaml. If the input is all there is, pass --strict.",
		pipeline.Listing)
	VariableUnset = define(warning, "variable-unset",
		"A field holds a variable whose value is not in the input, so its default or a stand-in is used, unjudged.",
		"Give it a value in the postBuild of its Flux Kustomization, "+
			"or substitute first: envsubst | kicdump check -f -",
		pipeline.Listing)
	UnusedInvalid = define(warning, "unused-invalid",
		"No route in the manifests names a plugin yet, and Kong would refuse it.",
		"Correct it; the controller's admission webhook refuses it too.")
)
