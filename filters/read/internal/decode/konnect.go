package decode

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// konnectGroups have only kinds that Kong Operator sets up itself. konnectKinds start the names of those in others.
var (
	konnectGroups = []string{"konnect.konghq.com", "aigateway.konghq.com", "eventgateway.konghq.com"}
	konnectKinds  = strings.Fields("KongService KongRoute KongUpstream KongTarget KongPluginBinding KongCertificate " +
		"KongCACertificate KongDataPlaneClientCertificate KongSNI KongKey KongCredential KongReferenceGrant " +
		"AIGateway EventGateway")
)

// konnectObjects is what is known of the objects that Kong Operator sends to Konnect, and no controller translates.
type konnectObjects struct {
	kinds []string
	// users has the kind of an object that uses a plugin.
	users map[object.Ref]string
}

func konnectAmong(objects []*Object) konnectObjects {
	k := konnectObjects{users: map[object.Ref]string{}}
	for _, o := range objects {
		group, _, _ := strings.Cut(o.APIVersion, "/")
		if !strings.HasSuffix(group, ".konghq.com") {
			continue
		}
		isKind := func(start string) bool { return strings.HasPrefix(o.Ref.Kind, start) }
		switch {
		case pipeline.KindNamed(o.Ref.Kind) != nil:
			if bytes.Contains(o.JSON, []byte("controlPlaneRef")) &&
				cmp.Or(gjson.GetBytes(o.JSON, "spec.controlPlaneRef.type").Str, "kic") != "kic" {
				k.addPluginsOf(o)
			}
		case slices.Contains(konnectGroups, group), slices.ContainsFunc(konnectKinds, isKind):
			k.kinds = append(k.kinds, o.Ref.Kind)
			k.addPluginsOf(o)
		}
	}
	return k
}

func (k konnectObjects) addPluginsOf(o *Object) {
	get := func(path string) string { return gjson.GetBytes(o.JSON, path).Str }
	own := cmp.Or(o.Ref.Namespace, o.defaultNamespace)
	for _, name := range annotation.List(get("metadata.annotations." + gjson.Escape(annotation.Plugins))) {
		plugin := object.Ref{Kind: "KongPlugin", Namespace: own, Name: name}
		if namespace, name, isAcross := strings.Cut(name, ":"); isAcross {
			plugin.Namespace, plugin.Name = namespace, name
		}
		k.users[plugin] = o.Ref.Kind
	}
	if name := get("spec.pluginRef.name"); get("spec.pluginRef.kind") == "KongClusterPlugin" {
		k.users[object.Ref{Kind: "KongClusterPlugin", Name: name}] = o.Ref.Kind
	} else if name != "" {
		namespace := cmp.Or(get("spec.pluginRef.namespace"), own)
		k.users[object.Ref{Kind: "KongPlugin", Namespace: namespace, Name: name}] = o.Ref.Kind
	}
}

// report names the kinds, and the plugins that they use. The filter plugins does not call those unused.
func (k konnectObjects) report(pass *pipeline.Pass) {
	const hint = "The operator sets them up itself, and they are no part of this config."
	if k.kinds != nil {
		pass.Report(codes.OperatorUnchecked, object.Place{}, "these kinds of Kong Operator are not checked: %s",
			strings.Join(slices.Compact(slices.Sorted(slices.Values(k.kinds))), ", ")).Suggest(hint)
	}
	for plugin, kind := range k.users {
		if pass.Objects.Find(plugin) != nil {
			pass.Report(codes.OperatorUnchecked, object.Place{Object: plugin},
				"a %s of Kong Operator uses it, and that use is not checked", kind).
				Suggest("No action is needed.").Severity = pipeline.Info
		}
	}
}
