package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// maxReplicas bounds how many gateways are asked.
const maxReplicas = 16

type endpoint struct {
	pod    *corev1.Pod
	scheme string
	port   int
}

// findGateways connects to the gateways that the controller configures, and learns from one, or else from its pod.
func (in *Installation) findGateways(ctx context.Context, pass *pipeline.Pass) {
	access := in.search.Access.over(in.controller.access(ctx))
	endpoints, remote := in.endpoints(ctx)
	loopbackOnly := false
	if len(endpoints) > 0 {
		if spec := containerOf(endpoints[0].pod, gatewayContainer); spec != nil {
			gateway := resolve(ctx, in.search.Cluster, endpoints[0].pod, spec, "KONG_ROUTER_FLAVOR", "KONG_ADMIN_LISTEN")
			learnFromPod(&pass.Settings, gateway)
			listen := gateway.env["KONG_ADMIN_LISTEN"]
			loopbackOnly = !strings.Contains(listen, "0.0.0.0") && !strings.Contains(listen, "[::]") && in.controller.text("kong-admin-svc") == ""
		}
	}
	in.unreached = errors.New("the controller names none that is running")
	for _, e := range endpoints[:min(len(endpoints), maxReplicas)] {
		admin, err := in.connect(e, access, loopbackOnly)
		in.add(admin, err)
	}
	for _, rawURL := range remote {
		if in.search.InCluster {
			in.add(NewAdmin(rawURL, access))
		} else {
			in.unreached = errors.New("the controller names it by a URL that is for use inside the cluster; pass one that works here with --last-good")
		}
	}

	// They are asked at once, so that those that do not answer cost the wait only once.
	failures := make([]error, len(in.gateways))
	var asking sync.WaitGroup
	for i, admin := range in.gateways {
		asking.Go(func() { _, failures[i] = admin.describe(ctx) })
	}
	asking.Wait()
	var answering []*Admin
	for i, admin := range in.gateways {
		if failures[i] == nil {
			answering = append(answering, admin)
		} else {
			in.unreached = fmt.Errorf("%s: %w", admin.Name, failures[i])
		}
	}
	if in.gateways = answering; len(answering) > 0 {
		if in.unreached = answering[0].Learn(ctx, &pass.Settings); in.unreached == nil {
			in.reached = in.pickReplica(ctx, pass)
			return
		}
	}
	pass.Report(notDiscovered, object.Place{}, "no gateway could be asked for its plugins and schemas: %v", in.unreached).
		Suggest("Allow port-forwarding to its pods, or give its schemas with --schemas.")
}

func (in *Installation) add(admin *Admin, err error) {
	if err != nil {
		in.unreached = err
		return
	}
	in.gateways = append(in.gateways, admin)
}

func learnFromPod(settings *pipeline.Settings, gateway *container) {
	const origin = "the gateway's pod"
	version := gateway.version()
	if version != "" && strings.Contains(gateway.spec.Image, "kong-gateway") {
		version += strings.Repeat(".0", 3-strings.Count(version, "."))
	}
	// What is absent or not understood leaves the default.
	_ = settings.Set("kong-version", version, origin)
	_ = settings.Set("router-flavor", cmp.Or(gateway.env["KONG_ROUTER_FLAVOR"], kong.TraditionalCompatible), origin)
}

// endpoints lists the gateways' pods, in the sidecar layout or the split one, and the URLs of gateways elsewhere.
func (in *Installation) endpoints(ctx context.Context) (endpoints []endpoint, remote []string) {
	if namespace, service, split := strings.Cut(in.controller.text("kong-admin-svc"), "/"); split {
		return in.behindService(ctx, namespace, service), nil
	}
	for rawURL := range strings.SplitSeq(cmp.Or(in.controller.text("kong-admin-url"), "http://localhost:8001"), ",") {
		u, err := url.Parse(rawURL)
		if err != nil {
			continue
		}
		port, _ := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"https": "443"}[u.Scheme], "80"))
		if u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback() {
			for _, pod := range in.replicas {
				endpoints = append(endpoints, endpoint{pod, u.Scheme, port})
			}
		} else {
			remote = append(remote, rawURL)
		}
	}
	return endpoints, remote
}

func (in *Installation) behindService(ctx context.Context, namespace, service string) (endpoints []endpoint) {
	portNames := strings.Split(cmp.Or(in.controller.text("kong-admin-svc-port-names"), "admin-tls,kong-admin-tls"), ",")
	endpointSlices, _ := read.List(ctx, in.search.Cluster, path.Join("/apis/discovery.k8s.io/v1/namespaces", namespace, "endpointslices"),
		url.Values{"labelSelector": {discoveryv1.LabelServiceName + "=" + service}}, func(*discoveryv1.EndpointSlice) bool { return true })
	seen := map[string]bool{}
	for _, slice := range endpointSlices {
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool { return slices.Contains(portNames, ptr.Deref(p.Name, "")) })
		for _, e := range slice.Endpoints {
			if i < 0 || e.TargetRef == nil || seen[e.TargetRef.Name] || len(seen) == maxReplicas {
				continue
			}
			seen[e.TargetRef.Name] = true
			var pod corev1.Pod
			if in.search.Cluster.Get(ctx, path.Join("/api/v1/namespaces", namespace, "pods", e.TargetRef.Name), &pod) == nil && isLive(&pod) {
				endpoints = append(endpoints, endpoint{&pod, "https", int(ptr.Deref(slice.Ports[i].Port, 0))})
			}
		}
	}
	return endpoints
}

// connect reaches a port of a pod: directly from inside the cluster, and otherwise through the API server.
func (in *Installation) connect(e endpoint, access Access, loopbackOnly bool) (*Admin, error) {
	host, dial := e.pod.Status.PodIP, (&net.Dialer{Timeout: patience}).DialContext
	if loopbackOnly || !in.search.InCluster || host == "" {
		if in.search.Config == nil {
			return nil, errors.New("it can be reached only by port-forward")
		}
		host, dial = "localhost", forward(in.search.Config, e.pod, e.port)
	}
	admin, err := newAdmin(e.scheme+"://"+net.JoinHostPort(host, strconv.Itoa(e.port)), access, dial)
	if err == nil {
		admin.Name = "pod " + e.pod.Namespace + "/" + e.pod.Name
	}
	return admin, err
}

// pickReplica prefers the config that most replicas hold, and reports if they differ.
func (in *Installation) pickReplica(ctx context.Context, pass *pipeline.Pass) *Admin {
	holders := map[string][]*Admin{}
	for _, admin := range in.gateways {
		if hash, err := admin.hash(ctx); err == nil {
			holders[hash] = append(holders[hash], admin)
		}
	}
	chosen, most, groups := in.gateways[0], 0, []string{}
	for _, hash := range slices.Sorted(maps.Keys(holders)) {
		if hash != "" && len(holders[hash]) > most {
			chosen, most = holders[hash][0], len(holders[hash])
		}
		var names []string
		for _, admin := range holders[hash] {
			names = append(names, admin.Name)
		}
		groups = append(groups, strings.Join(names, ", ")+map[bool]string{true: " (none)"}[hash == ""])
	}
	if len(holders) > 1 {
		slices.Sort(groups) // A hash is a digest of secrets, so not even its order is shown.
		pass.Report(replicasDisagree, object.Place{}, "the gateways hold %d different configs: %s", len(holders), strings.Join(groups, "; "))
	}
	return chosen
}

// Gateway returns a gateway that answers, or why there is none. It may be called on nil.
func (in *Installation) Gateway() (*Admin, error) {
	if in == nil {
		return nil, errNoController
	}
	return in.reached, in.unreached
}

var errNoController = errors.New("no controller was found")
