package read

import (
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

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/read/internal/decode"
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
	// Patches will be applied later, so what they change or come to refer to is read as well.
	Patches []Patch
	// Progress, if set, is told the number of objects so far, by one goroutine at a time.
	Progress func(objects int)
	// Namespace is where to read a kind that may not be listed in all namespaces. The others are then a gap.
	Namespace string
}

type collector struct {
	*Cluster
	Collection
	// wanted holds the Secrets and ConfigMaps that something refers to.
	wanted map[object.Ref]bool

	mu    sync.Mutex
	pass  *pipeline.Pass
	count int
	// hasRead is set once a list of a namespaced kind has come whole. Without one, there is nothing to translate.
	hasRead bool
}

// Collect reads into a pass what the controller would watch, given the pass's settings.
// A list that fails becomes a gap, so call [Cluster.Ping] first. So does a request that failed before,
// in the search for the controller's pod, since the settings may then be wrong. It is an error if every list fails.
func (c *Cluster) Collect(ctx context.Context, pass *pipeline.Pass, how Collection) error {
	if c.gaveUp.Swap(false) {
		const reason = "a request for the controller's settings failed"
		pass.Gaps = append(pass.Gaps, pipeline.Gap{Kind: "Pod", Reason: reason})
	}
	defer c.gaveUp.Store(false) // The failures from here on have gaps of their own.

	col := &collector{Cluster: c, Collection: how, pass: pass}
	if err := col.lists(ctx, slices.DeleteFunc(pipeline.Kinds(), holdsData)); err != nil {
		return err
	}
	// Secrets come last, so that those that nothing refers to can be dropped as they arrive.
	col.wanted = referredTo(pass.Objects, slices.Concat(how.Also, neededBy(how.Patches, pass)))
	holders := slices.DeleteFunc(pipeline.Kinds(), func(kind *pipeline.Kind) bool { return !holdsData(kind) })
	if err := col.lists(ctx, holders); err != nil {
		return err
	}
	slices.SortFunc(pass.Gaps, func(a, b pipeline.Gap) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace))
	})
	if ctx.Err() == nil && !col.hasRead {
		return col.nothingRead()
	}
	return ctx.Err()
}

func holdsData(kind *pipeline.Kind) bool { return kind.Name == "Secret" || kind.Name == "ConfigMap" }

func referredTo(objects *object.Store, also []object.Ref) map[object.Ref]bool {
	wanted := map[object.Ref]bool{}
	for _, ref := range also {
		wanted[ref] = true
	}
	for _, o := range objects.All() {
		for _, ref := range pipeline.References(o) {
			if ref.Kind == "Secret" || ref.Kind == "ConfigMap" {
				wanted[ref] = true
			}
		}
	}
	return wanted
}

func neededBy(patches []Patch, pass *pipeline.Pass) (refs []object.Ref) {
	if len(patches) == 0 {
		return nil
	}
	trial := pass.Fork()
	for _, patch := range patches {
		refs = append(refs, patch.Target)
		if patch.Apply(trial) == nil { // A failure comes up again when it is applied for good.
			refs = append(refs, pipeline.References(trial.Objects.Find(patch.Target))...)
		}
	}
	return refs
}

func (c *collector) needs(kind *pipeline.Kind, o object.Object) bool {
	return !holdsData(kind) || c.wanted[object.RefOf(o)] || o.GetLabels()[annotation.CALabel] == "true"
}

func (c *collector) nothingRead() error {
	for _, gap := range c.pass.Gaps {
		if gap.Kind == "Service" && gap.Reason != pipeline.Forbidden {
			return fmt.Errorf("nothing could be read from the cluster (%s); check that kubectl works", gap.Reason)
		}
	}
	return errors.New("nothing could be read from the cluster, since every list is forbidden; " +
		"if you have a Role, name its namespace with -n, or else ask for the rules that kicdump job prints")
}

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

func (c *collector) lists(ctx context.Context, kinds []*pipeline.Kind) error {
	var group errgroup.Group
	group.SetLimit(cmp.Or(c.Parallel, 4))
	for _, kind := range slices.Backward(kinds) { // Custom kinds first, since the server is slowest with them.
		namespaces := Namespaces(c.pass.Settings)
		if kind.ClusterScoped {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			group.Go(func() (err error) {
				defer pipeline.Recover(&err)
				c.collect(ctx, kind, namespace)
				return nil
			})
		}
	}
	return group.Wait()
}

// collect adds to the pass the objects of a kind, or a gap, or both.
func (c *collector) collect(ctx context.Context, kind *pipeline.Kind, namespace string) {
	all, err := c.list(ctx, kind, namespace)
	isForbidden := apierrors.IsForbidden(err)
	if !isBuiltIn(kind) && (apierrors.IsNotFound(err) || isForbidden && c.isNotServed(ctx, kind)) {
		return // Its CRD is not installed.
	}
	gap := pipeline.Gap{Kind: kind.Name, Namespace: namespace, Reason: c.whyUnknown(kind, err)}
	if isForbidden && namespace == "" && !kind.ClusterScoped && c.Namespace != "" {
		all, err = c.list(ctx, kind, c.Namespace)
		if c.whyUnknown(kind, err) == "" {
			gap.Except = []string{c.Namespace}
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && !kind.ClusterScoped {
		c.hasRead = true
	}
	if gap.Reason != "" {
		c.pass.Gaps = append(c.pass.Gaps, gap)
	}
	for _, d := range all {
		d.AddTo(c.pass)
		delete(c.pass.Sources, d.Ref)
	}
}

// whyUnknown gives the reason for the gap that a list leaves, or nothing if it is whole.
func (c *collector) whyUnknown(kind *pipeline.Kind, err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return pipeline.Forbidden
	case errors.Is(err, ErrCredentials):
		return ErrCredentials.Error()
	case err != nil:
		return "the list failed: " + cmp.Or(string(apierrors.ReasonForError(err)), "no whole reply")
	case c.narrows(kind):
		return "narrowed by a selector"
	default:
		return ""
	}
}

func (c *collector) narrows(kind *pipeline.Kind) bool {
	isRouting := strings.HasSuffix(kind.Name, "Route") ||
		slices.Contains([]string{"Ingress", "TCPIngress", "UDPIngress"}, kind.Name)
	return c.Selector != "" && (isRouting || kind.Name == "KongConsumer")
}

func isBuiltIn(kind *pipeline.Kind) bool {
	return kind.Group == "" || kind.Group == netv1.GroupName || kind.Group == discoveryv1.GroupName
}

func (c *collector) list(ctx context.Context, kind *pipeline.Kind, namespace string) ([]*decode.Object, error) {
	r := request{path: listPath(kind, namespace), query: url.Values{"limit": {"1000"}}, accept: asJSON}
	if isBuiltIn(kind) && !holdsData(kind) { // Protobuf is decoded a page at a time, and a page of those can be huge.
		r.accept = asProtobuf
	}
	switch {
	case kind.Name == "Secret":
		r.query.Set("limit", "250")
		r.query.Set("fieldSelector", "type!=helm.sh/release.v1")
	case kind.Name == "ConfigMap":
		r.query.Set("limit", "100")
	case c.narrows(kind):
		r.query.Set("labelSelector", c.Selector)
	}
	// Version 0 lets the server answer from its cache. From etcd, custom kinds cost it four times as much,
	// and to fill a filtered page of Secrets it would load every Helm release at once.
	if !isBuiltIn(kind) || kind.Name == "Secret" {
		r.query.Set("resourceVersion", "0")
	}
	return allPages(ctx, c.Cluster, r, func(reply io.Reader) (page[*decode.Object], error) {
		return c.decodePage(kind, reply)
	})
}

// isNotServed asks discovery, which is open to all, since RBAC forbids a kind before the server looks whether it
// has it.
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
	c.count += more
	if c.Progress != nil {
		c.Progress(c.count)
	}
}
