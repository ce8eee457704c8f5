package container

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// ApplyGateway sets Kong's version and its own settings. What is unknown or not understood is left as it was, with no
// origin. Nothing is taken from a Secret but the router.
func (c *Container) ApplyGateway(settings *pipeline.Settings, origin string) {
	c.applyGateway(settings, origin, c.hasOnlyVariables)
}

// ApplyPatch is [Container.ApplyGateway] for a container that an operator adds variables to.
func (c *Container) ApplyPatch(settings *pipeline.Settings, origin string) {
	c.applyGateway(settings, origin, func() bool { return false })
}

func (c *Container) applyGateway(settings *pipeline.Settings, origin string, isWhole func() bool) {
	version := c.Version()
	if !officialImage.MatchString(c.Spec.Image) && !regexp.MustCompile(`^3\.([4-9]|\d\d)`).MatchString(version) {
		version = "" // A team's own image has its own tags, and no controller 3.x works with an older Kong.
	}
	if version != "" && strings.Contains(c.Spec.Image, "kong-gateway") {
		version += strings.Repeat(".0", 3-strings.Count(version, "."))
	}
	router, isSet := c.Variable("KONG_ROUTER_FLAVOR")
	if !isSet && len(c.unread) == 0 {
		router.Text = kong.TraditionalCompatible
	}
	values := pipeline.ReadKongConf(isWhole(), c.kongSetting)
	values["kong-version"], values["router-flavor"] = version, router.Text
	settings.SetAll(values, origin)
}

func (c *Container) kongSetting(name string) (string, pipeline.Lookup) {
	switch value, isSet := c.Variable("KONG_" + strings.ToUpper(name)); {
	case !isSet:
		return "", pipeline.Unset
	case value.Secret || value.Unresolved != "":
		return "", pipeline.Unreadable
	default:
		return value.Text, pipeline.Found
	}
}

var officialImage = regexp.MustCompile(`(^|/)kong(-gateway)?([:@]|$)`)

// hasOnlyVariables reports whether a setting that no variable sets has Kong's default. A team's own image may set
// more, and so may a command, a kong.conf or a source of variables that was not read.
func (c *Container) hasOnlyVariables() bool {
	isConf := func(mount corev1.VolumeMount) bool {
		return strings.HasPrefix(mount.MountPath, "/etc/kong") || strings.HasSuffix(mount.MountPath, ".conf")
	}
	return officialImage.MatchString(c.Spec.Image) && len(c.Spec.Command)+len(c.Spec.Args) == 0 &&
		!slices.ContainsFunc(c.Spec.VolumeMounts, isConf) && len(c.unreadEnvFrom()) == 0
}
