package view

import (
	"net/netip"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

// printHealth prints nothing for nil.
func printHealth(p *terminal.Printer, health *pipeline.Health) {
	if health == nil {
		return
	}
	styles := map[pipeline.Condition]terminal.Style{
		pipeline.Healthy: terminal.Green, pipeline.Unhealthy: terminal.BoldRed, pipeline.NotKnown: terminal.Yellow,
	}
	for i, replicas := range [][]pipeline.Replica{health.Controllers, health.Gateways} {
		for _, replica := range replicas {
			label := []string{"controller", "gateway"}[i]
			p.Line(styles[replica.Condition], "%-10s %s %s", label, replica.Name, replica.State)
		}
	}
	p.Blank()
}

// printLive leads an answer with what Kong does now, and says so if the rest is something else.
func printLive(p *terminal.Printer, a *dump.Answer) {
	differs := false
	for _, live := range a.Live {
		gateways := terminal.Some(live.Gateways, 3)
		switch {
		case live.Outcome == nil:
			field(p, terminal.Yellow, "live", "not known, on "+gateways)
		case live.IsAsGiven:
			field(p, terminal.Green, "live", "as below, on "+gateways)
		default:
			differs = true
			field(p, terminal.BoldYellow, "live", withTargets(*live.Outcome), "on "+gateways+byRoute(*live.Outcome))
		}
	}
	if a.Fallback != nil && a.Fallback.IsLike(a.Outcome) && a.Fallback.Unknown == a.Unknown {
		field(p, terminal.Green, "live", "as below, in the fallback config")
	} else if a.Fallback != nil {
		differs = true
		field(p, terminal.BoldYellow, "live", withTargets(*a.Fallback), "in the fallback config"+byRoute(*a.Fallback))
	}
	if differs {
		p.Line(terminal.Faint, "  The objects would give:")
	}
}

func withTargets(o dump.Outcome) string {
	line := o.String()
	if o.Status == 0 && o.Targets != nil {
		line += ", at " + terminal.Some(o.Targets, 4)
	}
	if o.Unknown != "" {
		line += "; but " + o.Unknown
	}
	return line
}

func byRoute(o dump.Outcome) string {
	if o.Route == nil {
		return ""
	}
	return ", by route " + *o.Route
}

// explainOldTarget returns notFound unless Kong still has the address.
func (e explainer) explainOldTarget(
	p *terminal.Printer, open func() (*dump.Traffic, error), address netip.Addr, port int, notFound error,
) error {
	traffic, err := open()
	if err != nil {
		return err
	}
	refs := traffic.StillBehind(address, port)
	if len(refs) == 0 {
		return notFound
	}
	e.printRefusal(p)
	p.Line(terminal.BoldYellow, "%s is no endpoint now, but Kong's last config has it as a target of:", address)
	for _, ref := range refs {
		printObject(p, e.index.Object(ref))
	}
	return nil
}
