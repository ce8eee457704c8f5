package live

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Gateway is a Kong that the controller configures.
type Gateway struct {
	// Name is NAMESPACE/POD, or else an address. It holds no secret.
	Name string
	// Pod is zero if it is not known to be one. Trouble says why that does not run.
	Pod                   object.Ref
	Trouble               string
	IsUnready, IsStarting bool
	// Admin is nil if it does not answer.
	Admin *Admin
	// HasDatabase is also set for a control plane, which is then not what takes the traffic.
	HasDatabase, IsControlPlane bool

	isEmpty bool
	root    kongRoot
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
	gateways, askErr := in.askAll(ctx, endpoints, scope)
	if listErr == nil || len(gateways) > 0 {
		in.gateways = gateways
	}
	for _, g := range slices.Backward(gateways) {
		if g.Admin != nil && (in.reached == nil || !g.isEmpty) {
			in.reached = g.Admin
			g.root.applyTo(&pass.Settings, func(string) bool { return true })
		}
	}
	if in.reached != nil {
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

// askAll also says why the first gateway that does not answer does not.
// They are asked at once, so that those cost the wait only once.
func (in *Installation) askAll(ctx context.Context, endpoints []endpoint, scope scope) ([]*Gateway, error) {
	access := in.search.Access.over(accessOf(in.controller))
	gateways := make([]*Gateway, len(endpoints))
	failures := make([]error, len(endpoints))
	var asking sync.WaitGroup
	for i, e := range endpoints {
		gateways[i] = gatewayAt(e)
		asking.Go(func() {
			defer pipeline.Recover(&failures[i])
			failures[i] = in.search.ask(ctx, gateways[i], e, access, scope)
		})
	}
	asking.Wait()
	slices.SortStableFunc(gateways, func(a, b *Gateway) int { return cmp.Compare(a.Name, b.Name) })
	return gateways, cmp.Or(failures...)
}

func gatewayAt(e endpoint) *Gateway {
	if e.pod == nil {
		return &Gateway{Name: e.name}
	}
	return &Gateway{
		Name: nameOf(refOf(e.pod)), Pod: refOf(e.pod), Trouble: troubleOf(e.pod, "proxy"),
		IsUnready: isUnready(e.pod), IsStarting: isStarting(e.pod),
	}
}

func (s Search) ask(ctx context.Context, g *Gateway, e endpoint, access Access, scope scope) (err error) {
	g.Admin, err = s.reach(e, access, func(admin *Admin) (err error) {
		admin.scope = scope
		g.root, err = admin.describe(ctx)
		return err
	})
	if err != nil {
		return err
	}
	hash, _ := g.Admin.hash(ctx)
	g.isEmpty, g.HasDatabase = hash == "", g.root.hasDatabase()
	g.IsControlPlane = g.root.Configuration.text("role") == "control_plane"
	return nil
}
