package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kicdump/kicdump/pipeline/kong"
)

// An Option is a setting under its name as a flag, which is the controller's own wherever it has one.
type Option struct {
	Name, Doc string
	// Value names what it takes, such as NAME. It is empty for a switch.
	Value string
	// Controller is set if the controller has this flag.
	Controller bool
	// KongNames are those of one of Kong's own settings in kong.conf, where the first that is set counts.
	KongNames   []string
	KongDefault string

	set func(*Settings, string) error
}

// Options lists the settings that can be given by name.
func Options() []Option { return slices.Clone(options) }

// Set sets an option from text, and records where that came from.
func (s *Settings) Set(name, value, origin string) error {
	i := slices.IndexFunc(options, func(o Option) bool { return o.Name == name })
	if i < 0 {
		return fmt.Errorf("there is no setting %s", name)
	}
	if err := options[i].set(s, value); err != nil {
		return err
	}
	if s.Origins == nil {
		s.Origins = map[string]string{}
	}
	s.Origins[name] = origin
	return nil
}

// SetAll sets the options that another program has told. A value that is not understood leaves its option unknown.
func (s *Settings) SetAll(values map[string]string, origin string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		_ = s.Set(name, values[name], origin)
	}
}

// Knows reports whether an option was read or given, and not merely assumed.
func (s *Settings) Knows(option string) bool { return s.Origins[option] != "" }

var options = slices.Concat([]Option{
	{
		Name:  "now",
		Value: "TIME",
		Doc: "the time for certificate expiry and the bundle's stamp, in RFC 3339 " +
			"(default: the present, or the input's own)",
		set: setNow,
	},
	{
		Name:  "controller-version",
		Value: "VERSION",
		Doc:   "the controller's release, or Kong Operator's as in operator-2.1.0 (default " + newestController + ")",
		set:   setControllerVersion,
	},
	{
		Name:  "kong-version",
		Value: "VERSION",
		Doc:   "Kong's version; four parts mean Enterprise (default 3.9.1)",
		set:   setKongVersion,
	},
	{
		Name:  "router-flavor",
		Value: "FLAVOR",
		Doc:   "Kong's router: traditional, traditional_compatible (the default) or expressions",
		set: text(func(s *Settings) *string { return &s.RouterFlavor },
			kong.Traditional+"|"+kong.TraditionalCompatible+"|"+kong.Expressions,
			"traditional, traditional_compatible or expressions"),
	},
	{
		Name: "assume-attached",
		Doc:  "treat every Gateway API route as attached, for input that has no Gateway",
		set:  toggle(func(s *Settings) *bool { return &s.AssumeAttached }),
	},
	{
		Name:       "ingress-class",
		Value:      "NAME",
		Doc:        "the ingress class that the controller serves (default kong)",
		Controller: true,
		set:        text(func(s *Settings) *string { return &s.IngressClass }, `\S*`, "a name"),
	},
	{
		Name:       "watch-namespace",
		Value:      "NAME,...",
		Doc:        "the namespaces that the controller watches (default: all)",
		Controller: true,
		set:        list(func(s *Settings) *[]string { return &s.WatchNamespaces }),
	},
	{
		Name:       "gateway-api-controller-name",
		Value:      "NAME",
		Doc:        "the controllerName of its GatewayClasses (default konghq.com/kic-gateway-controller)",
		Controller: true,
		set:        text(func(s *Settings) *string { return &s.GatewayControllerName }, `\S+/\S+`, "DOMAIN/PATH"),
	},
	{
		Name:       "gateway-to-reconcile",
		Value:      "NS/NAME",
		Doc:        "the only Gateway that it serves",
		Controller: true,
		set:        objectName(func(s *Settings) *string { return &s.GatewayToReconcile }),
	},
	{
		Name:       "secret-label-selector",
		Value:      "LABEL",
		Doc:        "a label that selects Secrets for it to cache, besides those in use",
		Controller: true,
		set:        label(func(s *Settings) *string { return &s.SecretLabelSelector }),
	},
	{
		Name:       "configmap-label-selector",
		Value:      "LABEL",
		Doc:        "the same for ConfigMaps (default konghq.com/configmap)",
		Controller: true,
		set:        label(func(s *Settings) *string { return &s.ConfigMapLabelSelector }),
	},
	{
		Name:       "publish-service",
		Value:      "NS/NAME",
		Doc:        "Kong's proxy Service, whose ports the listeners of Gateways need",
		Controller: true,
		set:        objectName(func(s *Settings) *string { return &s.PublishService }),
	},
	{
		Name:       "publish-service-udp",
		Value:      "NS/NAME",
		Doc:        "Kong's proxy Service for UDP",
		Controller: true,
		set:        objectName(func(s *Settings) *string { return &s.PublishServiceUDP }),
	},
	{
		Name:       "combined-services-from-different-httproutes",
		Doc:        "make one Kong service of the HTTPRoute rules that have the same backends",
		Controller: true,
		set:        toggle(func(s *Settings) *bool { return &s.CombinedServices }),
	},
	{
		Name:       "enable-drain-support",
		Doc:        "keep terminating endpoints as targets of weight 0",
		Controller: true,
		set:        toggle(func(s *Settings) *bool { return &s.DrainSupport }),
	},
	{
		Name:       "cluster-domain",
		Value:      "DOMAIN",
		Doc:        "what follows .svc in the targets of service upstreams",
		Controller: true,
		set:        text(func(s *Settings) *string { return &s.ClusterDomain }, `\S*`, "a domain"),
	},
	{
		Name:       "kong-workspace",
		Value:      "NAME",
		Doc:        "the Enterprise workspace, which goes into IDs",
		Controller: true,
		set:        text(func(s *Settings) *string { return &s.Workspace }, `\S*`, "a name"),
	},
	{
		Name:       "kong-admin-filter-tag",
		Value:      "TAG,...",
		Doc:        "the select_tags of the decK form (default managed-by-ingress-controller)",
		Controller: true,
		set:        list(func(s *Settings) *[]string { return &s.FilterTags }),
	},
	{
		Name:       "skip-ca-certificates",
		Doc:        "leave CA certificates out of the decK form",
		Controller: true,
		set:        toggle(func(s *Settings) *bool { return &s.SkipCACertificates }),
	},
	{
		Name:       "use-last-valid-config-for-fallback",
		Doc:        "the fallback keeps broken objects at their last valid version",
		Controller: true,
		set:        toggle(func(s *Settings) *bool { return &s.BackfillFallback }),
	},
	{
		Name:       "konnect-licensing-enabled",
		Doc:        "the license comes from Konnect, not from a KongLicense",
		Controller: true,
		set:        toggle(func(s *Settings) *bool { return &s.KonnectLicensing }),
	},
	{
		Name:       "feature-gates",
		Value:      "NAME=BOOL,...",
		Doc:        "the controller's feature gates, such as GatewayAlpha=true",
		Controller: true,
		set:        setFeatureGates,
	},
}, controllerSwitches(), kongOptions)

func text(field func(*Settings) *string, pattern, want string) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		if !regexp.MustCompile("^(" + pattern + ")$").MatchString(value) {
			return errors.New("it takes " + want)
		}
		*field(s) = value
		return nil
	}
}

func objectName(field func(*Settings) *string) func(*Settings, string) error {
	return text(field, `([\w.-]+/[\w.-]+)?`, "NAMESPACE/NAME")
}

func label(field func(*Settings) *string) func(*Settings, string) error {
	return text(field, `([\w./-]+(=[\w.-]*)?,?)*`, "the name of a label, or NAME=VALUE,...")
}

func list(field func(*Settings) *[]string) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		*field(s) = strings.Fields(strings.ReplaceAll(value, ",", " "))
		return nil
	}
}

var errNotBool = errors.New("it takes true or false")

func toggle(field func(*Settings) *bool) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		on, err := strconv.ParseBool(value)
		if err != nil {
			return errNotBool
		}
		*field(s) = on
		return nil
	}
}

func setNow(s *Settings, value string) error {
	now, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return errors.New("it takes a time such as 2027-01-31T12:00:00Z")
	}
	s.Now = now.UTC()
	return nil
}

func setControllerVersion(s *Settings, value string) error {
	set := text(func(s *Settings) *string { return &s.ControllerVersion },
		`unknown|operator(-\d)?|(operator-)?\d{1,4}\.\d{1,4}(\.\d{1,4}){0,2}(-[\w.-]+)?`,
		"a version such as 3.4.18, or operator-2.1.0 for Kong Operator")
	return set(s, strings.TrimPrefix(value, "v"))
}

func setKongVersion(s *Settings, value string) error {
	s.ControllerVersion = cmp.Or(s.ControllerVersion, newestController) // They are an old bundle's settings no longer.
	set := text(func(s *Settings) *string { return &s.KongVersion },
		`\d+\.\d+(\.\d+){0,2}(-[\w.-]+)?`, "a version such as 3.9.1, or 3.9.1.0 for Enterprise")
	return set(s, value)
}

// combinedServicesGate is what controller 3.4 has in the place of a flag.
const combinedServicesGate = "CombinedServicesFromDifferentHTTPRoutes"

func setFeatureGates(s *Settings, value string) error {
	known := DefaultSettings().FeatureGates
	gates := maps.Clone(known)
	maps.Copy(gates, s.FeatureGates)
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		name, state, _ := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		on, err := strconv.ParseBool(strings.TrimSpace(state))
		if name == combinedServicesGate && err == nil {
			s.CombinedServices = on
			continue
		}
		if _, ok := known[name]; !ok || err != nil {
			names := slices.Sorted(maps.Keys(known))
			return fmt.Errorf("it takes NAME=true or NAME=false, for %s", strings.Join(names, ", "))
		}
		gates[name] = on
	}
	s.FeatureGates = gates
	return nil
}

func controllerSwitches() (switches []Option) {
	kindsOf := map[string][]string{}
	for _, kind := range kinds {
		if kind.Controller != "" {
			kindsOf[kind.Controller] = append(kindsOf[kind.Controller], kind.Name)
		}
	}
	for _, controller := range slices.Sorted(maps.Keys(kindsOf)) {
		switches = append(switches, Option{
			Name:       "enable-controller-" + controller,
			Doc:        "read " + strings.Join(kindsOf[controller], " and ") + " (default true)",
			Controller: true,
			set:        func(s *Settings, value string) error { return s.enable(controller, value) },
		})
	}
	return switches
}

func (s *Settings) enable(controller, value string) error {
	on, err := strconv.ParseBool(value)
	if err != nil {
		return errNotBool
	}
	disabled := slices.DeleteFunc(s.DisabledControllers, func(name string) bool { return name == controller })
	if !on {
		disabled = append(disabled, controller)
		slices.Sort(disabled)
	}
	s.DisabledControllers = disabled
	return nil
}

// ByOrigin tells [Settings.Origins] with one entry for each origin, such as "--kong-version, --now (from flag)".
func ByOrigin(origins map[string]string) (entries []string) {
	options := map[string][]string{}
	for _, option := range slices.Sorted(maps.Keys(origins)) {
		options[origins[option]] = append(options[origins[option]], "--"+option)
	}
	for _, origin := range slices.Sorted(maps.Keys(options)) {
		entries = append(entries, strings.Join(options[origin], ", ")+" (from "+origin+")")
	}
	return entries
}
