// Package job writes the manifests that run a dump in a cluster.
package job

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const name = "kicdump"

// DefaultImage is the image of a version.
func DefaultImage(version string) string {
	if !regexp.MustCompile(`^v\d+\.\d+\.\d+$`).MatchString(version) {
		version = "latest"
	}
	return "ghcr.io/kicdump/kicdump:" + version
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
	// Args are for dump, besides those for the destination.
	Args []string
}

// How many lines of bundle a log keeps whole, with room for the summary. The kubelet keeps 10 MiB, at about 105 bytes
// a line with its prefix, and troubleshoot.sh 10,000 lines.
const (
	kubeletLines      = 95_000
	troubleshootLines = 9_800
)

func (s Spec) meta(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: map[string]string{"app.kubernetes.io/name": name}}
}

// Manifests gives the YAML of a Job with its ServiceAccount and RBAC, or of a SupportBundle spec with them.
func (s Spec) Manifests(troubleshoot bool) ([]byte, error) {
	objects := s.access()
	if troubleshoot {
		objects = append(objects, s.supportBundle())
	} else {
		objects = append(objects, &batchv1.Job{
			TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, ObjectMeta: s.meta(s.Namespace),
			Spec: batchv1.JobSpec{
				BackoffLimit: new(int32(0)), ActiveDeadlineSeconds: new(int64(900)), TTLSecondsAfterFinished: new(int32(3600)),
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: s.meta("").Labels}, Spec: s.pod(kubeletLines)},
			},
		})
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

func (s Spec) supportBundle() any {
	type runPod struct {
		Name      string         `json:"name"`
		Namespace string         `json:"namespace"`
		Timeout   string         `json:"timeout"`
		PodSpec   corev1.PodSpec `json:"podSpec"`
	}
	type collector struct {
		RunPod runPod `json:"runPod"`
	}
	type spec struct {
		Collectors []collector `json:"collectors"`
	}
	return struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            spec              `json:"spec"`
	}{
		metav1.TypeMeta{APIVersion: "troubleshoot.sh/v1beta2", Kind: "SupportBundle"}, metav1.ObjectMeta{Name: name},
		spec{[]collector{{runPod{name, s.Namespace, "15m", s.pod(troubleshootLines)}}}},
	}
}

func (s Spec) bundlePath() string {
	if s.Encrypted {
		return "/out/kicdump.tar.gz.age"
	}
	return "/out/kicdump.tar.gz"
}

// pod meets the restricted Pod Security level.
func (s Spec) pod(logLines int) corev1.PodSpec {
	container := corev1.Container{
		Name: name, Image: s.Image, Args: []string{"dump"},
		Env: []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: "900MiB"}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("256Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("1Gi")},
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	for _, arg := range s.Args {
		container.Args = append(container.Args, strings.ReplaceAll(arg, "$", "$$")) // The kubelet expands $(NAME).
	}
	fromSecret := func(variable, secret, key string) {
		ref := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: key}
		container.Env = append(container.Env, corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: ref}})
	}
	pod := corev1.PodSpec{
		ServiceAccountName: name, RestartPolicy: corev1.RestartPolicyNever, EnableServiceLinks: new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true), // The image names the user. OpenShift picks its own, and refuses a pod that asks for one.
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	if s.KeySecret != "" {
		fromSecret("KICDUMP_REDACTION_KEY", s.KeySecret, "key")
	}
	if s.UploadSecret != "" {
		fromSecret("KICDUMP_UPLOAD_URL", s.UploadSecret, "url")
		container.Args = append(container.Args, "--upload")
	}
	if s.Volume != "" {
		container.Args = append(container.Args, "--output="+s.bundlePath())
		container.VolumeMounts = []corev1.VolumeMount{{Name: "out", MountPath: "/out"}}
		pod.SecurityContext.FSGroup = new(int64(65532))
		pod.Volumes = []corev1.Volume{{Name: "out", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.Volume}}}}
	} else if s.UploadSecret == "" {
		container.Args = append(container.Args, "--output=-", "--armor", fmt.Sprint("--log-lines=", logLines))
	}
	pod.Containers = []corev1.Container{container}
	return pod
}

// Instructions says how to fetch the result and how to clean up.
func (s Spec) Instructions(troubleshoot bool) string {
	kubectl := "kubectl -n " + s.Namespace
	// Any condition ends the wait, since a Job that has failed never gets Complete.
	steps := []string{"Once this is applied:", kubectl + " wait --for='jsonpath={.status.conditions[0].status}=True' --timeout=16m job/" + name}
	switch {
	case troubleshoot:
		steps = []string{
			"With this saved as kicdump.yaml:", "sed '/^apiVersion: troubleshoot.sh/,$d' kicdump.yaml | kubectl apply -f -   # the ServiceAccount and RBAC",
			"kubectl support-bundle kicdump.yaml",
		}
	case s.Volume != "":
		steps = append(steps, fmt.Sprintf("# The bundle is %s on the volume %s.", strings.TrimPrefix(s.bundlePath(), "/out/"), s.Volume))
	case s.UploadSecret != "":
		steps = append(steps, kubectl+" logs job/"+name+"   # says whether the upload went through")
	default:
		steps = append(steps, kubectl+" logs job/"+name+" > kicdump.log   # send this file, within the hour")
	}
	kinds := "job,serviceaccount,role,rolebinding"
	if s.hasClusterRole() {
		kinds += ",clusterrole,clusterrolebinding"
	}
	for _, namespace := range s.namespaces() {
		steps = append(steps, fmt.Sprintf("kubectl -n %s delete %s -l app.kubernetes.io/name=%s   # clean up", namespace, kinds, name))
	}
	if !s.hasClusterRole() {
		steps = append(steps, "# Roles cannot grant IngressClass, KongClusterPlugin and the other cluster-scoped kinds, so the bundle will be partial; --cluster-scoped adds them.")
	}
	return strings.Join(steps, "\n")
}
