// Package job writes the manifests that run a dump in a cluster.
package job

import (
	"bytes"
	"errors"
	"regexp"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	name      = "kicdump"
	nameLabel = "app.kubernetes.io/name"
)

// DefaultImage is the image of a version. A build that is no release has none of its own, and gets the newest.
func DefaultImage(version string) (image string, isOwn bool) {
	const repository = "ghcr.io/kicdump/kicdump:"
	if !regexp.MustCompile(`^v\d+\.\d+\.\d+(-rc\.\d+)?$`).MatchString(version) {
		return repository + "latest", false
	}
	return repository + version, true
}

// A Spec says what to run, and where the bundle goes: to the log, unless there is a volume or an upload.
type Spec struct {
	Namespace, Image string
	// WatchNamespaces, if set, get a Role each, in place of the ClusterRole.
	WatchNamespaces []string
	// ClusterScoped adds to those Roles a ClusterRole for the kinds that no Role can grant.
	ClusterScoped bool
	PortForward   bool
	// Volume names a PersistentVolumeClaim, and the other two name Secrets.
	Volume, UploadSecret, KeySecret string
	Encrypted                       bool
	// Anonymous is set if the log also has a name map.
	Anonymous bool
	// OpenShift leaves the volume's group to the cluster.
	OpenShift bool
	// Args are for dump, besides those for the destination.
	Args []string
}

// How many lines of bundle a log keeps whole, with room for the summary. The kubelet keeps 10 MiB, at about 105 bytes
// a line with its prefix, and troubleshoot.sh 10,000 lines.
const (
	kubeletLines      = 95_000
	troubleshootLines = 9_800
)

// A mesh's sidecar outlives the dump, so the Job would never complete, and it may start too late for the first request.
// These keep it out.
const (
	istioInjection   = "sidecar.istio.io/inject"
	kumaInjection    = "kuma.io/sidecar-injection"
	linkerdInjection = "linkerd.io/inject"
)

func meta(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: map[string]string{nameLabel: name}}
}

// Manifests gives the YAML of a Job with its ServiceAccount and RBAC, or of a SupportBundle spec with them.
func (s Spec) Manifests(troubleshoot bool) ([]byte, error) {
	if troubleshoot && s.Anonymous {
		return nil, errors.New("troubleshoot.sh adds the cluster's objects to its bundle, with their real names; " +
			"for --anonymize, use the Job")
	}
	objects := s.access()
	if troubleshoot {
		objects = append(objects, s.supportBundle())
	} else {
		objects = append(objects, s.job())
	}
	var documents [][]byte
	for _, o := range objects {
		document, err := yaml.Marshal(o)
		if err != nil {
			return nil, err
		}
		documents = append(documents, bytes.TrimSuffix(document, []byte("status: {}\n")))
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

func (s Spec) job() *batchv1.Job {
	return &batchv1.Job{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: meta(s.Namespace),
		Spec: batchv1.JobSpec{
			BackoffLimit:            new(int32(0)),
			ActiveDeadlineSeconds:   new(int64(900)),
			TTLSecondsAfterFinished: new(int32(3600)),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels:      map[string]string{nameLabel: name, istioInjection: "false", kumaInjection: "disabled"},
					Annotations: map[string]string{istioInjection: "false", linkerdInjection: "disabled"},
				},
				Spec: s.pod(kubeletLines),
			},
		},
	}
}

type supportBundle struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		Collectors []collector `json:"collectors"`
	} `json:"spec"`
}

type collector struct {
	RunPod runPod `json:"runPod"`
}

type runPod struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Annotations are all the metadata that the collector takes.
	Annotations map[string]string `json:"annotations"`
	Timeout     string            `json:"timeout"`
	PodSpec     corev1.PodSpec    `json:"podSpec"`
}

func (s Spec) supportBundle() supportBundle {
	bundle := supportBundle{
		TypeMeta: metav1.TypeMeta{APIVersion: "troubleshoot.sh/v1beta2", Kind: "SupportBundle"},
		Metadata: metav1.ObjectMeta{Name: name},
	}
	bundle.Spec.Collectors = []collector{{runPod{
		Name:      name,
		Namespace: s.Namespace,
		Annotations: map[string]string{
			istioInjection: "false", kumaInjection: "disabled", linkerdInjection: "disabled",
		},
		Timeout: "15m",
		PodSpec: s.pod(troubleshootLines),
	}}}
	return bundle
}
