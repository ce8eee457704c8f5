package main

import (
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// dropBuiltIns takes out the objects that even an empty cluster has, since kubectl create would refuse them.
// They stay where translation needs them: the API server's Service if it is a backend, and a namespace with labels of its own.
func dropBuiltIns(objects *object.Store) {
	apiServer := object.Ref{Kind: "Service", Namespace: "default", Name: "kubernetes"}
	if !slices.ContainsFunc(objects.All(), func(o object.Object) bool {
		return object.RefOf(o).Kind != "EndpointSlice" && slices.Contains(pipeline.References(o), apiServer)
	}) {
		objects.Remove(apiServer)
	}
	for _, name := range []string{"default", "kube-node-lease", "kube-public", "kube-system"} {
		if ref := (object.Ref{Kind: "Namespace", Name: name}); objects.Find(ref) != nil && len(objects.Find(ref).GetLabels()) <= 1 {
			objects.Remove(ref)
		}
	}
}
