package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/read"
)

// maxReplicas bounds how many gateways are asked.
const maxReplicas = 16

// An endpoint is a server as the controller names it.
type endpoint struct {
	// name holds no secret.
	name string
	url  string
	// pod and port are where the URL leads, if that is known.
	pod  *corev1.Pod
	port int
	// loopbackOnly is set if other pods cannot connect.
	loopbackOnly bool
}

func podEndpoint(pod *corev1.Pod, scheme, host string, port int) endpoint {
	return endpoint{
		name: "pod " + pod.Namespace + "/" + pod.Name,
		url:  scheme + "://" + net.JoinHostPort(host, strconv.Itoa(port)),
		pod:  pod,
		port: port,
	}
}

// gatewayEndpoints lists the gateways, in the sidecar layout or the split one, or elsewhere.
func (in *Installation) gatewayEndpoints(ctx context.Context) ([]endpoint, error) {
	for _, flag := range []string{"kong-admin-svc", "kong-admin-url"} {
		if cause := in.controller.Flag(flag).Unresolved; cause != "" {
			return nil, fmt.Errorf("the controller's --%s depends on %s, which could not be resolved", flag, cause)
		}
	}
	if namespace, service, found := adminService(in.controller); found {
		return in.behindService(ctx, namespace, service)
	}
	var endpoints []endpoint
	urls := in.controller.Flag("kong-admin-url")
	for rawURL := range strings.SplitSeq(urls.Or("http://localhost:8001"), ",") {
		u, err := url.Parse(rawURL)
		switch {
		case err != nil:
		case u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback():
			for _, pod := range in.replicas {
				endpoints = append(endpoints, podEndpoint(pod, u.Scheme, u.Hostname(), portOf(u)))
			}
		case urls.Secret:
			endpoints = append(endpoints, endpoint{name: "the controller's --kong-admin-url", url: rawURL})
		default:
			endpoints = append(endpoints, endpoint{name: u.Scheme + "://" + u.Host, url: rawURL})
		}
	}
	return endpoints[:min(len(endpoints), maxReplicas)], nil
}

func portOf(u *url.URL) int {
	if port, err := strconv.Atoi(u.Port()); err == nil {
		return port
	}
	if u.Scheme == "https" {
		return 443
	}
	return 80
}

func (in *Installation) behindService(ctx context.Context, namespace, service string) ([]endpoint, error) {
	list := path.Join("/apis/discovery.k8s.io/v1/namespaces", namespace, "endpointslices")
	query := url.Values{"labelSelector": {discoveryv1.LabelServiceName + "=" + service}}
	endpointSlices, err := read.List(ctx, in.search.Cluster, list, query, all[discoveryv1.EndpointSlice])
	if err != nil {
		return nil, notRead("list", "endpointslices", err)
	}

	portNames := strings.Split(in.controller.Flag("kong-admin-svc-port-names").Or("admin-tls,kong-admin-tls"), ",")
	isAdmin := func(port discoveryv1.EndpointPort) bool { return slices.Contains(portNames, ptr.Deref(port.Name, "")) }
	var endpoints []endpoint
	var failure error
	seen := map[string]bool{}
	for _, slice := range endpointSlices {
		i := slices.IndexFunc(slice.Ports, isAdmin)
		for _, e := range slice.Endpoints {
			if i < 0 || e.TargetRef == nil || seen[e.TargetRef.Name] || len(seen) == maxReplicas {
				continue
			}
			seen[e.TargetRef.Name] = true
			var pod corev1.Pod
			podPath := path.Join("/api/v1/namespaces", namespace, "pods", e.TargetRef.Name)
			err := in.search.Cluster.Get(ctx, podPath, &pod)
			switch {
			case err == nil && isLive(&pod):
				port := int(ptr.Deref(slice.Ports[i].Port, 0))
				endpoints = append(endpoints, podEndpoint(&pod, "https", "localhost", port))
			case err != nil && !apierrors.IsNotFound(err):
				failure = notRead("get", "pods", err)
			}
		}
	}
	return endpoints, failure
}

func notRead(verb, resource string, err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("finding it needs the verb %s on %s in its namespace, which is forbidden", verb, resource)
	}
	return fmt.Errorf("the API server did not give its %s: %s", resource, Cause(err))
}

// reach returns a client that has got an answer to a first request. From inside the cluster it dials the pod.
// From outside, or where a mesh or a network policy keeps it out, it goes through the API server.
func (s Search) reach(e endpoint, access Access, first func(*Admin) error) (*Admin, error) {
	dialers, err := s.dialers(e)
	if err != nil {
		return nil, err
	}
	var failures []string
	for _, dial := range dialers {
		admin, err := newAdmin(e.url, access, dial)
		if err != nil {
			return nil, err
		}
		admin.Name = e.name
		err = first(admin)
		if err == nil {
			return admin, nil
		}
		failures = append(failures, err.Error())
		if !isSilence(err) {
			break
		}
	}
	return nil, fmt.Errorf("%s: %s", e.name, strings.Join(slices.Compact(failures), "; then "))
}

// dialers lists the ways to an endpoint, the best first. nil is the way to any URL.
func (s Search) dialers(e endpoint) (dialers []dialer, _ error) {
	if e.pod == nil && s.InCluster {
		return []dialer{nil}, nil
	}
	if e.pod == nil {
		return nil, errors.New("the controller names it by a URL that is for use inside the cluster; " +
			"pass one that works here with --last-good")
	}
	if s.InCluster && !e.loopbackOnly && e.pod.Status.PodIP != "" {
		address := net.JoinHostPort(e.pod.Status.PodIP, strconv.Itoa(e.port))
		dialers = append(dialers, func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		})
	}
	if s.Config != nil {
		dialers = append(dialers, forward(s.Config, e.pod, e.port))
	}
	if dialers == nil {
		return nil, errors.New("it can be reached only by port-forward")
	}
	return dialers, nil
}
