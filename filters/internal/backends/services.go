package backends

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Services applies the annotations of Kubernetes Services.
var Services = &pipeline.Filter{
	Name:  "service-annotations",
	Doc:   "tag services, and apply the annotations of their Services, facades and BackendTLSPolicies",
	Stage: pipeline.Model,
	Run:   annotateServices,
}

func annotateServices(pass *pipeline.Pass) error {
	r := newResolver(pass)
	pass.Model.Services = slices.DeleteFunc(pass.Model.Services, func(service *kong.Service) bool {
		backings, consistent := r.resolve(service)
		if !consistent {
			return true
		}
		service.Tags = r.tags(&service.Origin, service, backings)
		for _, b := range backings {
			a := annotator{pass, service, b}
			a.clientCertificate()
			a.authorities()
		}
		for _, b := range distinct(backings) {
			annotator{pass, service, b}.apply()
			service.Origin.From = append(service.Origin.From, object.Place{Object: b.Target})
		}
		// An invalid protocol makes the controller stop before it takes the path off a gRPC service.
		stopsEarly := slices.ContainsFunc(backings, (*backing).hasInvalidProtocol)
		if strings.HasPrefix(service.Protocol, "grpc") && !stopsEarly {
			service.Path = ""
		}
		return false
	})
	return nil
}

func (b *backing) hasInvalidProtocol() bool {
	protocol := b.annotations[annotation.Protocol]
	return protocol != "" && !annotation.IsProtocol(protocol)
}

type annotator struct {
	pass    *pipeline.Pass
	service *kong.Service
	*backing
}

// read hands an annotation's value to set, which says whether it takes it.
func (a annotator) read(key, field, want string, set func(string) bool) {
	value, given := a.annotations[key]
	switch {
	case !given:
	case set(value):
		a.service.Origin.Supply(field, a.at(key))
	default:
		annotation.Ignored(a.pass, a.at(key), key, value, want)
	}
}

func (a annotator) number(key, field string, into **int) {
	a.read(key, field, "a whole number, without a unit", func(value string) bool {
		n, err := strconv.Atoi(value)
		if err == nil {
			*into = &n
		}
		return err == nil
	})
}

func (a annotator) apply() {
	service := a.service
	a.read(annotation.Protocol, "protocol", "one of "+annotation.KnownProtocols, func(value string) bool {
		if annotation.IsProtocol(value) {
			service.Protocol = value
		}
		return annotation.IsProtocol(value)
	})
	a.read(annotation.Path, "path", "a path that starts with /", func(value string) bool {
		if strings.HasPrefix(value, "/") {
			service.Path = value
		}
		return strings.HasPrefix(value, "/")
	})
	a.read(annotation.TLSVerify, "tls_verify", "true or false", func(value string) bool {
		verify, err := strconv.ParseBool(value)
		if err == nil {
			service.TLSVerify = &verify
		}
		return err == nil
	})
	a.number(annotation.ConnectTimeout, "connect_timeout", &service.ConnectTimeout)
	a.number(annotation.ReadTimeout, "read_timeout", &service.ReadTimeout)
	a.number(annotation.WriteTimeout, "write_timeout", &service.WriteTimeout)
	a.number(annotation.Retries, "retries", &service.Retries)
	a.number(annotation.TLSVerifyDepth, "tls_verify_depth", &service.TLSVerifyDepth)
	if plugins := a.annotations[annotation.Plugins]; plugins != "" {
		uses := annotation.PluginUses(plugins, a.at(annotation.Plugins))
		service.Origin.Plugins = append(service.Origin.Plugins, uses...)
	}
}

// speaksTLS goes by the annotation alone, as the controller does, and reports key as ignored if it does not.
func (a annotator) speaksTLS(key string) bool {
	protocol := cmp.Or(a.annotations[annotation.Protocol], "http")
	if !slices.Contains([]string{"http", "grpc", "tcp", "tls_passthrough", "udp", "ws"}, protocol) {
		return true
	}
	a.pass.Report(codes.AnnotationIgnored, a.at(key),
		"%s is ignored, since Kong speaks %s to this Service", key, protocol).
		Involve(object.RefOf(a.k8sService)).
		Suggest("If its pods speak TLS, annotate it with %s: https. If not, remove this.", annotation.Protocol)
	return false
}

func (a annotator) clientCertificate() {
	name := a.annotations[annotation.ClientCert]
	if name == "" {
		return
	}
	const consequence = "Kong shows this Service no client certificate"
	at := a.at(annotation.ClientCert)
	secret := lookup.Find[*corev1.Secret](a.pass, codes.SecretMissing, a.k8sService.Namespace, name, at, consequence)
	if secret == nil || !a.speaksTLS(annotation.ClientCert) {
		return
	}
	origin := &a.service.Origin
	earlier, taken := origin.Fields["client_certificate.id"]
	if taken && earlier.Object != object.RefOf(secret) {
		a.pass.Report(codes.ConflictLost, origin.Fields["client_certificate"],
			"the backends of one rule share a client certificate, and %s replaces %s",
			lookup.NameOf(secret), lookup.Name(earlier.Object)).
			Involve(at.Object).Suggest("Give each backend a rule of its own.")
		origin.From = append(origin.From, earlier) // Kong still gets that certificate.
	}
	a.service.ClientCertificate = string(secret.UID)
	origin.Supply("client_certificate", at)
	origin.Supply("client_certificate.id", object.At(secret, ""))
}

func (a annotator) authorities() {
	for _, source := range [][2]string{{"Secret", annotation.CASecrets}, {"ConfigMap", annotation.CAConfigMaps}} {
		kind, key := source[0], source[1]
		names := annotation.List(a.annotations[key])
		if names == nil {
			continue
		}
		if verify, _ := strconv.ParseBool(a.annotations[annotation.TLSVerify]); !verify {
			a.pass.Report(codes.AnnotationIgnored, a.at(key),
				"%s is ignored, since Kong does not verify this Service", key).
				Involve(object.RefOf(a.k8sService)).
				Suggest("Annotate it with %s: \"true\", once that CA has signed its pods' certificate.",
					annotation.TLSVerify)
			continue
		}
		if !a.speaksTLS(key) {
			continue
		}
		for _, name := range names {
			a.trust(object.Ref{Kind: kind, Namespace: a.k8sService.Namespace, Name: name}, a.at(key))
		}
	}
}

func (a annotator) trust(ref object.Ref, by object.Place) {
	const consequence = "Kong does not trust that CA for this Service"
	holder := a.pass.State.Find(ref)
	if holder == nil {
		lookup.Missing(a.pass, codes.SecretMissing, ref, by, consequence).Involve(object.RefOf(a.k8sService))
		return
	}
	id, ok := lookup.Data(holder, "id")
	if !ok {
		a.pass.Report(codes.CertificateUnusable, object.At(holder, "data"), "it has no key id, so %s", consequence).
			Involve(object.RefOf(a.k8sService)).Suggest("Add the key id, with a UUID.")
		return
	}
	a.service.Origin.Supply("ca_certificates", by)
	entry := fmt.Sprintf("ca_certificates[%d]", len(a.service.CACertificates))
	a.service.Origin.Supply(entry, object.At(holder, "data[id]"))
	a.service.CACertificates = append(a.service.CACertificates, id)
}
