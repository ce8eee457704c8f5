package read

import (
	"bufio"
	"cmp"
	"context"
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
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Collection says how to read a cluster's objects.
type Collection struct {
	// Selector is a label selector for Ingresses, routes and consumers. What they refer to is read regardless.
	Selector string
	// Parallel is how many lists are read at once. The default is 4.
	Parallel int
	// Also names Secrets and ConfigMaps to read, though nothing in the cluster refers to them.
	Also []object.Ref
	// Progress, if set, is told the number of objects so far, by one goroutine at a time.
	Progress func(objects int)
}

type collector struct {
	*Cluster
	Collection

	mu    sync.Mutex
	pass  *pipeline.Pass
	count int
}

// Collect reads into a pass what the controller would watch, given the pass's settings.
// A list that fails becomes a gap, so call [Cluster.Ping] first. So does a request that failed before,
// in the search for the controller's pod, since the settings may then be wrong.
func (c *Cluster) Collect(ctx context.Context, pass *pipeline.Pass, how Collection) error {
	if c.gaveUp.Swap(false) {
		pass.Gaps = append(pass.Gaps, pipeline.Gap{Kind: "Pod", Reason: "a request for the controller's settings failed"})
	}
	col := &collector{Cluster: c, Collection: how, pass: pass}
	col.lists(ctx, slices.DeleteFunc(pipeline.Kinds(), holdsData), func(object.Object) bool { return true })

	// Secrets come last, so that those that nothing refers to can be dropped as they arrive.
	wanted := map[object.Ref]bool{}
	for _, ref := range how.Also {
		wanted[ref] = true
	}
	for _, o := range pass.Objects.All() {
		for _, ref := range pipeline.References(o) {
			if ref.Kind == "Secret" || ref.Kind == "ConfigMap" {
				wanted[ref] = true
			}
		}
	}
	col.lists(ctx, slices.DeleteFunc(pipeline.Kinds(), func(k *pipeline.Kind) bool { return !holdsData(k) }), func(o object.Object) bool {
		return wanted[object.RefOf(o)] || o.GetLabels()[annotation.CALabel] == "true"
	})
	slices.SortFunc(pass.Gaps, func(a, b pipeline.Gap) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace))
	})
	c.gaveUp.Store(false) // These failures have gaps of their own.
	return ctx.Err()
}

func holdsData(kind *pipeline.Kind) bool { return kind.Name == "Secret" || kind.Name == "ConfigMap" }

// Namespaces lists the namespaces that settings have the controller watch. For all of them, it is one empty name.
func Namespaces(settings pipeline.Settings) []string {
	if len(settings.WatchNamespaces) == 0 {
		return []string{""}
	}
	namespaces := slices.Clone(settings.WatchNamespaces)
	if namespace, _, ok := strings.Cut(settings.PublishService, "/"); ok {
		namespaces = append(namespaces, namespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

func (c *collector) lists(ctx context.Context, kinds []*pipeline.Kind, keep func(object.Object) bool) {
	var group errgroup.Group
	group.SetLimit(cmp.Or(c.Parallel, 4))
	for _, kind := range slices.Backward(kinds) { // Custom kinds first, since the server is slowest with them.
		namespaces := Namespaces(c.pass.Settings)
		if kind.ClusterScoped {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			group.Go(func() error {
				c.list(ctx, kind, namespace, keep)
				return nil
			})
		}
	}
	_ = group.Wait() // Failures have become gaps.
}

func (c *collector) list(ctx context.Context, kind *pipeline.Kind, namespace string, keep func(object.Object) bool) {
	query, accept, gap := url.Values{"limit": {"1000"}}, asJSON, pipeline.Gap{Kind: kind.Name, Namespace: namespace}
	isBuiltIn := slices.Contains([]string{"", netv1.GroupName, discoveryv1.GroupName}, kind.Group)
	if isBuiltIn && !holdsData(kind) { // Protobuf is decoded a page at a time, and a page of those can be huge.
		accept = asProtobuf
	}
	switch {
	case kind.Name == "Secret":
		query = url.Values{"limit": {"250"}, "fieldSelector": {"type!=helm.sh/release.v1"}}
	case kind.Name == "ConfigMap":
		query.Set("limit", "100")
	case c.Selector != "" && (strings.HasSuffix(kind.Name, "Route") || slices.Contains([]string{"Ingress", "TCPIngress", "UDPIngress", "KongConsumer"}, kind.Name)):
		query.Set("labelSelector", c.Selector)
		gap.Reason = "narrowed by a selector"
	}
	// Version 0 lets the server answer from its cache. From etcd, custom kinds cost it four times as much,
	// and to fill a filtered page of Secrets it would load every Helm release at once.
	if !isBuiltIn || kind.Name == "Secret" {
		query.Set("resourceVersion", "0")
	}

	all, err := allPages(ctx, c.Cluster, listPath(kind, namespace), query, accept, func(reply io.Reader) (page[decoded], error) {
		return c.decodePage(kind, reply, keep)
	})
	switch {
	case !isBuiltIn && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && c.isNotServed(ctx, kind)):
		return // Its CRD is not installed.
	case apierrors.IsForbidden(err):
		gap.Reason = pipeline.Forbidden
	case err != nil:
		gap.Reason = "the list failed: " + cmp.Or(string(apierrors.ReasonForError(err)), "no whole reply")
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if gap.Reason != "" {
		c.pass.Gaps = append(c.pass.Gaps, gap)
	}
	for _, d := range all {
		add(c.pass, d)
		delete(c.pass.Sources, d.ref)
	}
}

// isNotServed asks discovery, which is open to all, since RBAC forbids a kind before the server looks whether it has it.
func (c *Cluster) isNotServed(ctx context.Context, kind *pipeline.Kind) bool {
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

func (c *collector) progress(more int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.count += more; c.Progress != nil {
		c.Progress(c.count)
	}
}

// decodePage keeps the objects that keep accepts, and the faults of the others.
func (c *collector) decodePage(kind *pipeline.Kind, reply io.Reader, keep func(object.Object) bool) (p page[decoded], err error) {
	seen := 0
	take := func(d decoded) {
		if seen++; d.object == nil || keep(d.object) {
			p.items = append(p.items, d)
		}
	}
	body := bufio.NewReaderSize(reply, 64<<10)
	if magic, _ := body.Peek(len(protobufMagic)); string(magic) == protobufMagic {
		p.next, err = c.protobufItems(kind, body, take)
	} else {
		implied := metav1.TypeMeta{Kind: kind.Name, APIVersion: kind.GroupVersionKind().GroupVersion().String()}
		p.next, err = streamItems(body, func(text []byte) error {
			take(item{json: text, implied: implied}.decode(""))
			return nil
		})
	}
	c.progress(seen)
	return p, err
}

const protobufMagic = "k8s\x00"

func (c *Cluster) protobufItems(kind *pipeline.Kind, reply io.Reader, take func(decoded)) (next string, _ error) {
	body, err := io.ReadAll(reply)
	if err != nil {
		return "", err
	}
	list, _, err := c.codecs.UniversalDeserializer().Decode(body, nil, nil)
	paged, isList := list.(metav1.ListInterface)
	if err != nil || !isList {
		return "", errNotUnderstood
	}
	// Each item gets memory of its own, or one that is kept would hold on to its whole page.
	return paged.GetContinue(), meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		o := item.(object.Object)
		o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
		tidy(o)
		take(decoded{ref: object.RefOf(o), object: o})
		return nil
	})
}
