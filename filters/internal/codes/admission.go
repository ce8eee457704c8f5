package codes

import "github.com/kicdump/kicdump/pipeline"

// Why the controller does not hold an object.
var (
	OtherController = define(info, "other-controller",
		"An object belongs to another controller.",
		"Nothing to do, unless that is a surprise.",
		pipeline.NotOurs)
	BeingDeleted = define(info, "being-deleted",
		"An object is being deleted, so the controller has let go of it.",
		"If it lingers, look at its finalizers.")
	Unused = define(info, "unused",
		"Nothing that reaches Kong refers to a plugin or policy.",
		"Name it in an annotation, or delete it.")
	NotWatched = define(dropped, "not-watched",
		"An object of this controller's class is in a namespace that it does not watch.",
		"Add the namespace to the controller's --watch-namespace, or move the object.")
	KindDisabled = define(dropped, "kind-disabled",
		"A flag or a feature gate keeps the controller from reading an object's kind.",
		"Turn it on in the controller.")
	ClassMissing = define(dropped, "class-missing",
		"An object names no class, and the controller's is not the default.",
		"Give it the controller's class.")
	ClassMismatch = define(dropped, "class-mismatch",
		"An object names a class that looks like a mistake for the controller's, "+
			"or a GatewayClass that does not exist.",
		"Correct the class.")
	GatewayNotAccepted = define(dropped, "gateway-not-accepted",
		"A Gateway of this controller is not accepted, or not programmed.",
		"Unless an operator manages it, annotate its GatewayClass with konghq.com/gatewayclass-unmanaged: \"true\".")
	ListenerUnusable = define(dropped, "listener-unusable",
		"A listener cannot be programmed, so no route attaches to it.",
		"Correct the listener.")
	RouteNotAttached = define(dropped, "route-not-attached",
		"No listener of this controller takes a route.",
		"Change the route's parentRefs or hostnames, or the listener's allowedRoutes.")
	ParentRefused = define(warning, "parent-refused",
		"A route is live, but one of its parents does not take it.",
		"Correct that parentRef, or remove it.")
	HostnameDropped = define(warning, "hostname-dropped",
		"An HTTPRoute is live without one of its hostnames, which no listener serves.",
		"Add a listener for it, or remove it from the route.")
	StatusStale = define(warning, "status-stale",
		"An object's recorded status disagrees with what a running controller would conclude.",
		"Check that the controller is running and leads, and that kicdump was given its flags.")
	PolicyRefused = define(dropped, "policy-refused",
		"The controller does not accept a BackendTLSPolicy, so traffic to its Service is not verified or encrypted.",
		"Correct the policy.")
)
