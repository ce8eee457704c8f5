// Package codes is the catalog of findings. A code's name and meaning never change.
//
// Each concern has a file. A code joins the catalog by being defined, in whichever file, and needs a case
// that raises it. The cases here are for the codes that only the readers report.
package codes

import "github.com/kicdump/kicdump/pipeline"

// All lists every code.
var All []*pipeline.Code

func define(severity pipeline.Severity, name, doc, hint string, traits ...pipeline.Trait) *pipeline.Code {
	code := pipeline.Define(pipeline.Code{Name: name, Severity: severity, Doc: doc, Hint: hint})
	for _, trait := range traits {
		code.Traits |= trait
	}
	All = append(All, code)
	return code
}

// doubting gives a code its [pipeline.Code.Doubt].
func doubting(doubt string, code *pipeline.Code) *pipeline.Code {
	code.Doubt = doubt
	return code
}

const (
	rejected = pipeline.Rejected
	dropped  = pipeline.Dropped
	warning  = pipeline.Warning
	info     = pipeline.Info
)
