package pipeline

import (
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

var options = append([]Option{
	{"now", "the time for certificate expiry and the bundle's stamp, in RFC 3339 (default: the present, or the input's own)", "TIME", false, setNow},
	{
		"kong-version", "Kong's version; four parts mean Enterprise (default 3.9.1)", "VERSION", false,
		text(func(s *Settings) *string { return &s.KongVersion }, `\d+\.\d+(\.\d+){0,2}(-[\w.-]+)?`, "a version such as 3.9.1, or 3.9.1.0 for Enterprise"),
	},
	{
		"router-flavor", "Kong's router: traditional, traditional_compatible (the default) or expressions", "FLAVOR", false,
		text(func(s *Settings) *string { return &s.RouterFlavor },
			kong.Traditional+"|"+kong.TraditionalCompatible+"|"+kong.Expressions, "traditional, traditional_compatible or expressions"),
	},
	{
		"assume-attached", "take every Gateway API route as attached, for input that holds no Gateway", "", false,
		toggle(func(s *Settings) *bool { return &s.AssumeAttached }),
	},
	{
		"ingress-class", "the ingress class that the controller serves (default kong)", "NAME", true,
		text(func(s *Settings) *string { return &s.IngressClass }, `\S*`, "a name"),
	},
	{
		"watch-namespace", "the namespaces that the controller watches (default: all)", "NAME,...", true,
		list(func(s *Settings) *[]string { return &s.WatchNamespaces }),
	},
	{
		"gateway-api-controller-name", "the controllerName of its GatewayClasses (default konghq.com/kic-gateway-controller)", "NAME", true,
		text(func(s *Settings) *string { return &s.GatewayControllerName }, `\S+/\S+`, "DOMAIN/PATH"),
	},
	{"gateway-to-reconcile", "the only Gateway that it serves", "NS/NAME", true, objectName(func(s *Settings) *string { return &s.GatewayToReconcile })},
	{
		"secret-label-selector", "a label that marks Secrets for it to hold, besides those in use", "LABEL", true,
		text(func(s *Settings) *string { return &s.SecretLabelSelector }, `[\w./-]*`, "the name of a label"),
	},
	{
		"configmap-label-selector", "the same for ConfigMaps (default konghq.com/configmap)", "LABEL", true,
		text(func(s *Settings) *string { return &s.ConfigMapLabelSelector }, `[\w./-]*`, "the name of a label"),
	},
	{"publish-service", "Kong's proxy Service, whose ports the listeners of Gateways need", "NS/NAME", true, objectName(func(s *Settings) *string { return &s.PublishService })},
	{"publish-service-udp", "Kong's proxy Service for UDP", "NS/NAME", true, objectName(func(s *Settings) *string { return &s.PublishServiceUDP })},
	{
		"combined-services-from-different-httproutes", "make one Kong service of the HTTPRoute rules that have the same backends", "", true,
		toggle(func(s *Settings) *bool { return &s.CombinedServices }),
	},
	{"enable-drain-support", "keep terminating endpoints as targets of weight 0", "", true, toggle(func(s *Settings) *bool { return &s.DrainSupport })},
	{
		"cluster-domain", "what follows .svc in the targets of service upstreams", "DOMAIN", true,
		text(func(s *Settings) *string { return &s.ClusterDomain }, `\S*`, "a domain"),
	},
	{"kong-workspace", "the Enterprise workspace, which goes into IDs", "NAME", true, text(func(s *Settings) *string { return &s.Workspace }, `\S*`, "a name")},
	{
		"kong-admin-filter-tag", "the select_tags of the decK form (default managed-by-ingress-controller)", "TAG,...", true,
		list(func(s *Settings) *[]string { return &s.FilterTags }),
	},
	{"skip-ca-certificates", "leave CA certificates out of the decK form", "", true, toggle(func(s *Settings) *bool { return &s.SkipCACertificates })},
	{
		"use-last-valid-config-for-fallback", "the fallback keeps broken objects at their last valid version", "", true,
		toggle(func(s *Settings) *bool { return &s.BackfillFallback }),
	},
	{"konnect-licensing-enabled", "the licence comes from Konnect, not from a KongLicense", "", true, toggle(func(s *Settings) *bool { return &s.KonnectLicensing })},
	{"feature-gates", "the controller's feature gates, such as GatewayAlpha=true", "NAME=BOOL,...", true, setFeatureGates},
}, controllerSwitches()...)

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

func setFeatureGates(s *Settings, value string) error {
	known := DefaultSettings().FeatureGates
	gates := maps.Clone(known)
	maps.Copy(gates, s.FeatureGates)
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		name, state, _ := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		on, err := strconv.ParseBool(strings.TrimSpace(state))
		if _, ok := known[name]; !ok || err != nil {
			return fmt.Errorf("it takes NAME=true or NAME=false, for %s", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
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
		doc := "read " + strings.Join(kindsOf[controller], " and ") + " (default true)"
		switches = append(switches, Option{"enable-controller-" + controller, doc, "", true, func(s *Settings, value string) error {
			on, err := strconv.ParseBool(value)
			if err != nil {
				return errNotBool
			}
			s.DisabledControllers = slices.DeleteFunc(s.DisabledControllers, func(name string) bool { return name == controller })
			if !on {
				s.DisabledControllers = slices.Sorted(slices.Values(append(s.DisabledControllers, controller)))
			}
			return nil
		}})
	}
	return switches
}
