package load

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// A Cluster is one to read. Nothing is ever written to it.
type Cluster struct {
	// Config is how to reach it. Pods are dialled directly only with that of [rest.InClusterConfig].
	Config *rest.Config
	// Namespace is where to look for the controller first, and what to read if not all namespaces may be.
	Namespace string
	// Controller names the Deployment or DaemonSet of the controller, if several match the class and namespace.
	Controller string
	// Selector and Parallel are as in [read.Collection].
	Selector string
	Parallel int
}

// isOwn reports whether a config is that of this pod's service account, which own gives. In a pod with a kubeconfig
// for another cluster, the address of a gateway there belongs to a stranger here, who must not be sent its token.
func isOwn(config *rest.Config, own func() (*rest.Config, error)) bool {
	pod, err := own()
	if err != nil {
		return false
	}
	return config.Host == pod.Host && config.BearerTokenFile == pod.BearerTokenFile && config.Proxy == nil
}

// readCluster finds the controller first, since its settings say which objects matter.
func (l *Loaded) readCluster(ctx context.Context, overlay *pipeline.Pass, progress func(objects int)) error {
	cluster, err := connect(ctx, l.input.Cluster.Config)
	if err != nil {
		return err
	}
	l.cluster = cluster
	l.Pass = pipeline.NewPass()

	if err := l.discover(ctx); err != nil {
		return err
	}
	l.observe(ctx)
	how := read.Collection{
		Namespace: l.input.Cluster.Namespace,
		Selector:  l.input.Cluster.Selector,
		Parallel:  l.input.Cluster.Parallel,
		Progress:  progress,
		Patches:   l.input.Patches,
	}
	if overlay != nil {
		for _, o := range overlay.Objects.All() {
			how.Also = append(how.Also, pipeline.References(o)...)
		}
	}
	if err := cluster.Collect(ctx, l.Pass, how); err != nil {
		return err
	}

	l.Pass.Others = l.installation.Others(ctx, cluster, l.Pass)
	if gateway, err := l.installation.Gateway(); err == nil {
		gateway.AddSchemas(ctx, l.Pass, l.Pass.Objects)
		if overlay != nil {
			gateway.AddSchemas(ctx, l.Pass, overlay.Objects)
		}
	}
	return nil
}

func connect(ctx context.Context, config *rest.Config) (*read.Cluster, error) {
	cluster, err := read.NewCluster(config)
	if err != nil {
		return nil, fmt.Errorf("%w; check the kubeconfig", err)
	}
	switch err := cluster.Ping(ctx); {
	case err == nil:
		return cluster, nil
	case errors.Is(err, read.ErrCredentials):
		return nil, err
	case apierrors.IsUnauthorized(err):
		return nil, errors.New("the cluster does not accept these credentials; " +
			"log in again, and check that kubectl works")
	case errors.As(err, new(*apierrors.StatusError)):
		return nil, fmt.Errorf("the API server cannot be used: %s; try again later, or check that kubectl works",
			live.Cause(err))
	default:
		return nil, fmt.Errorf("the cluster cannot be reached: %s; check that kubectl works, or pass manifests with -f",
			live.Cause(err))
	}
}

// discover applies the settings that were given twice: before, since they guide the search, and after, since they win.
func (l *Loaded) discover(ctx context.Context) error {
	settings := &l.Pass.Settings
	if err := l.input.applySettings(settings); err != nil {
		return err
	}
	search := live.Search{
		Cluster:    l.cluster,
		Config:     l.input.Cluster.Config,
		Access:     l.input.Access,
		InCluster:  isOwn(l.input.Cluster.Config, rest.InClusterConfig),
		Namespace:  l.input.Cluster.Namespace,
		Namespaces: settings.WatchNamespaces,
		Controller: l.input.Cluster.Controller,
	}
	if settings.Origins["ingress-class"] != "" {
		search.IngressClass = settings.IngressClass
	}

	var err error
	l.installation, err = live.Discover(ctx, search, l.Pass)
	if err != nil {
		return err
	}
	l.own.settings = settings.Clone()
	return l.input.applySettings(settings)
}
