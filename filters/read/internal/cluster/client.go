// Package cluster talks to an API server. It tries requests again, follows pages, and lists kinds into a pass.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	netv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	kjson "sigs.k8s.io/json"
)

// A Client reads from an API server. It sends nothing but GET.
type Client struct {
	rest   *rest.RESTClient
	codecs serializer.CodecFactory
	// gaveUp is set once a request has failed all its attempts.
	gaveUp atomic.Bool
	// noCredentials keeps the failure of the credential plugin, which may be slow or ask questions: it fails only once.
	noCredentials atomic.Pointer[error]
}

// NewClient connects to nothing yet. config's Timeout and QPS apply to each request.
func NewClient(config *rest.Config) (*Client, error) {
	// The full clientset's scheme would double the binary's size and start-up time.
	scheme := runtime.NewScheme()
	err := errors.Join(corev1.AddToScheme(scheme), netv1.AddToScheme(scheme), discoveryv1.AddToScheme(scheme))
	if err != nil {
		return nil, err
	}
	codecs := serializer.NewCodecFactory(scheme)
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = codecs.WithoutConversion()
	config.WarningHandlerWithContext = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	return &Client{rest: client, codecs: codecs}, err
}

const (
	asJSON     = "application/json"
	asProtobuf = "application/vnd.kubernetes.protobuf, application/json"
	attempts   = 5
)

// A request is a GET, with the media types that its reply may have.
type request struct {
	path   string
	query  url.Values
	accept string
}

// Get decodes the JSON at a path, such as /api/v1/namespaces/kong/secrets/token.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	return c.get(ctx, request{path: path, accept: asJSON}, func(reply io.Reader) error {
		body, err := io.ReadAll(reply)
		if err == nil && kjson.UnmarshalCaseSensitivePreserveInts(body, into) != nil {
			return errNotUnderstood
		}
		return err
	})
}

// Ping makes sure that the cluster answers, and takes these credentials.
func (c *Client) Ping(ctx context.Context) error {
	err := c.get(ctx, request{path: "/version", accept: asJSON}, func(io.Reader) error { return nil })
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// GaveUp reports whether a request has failed all its attempts since the last call.
func (c *Client) GaveUp() bool { return c.gaveUp.Swap(false) }

var errNotUnderstood = errors.New("the reply is not what an API server sends")

// ErrCredentials is in the error of a request for which the credential plugin gave nothing.
var ErrCredentials = errors.New("the kubeconfig's credential plugin failed")

// get hands a reply to take, and tries again after what may pass: 429, 5xx, a cut connection or a stall.
func (c *Client) get(ctx context.Context, r request, take func(io.Reader) error) error {
	for attempt := 1; ; attempt++ {
		reply, err := c.open(ctx, r)
		if err == nil {
			err = take(reply)
			_ = reply.Close()
		}
		if err == nil || ctx.Err() != nil || !mayPass(err) {
			return err
		}
		if attempt == attempts {
			c.gaveUp.Store(true)
			return err
		}
		select {
		case <-time.After(pauseAfter(attempt, err)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	if err := c.noCredentials.Load(); err != nil {
		return nil, *err
	}
	call := c.rest.Get().AbsPath(r.path).SetHeader("Accept", r.accept).MaxRetries(0)
	for key := range r.query {
		call.Param(key, r.query.Get(key))
	}
	reply, err := call.Stream(ctx)
	if failure := credentialFailure(err); failure != nil {
		c.noCredentials.Store(&failure)
		return nil, failure
	}
	return reply, err
}

// credentialFailure picks out the error of an exec plugin, which client-go marks by its text alone.
func credentialFailure(err error) error {
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return nil
	}
	cause, isOfPlugin := strings.CutPrefix(failed.Err.Error(), "getting credentials: ")
	if !isOfPlugin {
		return nil
	}
	if !strings.HasPrefix(cause, "exec") { // A parser's message may quote the token.
		cause = "its output is not a valid ExecCredential"
	}
	return fmt.Errorf("%w: %s", ErrCredentials, strings.TrimPrefix(cause, "exec: "))
}

func pauseAfter(attempt int, err error) time.Duration {
	pause := 100 * time.Millisecond << (attempt - 1)
	pause += rand.N(pause)
	if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
		pause += min(time.Duration(seconds)*time.Second, 30*time.Second)
	}
	return pause
}

func mayPass(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code >= 500 || apierrors.IsTooManyRequests(err)
	}
	isUntrusted := errors.As(err, new(*tls.CertificateVerificationError))
	return !isUntrusted && !errors.Is(err, errNotUnderstood) && !errors.Is(err, ErrCredentials)
}
