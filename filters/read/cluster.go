package read

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/url"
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

// A Cluster reads from an API server. It sends nothing but GET.
type Cluster struct {
	client *rest.RESTClient
	codecs serializer.CodecFactory
	// gaveUp is set once a request has failed all its attempts.
	gaveUp atomic.Bool
}

// NewCluster connects to nothing yet. config's Timeout and QPS apply to each request.
func NewCluster(config *rest.Config) (*Cluster, error) {
	// The full clientset's scheme would double the binary's size and start-up time.
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), netv1.AddToScheme(scheme), discoveryv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	codecs := serializer.NewCodecFactory(scheme)
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer, config.WarningHandlerWithContext = codecs.WithoutConversion(), rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	return &Cluster{client: client, codecs: codecs}, err
}

const (
	asJSON     = "application/json"
	asProtobuf = "application/vnd.kubernetes.protobuf, application/json"
	attempts   = 5
)

// Get decodes the JSON at a path, such as /api/v1/namespaces/kong/secrets/token.
func (c *Cluster) Get(ctx context.Context, path string, into any) error {
	return c.get(ctx, path, nil, asJSON, func(reply io.Reader) error {
		body, err := io.ReadAll(reply)
		if err == nil && kjson.UnmarshalCaseSensitivePreserveInts(body, into) != nil {
			return errNotUnderstood
		}
		return err
	})
}

// Ping makes sure that the cluster answers, and takes these credentials.
func (c *Cluster) Ping(ctx context.Context) error {
	err := c.get(ctx, "/version", nil, asJSON, func(io.Reader) error { return nil })
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

var errNotUnderstood = errors.New("the reply is not what an API server sends")

// get hands a reply to take, and tries again after what may pass: 429, 5xx, a cut connection or a stall.
func (c *Cluster) get(ctx context.Context, path string, query url.Values, accept string, take func(io.Reader) error) error {
	for attempt := 1; ; attempt++ {
		request := c.client.Get().AbsPath(path).SetHeader("Accept", accept).MaxRetries(0)
		for key := range query {
			request.Param(key, query.Get(key))
		}
		reply, err := request.Stream(ctx)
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
		pause := 100*time.Millisecond<<(attempt-1) + rand.N(100*time.Millisecond<<(attempt-1)) //nolint:gosec // It is jitter.
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			pause += min(time.Duration(seconds)*time.Second, 30*time.Second)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func mayPass(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code >= 500 || apierrors.IsTooManyRequests(err)
	}
	return !errors.Is(err, errNotUnderstood)
}
