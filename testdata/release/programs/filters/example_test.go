package filters_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// A platform team's own rule, run on the model with the filters up to there.
func Example_ownFilter() {
	plainHTTP := &pipeline.Code{Name: "plain-http", Severity: pipeline.Warning}
	httpsOnly := &pipeline.Filter{
		Name: "https-only", Doc: "report the routes that take plain HTTP", Stage: pipeline.Model,
		Run: func(pass *pipeline.Pass) error {
			for _, route := range pass.Model.Routes() {
				if route.Protocols == nil || slices.Contains(route.Protocols, "http") {
					hosts := strings.Join(route.Hosts, ", ")
					pass.Report(plainHTTP, route.Origin.Owner(), "%s takes plain HTTP", hosts)
				}
			}
			return nil
		},
	}
	toModel := pipeline.Pipeline{Filters: filters.With(httpsOnly), To: pipeline.Model}

	pass, err := read.Reader{}.Read("../testdata/example/manifests")
	if err != nil {
		log.Fatal(err)
	}
	if err := toModel.Run(context.Background(), pass); err != nil {
		log.Fatal(err)
	}
	for _, finding := range pass.Findings() {
		fmt.Println(finding.Code, finding.Subject(), finding.Message)
	}
	// Output:
	// plain-http HTTPRoute/billing/invoices billing.example.com takes plain HTTP
	// plain-http Ingress/shop/cart shop.example.com takes plain HTTP
}
