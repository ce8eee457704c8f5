package live

import (
	"context"
	"io"
	"net"
	"net/http"
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/kicdump/kicdump/pipeline"
)

type forwardError string

func (e forwardError) Error() string { return string(e) }

const errForwardFailed forwardError = "port-forwarding failed"

// forward dials a port of a pod through the API server. It opens no local port, which others on this machine could use.
func forward(config *rest.Config, pod *corev1.Pod, port int) dialer {
	return func(context.Context, string, string) (_ net.Conn, err error) {
		defer pipeline.Recover(&err) // net/http dials in a goroutine of its own.
		tunnel, err := openTunnel(config, pod)
		if err != nil {
			return nil, err
		}
		data, err := openStream(tunnel, port)
		if err != nil {
			tunnel.Close()
			return nil, errForwardFailed
		}
		near, far := net.Pipe()
		relay := func(to io.Writer, from io.Reader) {
			defer pipeline.Recover(new(error)) // Whatever ends the copy, the client sees a closed connection.
			defer tunnel.Close()
			defer far.Close()
			_, _ = io.Copy(to, from)
		}
		go relay(data, far)
		go relay(far, data)
		return near, nil
	}
}

// openTunnel does as kubectl does: it tries a WebSocket, which is all that some proxies pass, and then SPDY by POST.
func openTunnel(config *rest.Config, pod *corev1.Pod) (httpstream.Connection, error) {
	address, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	address.Path = path.Join(address.Path, "/api/v1/namespaces", pod.Namespace, "pods", pod.Name, "portforward")
	byWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	last := &statusRecorder{RoundTripper: transport}
	bySPDY := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: last}, http.MethodPost, address)
	either := portforward.NewFallbackDialerForStreaming(byWebSocket, bySPDY, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})

	tunnel, _, err := either.Dial(portforward.PortForwardProtocolV1Name)
	switch {
	case err == nil:
		return tunnel, nil
	case last.status == http.StatusForbidden:
		return nil, forwardError("port-forwarding is forbidden; it needs the verbs get and create on pods/portforward" +
			" in namespace " + pod.Namespace)
	case last.status != 0:
		return nil, errForwardFailed + forwardError(": the API server answered "+statusText(last.status))
	default:
		return nil, errForwardFailed + forwardError(": "+Cause(err))
	}
}

// A statusRecorder keeps the status of a refused upgrade, which the SPDY dialer gives only as free text.
type statusRecorder struct {
	http.RoundTripper
	status int
}

func (r *statusRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.RoundTripper.RoundTrip(request)
	if err == nil {
		r.status = response.StatusCode
	}
	return response, err
}

func openStream(tunnel httpstream.Connection, port int) (httpstream.Stream, error) {
	header := http.Header{}
	header.Set(corev1.PortHeader, strconv.Itoa(port))
	header.Set(corev1.PortForwardRequestIDHeader, "0")
	header.Set(corev1.StreamType, corev1.StreamTypeError) // The kubelet waits for this one too.
	if _, err := tunnel.CreateStream(header.Clone()); err != nil {
		return nil, err
	}
	header.Set(corev1.StreamType, corev1.StreamTypeData)
	return tunnel.CreateStream(header)
}
