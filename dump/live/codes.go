package live

import "github.com/kicdump/kicdump/pipeline"

const someSettings = "some of the controller's settings"

var (
	notDiscovered = pipeline.Define(pipeline.Code{
		Name: "not-discovered", Severity: pipeline.Info, Traits: pipeline.AlwaysListed, Doubt: someSettings,
		Doc:  "The controller, one of its settings, or its gateway could not be found, so defaults are used.",
		Hint: "Give the controller's flags, --kong-version and --router-flavor yourself.",
	})
	// SettingUnknown is for a setting of the controller's whose default is assumed.
	SettingUnknown = pipeline.Define(pipeline.Code{
		Name: "setting-unknown", Severity: pipeline.Warning, Doubt: someSettings,
		Doc:  "A controller setting cannot be determined, or comes from a Secret, so its default is used.",
		Hint: "Give the controller's flags yourself.",
	})
)

// Codes returns the codes of the findings that this package reports. Do not edit them.
func Codes() []*pipeline.Code {
	return []*pipeline.Code{notDiscovered, SettingUnknown}
}
