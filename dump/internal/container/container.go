// Package container works out the settings of a controller or a gateway from its pod, as its process would see them.
// It needs no cluster: the pod may be a workload's template, and a [Source] gives its Secrets and ConfigMaps.
package container

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Source gives the data of a Secret or a ConfigMap. One that does not exist has none; one that is unknown is an
// error.
type Source func(object.Ref) (map[string]string, error)

// InManifests is the Source for a pod in manifests: their ConfigMaps are known, and nothing else is.
func InManifests(objects *object.Store) Source {
	return func(ref object.Ref) (map[string]string, error) {
		if configMap, found := objects.Find(ref).(*corev1.ConfigMap); found {
			return configMap.Data, nil
		}
		return nil, errors.New("it is not in the manifests")
	}
}

// A Container is one container of a pod. It reads a Secret or a ConfigMap only when a value needs it, and only once.
// It is for one goroutine at a time.
type Container struct {
	Pod  *corev1.Pod
	Spec *corev1.Container

	source Source
	read   map[object.Ref]map[string]string
	unread []object.Ref
	// defined holds what the entries of Spec.Env have come to, by index.
	defined map[int]*Value
}

// The names that the Helm charts and Kong's plain manifests give to the containers.
const (
	controllerName = "ingress-controller"
	gatewayName    = "proxy"
)

// Controller returns the controller's container, or nil if the pod has none.
func Controller(pod *corev1.Pod, source Source) *Container {
	c := named(pod, controllerName, source)
	if c == nil {
		return nil
	}
	isForKong := func(v corev1.EnvVar) bool { return strings.HasPrefix(v.Name, "CONTROLLER_KONG_") }
	if strings.Contains(c.Spec.Image, "kubernetes-ingress-controller") || slices.ContainsFunc(c.Spec.Env, isForKong) {
		return c
	}
	return nil
}

// Gateway returns Kong's container, or nil if the pod has none of that name.
func Gateway(pod *corev1.Pod, source Source) *Container { return named(pod, gatewayName, source) }

func named(pod *corev1.Pod, name string, source Source) *Container {
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	return &Container{
		Pod:     pod,
		Spec:    &pod.Spec.Containers[i],
		source:  source,
		read:    map[object.Ref]map[string]string{},
		defined: map[int]*Value{},
	}
}

// Unread lists the Secrets and ConfigMaps that were needed so far, and are unknown.
func (c *Container) Unread() []object.Ref { return c.unread }

func (c *Container) data(kind, name string) (_ map[string]string, known bool) {
	ref := object.Ref{Kind: kind, Namespace: c.Pod.Namespace, Name: name}
	if _, asked := c.read[ref]; !asked {
		data, err := c.source(ref)
		if err != nil {
			c.unread = append(c.unread, ref)
		}
		c.read[ref] = data
	}
	return c.read[ref], !slices.Contains(c.unread, ref)
}

// File returns a file that is mounted from a Secret or a ConfigMap, or else nothing.
func (c *Container) File(path string) string {
	for _, mount := range c.Spec.VolumeMounts {
		inside, isInside := strings.CutPrefix(path+"/", strings.TrimSuffix(mount.MountPath, "/")+"/")
		i := slices.IndexFunc(c.Pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if !isInside || i < 0 {
			continue
		}
		file := strings.Trim(mount.SubPath+"/"+inside, "/")
		switch volume := c.Pod.Spec.Volumes[i]; {
		case volume.Secret != nil:
			data, _ := c.data("Secret", volume.Secret.SecretName)
			return data[keyFor(volume.Secret.Items, file)]
		case volume.ConfigMap != nil:
			data, _ := c.data("ConfigMap", volume.ConfigMap.Name)
			return data[keyFor(volume.ConfigMap.Items, file)]
		}
	}
	return ""
}

func keyFor(items []corev1.KeyToPath, file string) string {
	for _, item := range items {
		if item.Path == file {
			return item.Key
		}
	}
	return file
}

// Version is the one in the image's tag, or nothing.
func (c *Container) Version() string {
	match := regexp.MustCompile(`:v?(\d+\.\d+(\.\d+){0,2})[^/:]*(@.*)?$`).FindStringSubmatch(c.Spec.Image)
	if match == nil {
		return ""
	}
	return match[1]
}

// Operator returns Kong Operator's container, or nil if the pod has none.
func Operator(pod *corev1.Pod, source Source) *Container {
	for _, c := range pod.Spec.Containers {
		if pipeline.IsOperator(c) {
			return named(pod, c.Name, source)
		}
	}
	return nil
}
