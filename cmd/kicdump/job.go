package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/job"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

type jobFlags struct {
	input
	bundleFlags
	recipientFiles []string
	format         string
	job.Spec
}

func (a *app) jobCommand() *cobra.Command {
	var f jobFlags
	cmd := &cobra.Command{
		Use: "job", Short: "Print the manifests that run dump once in a cluster", Args: noArgs,
		Long: "Print the manifests that run dump once in a cluster: a ServiceAccount, the least RBAC that does the work, and a Job.\n\n" +
			"The flags that dump has too are passed on to it.",
		Example: `  kicdump job --image IMAGE -r age1... | kubectl apply -f -
  kicdump job --image IMAGE -r age1... --watch-namespace shop --volume dumps
  kicdump job --image IMAGE -r age1... --format troubleshoot > support-bundle.yaml`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.job(cmd, &f) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.Namespace, "namespace", "n", "kong", "the `NAMESPACE` to run in, which is best the controller's")
	flags.StringVar(&f.Image, "image", job.DefaultImage(dump.Version()), "the `IMAGE` of kicdump to run")
	flags.BoolVar(&f.PortForward, "port-forward", false, "grant port-forwarding in that namespace, which an Admin API on loopback needs")
	flags.BoolVar(&f.ClusterScoped, "cluster-scoped", false, "with --watch-namespace, add a ClusterRole for the kinds that have no namespace")
	flags.StringVar(&f.Volume, "volume", "", "write the bundle to this PersistentVolumeClaim, by `NAME`, and not to the log")
	flags.StringVar(&f.UploadSecret, "upload", "", "PUT the bundle to the presigned URL in the key url of this `SECRET`, and not to the log")
	flags.StringVar(&f.KeySecret, "redaction-key-secret", "", "take the redaction key from the key named key of this `SECRET`")
	choiceFlag(cmd, &f.format, "format", "job", "print a Job, or a troubleshoot.sh SupportBundle with the same pod", "job", "troubleshoot")
	f.bundleFlags.register(cmd, &f.recipientFiles)
	flags.StringArrayVar(&f.without, "without", nil, "leave out the objects that match `KIND/NS/NAME`")
	flags.StringArrayVar(&f.only, "only", nil, "keep only the objects that match `KIND/NS/NAME`, and what they need")
	f.cluster.collectionFlags.register(flags)
	group(cmd, groupRedaction, f.registerPatterns)
	f.registerSettings(cmd)
	return cmd
}

func (a *app) job(cmd *cobra.Command, f *jobFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	settings := pipeline.DefaultSettings()
	f.applySettings(&settings)
	if len(settings.WatchNamespaces) > 0 {
		f.WatchNamespaces = read.Namespaces(settings)
	}
	if slices.ContainsFunc(f.WatchNamespaces, func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 }) {
		return errors.New("--watch-namespace takes the names of namespaces")
	}
	var err error
	if f.Args, err = f.passedOn(cmd); err != nil {
		return err
	}
	manifests, err := f.Spec.Manifests(f.format == "troubleshoot")
	if err != nil {
		return err
	}
	a.stdout.data(manifests)
	a.stderr.block(plain, "", f.Spec.Instructions(f.format == "troubleshoot"))
	return nil
}

func (f *jobFlags) check() error {
	recipients, err := parseRecipients(f.recipients, f.recipientFiles)
	_, withoutErr := parsePatterns("without", f.without)
	_, onlyErr := parsePatterns("only", f.only)
	_, redactionErr := f.redaction()
	f.Encrypted = len(recipients) > 0
	switch err = cmp.Or(err, withoutErr, onlyErr, redactionErr, f.cluster.check()); {
	case err != nil:
		return err
	case !f.Encrypted && !f.unencrypted:
		return errors.New("the bundle should be encrypted; give a recipient with -r, or say --unencrypted")
	case !f.Encrypted && f.Volume == "" && f.UploadSecret == "":
		return errors.New("only an encrypted bundle can go in the log; give a recipient, or --volume or --upload")
	case f.lastGood != "" && !slices.Contains([]string{"kong", "controller", "none"}, f.lastGood) && !strings.Contains(f.lastGood, "://"):
		return errors.New("a Job has no files; --last-good takes kong, controller, none or a URL")
	case strings.ContainsAny(f.lastGood, "@?"):
		return errors.New("whoever may read the Job would see the credentials in --last-good; give a URL with no user and no query")
	case f.Image == "":
		return errors.New("--image is empty; name the image of kicdump to run")
	case len(validation.IsDNS1123Label(f.Namespace)) > 0:
		return errors.New("--namespace takes the name of a namespace")
	}
	for flag, name := range map[string]string{"volume": f.Volume, "upload": f.UploadSecret, "redaction-key-secret": f.KeySecret} {
		if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("--%s takes the name of a Kubernetes object", flag) // It may be the URL itself.
		}
	}
	return nil
}

// passedOn gives the arguments for dump, with the content of any file that they name, since the pod has none.
func (f *jobFlags) passedOn(cmd *cobra.Command) (args []string, err error) {
	add := func(name string, values ...string) {
		lines, fileErr := withFiles(values)
		for _, value := range lines {
			args = append(args, "--"+name+"="+value)
		}
		err = cmp.Or(err, fileErr)
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "recipient", "keep", "redact", "without", "only":
			add(flag.Name, flag.Value.(pflag.SliceValue).GetSlice()...)
		case "last-good", "stages", "unencrypted", "selector", "qps", "parallel", "timeout", "log-format", "verbose":
			add(flag.Name, flag.Value.String())
		}
	})
	for _, path := range f.recipientFiles {
		add("recipient", "@"+path)
	}
	for _, s := range f.settings {
		add(s.name, s.value)
	}
	return args, err
}
