package cluster

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	discoveryv1 "k8s.io/api/discovery/v1"
	netv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/filters/read/internal/decode"
	"github.com/kicdump/kicdump/filters/read/internal/parse"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Lister lists kinds into a pass. A list that fails becomes a gap.
type Lister struct {
	*Client
	Pass *pipeline.Pass
	// Namespaces are those to list in, where an empty name means all. Fallback is tried if that is forbidden.
	Namespaces []string
	Fallback   string
	// Selector narrows the lists of Ingresses, routes and consumers.
	Selector string
	Parallel int
	Progress func(objects int)
	// Keep, if set, picks the objects to keep as they arrive.
	Keep func(object.Object) bool

	mu    sync.Mutex
	count int
	// hasRead is set once a list of a namespaced kind has come whole. Without one, there is nothing to translate.
	hasRead bool
}

// List adds the objects of some kinds to the pass.
func (l *Lister) List(ctx context.Context, kinds []*pipeline.Kind) error {
	var group errgroup.Group
	group.SetLimit(l.Parallel)
	for _, kind := range slices.Backward(kinds) { // Custom kinds first, since the server is slowest with them.
		namespaces := l.Namespaces
		if kind.ClusterScoped {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			group.Go(func() (err error) {
				defer pipeline.Recover(&err)
				l.collect(ctx, kind, namespace)
				return nil
			})
		}
	}
	return group.Wait()
}

// Err is the error for a cluster of which nothing could be read so far.
func (l *Lister) Err() error {
	if l.hasRead {
		return nil
	}
	for _, gap := range l.Pass.Gaps {
		if gap.Kind == "Service" && gap.Reason != pipeline.Forbidden {
			return fmt.Errorf("nothing could be read from the cluster (%s); check that kubectl works", gap.Reason)
		}
	}
	return errors.New("nothing could be read from the cluster, since every list is forbidden; " +
		"if you have a Role, name its namespace with -n, or else ask for the rules that kicdump job prints")
}

// collect adds to the pass the objects of a kind, or a gap, or both.
func (l *Lister) collect(ctx context.Context, kind *pipeline.Kind, namespace string) {
	all, err := l.list(ctx, kind, namespace)
	isForbidden := apierrors.IsForbidden(err)
	if !IsBuiltIn(kind) && (apierrors.IsNotFound(err) || isForbidden && l.isNotServed(ctx, kind)) {
		return // Its CRD is not installed.
	}
	gap := pipeline.Gap{Kind: kind.Name, Namespace: namespace, Reason: l.whyUnknown(kind, err)}
	if isForbidden && namespace == "" && !kind.ClusterScoped && l.Fallback != "" {
		all, err = l.list(ctx, kind, l.Fallback)
		if l.whyUnknown(kind, err) == "" {
			gap.Except = []string{l.Fallback}
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && !kind.ClusterScoped {
		l.hasRead = true
	}
	if gap.Reason != "" {
		l.Pass.Gaps = append(l.Pass.Gaps, gap)
	}
	for _, d := range all {
		d.AddTo(l.Pass)
		delete(l.Pass.Sources, d.Ref)
	}
}

// whyUnknown gives the reason for the gap that a list leaves, or nothing if it is whole.
func (l *Lister) whyUnknown(kind *pipeline.Kind, err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return pipeline.Forbidden
	case errors.Is(err, ErrCredentials):
		return ErrCredentials.Error()
	case err != nil:
		return "the list failed: " + cmp.Or(string(apierrors.ReasonForError(err)), "no whole reply")
	case l.narrows(kind):
		return "narrowed by a selector"
	default:
		return ""
	}
}

func (l *Lister) narrows(kind *pipeline.Kind) bool {
	isRouting := strings.HasSuffix(kind.Name, "Route") ||
		slices.Contains([]string{"Ingress", "TCPIngress", "UDPIngress"}, kind.Name)
	return l.Selector != "" && (isRouting || kind.Name == "KongConsumer")
}

// IsBuiltIn reports whether an API server serves a kind without a CRD.
func IsBuiltIn(kind *pipeline.Kind) bool {
	return kind.Group == "" || kind.Group == netv1.GroupName || kind.Group == discoveryv1.GroupName
}

// HoldsData reports whether the objects of a kind may be huge, and are mostly for others.
func HoldsData(kind *pipeline.Kind) bool { return kind.Name == "Secret" || kind.Name == "ConfigMap" }

func (l *Lister) list(ctx context.Context, kind *pipeline.Kind, namespace string) ([]*decode.Object, error) {
	r := request{path: listPath(kind, namespace), query: url.Values{"limit": {"1000"}}, accept: asJSON}
	if IsBuiltIn(kind) && !HoldsData(kind) { // Protobuf is decoded a page at a time, and a page of those can be huge.
		r.accept = asProtobuf
	}
	switch {
	case kind.Name == "Secret":
		r.query.Set("limit", "250")
		r.query.Set("fieldSelector", "type!=helm.sh/release.v1")
	case kind.Name == "ConfigMap":
		r.query.Set("limit", "100")
	case l.narrows(kind):
		r.query.Set("labelSelector", l.Selector)
	}
	// Version 0 lets the server answer from its cache. From etcd, custom kinds cost it four times as much,
	// and to fill a filtered page of Secrets it would load every Helm release at once.
	if !IsBuiltIn(kind) || kind.Name == "Secret" {
		r.query.Set("resourceVersion", "0")
	}
	return allPages(ctx, l.Client, r, func(reply io.Reader) (page[*decode.Object], error) {
		return l.decodePage(kind, reply)
	})
}

// isNotServed asks discovery, which is open to all, since RBAC forbids a kind before the server looks whether it
// has it.
func (c *Client) isNotServed(ctx context.Context, kind *pipeline.Kind) bool {
	var served metav1.APIResourceList
	err := c.Get(ctx, path.Join("/apis", kind.Group, kind.Versions[0]), &served)
	return apierrors.IsNotFound(err) || err == nil && served.GroupVersion != "" &&
		!slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == kind.Plural })
}

func listPath(kind *pipeline.Kind, namespace string) string {
	root := path.Join("/apis", kind.Group, kind.Versions[0])
	if kind.Group == "" {
		root = "/api/v1"
	}
	if namespace != "" {
		root += "/namespaces/" + namespace
	}
	return root + "/" + kind.Plural
}

func (l *Lister) progress(more int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count += more
	if l.Progress != nil {
		l.Progress(l.count)
	}
}

// decodePage keeps the objects that are needed, and the faults of the others.
func (l *Lister) decodePage(kind *pipeline.Kind, reply io.Reader) (p page[*decode.Object], err error) {
	seen := 0
	take := func(d *decode.Object) {
		seen++
		if d.Typed == nil || l.Keep == nil || l.Keep(d.Typed) {
			p.items = append(p.items, d)
		}
	}
	body := bufio.NewReaderSize(reply, 64<<10)
	if magic, _ := body.Peek(len(protobufMagic)); string(magic) == protobufMagic {
		p.next, err = l.protobufItems(kind, body, take)
	} else {
		implied := metav1.TypeMeta{Kind: kind.Name, APIVersion: kind.GroupVersionKind().GroupVersion().String()}
		p.next, err = streamItems(body, func(text []byte) error {
			take(decode.Item(parse.Item{JSON: text, Implied: implied}, ""))
			return nil
		})
	}
	l.progress(seen)
	return p, err
}
