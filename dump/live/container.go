package live

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kicdump/kicdump/filters/read"
)

// A container is the settings of one container of a pod, as its process would see them. They may hold secrets.
type container struct {
	cluster *read.Cluster
	pod     *corev1.Pod
	spec    *corev1.Container
	env     map[string]string
	// unread names the variables, Secrets and ConfigMaps that could not be resolved.
	unread []string
}

func containerOf(pod *corev1.Pod, name string) *corev1.Container {
	if i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &pod.Spec.Containers[i]
	}
	return nil
}

// resolve works out the variables that start with a prefix, those that they or the arguments refer to, and those that are given outright.
func resolve(ctx context.Context, cluster *read.Cluster, pod *corev1.Pod, spec *corev1.Container, prefixes ...string) *container {
	c := &container{cluster: cluster, pod: pod, spec: spec, env: map[string]string{}}
	for _, from := range spec.EnvFrom {
		var data map[string]string
		if from.ConfigMapRef != nil {
			data = c.data(ctx, "configmaps", from.ConfigMapRef.Name)
		} else if from.SecretRef != nil {
			data = c.data(ctx, "secrets", from.SecretRef.Name)
		}
		for key, value := range data {
			c.env[from.Prefix+key] = value
		}
	}
	isWanted := func(name string) bool {
		hasPrefix := func(name string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		}
		return hasPrefix(name) || strings.Contains(strings.Join(slices.Concat(spec.Command, spec.Args), " "), "$("+name+")") ||
			slices.ContainsFunc(spec.Env, func(v corev1.EnvVar) bool { return hasPrefix(v.Name) && strings.Contains(v.Value, "$("+name+")") })
	}
	for _, variable := range spec.Env {
		from, found := variable.ValueFrom, false
		value := c.expand(variable.Value)
		switch {
		case from == nil:
			found = true
		case from.FieldRef != nil:
			value, found = map[string]string{"metadata.namespace": pod.Namespace, "metadata.name": pod.Name}[from.FieldRef.FieldPath]
		case !isWanted(variable.Name):
		case from.ConfigMapKeyRef != nil:
			value, found = c.data(ctx, "configmaps", from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key]
		case from.SecretKeyRef != nil:
			value, found = c.data(ctx, "secrets", from.SecretKeyRef.Name)[from.SecretKeyRef.Key]
		}
		if found {
			c.env[variable.Name] = value
		}
	}
	return c
}

func (c *container) data(ctx context.Context, resource, name string) map[string]string {
	var holder struct {
		Data map[string]string `json:"data"`
	}
	err := c.cluster.Get(ctx, path.Join("/api/v1/namespaces", c.pod.Namespace, resource, name), &holder)
	if err != nil && !apierrors.IsNotFound(err) { // The pod is running, so one that is missing is optional.
		c.unread = append(c.unread, resource+"/"+name)
	}
	for key, value := range holder.Data {
		if decoded, err := base64.StdEncoding.DecodeString(value); resource == "secrets" && err == nil {
			holder.Data[key] = string(decoded)
		}
	}
	return holder.Data
}

var variableReference = regexp.MustCompile(`\$\$|\$\(\w+\)`)

func (c *container) expand(text string) string {
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if value, defined := c.env[strings.Trim(reference, "$()")]; defined {
			return value
		}
		return strings.Replace(reference, "$$", "$", 1)
	})
}

// flag gives one of the controller's flags, and where it is set: on the command line, which wins, or in the environment.
func (c *container) flag(name string, isSwitch bool) (value, origin string) {
	var values []string
	args := slices.Concat(c.spec.Command, c.spec.Args)
	for i, arg := range args {
		switch given, value, hasValue := strings.Cut(arg, "="); {
		case given != "--"+name:
		case hasValue:
			values = append(values, c.expand(value))
		case isSwitch:
			values = append(values, "true")
		case i+1 < len(args):
			values = append(values, c.expand(args[i+1]))
		}
	}
	if values != nil {
		if !slices.Contains([]string{"watch-namespace", "feature-gates", "kong-admin-filter-tag", "kong-admin-header", "kong-admin-url"}, name) {
			values = values[len(values)-1:]
		}
		return strings.Join(values, ","), "the controller's arguments"
	}
	if value := c.env["CONTROLLER_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))]; value != "" {
		return value, "the controller's environment"
	}
	return "", ""
}

func (c *container) text(name string) string {
	value, _ := c.flag(name, false)
	return value
}

func (c *container) isOn(name string) bool {
	value, _ := c.flag(name, true)
	on, _ := strconv.ParseBool(value)
	return on
}

// textOrFile gives a flag's value, or the content of the mounted file that its twin names.
func (c *container) textOrFile(ctx context.Context, name string) string {
	file := c.text(name + "-file")
	for _, mount := range c.spec.VolumeMounts {
		key, isInside := strings.CutPrefix(file+"/", strings.TrimSuffix(mount.MountPath, "/")+"/")
		i := slices.IndexFunc(c.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if file == "" || !isInside || i < 0 {
			continue
		}
		key = cmp.Or(strings.TrimSuffix(key, "/"), mount.SubPath)
		if volume := c.pod.Spec.Volumes[i]; volume.Secret != nil {
			return c.data(ctx, "secrets", volume.Secret.SecretName)[keyFor(volume.Secret.Items, key)]
		} else if volume.ConfigMap != nil {
			return c.data(ctx, "configmaps", volume.ConfigMap.Name)[keyFor(volume.ConfigMap.Items, key)]
		}
	}
	return c.text(name)
}

func keyFor(items []corev1.KeyToPath, file string) string {
	if i := slices.IndexFunc(items, func(item corev1.KeyToPath) bool { return item.Path == file }); i >= 0 {
		return items[i].Key
	}
	return file
}

// access is how the controller gets into the Admin API.
func (c *container) access(ctx context.Context) Access {
	access := Access{
		Header: http.Header{}, CA: c.textOrFile(ctx, "kong-admin-ca-cert"),
		Cert: c.textOrFile(ctx, "kong-admin-tls-client-cert"), Key: c.textOrFile(ctx, "kong-admin-tls-client-key"),
		ServerName: c.text("kong-admin-tls-server-name"), SkipVerify: c.isOn("kong-admin-tls-skip-verify"),
	}
	for header := range strings.SplitSeq(c.text("kong-admin-header"), ",") {
		if name, value, ok := strings.Cut(header, ":"); ok {
			access.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	if token := strings.TrimSpace(c.textOrFile(ctx, "kong-admin-token")); token != "" {
		access.Header.Set("Kong-Admin-Token", token)
	}
	return access
}

var imageVersion = regexp.MustCompile(`:v?(\d+\.\d+(\.\d+){0,2})[^/:]*(@.*)?$`)

// version is the one in the image's tag, or nothing.
func (c *container) version() string {
	if m := imageVersion.FindStringSubmatch(c.spec.Image); m != nil {
		return m[1]
	}
	return ""
}
