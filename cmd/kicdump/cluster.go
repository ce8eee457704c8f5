package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl has it built in too.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

type clusterFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	collectionFlags
}

// collectionFlags are those that a Job takes too.
type collectionFlags struct {
	selector string
	qps      float32
	parallel int
	timeout  time.Duration
}

func (c *clusterFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` to use")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.Description = "where to look for the controller first; with -f, the namespace of manifests that name none"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
	c.collectionFlags.register(flags)
}

func (c *collectionFlags) register(flags *pflag.FlagSet) {
	flags.StringVarP(&c.selector, "selector", "l", "", "read only the Ingresses, routes and consumers that match these `LABELS`")
	flags.Float32Var(&c.qps, "qps", 50, "the most requests a second to the API server")
	flags.IntVar(&c.parallel, "parallel", 4, "how many lists to read at once")
	flags.DurationVar(&c.timeout, "timeout", 30*time.Second, "how long to wait for each request, which is tried five times")
}

func (c *collectionFlags) check() error {
	if _, err := labels.Parse(c.selector); err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	if c.qps <= 0 || c.parallel < 1 || c.timeout <= 0 {
		return errors.New("--qps, --parallel and --timeout must be more than 0")
	}
	return nil
}

func (c *clusterFlags) config() (config *rest.Config, namespace string, err error) {
	if err := c.check(); err != nil {
		return nil, "", err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides)
	switch config, err = loader.ClientConfig(); {
	case clientcmd.IsEmptyConfig(err):
		return nil, "", errors.New("no cluster is configured; pass manifests with -f, or a kubeconfig with --kubeconfig")
	case errors.Is(err, fs.ErrNotExist), clientcmd.IsConfigurationInvalid(err), err != nil && strings.Contains(err.Error(), "does not exist"):
		return nil, "", fmt.Errorf("%w; check the kubeconfig and its flags", err)
	case err != nil: // A parser may quote the file, which has credentials.
		return nil, "", errors.New("the kubeconfig does not parse; kubectl config view says where")
	}
	config.QPS, config.Burst, config.UserAgent = c.qps, max(1, int(2*c.qps)), "kicdump/"+dump.Version()
	config.Timeout = cmp.Or(config.Timeout, c.timeout)
	namespace, _, err = loader.Namespace()
	return config, namespace, err
}

func (a *app) readCluster(ctx context.Context, in *input, l *loaded, overlay *pipeline.Pass) error {
	config, namespace, err := in.cluster.config()
	if err != nil {
		return err
	}
	access, err := in.access.read()
	if err != nil {
		return err
	}
	if l.cluster, err = read.NewCluster(config); err != nil {
		return fmt.Errorf("%w; check the kubeconfig", err)
	}
	if err := l.cluster.Ping(ctx); apierrors.IsUnauthorized(err) {
		return errors.New("the cluster does not take these credentials; log in again, and check that kubectl works")
	} else if err != nil {
		return fmt.Errorf("the cluster cannot be reached: %s; check that kubectl works, or pass manifests with -f", live.Cause(err))
	}

	l.pass = pipeline.NewPass()
	flagged := pipeline.DefaultSettings()
	in.applySettings(&flagged)
	search := live.Search{
		Cluster: l.cluster, Config: config, Access: access, InCluster: os.Getenv("KUBERNETES_SERVICE_HOST") != "",
		Namespaces: slices.Compact(slices.Sorted(slices.Values(append([]string{namespace}, flagged.WatchNamespaces...)))),
	}
	if flagged.Origins["ingress-class"] != "" {
		search.IngressClass = flagged.IngressClass
	}
	if l.installation, err = live.Discover(ctx, search, l.pass); err != nil {
		return err
	}
	in.applySettings(&l.pass.Settings)

	how := read.Collection{Selector: in.cluster.selector, Parallel: in.cluster.parallel}
	if a.stderr.isTerminal && a.logFormat == "text" {
		how.Progress = func(objects int) { a.stderr.write(fmt.Appendf(nil, "\rreading the cluster: %d objects", objects)) }
		defer a.stderr.write([]byte("\r\x1b[K"))
	}
	withSchemas := []*pipeline.Pass{l.pass}
	if overlay != nil {
		for _, o := range overlay.Objects.All() {
			how.Also = append(how.Also, pipeline.References(o)...)
		}
		withSchemas = append(withSchemas, overlay)
	}
	if err := l.cluster.Collect(ctx, l.pass, how); err != nil {
		return err
	}
	if gateway, err := l.installation.Gateway(); err == nil {
		for _, source := range withSchemas {
			gateway.AddSchemas(ctx, l.pass, source.Objects)
		}
	}
	return nil
}
