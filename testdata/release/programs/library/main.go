package main

import (
	"context"
	"log"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

var unowned = &pipeline.Code{Name: "unowned", Severity: pipeline.Warning, Hint: "Name the team that is on call."}

func reportUnowned(pass *pipeline.Pass) error {
	for _, ingress := range pass.State.OfKind("Ingress") {
		if ingress.GetLabels()["team"] == "" {
			pass.Report(unowned, object.At(ingress, "metadata.labels"), "it names no team")
		}
	}
	return nil
}

func main() {
	owners := &pipeline.Filter{Name: "owners", Stage: pipeline.State, Reads: []string{"label:team"}, Run: reportUnowned}
	_, err := dump.Run(context.Background(), dump.Job{
		Input:   dump.Input{Paths: []string{"manifests"}, LastGood: "last-good.yaml"},
		Filters: filters.With(owners),
		Output:  dump.Output{Path: "bundle/"},
	})
	if err != nil {
		log.Fatal(err)
	}
}
