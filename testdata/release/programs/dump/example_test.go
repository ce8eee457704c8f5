package dump_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
)

// The main job. With an Output, the bundle is also encrypted and shipped.
func ExampleRun() {
	result, err := dump.Run(context.Background(), dump.Job{
		Input: dump.Input{
			Paths:    []string{"../testdata/example/manifests"},
			LastGood: "../testdata/example/last-good.yaml",
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	worst := result.Analysis.Redacted.Findings()[0]
	fmt.Println(worst.Severity, worst.Subject(), worst.Message)
	// Output: rejected KongConsumer/billing/billing-app 2 consumers have the username "mobile-app"
}

// A diff, with no bundle.
func ExampleAnalysis_Diff() {
	ctx := context.Background()
	input, err := dump.Load(ctx, dump.Input{
		Paths:    []string{"../testdata/example/manifests"},
		LastGood: "../testdata/example/last-good.yaml",
	}, dump.Hooks{})
	if err != nil {
		log.Fatal(err)
	}
	lastGood, err := input.LastGood(ctx)
	if err != nil {
		log.Fatal(err)
	}
	analysis, err := dump.Analyze(ctx, input.Pass, dump.Options{})
	if err != nil {
		log.Fatal(err)
	}
	diff, err := analysis.Diff(lastGood.Baseline)
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range diff.Changes {
		fmt.Println(change.Subject(), change.Action, change.Entity)
	}
	// Output:
	// KongConsumer/billing/billing-app added consumer
	// Secret/billing/billing-app-key added credential
}

// A reader with Identities opens an encrypted bundle in the same way.
func ExampleOpenBundle() {
	files, err := read.Reader{}.Unpack("../testdata/formats/1/bundle.tar.gz")
	if err != nil {
		log.Fatal(err)
	}
	bundle, err := dump.OpenBundle(files)
	if err != nil || bundle == nil {
		log.Fatal("it is no bundle, or a damaged one: ", err)
	}
	usernames, err := bundle.Part("config", "{.consumers[*].username}")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Kong %s: %s", bundle.Manifest.Settings.KongVersion, usernames)
	// Output: Kong 3.9.1: mobile-app mobile-app
}
