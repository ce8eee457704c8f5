package dump_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

// The samples in each folder are of one input, as the first release with that format wrote them.
func TestEveryFormatVersionOpens(t *testing.T) {
	for version := 1; version <= pipeline.FormatVersion; version++ {
		folder := fmt.Sprintf("../testdata/formats/%d/", version)
		files, err := read.Reader{}.Unpack(folder + "bundle.tar.gz")
		if err != nil {
			t.Fatal(err)
		}
		bundle, err := dump.OpenBundle(files)
		if err != nil || bundle == nil {
			t.Fatalf("the bundle of version %d does not open: %v", version, err)
		}
		for _, sample := range []string{"bundle.tar.gz", "state.json", "model.json"} {
			t.Run(fmt.Sprint(version, "/", sample), func(t *testing.T) {
				pass, err := read.Reader{}.Read(folder + sample)
				if err != nil {
					t.Fatal(err)
				}
				config := runTo(t, pipeline.Config, pass)
				for _, file := range files {
					if file.Name == folder+"bundle.tar.gz/config.json" && bytes.Equal(file.Data, config) {
						config = nil
					}
				}
				if config != nil {
					t.Errorf("it gives another config than the bundle holds:\n%s", config)
				}
				want := []string{"KongConsumer/billing/billing-app", "KongConsumer/shop/mobile-app"}
				if difference := cmp.Diff(want, namedAt(pipeline.Rejected, pass.Findings())); difference != "" {
					t.Error(difference)
				}
			})
		}
	}
}

// pasted.tar.gz holds a value that its writer kept, and that today's redaction replaces.
// operator.tar.gz has a route that its writer attached, and that Kong Operator 2.1 does not.
// unrendered.tar.gz has names that are now taken for those of a template.
func TestBundlesOfTheReleaseReplay(t *testing.T) {
	for _, name := range []string{"bundle", "pasted", "operator", "unrendered"} {
		path := "../testdata/formats/1/" + name + ".tar.gz"
		input, err := dump.Load(t.Context(), dump.Input{Paths: []string{path}}, dump.Hooks{})
		if err != nil {
			t.Fatal(err)
		}
		replay, err := analyze(t, input.Pass, dump.Options{}).Replay(input.Bundle)
		if err != nil || !replay.Matches() {
			t.Errorf("%s does not reproduce: %+v, %v", path, replay, err)
		}
	}
}
