package dump_test

import (
	"strings"
	"testing"
)

// The first release filled no Enterprise plugin, and its bundles must give the config that they hold.
func TestSettingsFromBeforeVersionsGiveTheConfigThatTheyGave(t *testing.T) {
	pass := diffInput(t, routeWithPlugin("openid-connect", "{}"))
	pass.Settings.KongVersion, pass.Settings.ControllerVersion = "3.14.0.0", ""
	var config strings.Builder
	if err := diffAnalysis(t, pass).Redacted.WriteJSON(&config); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(config.String(), "openid-connect") || strings.Contains(config.String(), "cache_ttl") {
		t.Errorf("the config should have the plugin without its defaults:\n%s", &config)
	}
}
