package read

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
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
	body, err := c.get(ctx, path, nil, asJSON)
	if err != nil {
		return err
	}
	if kjson.UnmarshalCaseSensitivePreserveInts(body, into) != nil {
		return errNotUnderstood
	}
	return nil
}

var errNotUnderstood = errors.New("the reply is not what an API server sends")

// get tries again after what may pass: 429, 5xx, a cut connection or a stall.
func (c *Cluster) get(ctx context.Context, path string, query url.Values, accept string) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		request := c.client.Get().AbsPath(path).SetHeader("Accept", accept).MaxRetries(0)
		for key := range query {
			request.Param(key, query.Get(key))
		}
		result := request.Do(ctx)
		err := result.Error()
		if err == nil {
			return result.Raw()
		}
		var status apierrors.APIStatus
		if ctx.Err() != nil || errors.As(err, &status) && status.Status().Code < 500 && !apierrors.IsTooManyRequests(err) {
			return nil, err
		}
		if attempt == attempts {
			c.gaveUp.Store(true)
			return nil, err
		}
		pause := 100*time.Millisecond<<(attempt-1) + rand.N(100*time.Millisecond<<(attempt-1)) //nolint:gosec // It is jitter.
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			pause += min(time.Duration(seconds)*time.Second, 30*time.Second)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// pages hands each page of a list to take, which returns the token for the next. It starts over, at most twice, if a token has expired.
func (c *Cluster) pages(ctx context.Context, path string, query url.Values, accept string, take func(page []byte, first bool) (string, error)) error {
	query = maps.Clone(query)
	for restarts := 0; ; {
		page, err := c.get(ctx, path, query, accept)
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			if restarts++; restarts <= 2 {
				query.Del("continue")
				continue
			}
			c.gaveUp.Store(true)
		}
		if err != nil {
			return err
		}
		next, err := take(page, !query.Has("continue"))
		if next == "" || err != nil {
			return err
		}
		query.Set("continue", next)
	}
}

// List reads all pages of the list at a path, and returns the items that keep accepts.
func List[T any](ctx context.Context, c *Cluster, path string, query url.Values, keep func(*T) bool) (items []*T, _ error) {
	paged := url.Values{"limit": {"500"}}
	maps.Copy(paged, query)
	err := c.pages(ctx, path, paged, asJSON, func(page []byte, first bool) (string, error) {
		var list struct {
			Items []*T `json:"items"`
		}
		if kjson.UnmarshalCaseSensitivePreserveInts(page, &list) != nil {
			return "", errNotUnderstood
		}
		if first {
			items = nil
		}
		items = append(items, slices.DeleteFunc(list.Items, func(item *T) bool { return item == nil || !keep(item) })...)
		return gjson.GetBytes(page, "metadata.continue").Str, nil
	})
	return items, err
}
