package running

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

func (j *judge) checkGateways(ctx context.Context) {
	gateways := j.installation.Gateways()
	switch {
	case gateways == nil:
		j.found.Report(gatewayUnknown, object.Place{}, "the gateways could not be listed")
	case len(gateways) == 0:
		j.found.Report(gatewayDown, object.Place{}, "the controller has no gateway pod to configure").
			Suggest("Check the gateway's Deployment, and the Service in the controller's --kong-admin-svc.")
	}
	readings := j.readings
	if readings == nil {
		readings = []*reading{{gateways: gateways}}
	}
	for _, r := range readings {
		for _, g := range r.gateways {
			j.checkGateway(g, r)
		}
		if r.own != nil && r.gateways[0].IsControlPlane {
			j.checkDataPlanes(ctx, r.gateways[0].Admin)
		}
	}
	slices.SortFunc(j.health.Gateways, func(a, b pipeline.Replica) int { return cmp.Compare(a.Name, b.Name) })
	j.checkAgreement()
}

// checkGateway reports the same finding for gateways that are alike, so that it lists them all.
func (j *judge) checkGateway(g *live.Gateway, r *reading) {
	report := func(code *pipeline.Code, format string, args ...any) *pipeline.Finding {
		if g.Pod.Name == "" {
			format, args = "%s: "+format, append([]any{g.Name}, args...)
		}
		return j.found.Report(code, object.Place{}, format, args...).Involve(g.Pod)
	}
	changes, isBlocked := j.lasting[g.Name], j.isRejected || j.controller.Down != ""
	condition, state := pipeline.Unhealthy, ""
	switch {
	case g.IsUnready && g.IsStarting && g.Trouble == "" && !isBlocked:
		condition, state = pipeline.NotKnown, "is starting"
	case g.Trouble == "" && r.isEmpty && changes != nil && len(r.foreign) == 0:
		state = "has no config"
		report(gatewayEmpty, "the gateway has no config, and answers 404 to every request")
	case g.Trouble != "" || g.IsUnready:
		state = cmp.Or(g.Trouble, "is not ready")
		finding := report(gatewayDown, "the gateway %s", state)
		if slices.ContainsFunc(j.installation.Gateways(), takesTraffic) {
			finding.Severity = pipeline.Warning
		}
	case j.readings == nil:
		condition, state = pipeline.NotKnown, "is not compared, since flags change the input"
	case r.own == nil:
		condition, state = pipeline.NotKnown, "did not give its config"
		if g.Admin != nil && len(j.readings) > mostKept {
			state = "has yet another config, which is not compared"
		}
		report(gatewayUnknown, "the gateway %s", state)
	case changes == nil && len(r.changes()) > 0:
		condition, state = pipeline.Healthy, "keeps up with the objects"
	case changes == nil:
		condition, state = pipeline.Healthy, "serves what the objects give"
	default:
		state = "differs from the objects in " + verdict.Count(len(changes), "entity")
		j.checkTargets(changes, isBlocked)
		if !j.isRejected {
			j.nameChanges(report(gatewayStale, "the gateway %s", tell(changes)), changes, r.diff)
		}
	}
	j.health.Gateways = append(j.health.Gateways, pipeline.Replica{Name: g.Name, Condition: condition, State: state})
}

func takesTraffic(g *live.Gateway) bool { return g.Trouble == "" && !g.IsUnready }

// tell reads "lacks 2 routes and 1 plugin; still has 1 target".
func tell(changes []diff.Change) string {
	var parts []string
	for _, action := range [][2]string{
		{diff.Added, "lacks "}, {diff.Changed, "has another version of "}, {diff.Removed, "still has "},
	} {
		counts := map[string]int{}
		for _, change := range changes {
			if change.Action == action[0] {
				counts[change.Entity]++
			}
		}
		var counted []string
		for _, entity := range slices.Sorted(maps.Keys(counts)) {
			counted = append(counted, verdict.Count(counts[entity], entity))
		}
		if counted != nil {
			parts = append(parts, action[1]+strings.Join(counted, " and "))
		}
	}
	return strings.Join(parts, "; ")
}

// mostNamed bounds the objects that a finding names for a gateway that is far behind.
const mostNamed = 20

// nameChanges also allows that the fault is kicdump's, if all gateways agree and it may translate otherwise.
// Another version of the controller or of Kong would not send requests elsewhere.
func (j *judge) nameChanges(finding *pipeline.Finding, changes []diff.Change, whole *diff.Diff) {
	for _, change := range changes[:min(len(changes), mostNamed)] {
		finding.Involve(change.Subject())
	}
	isHarmless := len(whole.Traffic)+len(whole.Endpoints) == 0
	mayDiffer := func(f pipeline.Finding) bool {
		return f.Is(live.SettingUnknown) || isHarmless && f.Has(pipeline.AboutVersions|pipeline.Untested)
	}
	if j.configs() == 1 && j.controller.Down == "" && slices.ContainsFunc(j.analysis.Real.Findings(), mayDiffer) {
		finding.Severity = pipeline.Warning
	}
}

// checkTargets says what makes a stuck config worse by the hour.
func (j *judge) checkTargets(changes []diff.Change, isBlocked bool) {
	for _, change := range changes {
		if isBlocked && change.Entity == "target" && change.Action == diff.Removed {
			address, _, _ := strings.Cut(change.Name, " ")
			j.found.Report(targetsStale, object.Place{Object: change.Subject()},
				"Kong still sends its requests to %s, which is no endpoint now", address)
		}
	}
}

// configs counts the different ones that gateways have.
func (j *judge) configs() (count int) {
	for _, r := range j.readings {
		if r.own != nil && !r.isEmpty {
			count++
		}
	}
	return count
}

func (j *judge) checkAgreement() {
	if !j.isRejected || j.configs() < 2 {
		return
	}
	finding := j.found.Report(replicasDisagree, object.Place{}, "the gateways have %d different configs", j.configs())
	for _, g := range j.installation.Gateways() {
		finding.Involve(g.Pod)
	}
}

func (j *judge) checkDataPlanes(ctx context.Context, admin *live.Admin) {
	planes, err := admin.DataPlanes(ctx)
	j.health.Gateways = append(j.health.Gateways, planes...)
	j.found.Report(gatewayUnknown, object.Place{}, "the data planes of a control plane give out no config").
		Suggest("The answers are for the control plane's config, which a connected data plane gets within seconds.")
	if err == nil && len(planes) == 0 {
		j.found.Report(gatewayDown, object.Place{}, "no data plane is connected to the control plane")
	}
	for _, plane := range planes {
		if plane.Condition == pipeline.Unhealthy {
			j.found.Report(gatewayDown, object.Place{}, "%s %s", plane.Name, plane.State)
		}
	}
}
