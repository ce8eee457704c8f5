package kong

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatAPluginDoes(t *testing.T) {
	traits := []struct {
		word string
		has  func(*Plugin) bool
	}{
		{"authenticates", (*Plugin).Authenticates},
		{"may-authenticate", (*Plugin).MayAuthenticate},
		{"may-identify", (*Plugin).MayIdentify},
		{"restricts", (*Plugin).Restricts},
		{"guards", (*Plugin).Guards},
		{"may-guard", (*Plugin).MayGuard},
		{"answers", (*Plugin).Answers},
		{"may-keep-out", (*Plugin).MayKeepOut},
		{"opaque", (*Plugin).IsOpaque},
		{"generated", (*Plugin).MayBeGenerated},
	}
	for name, want := range map[string]string{
		"cors":           "",
		"key-auth":       "authenticates may-authenticate may-identify guards may-guard",
		"session":        "may-identify",
		"acl":            "restricts guards may-guard",
		"ip-restriction": "guards may-guard",
		"redirect":       "answers generated",
		"pre-function":   "may-identify may-keep-out opaque",
		"jwt-signer":     "authenticates may-authenticate may-identify guards may-guard opaque",
		"opa":            "may-identify restricts guards may-guard may-keep-out opaque",
		"upstream-oauth": "may-identify opaque",
		"acme-auth":      "may-authenticate may-identify guards may-guard may-keep-out opaque",
		"api-keys":       "may-identify may-guard may-keep-out opaque",

		"request-transformer": "generated",
	} {
		var got []string
		for _, trait := range traits {
			if trait.has(&Plugin{Name: name}) {
				got = append(got, trait.word)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestTheTableHasEachBundledPluginOnceAndNoMisspeltOne(t *testing.T) {
	var ranked []string
	for _, row := range pluginTable {
		if row.priority != 0 {
			ranked = append(ranked, row.name)
		} else if FirstKnown(row.name, true) == 0 {
			t.Errorf("no Kong has %s", row.name)
		}
	}
	slices.Sort(ranked)
	if !slices.Equal(ranked, BundledPlugins()) {
		t.Errorf("the table ranks %v, and Kong has %v", ranked, BundledPlugins())
	}
	if len(traitsByName()) != len(pluginTable) {
		t.Error("a plugin has two rows")
	}
}

func TestPriorityDependsOnTheKong(t *testing.T) {
	for _, c := range []struct {
		name         string
		inEnterprise bool
		minor, want  int
	}{
		{"correlation-id", false, 8, 1},
		{"correlation-id", false, 9, 100001},
		{"openid-connect", false, 9, 0},
		{"openid-connect", true, 10, 1050},
	} {
		atLeast := func(_, minor int) bool { return c.minor >= minor }
		got, known := (&Plugin{Name: c.name}).Priority(c.inEnterprise, atLeast)
		if got != c.want || known != (c.want != 0) {
			t.Errorf("%+v: got %d, %v", c, got, known)
		}
	}
}
