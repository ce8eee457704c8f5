package move

import (
	"strings"
	"testing"
)

func TestRangesCompareByTheirAddresses(t *testing.T) {
	t.Parallel()
	for ranges, want := range map[string]string{
		"10.0.0.0/9 10.128.0.0/9":                  "10.0.0.0/8",
		"10.192.0.0/10 10.0.0.0/9 10.128.0.0/10":   "10.0.0.0/8",
		"10.0.0.0/8 10.1.0.0/16":                   "10.0.0.0/8",
		"10.128.0.0/9 11.0.0.0/9":                  "10.128.0.0/9 11.0.0.0/9",
		"0.0.0.0/1 128.0.0.0/1 ::/0 2001:db8::/32": "0.0.0.0/0 ::/0",
	} {
		got := widest(parseRanges(strings.Fields(ranges)))
		if got.Len() != len(strings.Fields(want)) || !got.HasAll(parseRanges(strings.Fields(want))...) {
			t.Errorf("%s: got %v, want %s", ranges, got, want)
		}
	}
}
