package flags

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl has it built in too.
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kicdump/kicdump/dump"
)

// Cluster holds kubectl's flags, and those that say how to read a cluster.
type Cluster struct {
	Collection
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

// Collection holds those that a Job takes too.
type Collection struct {
	controller string
	selector   string
	qps        float32
	parallel   int
	timeout    time.Duration
}

func (c *Cluster) register(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` to use")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.Description = "where to look for the controller first, " +
		"and what to read if not all namespaces may be; with -f, the namespace of manifests that name none"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
	c.Collection.Register(flags)
}

// Register declares them.
func (c *Collection) Register(flags *pflag.FlagSet) {
	flags.StringVar(&c.controller, "controller", "",
		"the `NAME` of the controller's Deployment or DaemonSet, if several match the class and namespace")
	flags.StringVarP(&c.selector, "selector", "l", "",
		"read only the Ingresses, routes and consumers that match these `LABELS`")
	flags.Float32Var(&c.qps, "qps", 50, "the maximum number of requests per second to the API server")
	flags.IntVar(&c.parallel, "parallel", 4, "how many lists to read at once")
	flags.DurationVar(&c.timeout, "timeout", 30*time.Second,
		"how long to wait for each request to Kong, and for each of five tries at the API server")
}

// Check finds a value that cannot work.
func (c *Collection) Check() error {
	if _, err := labels.Parse(c.selector); err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	if c.qps <= 0 || c.parallel < 1 || c.timeout <= 0 {
		return errors.New("--qps, --parallel and --timeout must be more than 0")
	}
	return nil
}

func (c *Cluster) rules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return rules
}

func (c *Cluster) cluster() (*dump.Cluster, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules(), &c.overrides)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, kubeconfigError(err)
	}
	config.QPS = c.qps
	config.Burst = max(1, int(2*c.qps))
	config.UserAgent = "kicdump/" + dump.Version()
	config.Timeout = cmp.Or(config.Timeout, c.timeout)

	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, kubeconfigError(err)
	}
	return &dump.Cluster{
		Config:     config,
		Namespace:  namespace,
		Controller: c.controller,
		Selector:   c.selector,
		Parallel:   c.parallel,
	}, nil
}

func kubeconfigError(err error) error {
	switch {
	case clientcmd.IsEmptyConfig(err):
		return errors.New("no cluster is configured; pass manifests with -f, or a kubeconfig with --kubeconfig")
	case errors.Is(err, fs.ErrNotExist),
		clientcmd.IsConfigurationInvalid(err),
		strings.Contains(err.Error(), "does not exist"):
		return fmt.Errorf("%w; check the kubeconfig and its flags", err)
	default: // A parser may quote the file, which has credentials.
		return errors.New("the kubeconfig does not parse; kubectl config view says where")
	}
}

func (c *Cluster) files() []string {
	user := c.overrides.AuthInfo
	return append(c.rules().GetLoadingPrecedence(),
		user.ClientCertificate, user.ClientKey, c.overrides.ClusterInfo.CertificateAuthority)
}
