package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kicdump/kicdump/dump/internal/container"
	"github.com/kicdump/kicdump/pipeline"
)

const (
	fromDefaults = "Kong Operator's defaults"
	secretLabel  = "konghq.com/secret"
)

// defaults are where Kong Operator 2 differs from the controller.
var defaults = [][2]string{
	{"cluster-domain", "cluster.local"},
	{"secret-label-selector", secretLabel},
	{"enable-drain-support", "true"},
	{"combined-services-from-different-httproutes", "true"},
}

// The Kong that a release deploys unless it is told otherwise. Without a release, it is that of 2.2.
const assumedKong = "3.14.0.0"

var otherKongs = map[string]string{"2.0": "3.11.0.0", "2.1": "3.13.0.0", "2.3": "3.15.0.0"}

// ownFlags gives the settings that are flags of the operator itself, under its names for them.
var ownFlags = [][2]string{
	{"cluster-domain", "cluster-domain"},
	{"gateway-api-controller-name", "controller-name"},
	{"secret-label-selector", "secret-label-selector"},
	{"configmap-label-selector", "config-map-label-selector"},
	{"", "watch-namespaces"}, // It sets nothing, and may keep a controller from being started.
}

// controllers gives what follows --enable-controller- for each name in a ControlPlane that is not simply that, in
// capitals and with underscores.
var controllers = map[string]string{
	"KONG_PLUGIN":        "kongplugin",
	"KONG_CLUSTERPLUGIN": "kongclusterplugin",
	"KONG_CONSUMER":      "kongconsumer",
}

// Apply gives settings those of an instance, and returns what it could not take. pods may have the operator's own.
// Of the given settings it keeps only the version, so set those again afterwards.
func (in *Instance) Apply(
	settings *pipeline.Settings, given pipeline.Settings, pods []*corev1.Pod, source container.Source,
) (doubts []string) {
	s := &setter{settings: settings}
	if in.manager.Container == nil {
		in.manager = managerOf(managersIn(pods, source), in.Namespace)
	}
	version, origin := in.release(given)
	s.set("controller-version", version, origin)
	s.set("gateway-api-controller-name", controllerName, fromDefaults)
	if !isOfLine(version, "1") { // That ran the controller in a Deployment, with that one's defaults.
		s.takeDefaults()
	}
	s.takeOwnFlags(in.manager)
	s.takeOptions(in)
	for _, filter := range in.filters() {
		if len(filter.labels) > 0 && !filter.labels.Has(filter.own) {
			s.set(filter.option, strings.TrimLeft(filter.own+","+filter.labels.String(), ","), in.origin)
		}
	}
	if in.Gateway == "" && in.Name != "" {
		for _, kind := range []string{"gateway", "httproute", "grpcroute"} {
			s.set("enable-controller-gwapi-"+kind, "false", in.origin)
		}
	}
	in.kong.Namespace = in.Namespace
	if kong := container.Gateway(&in.kong, source); kong != nil {
		kong.ApplyPatch(settings, "the options of the DataPlane")
	}
	return s.doubts
}

// release gives the setting controller-version, and where that is from.
func (in *Instance) release(given pipeline.Settings) (version, origin string) {
	switch {
	case IsNamedIn(given) && given.ControllerVersion != "operator":
		return given.ControllerVersion, given.Origins["controller-version"]
	case in.manager.version() != "":
		return "operator-" + in.manager.version(), "Kong Operator's image"
	case in.controller.Deployment != nil:
		return "operator-1", in.origin
	}
	return "operator", "Kong Operator's objects"
}

func isOfLine(version, line string) bool { return strings.HasPrefix(version+".", "operator-"+line+".") }

type setter struct {
	settings *pipeline.Settings
	doubts   []string
}

func (s *setter) set(name, value, origin string) {
	if s.settings.Set(name, value, origin) != nil {
		s.doubts = append(s.doubts, fmt.Sprintf("what %s has for --%s is not understood", origin, name))
	}
}

func (s *setter) takeDefaults() {
	for _, setting := range defaults {
		s.set(setting[0], setting[1], fromDefaults)
	}
	s.set("kong-version", assumedKong, fromDefaults)
	for line, kong := range otherKongs {
		if isOfLine(s.settings.ControllerVersion, line) {
			s.set("kong-version", kong, fromDefaults)
		}
	}
}

func (s *setter) takeOwnFlags(m manager) {
	for _, names := range ownFlags {
		switch value, isSet := m.flag(names[1]); {
		case !isSet, names[1] == "controller-name" && value == container.Value{}:
		case !isKnown(value):
			s.doubts = append(s.doubts, "Kong Operator's --"+names[1]+" is from a Secret, or could not be resolved")
		case names[0] != "":
			s.set(names[0], value.Text, "Kong Operator's pod")
		}
	}
}

func (s *setter) takeOptions(in *Instance) {
	o := in.controller
	setIfGiven := func(name, value string) {
		if value != "" {
			s.set(name, value, in.origin)
		}
	}
	setIfGiven("ingress-class", o.IngressClass)
	setIfGiven("combined-services-from-different-httproutes", o.Translation.CombinedServices.asFlag())
	setIfGiven("enable-drain-support", o.Translation.DrainSupport.asFlag())
	setIfGiven("use-last-valid-config-for-fallback", o.Translation.Fallback.UseLastValidConfig.asFlag())
	setIfGiven("konnect-licensing-enabled", o.Konnect.Licensing.State.asFlag())
	if watch := o.WatchNamespaces; watch.Type == "own" || watch.Type == "list" {
		setIfGiven("watch-namespace", strings.Join(append(slices.Clone(watch.List), in.Namespace), ","))
	}
	for _, gate := range o.FeatureGates {
		setIfGiven("feature-gates", gate.Name+"="+gate.State.asFlag())
	}
	for _, controller := range o.Controllers {
		name := cmp.Or(controllers[controller.Name], strings.ToLower(strings.ReplaceAll(controller.Name, "_", "-")))
		if controller.Name == "GWAPI_TLSROUTE" && controller.State == "disabled" {
			s.doubts = append(s.doubts, in.origin+" turns TLSRoutes off, and they are checked all the same")
		}
		// The operator too passes over a name that it does not know, and its own samples have one.
		_ = s.settings.Set("enable-controller-"+name, controller.State.asFlag(), in.origin)
	}
	if o.Konnect.AuthRef != nil {
		s.doubts = append(s.doubts, in.Name+" gets its config from Konnect, where translation differs")
	}
}

// A filter has the labels that objectFilters add to the operator's own one, in an option.
type filter struct {
	option, own string
	labels      labels.Set
}

func (in *Instance) filters() []filter {
	own := func(flag, otherwise string) string {
		if value, isSet := in.manager.flag(flag); isSet && isKnown(value) {
			return value.Text
		}
		return otherwise
	}
	secrets, configMaps := in.controller.ObjectFilters.Secrets, in.controller.ObjectFilters.ConfigMaps
	return []filter{
		{"secret-label-selector", own("secret-label-selector", secretLabel), secrets.MatchLabels},
		{"configmap-label-selector", own("config-map-label-selector", "konghq.com/configmap"), configMaps.MatchLabels},
	}
}
