package dump_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A filter of your own sees redacted objects. It says in Reads what else it needs, and what it adds is redacted.
func ExampleRun_ownFilter() {
	unowned := &pipeline.Code{Name: "unowned", Severity: pipeline.Warning, Hint: "Name the team that is on call."}
	policy := &pipeline.Filter{
		Name:  "policy",
		Doc:   "ask each Ingress for an owner, and log all requests",
		Stage: pipeline.Model,
		Reads: []string{"annotation:example.com/owner"},
		Run: func(pass *pipeline.Pass) error {
			for _, ingress := range pass.State.OfKind("Ingress") {
				if ingress.GetAnnotations()["example.com/owner"] == "" {
					pass.Report(unowned, object.At(ingress, ""), "it has no owner")
				}
			}
			pass.Model.Plugins = append(pass.Model.Plugins, &kong.Plugin{
				Name:   "http-log",
				Config: map[string]any{"http_endpoint": "https://logs.example/intake?token=s3cret"},
			})
			return nil
		},
	}
	result, err := dump.Run(context.Background(), dump.Job{
		Input:   dump.Input{Paths: []string{"../testdata/example/manifests"}},
		Filters: filters.With(policy),
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range result.Analysis.Redacted.Findings() {
		if finding.Code == unowned.Name {
			fmt.Println(finding.Subject(), finding.Message)
		}
	}
	endpoint, err := result.Bundle.Part("config", "{.plugins[*].config.http_endpoint}")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.30s\n", endpoint)
	// Output:
	// Ingress/shop/cart it has no owner
	// https://logs.example/redacted-
}
