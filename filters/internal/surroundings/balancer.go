package surroundings

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Each cloud has its own annotations for a load balancer, and they end alike.
var (
	proxyProtocolKey = regexp.MustCompile(`(?i)proxy-?protocol(-v[12]|-version)?$`)
	protocolKey      = regexp.MustCompile(`(?i)(backend-|loadbalancer-|default-|/)protocol$`)
	certificateKey   = regexp.MustCompile(`(?i)ssl-cert$|certificate(-id|-ids|-name|s)$|tls-secret$|tls-container-ref$`)
	tlsPortsKey      = regexp.MustCompile(`(?i)(ssl|tls|https)-ports$`)
)

const aws = "service.beta.kubernetes.io/aws-load-balancer-"

func (s *survey) balancer() pipeline.Balancer {
	if s.proxy == nil || s.Unknown(object.RefOf(s.proxy)) {
		return pipeline.Balancer{}
	}
	spec, asked := s.proxy.Spec, s.proxy.Annotations
	b := pipeline.Balancer{Service: object.RefOf(s.proxy), IsManaged: spec.Type == corev1.ServiceTypeLoadBalancer}
	// Kubernetes gives a connection a node's address, unless it stays on that node or never passes one.
	b.HidesClients = (b.IsManaged || spec.Type == corev1.ServiceTypeNodePort) &&
		spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal
	if asked[aws+"nlb-target-type"] == "ip" || asked[aws+"type"] == "nlb-ip" {
		b.HidesClients = !strings.Contains(asked[aws+"target-group-attributes"], "preserve_client_ip.enabled=true")
	}
	for i, port := range spec.Ports {
		p := pipeline.BalancerPort{Index: i, Port: int(port.Port), Target: port.TargetPort.IntValue()}
		p.UDP = port.Protocol == corev1.ProtocolUDP
		if p.Target == 0 && len(s.kongs) > 0 {
			p.Target = numberOf(port.TargetPort, s.kongs[0])
		}
		if b.IsManaged && !p.UDP {
			readAnnotations(&p, port, asked)
		}
		b.Ports, b.HidesClients = append(b.Ports, p), b.HidesClients || p.IsHTTP
	}
	return b
}

func readAnnotations(p *pipeline.BalancerPort, port corev1.ServicePort, asked map[string]string) {
	isListed := func(list string) bool {
		return slices.ContainsFunc(strings.Split(list, ","), func(item string) bool {
			return slices.Contains([]string{"*", port.Name, strconv.Itoa(p.Port)}, strings.TrimSpace(item))
		})
	}
	var protocol, tlsPorts string
	hasCertificate, passesTLS := false, false
	for _, key := range slices.Sorted(maps.Keys(asked)) {
		switch value := strings.ToLower(asked[key]); {
		case strings.Contains(key, "azure-pls"): // That is only for a private link.
		case proxyProtocolKey.MatchString(key):
			p.ProxyProtocol = p.ProxyProtocol || isListed(value) ||
				slices.Contains([]string{"true", "on", "v1", "v2", "1", "2", "send-proxy", "send-proxy-v2"}, value)
		case strings.Contains(value, "proxy_protocol_v2.enabled=true"), strings.Contains(value, "proxy-protocol"):
			p.ProxyProtocol = true
		case protocolKey.MatchString(key):
			protocol = value
		case certificateKey.MatchString(key):
			hasCertificate = value != ""
		case tlsPortsKey.MatchString(key):
			tlsPorts = value
		case strings.HasSuffix(key, "tls-passthrough"):
			passesTLS = value == "true"
		}
	}
	// AWS ends TLS on every port unless some are named, and names the protocol that it speaks to Kong.
	isAWS := asked[aws+"ssl-cert"]+asked[aws+"backend-protocol"] != ""
	p.EndsTLS = hasCertificate && !passesTLS && (isListed(tlsPorts) || tlsPorts == "" && (isAWS || p.Port == 443))
	p.StartsTLS = isAWS && p.EndsTLS && (protocol == "https" || protocol == "ssl")
	p.IsHTTP = strings.HasPrefix(protocol, "http") && (p.EndsTLS || p.Port != 443)
}
