package versions

import (
	"fmt"
	"regexp"
	"strings"
)

// This file says how a setting is changed. The controller has flags, and the one inside Kong Operator has options.

func (r *Release) howTo(withFlag, entry, list string) string {
	if !r.line.Operator {
		return withFlag
	}
	return fmt.Sprintf("Add %s to controlPlaneOptions.%s in the GatewayConfiguration (or to a ControlPlane's spec)",
		entry, list)
}

// HowToEnableGate starts a hint.
func (r *Release) HowToEnableGate(gate string) string {
	return r.howTo("Start the controller with --feature-gates="+gate+"=true",
		"{name: "+gate+", state: enabled}", "featureGates")
}

var kongPrefix = regexp.MustCompile(`^KONG_?`)

// HowToEnableController starts a hint. controller is what follows --enable-controller- in the flag.
func (r *Release) HowToEnableController(controller string) string {
	name := kongPrefix.ReplaceAllString(strings.ToUpper(strings.ReplaceAll(controller, "-", "_")), "KONG_")
	return r.howTo("Start the controller with --enable-controller-"+controller+"=true",
		"{name: "+name+", state: enabled}", "controllers")
}

// HowToWatch starts a hint on a namespace.
func (r *Release) HowToWatch() string {
	remedy := r.howTo("Add the namespace to the controller's --watch-namespace", "the namespace", "watchNamespaces")
	if r.line.Operator {
		remedy += " and give it a WatchNamespaceGrant"
	}
	return remedy
}
