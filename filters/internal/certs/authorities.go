package certs

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"slices"
	"sync"
	"time"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/lookup"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Authorities makes the CA certificates.
var Authorities = &pipeline.Filter{
	Name:  "ca-certificates",
	Doc:   "turn the Secrets and ConfigMaps labelled konghq.com/ca-cert into CA certificates",
	Stage: pipeline.Model,
	Run:   translateAuthorities,
}

func translateAuthorities(pass *pipeline.Pass) error {
	holders := slices.Concat(pass.State.OfKind("Secret"), pass.State.OfKind("ConfigMap"))
	holders = slices.DeleteFunc(holders, func(o object.Object) bool {
		return o.GetLabels()[annotation.CALabel] != "true"
	})
	slices.SortStableFunc(holders, func(a, b object.Object) int {
		return cmp.Or(
			object.CompareAge(a, b),
			cmp.Compare(a.GetNamespace(), b.GetNamespace()),
			cmp.Compare(a.GetName(), b.GetName()),
		)
	})
	release := versions.Of(&pass.Settings)
	owners := map[string]object.Object{}
	plugins := sync.OnceValue(func() map[string][]object.Ref { return pluginsByAuthority(pass.State) })
	for _, holder := range holders {
		const hint = "It needs the key id, with a UUID, and the key cert or ca.crt, with one CA certificate in PEM."
		at := object.At(holder, "data")
		id, hasID := lookup.Data(holder, "id")
		if !hasID {
			pass.Report(codes.CertificateUnusable, at, "it has no key id, so Kong does not have this CA").Suggest(hint)
			continue
		}
		owner := owners[id]
		if owner != nil && !release.Has(versions.DuplicateCAsKept) {
			pass.Report(codes.ConflictLost, object.At(holder, "data[id]"),
				"the older %s has the same id, so this CA is left out", lookup.NameOf(owner)).
				Involve(object.RefOf(owner))
			continue
		}
		owners[id] = holder

		text, ok := lookup.Data(holder, "cert")
		if !ok {
			text, _ = lookup.Data(holder, "ca.crt")
		}
		cert, problem := parseAuthority(text, release, pass.Settings.Now)
		if problem != "" {
			pass.Report(codes.CertificateUnusable, at, "%s, so Kong does not have this CA", problem).
				Involve(plugins()[id]...).Suggest(hint)
			continue
		}
		warnOfExpiry(pass, at, cert)
		if !release.Has(versions.CAChainsKept) {
			text = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw}))
		}
		ca := &kong.CACertificate{ID: id, Cert: text, Origin: kong.From(at)}
		ca.Tags = annotation.Tag(&ca.Origin, holder)
		ca.Origin.Supply("id", object.At(holder, "data[id]"))
		pass.Model.CACertificates = append(pass.Model.CACertificates, ca)
	}
	return nil
}

func parseAuthority(text string, release *versions.Release, now time.Time) (cert *x509.Certificate, problem string) {
	isStrict := !release.Has(versions.CAChainsKept)
	block, rest := pem.Decode(bytes.TrimSpace([]byte(text)))
	switch {
	case block == nil, isStrict && block.Type != "CERTIFICATE":
		return nil, "it contains no PEM certificate"
	case isStrict && len(bytes.TrimSpace(rest)) > 0:
		return nil, "something follows its certificate"
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	switch {
	case err != nil:
		return nil, "its certificate does not parse"
	case !cert.IsCA:
		return nil, "its certificate is not a CA's"
	case now.After(cert.NotAfter):
		return nil, "its certificate expired on " + cert.NotAfter.UTC().Format(time.DateOnly)
	}
	return cert, ""
}

func pluginsByAuthority(state *object.Store) map[string][]object.Ref {
	byID := map[string][]object.Ref{}
	for _, o := range slices.Concat(state.OfKind("KongPlugin"), state.OfKind("KongClusterPlugin")) {
		var config struct {
			IDs []string `json:"ca_certificates"`
		}
		if json.Unmarshal(o.(crd.Plugin).Spec().Config, &config) == nil {
			for _, id := range config.IDs {
				byID[id] = append(byID[id], object.RefOf(o))
			}
		}
	}
	return byID
}
