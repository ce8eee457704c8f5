package supply

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters/internal/admit"
	"github.com/kicdump/kicdump/filters/read/internal/tree"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A maker is a kind of object from which some tool makes another. Its fields are paths, as gjson takes them.
// Of several paths, the first that leads somewhere counts.
type maker struct {
	// from is the tool, group and kind are what it reads, and makes is a Secret unless it is set.
	from, group, kind, makes string
	// marker, if set, is a text that the object must have somewhere.
	marker string
	// when, if set, leads to what it must have.
	when []string
	// onlyFills, if set, leads to a sign that it adds to an object which something else has to make.
	onlyFills []string
	// names lead to the name, or to a list of them.
	names []string
	// isEverywhere is set if it is made in other namespaces too.
	isEverywhere bool
	// labels lead to all of its labels, and keys to all of its keys, unless something is at partial.
	labels, keys, partial []string
	// template, if set, leads to what the object must lack for its own labels to be inherited.
	template string
}

var certManagerAnnotations = []string{
	`metadata.annotations.cert-manager\.io/issuer`, `metadata.annotations.cert-manager\.io/cluster-issuer`,
	`[metadata.annotations.kubernetes\.io/tls-acme].#(=="true")`,
}

var certManagerLabels = []string{`metadata.annotations.cert-manager\.io/secret-template|@fromstr|labels`}

// makers is the table of what manifests promise. To teach kicdump another tool, add a row.
var makers = []maker{
	{
		from: "cert-manager", group: "cert-manager.io", kind: "Certificate", names: []string{"spec.secretName"},
		labels: []string{"spec.secretTemplate.labels"},
	},
	{
		from: "cert-manager", group: "networking.k8s.io", kind: "Ingress", when: certManagerAnnotations,
		names: []string{"spec.tls.#.secretName"}, labels: certManagerLabels,
	},
	{
		from: "cert-manager", group: "gateway.networking.k8s.io", kind: "Gateway", when: certManagerAnnotations,
		names: []string{"spec.listeners.#.tls.certificateRefs.#.name|@flatten"}, labels: certManagerLabels,
	},
	{
		from: "trust-manager", group: "trust.cert-manager.io", kind: "Bundle", makes: "ConfigMap",
		names: []string{"metadata.name"}, isEverywhere: true,
	},
	{
		from: "External Secrets", group: "external-secrets.io", kind: "ExternalSecret",
		names:    []string{"spec.target.name", "metadata.name"},
		labels:   []string{"spec.target.template.metadata.labels"},
		template: "spec.target.template",
		keys:     []string{"spec.data.#.secretKey"},
		partial:  []string{"spec.dataFrom", "spec.target.template.data"},
		onlyFills: []string{
			`[spec.target.creationPolicy].#(=="Merge")`, `[spec.target.creationPolicy].#(=="None")`,
		},
	},
	{
		from: "External Secrets", group: "external-secrets.io", kind: "ClusterExternalSecret", isEverywhere: true,
		names: []string{"spec.externalSecretSpec.target.name", "spec.externalSecretName", "metadata.name"},
	},
	{
		from: "Sealed Secrets", group: "bitnami.com", kind: "SealedSecret", names: []string{"metadata.name"},
		labels:  []string{"spec.template.metadata.labels"},
		keys:    []string{"spec.encryptedData.@keys"},
		partial: []string{"spec.template.data"},
	},
	{from: "SOPS", kind: "Secret", marker: "ENC[AES256_GCM,", names: []string{"metadata.name"}},
	{from: "SOPS", group: "isindir.github.com", kind: "SopsSecret", names: []string{"spec.secretTemplates.#.name"}},
	{
		from: "Vault", group: "secrets.hashicorp.com", kind: "VaultStaticSecret",
		names: []string{"spec.destination.name"},
	},
	{from: "Vault", group: "secrets.hashicorp.com", kind: "VaultPKISecret", names: []string{"spec.destination.name"}},
	{from: "1Password", group: "onepassword.com", kind: "OnePasswordItem", names: []string{"metadata.name"}},
	{
		from: "the Secrets Store driver", group: "secrets-store.csi.x-k8s.io", kind: "SecretProviderClass",
		names: []string{"spec.secretObjects.#.secretName"},
	},
	{
		from: "Reflector", group: "cert-manager.io", kind: "Certificate", marker: "emberstack.com/reflection-allowed",
		names: []string{"spec.secretName"}, isEverywhere: true,
	},
	{
		from: "Reflector", kind: "Secret", marker: "emberstack.com/reflection-allowed",
		names: []string{"metadata.name"}, isEverywhere: true,
	},
	{from: "its chart", kind: "Secret", marker: tree.GeneratedMark, names: []string{"metadata.name"}},
	{from: "a file that is not here", kind: "Secret", marker: admit.UnknownKey, names: []string{"metadata.name"}},
	{
		from: "Knative", group: "serving.knative.dev", kind: "Service", makes: "Service",
		names: []string{"metadata.name"},
	},
}

// A Promise is an object that something will make. With no namespace, it may be made in any.
type Promise struct {
	Ref object.Ref
	pipeline.Supply
}

// FromVariable promises an object that is there, but for what a variable will fill in.
func FromVariable(ref object.Ref) Promise {
	return Promise{ref, pipeline.Supply{From: "a variable", Certainty: pipeline.Promised}}
}

// IsMaker reports whether objects of a kind may promise others.
func IsMaker(kind string) bool {
	return slices.ContainsFunc(makers, func(m maker) bool { return m.kind == kind })
}

// Promises lists what a document promises.
func Promises(d tree.Document) (promises []Promise) {
	for i := range makers {
		m := &makers[i]
		if m.kind != d.Ref.Kind || m.group != groupOf(d.APIVersion) || !bytes.Contains(d.JSON, []byte(m.marker)) {
			continue
		}
		if m.when != nil && !first(d.JSON, m.when).Exists() {
			continue
		}
		ref := object.Ref{Kind: cmp.Or(m.makes, "Secret"), Namespace: d.Ref.Namespace}
		if m.isEverywhere {
			ref.Namespace = ""
		}
		for _, name := range first(d.JSON, m.names).Array() {
			ref.Name = name.Str
			supply := m.supply(d.JSON)
			supply.Maker, supply.Source = d.Ref, object.Source{File: d.Source.File, Line: d.Source.Line}
			promises = append(promises, Promise{ref, supply})
		}
	}
	return promises
}

func groupOf(apiVersion string) string {
	group, _, hasGroup := strings.Cut(apiVersion, "/")
	if !hasGroup {
		return ""
	}
	return group
}

func first(text []byte, paths []string) gjson.Result {
	for _, path := range paths {
		if result := gjson.GetBytes(text, path); result.Exists() && result.Type != gjson.Null {
			return result
		}
	}
	return gjson.Result{}
}

func (m *maker) supply(text []byte) pipeline.Supply {
	if first(text, m.onlyFills).Exists() {
		return possibly("whatever makes the Secret that " + m.from + " fills")
	}
	supply := pipeline.Supply{From: m.from, Certainty: pipeline.Promised}
	if m.labels == nil || bytes.Contains(text, []byte(`"templateFrom"`)) { // That may give it anything.
		return supply
	}
	supply.Labels = map[string]string{}
	labels := m.labels
	if m.template != "" && !first(text, []string{m.template}).Exists() {
		labels = []string{"metadata.labels"}
	}
	for key, value := range first(text, labels).ForEach {
		supply.Labels[key.Str] = value.String()
	}
	if !first(text, m.partial).Exists() {
		for _, key := range first(text, m.keys).Array() {
			supply.Keys = append(supply.Keys, key.Str)
		}
	}
	return supply
}

// AfterPatch gives a repository, which may be nil, with what an object promises now in place of what it did.
func AfterPatch(before *pipeline.Repository, patched tree.Document) *pipeline.Repository {
	if before == nil || before.Supplier == nil || patched.Ref.Kind == "Secret" { // Its promise is in its file's text.
		return before
	}
	after, promises := *before, Promises(patched)
	after.Supplier = func(want, by object.Ref) pipeline.Supply {
		supply := before.Supplier(want, by)
		i := slices.IndexFunc(promises, func(p Promise) bool { return p.Ref == want })
		switch {
		case i < 0 && supply.Maker == patched.Ref:
			return pipeline.Supply{}
		case i >= 0 && !before.IsOverlay: // A cluster may have that Secret already.
			return promises[i].Supply
		}
		return supply
	}
	return &after
}
