package nginx_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	netv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

func TestExamples(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/examples.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, paragraph := range strings.Split(strings.TrimSpace(string(text)), "\n\n")[1:] {
		lines, objects := strings.Split(paragraph, "\n"), &object.Store{}
		for age, line := range lines[1:] {
			asked, want, isRequest := strings.Cut(line, " -> ")
			if !isRequest {
				objects.Put(ingressOf(age, strings.Fields(line)[1:]))
				continue
			}
			request := requestOf(t, strings.Fields(asked))
			if got := tell(request, nginx.Of(objects, nginx.Kong{}, false).Follow(request)); got != want {
				t.Errorf("%s\n%s: got %s", lines[0], line, got)
			}
		}
	}
}

func ingressOf(age int, words []string) *netv1.Ingress {
	host, path := strings.TrimPrefix(words[0], "-"), words[1]
	ingress := &netv1.Ingress{
		TypeMeta: metav1.TypeMeta{Kind: "Ingress", APIVersion: "networking.k8s.io/v1"},
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint("i", age), Namespace: "shop", Annotations: map[string]string{},
			CreationTimestamp: metav1.NewTime(time.Unix(int64(1+age), 0)),
		},
		Spec: netv1.IngressSpec{IngressClassName: new("nginx"), Rules: []netv1.IngressRule{{Host: host}}},
	}
	backend := netv1.IngressBackend{Service: &netv1.IngressServiceBackend{Name: words[2]}}
	rule := netv1.HTTPIngressPath{Path: path, PathType: new(netv1.PathTypeImplementationSpecific), Backend: backend}
	if whole, isExact := strings.CutPrefix(path, "="); isExact {
		rule.Path, rule.PathType = whole, new(netv1.PathTypeExact)
	}
	if path == "default" {
		ingress.Spec.DefaultBackend = &backend
	} else {
		ingress.Spec.Rules[0].HTTP = &netv1.HTTPIngressRuleValue{Paths: []netv1.HTTPIngressPath{rule}}
	}
	for _, word := range words[3:] {
		if name, value, isAnnotation := strings.Cut(word, "="); isAnnotation {
			ingress.Annotations["nginx.ingress.kubernetes.io/"+name] = value
		} else {
			ingress.Spec.TLS = []netv1.IngressTLS{{Hosts: []string{host}, SecretName: "tls"}}
		}
	}
	return ingress
}

func requestOf(t *testing.T, words []string) router.Request {
	t.Helper()
	request, err := router.ParseRequest(words[0], words[1])
	for _, header := range words[2:] {
		if err == nil {
			err = request.AddHeader(header)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func tell(request router.Request, answer nginx.Answer) string {
	switch {
	case answer.Unknown != "":
		return "unknown"
	case answer.Status != 0:
		return strings.TrimSpace(fmt.Sprint(answer.Status, " ", answer.RedirectTo))
	}
	text := ""
	for _, share := range answer.Backends {
		if text += share.Service.Name; len(answer.Backends) > 1 {
			text += fmt.Sprint(":", share.Weight)
		}
		text += " "
	}
	text += "gets " + answer.Path
	add := func(applies bool, format string, args ...any) {
		if applies {
			text += ", " + fmt.Sprintf(format, args...)
		}
	}
	l, limits := answer.Location, answer.Location.Limits
	add(answer.Host != request.Host, "host %s", answer.Host)
	add(l.ProtocolFor(request) != "http", "over %s", l.ProtocolFor(request))
	add(l.Access.Allow != nil, "allow %v", l.Access.Allow)
	add(l.Access.Deny != nil, "deny %v", l.Access.Deny)
	add(limits.ReadSeconds > 0, "timeouts %d %d %d", limits.ConnectSeconds, limits.SendSeconds, limits.ReadSeconds)
	if limits.BodyBytes != nil {
		add(true, "body %d", *limits.BodyBytes)
	}
	for _, auth := range l.Auth() {
		add(true, "%s", auth)
	}
	add(len(l.Unmodelled()) > 0, "%s", strings.Join(l.Unmodelled(), " "))
	return text
}
