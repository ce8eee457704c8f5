package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/verdict"
)

// A RoutingTable lists routes.
type RoutingTable struct {
	dump.TrafficBasis
	Routes []*dump.RouteFacts `json:"routes"`
}

// Text prints a route to a line.
func (t RoutingTable) Text(p *terminal.Printer) {
	printRefusal(p, t.TrafficBasis)
	rows := [][]string{{"HOST", "PATH", "ONLY", "AUTH", "BACKEND", "OBJECT"}}
	for _, route := range t.Routes {
		rows = append(rows, []string{
			anyOr(route.Conditions.Hosts), anyOr(route.Conditions.Paths), otherConditions(route),
			authCell(route), backendCell(route), route.Object.String(),
		})
	}
	if len(t.Routes) > 0 && t.Routes[0].Gateway != "" {
		rows[0] = append(rows[0], "GATEWAY")
		for i, route := range t.Routes {
			rows[i+1] = append(rows[i+1], route.Gateway)
		}
	}
	printTable(p, rows)
	printBasis(p, t.TrafficBasis)
	p.Line(terminal.Bold, "%s.", verdict.Count(len(t.Routes), "route"))
}

// A Tally sums up the requests of a log.
type Tally struct {
	dump.TrafficBasis
	dump.Tally
}

// Text prints an outcome to a line.
func (t Tally) Text(p *terminal.Printer) {
	printRefusal(p, t.TrafficBasis)
	rows := [][]string{{"REQUESTS", "FIRST LINE", "OUTCOME", "OBJECT"}}
	for _, o := range t.Outcomes {
		outcome, object := o.Backend, "-"
		if o.Status != 0 {
			outcome = fmt.Sprint("Kong answers ", o.Status)
		}
		if o.IsUnknown {
			outcome += ", unless another route takes it"
		}
		if o.Route != nil {
			object = o.Object.String()
		}
		rows = append(rows, []string{fmt.Sprint(o.Count), fmt.Sprint(o.FirstLine), outcome, object})
	}
	printTable(p, rows)
	printBasis(p, t.TrafficBasis)
	if t.WithoutHost > 0 {
		p.Line(terminal.Yellow, "note: Requests without a host: %d. To follow them, add --host.", t.WithoutHost)
	}
	p.Line(terminal.Bold, "%s.", verdict.Count(t.Total, "logged request"))
}

// printTable prints nothing for a heading alone.
func printTable(p *terminal.Printer, rows [][]string) {
	if len(rows) == 1 {
		return
	}
	columns := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = terminal.Harmless(terminal.Shorten(cell), "")
		}
		_, _ = columns.Write([]byte(strings.Join(cells, "\t") + "\n")) // The printer keeps a failure.
	}
	_ = columns.Flush()
	p.Blank()
}

func anyOr(values []string) string { return cmp.Or(strings.Join(values, " "), "*") }

func otherConditions(route *dump.RouteFacts) string {
	parts := slices.Clone(route.Conditions.Methods)
	// A route for http alone takes https too, but for under the expressions router.
	if !slices.Contains(route.Protocols, "http") {
		parts = append(parts, strings.Join(route.Protocols, "/"))
	}
	add := func(label string, values []string) {
		for _, value := range values {
			parts = append(parts, label+value)
		}
	}
	add("header:", route.Conditions.Headers)
	add("query:", route.Conditions.Queries)
	add("sni:", route.Conditions.SNIs)
	add("port:", route.Conditions.Ports)
	return cmp.Or(strings.Join(parts, " "), "-")
}

// authCell names an authentication plugin that does not run, which is seldom meant.
func authCell(route *dump.RouteFacts) string {
	for _, plugin := range route.Plugins {
		if plugin.Authenticates && len(route.Access.Auth) == 0 && plugin.Idle != "" {
			return route.Access.String() + " (" + plugin.Name + " is " + plugin.Idle + ")"
		}
	}
	return route.Access.String()
}

func backendCell(route *dump.RouteFacts) string {
	var names []string
	for _, service := range route.Backend.Services {
		names = append(names, service.Namespace+"/"+service.Name)
	}
	return cmp.Or(strings.Join(names, " "), "-")
}
