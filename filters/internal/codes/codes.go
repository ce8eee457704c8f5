// Package codes is the catalogue of findings. A code's name and meaning never change.
//
// Each concern has a file. A code joins the catalogue by being defined, in whichever file, and needs a case
// that raises it. The cases here are for the codes that only the readers report.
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
