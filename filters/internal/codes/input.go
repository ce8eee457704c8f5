package codes

import "github.com/kicdump/kicdump/pipeline"

// What is wrong with the input.
var (
	ObjectUnreadable = define(dropped, "object-unreadable",
		"An object has a field of the wrong type, no name, or an API version that clusters no longer serve.",
		"Correct it; the API server would reject it too.", pipeline.HidesChanges)
	ObjectRefused = define(dropped, "object-refused",
		"An API server would not store an object, so the controller never sees it. It is translated all the same.",
		"Correct it. kubectl apply --dry-run=server checks all of the API server's rules.")
	ObjectRepeated = define(dropped, "object-repeated",
		"The input has two different objects of one name.",
		"Rename or remove one. To try one in place of the other, pass it with --overlay.", pipeline.HidesChanges)
	FieldUnknown = define(warning, "field-unknown",
		"A manifest has a field that its kind does not.",
		"Check its spelling and indentation; the API server rejects or drops it.")
	NotRead = define(warning, "not-read",
		"A kind could not be read, so the result is partial.",
		"Collect it and run again.",
		pipeline.InEachSummary)
	ReferenceUnknown = define(info, "reference-unknown",
		"An object references another that could not be read, so that one is unknown rather than missing.",
		"The config differs from the controller's here. Give kicdump access to the object, and run again.",
		pipeline.Uncertain)
)
