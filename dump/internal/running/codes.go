package running

import "github.com/kicdump/kicdump/pipeline"

func define(severity pipeline.Severity, name, doc, hint string) *pipeline.Code {
	return pipeline.Define(pipeline.Code{
		Name: name, Severity: severity, Traits: pipeline.AboutRunning, Doc: doc, Hint: hint,
	})
}

var (
	controllerDown = define(pipeline.Dropped, "controller-down",
		"No pod of the controller is running and leading, so Kong gets no change, not even of a pod's address.",
		"Get the controller running; kubectl describe and kubectl logs --previous say why it is not. "+
			"Until then, do not restart a gateway without a database: it would come back empty.")
	gatewayDown = define(pipeline.Dropped, "gateway-down",
		"A gateway does not run, is not ready or gets no config. It is a warning while another takes the traffic.",
		"kubectl describe and kubectl logs say why.")
	gatewayEmpty = define(pipeline.Dropped, "gateway-empty",
		"A gateway has no config, and answers 404 to every request.",
		"Fix what keeps the controller from configuring it. Do not restart more gateways until then.")
	gatewayStale = define(pipeline.Dropped, "gateway-stale",
		"A gateway does not serve what the objects give, and a sync has had time to pass. "+
			"It is a warning if kicdump is not sure of the controller's settings or version.",
		"kicdump diff shows what differs. If the controller is running, restart it: it then sends its config again.")
	gatewayUnknown = pipeline.Define(pipeline.Code{
		Name: "gateway-unknown", Severity: pipeline.Info, Traits: pipeline.AboutRunning | pipeline.AlwaysListed,
		Doubt: "what the gateways serve",
		Doc:   "A gateway's config could not be read, so it may not be what the objects give.",
		Hint:  "Allow port-forwarding to its pod. kicdump job --port-forward prints all the rights that are needed.",
	})
	replicasDisagree = define(pipeline.Warning, "replicas-disagree",
		"The gateway's replicas have different configs, while Kong rejects the current one.",
		"Fix what is rejected. Do not restart a gateway until then.")
	targetsStale = define(pipeline.Warning, "targets-stale",
		"While Kong takes no change, it still sends requests to the addresses of pods that are gone.",
		"Those requests get 502 or time out. Get Kong to take changes again.")
	syncFailing = define(pipeline.Rejected, "sync-failing",
		"The controller has recorded that Kong refuses its config, for a reason that the objects do not show.",
		"Correct what the Event names. kubectl get events has its full text.")
	entityForeign = define(pipeline.Warning, "entity-foreign",
		"Kong's database has an entity without the controller's tags, and it changes the traffic of the objects.",
		"Delete it through the Admin API, or make it an object. The controller never removes it.")
	entityClash = define(pipeline.Rejected, "entity-clash",
		"Kong's database has an entity without the controller's tags under a name that the controller needs.",
		"Delete or rename that entity through the Admin API, or give it the controller's tags.")
)
