package server

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A reply is what the report's form gets. It is only for the page of the same build, whose served.js has these types.
type reply struct {
	Answers []formAnswer `json:"answers"`
	Notes   []string     `json:"notes,omitempty"`
}

type formAnswer struct {
	Request string `json:"request"`
	// Route and Owner find the route on the page.
	Route *string    `json:"route"`
	Owner object.Ref `json:"owner,omitzero"`
	// Brief is drawn as that of a sample is, and Rows are what kicdump route prints.
	Brief any        `json:"brief"`
	Rows  []view.Row `json:"rows"`
}

// inFormsWords turns advice for the command line into advice for the form, which has one request and no flags.
var inFormsWords = strings.NewReplacer(
	"with --from", `under "Client address"`,
	"with --consumer NAME", `with a name under "Consumer"`,
	"with --consumer", `with a name under "Consumer"`,
	"-H 'Host: NAME'", `Host: NAME under "Headers"`,
	"kicdump explain kongconsumer '*'", `the tab "Consumers"`,
	"request 1: ", "",
)

func replyOf(basis dump.TrafficBasis, answers []*dump.Answer) reply {
	r := reply{Notes: slices.Concat(basis.NotLive, basis.Notes)}
	for _, a := range answers {
		a.Unknown = inFormsWords.Replace(a.Unknown)
		one := formAnswer{Request: view.RequestLine(a), Route: a.Route, Rows: view.RowsOf(a, basis.Rejected)}
		for i, row := range one.Rows {
			one.Rows[i].Text = inFormsWords.Replace(row.Text)
		}
		if a.Winner != nil {
			one.Owner = a.Winner.Object
		}
		if !basis.Rejected || a.Live != nil || a.Fallback != nil {
			a.LastGood = nil // It is not what Kong serves, and the rows have it.
		}
		brief := a.Brief(false)
		for i, live := range brief.Live {
			if brief.Live[i].Unknown = inFormsWords.Replace(live.Unknown); brief.Live[i].Unknown == brief.Unknown {
				brief.Live[i].Unknown = ""
			}
		}
		for i, remark := range brief.Trace {
			brief.Trace[i].Text = inFormsWords.Replace(remark.Text)
		}
		one.Brief = brief
		r.Answers = append(r.Answers, one)
	}
	return r
}
