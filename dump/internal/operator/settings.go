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

const fromDefaults = "Kong Operator's defaults"

// defaults are where Kong Operator 2 differs from the controller.
var defaults = [][2]string{
	{"cluster-domain", "cluster.local"},
	{"secret-label-selector", "konghq.com/secret"},
	{"enable-drain-support", "true"},
	{"combined-services-from-different-httproutes", "true"},
}

// The Kong that a release deploys unless it is told otherwise. Without a release, it is that of 2.2.
const assumedKong = "3.14.0.0"

var otherKongs = map[string]string{
	"operator-2.0.": "3.11.0.0", "operator-2.1.": "3.13.0.0", "operator-2.3.": "3.15.0.0",
}

// ownFlags gives the settings that are flags of the operator itself, under its names for them.
var ownFlags = [][2]string{
	{"cluster-domain", "cluster-domain"},
	{"gateway-api-controller-name", "controller-name"},
	{"secret-label-selector", "secret-label-selector"},
	{"configmap-label-selector", "config-map-label-selector"},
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
	var manager *container.Container
	for _, pod := range pods {
		manager = cmp.Or(manager, container.Operator(pod, source))
	}
	// Before 2.0, the operator ran the controller in a Deployment, with that one's defaults.
	isFirstMajor := slices.ContainsFunc(in.controller, func(o options) bool { return o.Deployment != nil })
	switch {
	case IsNamedIn(given) && given.ControllerVersion != "operator":
		s.set("controller-version", given.ControllerVersion, given.Origins["controller-version"])
	case manager != nil && manager.Version() != "":
		s.set("controller-version", "operator-"+manager.Version(), "Kong Operator's image")
	case isFirstMajor:
		s.set("controller-version", "operator-1", in.origin)
	default:
		s.set("controller-version", "operator", "Kong Operator's objects")
	}

	s.set("gateway-api-controller-name", controllerName, fromDefaults)
	if !isFirstMajor {
		s.takeDefaults()
	}
	if manager != nil {
		s.takeOwnFlags(manager)
	}
	for _, o := range in.controller {
		s.takeOptions(in, o)
	}
	s.takeFilters(in)
	if in.Gateway == "" && in.Name != "" {
		for _, kind := range []string{"gateway", "httproute", "grpcroute"} {
			s.set("enable-controller-gwapi-"+kind, "false", in.origin)
		}
	}
	if kong := container.Gateway(in.kongPod(), source); kong != nil {
		kong.ApplyPatch(settings, "the options of the DataPlane")
	}
	return s.doubts
}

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
		if strings.HasPrefix(s.settings.ControllerVersion+".", line) {
			s.set("kong-version", kong, fromDefaults)
		}
	}
}

func (s *setter) takeOwnFlags(manager *container.Container) {
	for _, names := range ownFlags {
		variable := strings.ToUpper(strings.ReplaceAll(names[1], "-", "_"))
		value, isSet := manager.Variable("KONG_OPERATOR_" + variable)
		if !isSet {
			value, isSet = manager.Variable("GATEWAY_OPERATOR_" + variable)
		}
		if flag := manager.Flag(names[1]); flag.Origin != "" {
			value, isSet = flag.Value, true
		}
		switch {
		case !isSet, names[1] == "controller-name" && value == container.Value{}:
		case value.Secret || value.Unresolved != "":
			s.doubts = append(s.doubts, "Kong Operator's --"+names[1]+" is from a Secret, or could not be resolved")
		default:
			s.set(names[0], value.Text, "Kong Operator's pod")
		}
	}
}

func (s *setter) takeOptions(in *Instance, o options) {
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

// takeFilters adds the labels of objectFilters to the operator's own.
func (s *setter) takeFilters(in *Instance) {
	var secrets, configMaps labels.Set
	for _, o := range in.controller {
		secrets = labels.Merge(secrets, o.ObjectFilters.Secrets.MatchLabels)
		configMaps = labels.Merge(configMaps, o.ObjectFilters.ConfigMaps.MatchLabels)
	}
	add := func(option, own string, filter labels.Set) {
		if filter.Has(own) {
			s.doubts = append(s.doubts, fmt.Sprintf("the objectFilters of %s repeat Kong Operator's own label %s, "+
				"so the operator does not start the controller", in.origin, own))
		} else if len(filter) > 0 {
			s.set(option, strings.TrimLeft(own+","+filter.String(), ","), in.origin)
		}
	}
	add("secret-label-selector", s.settings.SecretLabelSelector, secrets)
	add("configmap-label-selector", s.settings.ConfigMapLabelSelector, configMaps)
}
