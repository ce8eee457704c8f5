package read

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/read/internal/cluster"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Cluster reads from an API server. It sends nothing but GET, and tries again after a failure that may pass.
type Cluster struct {
	client *cluster.Client
}

// ErrCredentials is in the error of a request for which the kubeconfig's credential plugin gave nothing.
// That error is fit to show, and has any hint on how to install the plugin.
var ErrCredentials = cluster.ErrCredentials

// NewCluster connects to nothing yet. config's Timeout and QPS apply to each request.
func NewCluster(config *rest.Config) (*Cluster, error) {
	client, err := cluster.NewClient(config)
	return &Cluster{client}, err
}

// Ping makes sure that the cluster answers, and takes these credentials.
func (c *Cluster) Ping(ctx context.Context) error { return c.client.Ping(ctx) }

// Get decodes the JSON at a path, such as /api/v1/namespaces/kong/secrets/token.
func (c *Cluster) Get(ctx context.Context, path string, into any) error {
	return c.client.Get(ctx, path, into)
}

// List reads all pages of the list at a path, and returns the items that keep accepts.
func List[T any](ctx context.Context, c *Cluster, path string, query url.Values, keep func(*T) bool) ([]*T, error) {
	return cluster.List(ctx, c.client, path, query, keep)
}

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

// Collect reads into a pass what the controller would watch, given the pass's settings.
// A list that fails becomes a gap, so call [Cluster.Ping] first. So does a request that failed before,
// in the search for the controller's pod, since the settings may then be wrong. It is an error if every list fails.
func (c *Cluster) Collect(ctx context.Context, pass *pipeline.Pass, how Collection) error {
	if c.client.GaveUp() {
		const reason = "a request for the controller's settings failed"
		pass.Gaps = append(pass.Gaps, pipeline.Gap{Kind: "Pod", Reason: reason})
	}
	defer c.client.GaveUp() // The failures from here on have gaps of their own, so they are forgotten.

	lister := &cluster.Lister{
		Client: c.client, Pass: pass, Namespaces: Namespaces(pass.Settings), Fallback: how.Namespace,
		Selector: how.Selector, Parallel: cmp.Or(how.Parallel, 4), Progress: how.Progress,
	}
	if err := lister.List(ctx, slices.DeleteFunc(pipeline.Kinds(), cluster.HoldsData)); err != nil {
		return err
	}
	// Secrets come last, so that those that nothing refers to can be dropped as they arrive.
	wanted := how.wanted(pass)
	lister.Keep = func(o object.Object) bool {
		return wanted.Has(object.RefOf(o)) || o.GetLabels()[annotation.CALabel] == "true"
	}
	holders := slices.DeleteFunc(pipeline.Kinds(), func(kind *pipeline.Kind) bool { return !cluster.HoldsData(kind) })
	if err := lister.List(ctx, holders); err != nil {
		return err
	}
	slices.SortFunc(pass.Gaps, func(a, b pipeline.Gap) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace))
	})
	return cmp.Or(ctx.Err(), lister.Err())
}

// wanted holds what the objects of a pass refer to, before and after the patches.
func (how Collection) wanted(pass *pipeline.Pass) sets.Set[object.Ref] {
	wanted := sets.New(how.Also...)
	for _, o := range pass.Objects.All() {
		wanted.Insert(pipeline.References(o)...)
	}
	if len(how.Patches) == 0 {
		return wanted
	}
	trial := pass.Fork()
	for _, patch := range how.Patches {
		wanted.Insert(patch.Target)
		if patch.Apply(trial) == nil { // A failure comes up again when it is applied for good.
			wanted.Insert(pipeline.References(trial.Objects.Find(patch.Target))...)
		}
	}
	return wanted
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
