package codes

import "github.com/kicdump/kicdump/pipeline"

// Why the controller does not hold an object.
var (
	OtherController = define(info, "other-controller",
		"An object belongs to another controller.",
		"No action is needed, unless the object is meant for this controller.",
		pipeline.NotOurs)
	BeingDeleted = define(info, "being-deleted",
		"An object is being deleted, so the controller ignores it.",
		"If the object is not removed, check its finalizers.")
	Unused = define(info, "unused",
		"A plugin or policy is not referenced by any object in Kong's config.",
		"Reference it in an annotation, or delete it.")
	NotWatched = define(dropped, "not-watched",
		"An object of this controller's class is in a namespace that it does not watch.",
		"Add the namespace to the controller's --watch-namespace, or move the object.")
	KindDisabled = define(dropped, "kind-disabled",
		"A flag or a feature gate keeps the controller from reading an object's kind.",
		"Turn it on in the controller.")
	ClassMissing = define(dropped, "class-missing",
		"An object has no class, and the controller's class is not the default.",
		"Give it the controller's class.")
	ClassMismatch = define(dropped, "class-mismatch",
		"An object's class looks like a mistake for the controller's class, or its GatewayClass does not exist.",
		"Correct the class.")
	GatewayNotAccepted = define(dropped, "gateway-not-accepted",
		"A Gateway of this controller is not accepted, or not programmed.",
		"Unless an operator manages it, annotate its GatewayClass with konghq.com/gatewayclass-unmanaged: \"true\".")
	ListenerUnusable = define(dropped, "listener-unusable",
		"A listener cannot be programmed, so no route attaches to it.",
		"Correct the listener.")
	RouteNotAttached = define(dropped, "route-not-attached",
		"A route is not accepted by any listener of this controller.",
		"Change the route's parentRefs or hostnames, or the listener's allowedRoutes.")
	ParentRefused = define(warning, "parent-refused",
		"A route is live, but one of its parents does not accept it.",
		"Correct that parentRef, or remove it.")
	HostnameDropped = define(warning, "hostname-dropped",
		"An HTTPRoute is live without one of its hostnames, which no listener serves.",
		"Add a listener for it, or remove it from the route.")
	StatusStale = define(warning, "status-stale",
		"An object's recorded status disagrees with what a running controller would conclude.",
		"Check that the controller is running and is the leader, and that kicdump was given its flags.")
	PolicyRefused = define(dropped, "policy-refused",
		"The controller does not accept a BackendTLSPolicy, so traffic to its Service is not verified or encrypted.",
		"Correct the policy.")
)
