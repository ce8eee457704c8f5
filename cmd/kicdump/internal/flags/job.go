package flags

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/plugin"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/job"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
)

// Job holds the flags that describe a Job, and those that it passes on to dump.
type Job struct {
	spec      job.Spec
	input     Input
	bundle    Bundle
	anonymity Anonymity
}

// Register declares those that describe the Job.
func (j *Job) Register(flags *pflag.FlagSet) {
	flags.StringVarP(&j.spec.Namespace, "namespace", "n", "kong",
		"the `NAMESPACE` to run in, preferably the controller's")
	image, _ := job.DefaultImage(dump.Version())
	flags.StringVar(&j.spec.Image, "image", image, "the `IMAGE` of kicdump to run")
	flags.BoolVar(&j.spec.PortForward, "port-forward", false,
		"grant port-forwarding in that namespace, which an Admin API on loopback needs")
	flags.BoolVar(&j.spec.ClusterScoped, "cluster-scoped", false,
		"with --watch-namespace, add a ClusterRole for the kinds that have no namespace")
	flags.StringVar(&j.spec.Volume, "volume", "",
		"write the bundle to this PersistentVolumeClaim, by `NAME`, and not to the log")
	flags.StringVar(&j.spec.UploadSecret, "upload", "",
		"PUT the bundle to the presigned URL in the key url of this `SECRET`, with any headers in its key headers")
	flags.BoolVar(&j.spec.OpenShift, "openshift", false,
		"with --volume, leave the volume's group to OpenShift, whose restricted SCC refuses a pod that picks one")
	flags.StringVar(&j.spec.KeySecret, "redaction-key-secret", "",
		"read the redaction key from the key named key of this `SECRET`")
}

// RegisterPassedOn declares those that dump has too.
func (j *Job) RegisterPassedOn(cmd *cobra.Command) {
	flags := cmd.Flags()
	j.bundle.Register(flags)
	j.input.RegisterLastGood(cmd)
	flags.StringArrayVar(&j.input.Without, "without", nil, "leave out the objects that match `KIND/NS/NAME`")
	flags.StringArrayVar(&j.input.Only, "only", nil,
		"keep only the objects that match `KIND/NS/NAME`, and what they need")
	j.input.Cluster.Collection.Register(flags)
	help.Redaction.Add(cmd, j.input.Redaction.RegisterPatterns)
	help.Redaction.Add(cmd, j.anonymity.registerForJob)
	j.input.Settings.Register(cmd)
}

// Spec checks all that the pod would refuse, and returns the Job.
func (j *Job) Spec(flags *pflag.FlagSet, warn func(string)) (job.Spec, error) {
	recipients, err := j.bundle.Recipients(warn)
	if err != nil {
		return job.Spec{}, err
	}
	j.spec.Encrypted = len(recipients) > 0
	if settings := j.input.Settings.OverDefaults(); len(settings.WatchNamespaces) > 0 {
		j.spec.WatchNamespaces = read.Namespaces(settings)
	}
	if err := cmp.Or(checkRecipients(recipients), j.checkPassedOn(), j.checkSafety(), j.checkNames()); err != nil {
		return job.Spec{}, err
	}
	args, err := j.passedOn(flags)
	anonymousArgs, anonymityErr := j.anonymity.jobArgs(&j.bundle)
	j.spec.Args, j.spec.Anonymous = slices.Concat(args, anonymousArgs), j.anonymity.isOn
	return j.spec, cmp.Or(err, anonymityErr)
}

func checkRecipients(recipients []age.Recipient) error {
	for _, recipient := range recipients {
		if external, isExternal := recipient.(*plugin.Recipient); isExternal {
			return fmt.Errorf("a recipient needs age-plugin-%s, which the Job's image does not have; "+
				"give another, such as the age1tag1 form of a hardware key", external.Name())
		}
	}
	return dump.Sealing{Recipients: recipients}.Check()
}

func (j *Job) checkPassedOn() error {
	_, withoutErr := Patterns("without", j.input.Without)
	_, onlyErr := Patterns("only", j.input.Only)
	_, redactionErr := j.input.Redaction.Options()
	return cmp.Or(withoutErr, onlyErr, redactionErr, j.input.Cluster.Check())
}

func (j *Job) checkSafety() error {
	lastGood := j.input.LastGood
	isWord := slices.Contains([]string{"", "kong", "controller", "none"}, lastGood)
	switch {
	case !j.spec.Encrypted && !j.bundle.Unencrypted:
		return errors.New("the bundle should be encrypted; give a recipient with -r, or pass --unencrypted")
	case !j.spec.Encrypted && j.spec.Volume == "" && j.spec.UploadSecret == "":
		return errors.New("only an encrypted bundle can go in the log; give a recipient, or --volume or --upload")
	case !isWord && !strings.Contains(lastGood, "://"):
		return errors.New("a Job has no files; --last-good takes kong, controller, none or a URL")
	case strings.ContainsAny(lastGood, "@?"):
		return errors.New("whoever may read the Job would see the credentials in --last-good; " +
			"give a URL with no user and no query")
	}
	return nil
}

// checkNames repeats no value: that of --upload may be the URL itself.
func (j *Job) checkNames() error {
	isNoNamespace := func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 }
	switch {
	case j.spec.Image == "":
		return errors.New("--image is empty; name the image of kicdump to run")
	case isNoNamespace(j.spec.Namespace):
		return errors.New("--namespace takes the name of a namespace")
	case slices.ContainsFunc(j.spec.WatchNamespaces, isNoNamespace):
		return errors.New("--watch-namespace takes the names of namespaces")
	}
	return cmp.Or(
		checkObjectName("volume", j.spec.Volume),
		checkObjectName("upload", j.spec.UploadSecret),
		checkObjectName("redaction-key-secret", j.spec.KeySecret),
	)
}

func checkObjectName(flag, name string) error {
	if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("--%s takes the name of a Kubernetes object", flag)
	}
	return nil
}

// passedOn gives the arguments for dump, with the content of any file that they name, since the pod has none.
func (j *Job) passedOn(flags *pflag.FlagSet) ([]string, error) {
	var args []string
	var firstErr error
	add := func(name string, values ...string) {
		lines, err := WithFiles(values)
		firstErr = cmp.Or(firstErr, err)
		for _, value := range lines {
			args = append(args, "--"+name+"="+value)
		}
	}
	flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "keep", "redact", "without", "only":
			add(flag.Name, flag.Value.(pflag.SliceValue).GetSlice()...)
		case "last-good", "stages", "unencrypted", "log-format", "verbose",
			"controller", "selector", "qps", "parallel", "timeout":
			add(flag.Name, flag.Value.String())
		}
	})
	keys, err := j.bundle.usableKeys()
	firstErr = cmp.Or(firstErr, err)
	add("recipient", keys...)
	for _, setting := range j.input.Settings {
		add(setting.Name, setting.Value)
	}
	return args, firstErr
}

// usableKeys lists the lines of -r and -R that are recipients.
func (b *Bundle) usableKeys() ([]string, error) {
	lines := significantLines(strings.Join(b.recipients, "\n"))
	for _, path := range b.RecipientFiles {
		text, err := read.Text(path)
		if err != nil {
			return nil, err
		}
		lines = append(lines, significantLines(text)...)
	}
	return slices.DeleteFunc(lines, func(line string) bool {
		_, err := parseRecipient(line)
		return err != nil
	}), nil
}
