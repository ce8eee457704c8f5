package live

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport/spdy"
)

type forwardError string

func (e forwardError) Error() string { return string(e) }

// forward dials a port of a pod through the API server. It opens no local port, which others on this machine could use.
func forward(config *rest.Config, pod *corev1.Pod, port int) dialer {
	return func(ctx context.Context, _, _ string) (net.Conn, error) {
		transport, upgrader, err := spdy.RoundTripperFor(config)
		server, _, urlErr := rest.DefaultServerUrlFor(config)
		if err := cmp.Or(err, urlErr); err != nil {
			return nil, err
		}
		server.Path = path.Join(server.Path, "/api/v1/namespaces", pod.Namespace, "pods", pod.Name, "portforward")
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.String(), nil)
		if err != nil {
			return nil, err
		}
		connection, _, err := spdy.Negotiate(upgrader, &http.Client{Transport: transport}, request, "portforward.k8s.io")
		if apierrors.IsForbidden(err) {
			return nil, forwardError("port-forwarding is forbidden")
		} else if err != nil {
			return nil, forwardError("port-forwarding failed")
		}

		header := http.Header{}
		header.Set(corev1.PortHeader, strconv.Itoa(port))
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		var data io.ReadWriteCloser
		for _, streamType := range []string{corev1.StreamTypeError, corev1.StreamTypeData} { // The kubelet waits for both.
			header.Set(corev1.StreamType, streamType)
			if data, err = connection.CreateStream(header.Clone()); err != nil {
				connection.Close()
				return nil, forwardError("port-forwarding failed")
			}
		}
		near, far := net.Pipe()
		relay := func(to io.Writer, from io.Reader) {
			_, _ = io.Copy(to, from) // The client sees the end of it either way.
			far.Close()
			connection.Close()
		}
		go relay(data, far)
		go relay(far, data)
		return near, nil
	}
}
