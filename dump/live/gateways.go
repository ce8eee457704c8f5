package live

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A replica is a gateway that has answered.
type replica struct {
	admin *Admin
	root  kongRoot
	// hash is that of its config, and is nil if it would not tell.
	hash *string
}

// findGateways connects to the gateways that the controller configures, and learns from one, or else from its pod.
func (in *Installation) findGateways(ctx context.Context, pass *pipeline.Pass, scope scope) {
	endpoints, listErr := in.gatewayEndpoints(ctx)
	for _, e := range endpoints {
		if e.pod != nil {
			in.pods = append(in.pods, e.pod)
		}
	}
	in.learnFromPod(ctx, &pass.Settings, endpoints)
	replicas, askErr := in.askAll(ctx, endpoints, scope)
	if len(replicas) > 0 {
		replicas[0].root.applyTo(&pass.Settings, func(string) bool { return true })
		in.reached = pickReplica(pass, replicas)
		return
	}
	in.unreached = cmp.Or(askErr, listErr, errors.New("the controller references no running gateway"))
	pass.Report(notDiscovered, object.Place{},
		"no gateway could be asked for its plugins and schemas: %v", in.unreached).
		Suggest("Allow port-forwarding to its pods, or give its schemas with --schemas.")
	for _, ref := range in.controller.Unread() {
		pass.Report(notDiscovered, object.Place{}, "the controller's %s %s could not be read", ref.Kind, ref.Name)
	}
}

// learnFromPod takes the settings of the first gateway's pod, and marks the endpoints if it listens on loopback alone.
func (in *Installation) learnFromPod(ctx context.Context, settings *pipeline.Settings, endpoints []endpoint) {
	if len(endpoints) == 0 || endpoints[0].pod == nil {
		return
	}
	gateway := container.Gateway(endpoints[0].pod, in.search.source(ctx))
	if gateway == nil {
		return
	}
	gateway.ApplyGateway(settings, "the gateway's pod")

	listen, _ := gateway.Variable("KONG_ADMIN_LISTEN")
	_, _, hasService := adminService(in.controller)
	isOpen := hasService || strings.Contains(listen.Text, "0.0.0.0") || strings.Contains(listen.Text, "[::]")
	for i := range endpoints {
		endpoints[i].loopbackOnly = !isOpen
	}
}

// askAll returns the gateways that answer, and why the first of the others does not.
// They are asked at once, so that those that do not answer cost the wait only once.
func (in *Installation) askAll(ctx context.Context, endpoints []endpoint, scope scope) ([]*replica, error) {
	access := in.search.Access.over(accessOf(in.controller))
	replicas := make([]*replica, len(endpoints))
	failures := make([]error, len(endpoints))
	var asking sync.WaitGroup
	for i, e := range endpoints {
		asking.Go(func() {
			defer pipeline.Recover(&failures[i])
			replicas[i], failures[i] = in.search.ask(ctx, e, access, scope)
		})
	}
	asking.Wait()
	return slices.DeleteFunc(replicas, func(r *replica) bool { return r == nil }), cmp.Or(failures...)
}

func (s Search) ask(ctx context.Context, e endpoint, access Access, scope scope) (*replica, error) {
	var root kongRoot
	admin, err := s.reach(e, access, func(admin *Admin) (err error) {
		admin.scope = scope
		root, err = admin.describe(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	answering := &replica{admin: admin, root: root}
	if hash, err := admin.hash(ctx); err == nil {
		answering.hash = &hash
	}
	return answering, nil
}

// pickReplica prefers the config that most replicas hold, and reports if they differ.
func pickReplica(pass *pipeline.Pass, replicas []*replica) *Admin {
	holders := map[string][]*Admin{}
	for _, r := range replicas {
		if r.hash != nil {
			holders[*r.hash] = append(holders[*r.hash], r.admin)
		}
	}
	chosen, most := replicas[0].admin, 0
	var groups []string
	for _, hash := range slices.Sorted(maps.Keys(holders)) {
		var names []string
		for _, admin := range holders[hash] {
			names = append(names, admin.Name)
		}
		group := strings.Join(names, ", ")
		if hash == "" {
			group += " (none)"
		} else if len(names) > most {
			chosen, most = holders[hash][0], len(names)
		}
		groups = append(groups, group)
	}
	if len(groups) > 1 {
		slices.Sort(groups) // A hash is a digest of secrets, so not even its order is shown.
		pass.Report(replicasDisagree, object.Place{}, "the gateways have %d different configs: %s",
			len(groups), strings.Join(groups, "; "))
	}
	return chosen
}
