package live

import (
	"cmp"
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// An Installation is a controller and its gateways.
type Installation struct {
	search     Search
	controller *container.Container
	replicas   []*corev1.Pod
	// pods are those of all controllers that were found, and of this one's gateways.
	pods []*corev1.Pod
	// debugPort is that of the controller's debug server, or 0 if that is off.
	debugPort int
	// gateways is nil if they could not be listed.
	gateways []*Gateway
	// reached is the gateway to ask, and unreached says why there is none.
	reached   *Admin
	unreached error
}

var errNoController = errors.New("no controller was found")

// Discover finds the controller, and gives a pass its settings and its gateway's. It returns nil if there is none,
// and says so in a finding. It is an error if there are several and the search does not pick one.
//
// A setting that the pass has an origin for is taken to be the user's: there is no finding if the controller's own is
// unknown, and such a workspace is the one that is asked. It may be overwritten, so set it again afterwards.
func Discover(ctx context.Context, search Search, pass *pipeline.Pass) (*Installation, error) {
	if search.Config != nil {
		search.Access.Timeout = cmp.Or(search.Access.Timeout, search.Config.Timeout)
	}
	pods, listErr := search.controllerPods(ctx)
	found, err := search.pick(search.installations(ctx, pods))
	if found == nil && err == nil && search.takeOperator(ctx, pass) {
		return nil, ctx.Err()
	}
	if found == nil && (err == nil || search.Controller != "") {
		if idle, _ := search.pick(search.idleInstallations(ctx)); idle != nil {
			found, err = idle, nil
		}
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if found == nil {
		reportNoController(pass, listErr)
		return nil, ctx.Err()
	}

	given := pass.Settings.Clone()
	found.pods = pods
	found.takeSettings(ctx, pass, given)
	found.findDebugServer()
	found.findGateways(ctx, pass, found.scope(given))
	return found, ctx.Err()
}

func reportNoController(pass *pipeline.Pass, listErr error) {
	why := "no controller was found"
	if listErr != nil {
		why = "pods could not be listed (" + Cause(listErr) + "), so no controller was found"
	}
	finding := pass.Report(notDiscovered, object.Place{}, "%s; its default settings are assumed", why)
	if apierrors.IsForbidden(listErr) {
		pass.Gaps = append(pass.Gaps, pipeline.Gap{Kind: "Pod", Reason: pipeline.Forbidden})
		finding.Suggest("Give the controller's flags yourself, or add to the rules that kicdump runs with:\n" +
			`- {apiGroups: [""], resources: [pods], verbs: [list]}`)
	}
}

func (in *Installation) takeSettings(ctx context.Context, pass *pipeline.Pass, given pipeline.Settings) {
	isPublic := func(flag, text string) bool { return in.search.isPublic(ctx, flag, text) }
	for _, doubt := range in.controller.ApplyController(&pass.Settings, isPublic) {
		switch {
		case doubt.Flag == "":
			pass.Report(SettingUnknown, object.Place{}, "%s", doubt.Why)
		case given.Origins[doubt.Flag] == "":
			pass.Report(SettingUnknown, object.Place{}, "%s, so its default is assumed", doubt.Why).
				Suggest("Give --%s yourself. Its value is then stored in the bundle.", doubt.Flag)
		}
	}
}

// scope is where the controller writes. It is also what keeps a workspace or tags that are from a Secret.
func (in *Installation) scope(given pipeline.Settings) scope {
	var s scope
	switch workspace := in.controller.Flag("kong-workspace"); {
	case given.Origins["kong-workspace"] != "":
		s.workspace = given.Workspace
	case workspace.Unresolved == "":
		s.workspace = workspace.Text
		s.secretWorkspace = workspace.Secret && workspace.Text != ""
	}
	tags := in.controller.Flag("kong-admin-filter-tag")
	if tags.Secret && tags.Text != "" && given.Origins["kong-admin-filter-tag"] == "" {
		s.secretTags = strings.Split(strings.TrimSpace(tags.Text), ",")
	}
	return s
}

// Gateway returns a gateway that answers, or why there is none. It may be called on nil.
func (in *Installation) Gateway() (*Admin, error) {
	if in == nil {
		return nil, errNoController
	}
	return in.reached, in.unreached
}

// Gateways lists the controller's gateways. It is nil if they could not be listed.
func (in *Installation) Gateways() []*Gateway { return in.gateways }
