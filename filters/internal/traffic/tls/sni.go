package tls

import (
	"strings"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/traffic"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/object"
)

func checkStreamHosts(v *traffic.View, ingress *crd.TCPIngress, bySNI servedBySNI) {
	for i, rule := range ingress.Spec.Rules {
		_, hasCertificate := bySNI.find(rule.Host)
		// A port that ends in 443 is taken for one with TLS.
		suggestsTLS := hasCertificate || rule.Port%1000 == 443 ||
			strings.Contains(ingress.Annotations[annotation.Protocols], "tls")
		listener := v.Settings.KongListeners[rule.Port]
		at := object.At(ingress, "spec").Item("rules", i).Dot("host")
		switch {
		case rule.Host == "":
		case listener == "TCP":
			v.Report(codes.SNIWithoutTLS, at,
				"the host is matched as a TLS server name (SNI), and Kong's port %d does not accept TLS", rule.Port).
				Suggest("For plain TCP, remove the host and give the rule a port of its own. " +
					"For TLS, add ssl to that port in Kong's stream_listen.")
		case listener == "" && !suggestsTLS:
			v.Report(codes.SNIWithoutTLS, at,
				"the host is matched as a TLS server name (SNI), so a connection without TLS finds no route")
		}
	}
}
