package codes

import (
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

type list = []*pipeline.Code

// consequences says which findings follow from which.
var consequences = []struct {
	causes, effects list
	when            func(effect, cause pipeline.Finding) bool
}{
	{
		list{ClassMissing, ClassMismatch, NotWatched, KindDisabled, ObjectUnreadable},
		list{
			ServiceMissing, SecretMissing, PluginMissing, ReferenceMissing, RouteNotAttached, ParentRefused,
			ClassMismatch,
		},
		needsSubject,
	},
	{
		list{GatewayNotAccepted, ListenerUnusable, SecretMissing, GrantMissing, CertificateUnusable},
		list{RouteNotAttached, ParentRefused},
		awaitsGateway,
	},
	{list{PluginMissing, GrantMissing}, list{AuthMissing}, isAtSamePlace},
	{list{PluginUnusable, SecretMissing}, list{AuthMissing}, awaitsPlugin},
	{list{Invalid, Duplicate, Dangling, EnterpriseOnly, PluginNotEnabled}, list{Fallback}, involvesSubject},
}

func init() {
	for _, row := range consequences {
		for _, effect := range row.effects {
			effect.Follows = follows
		}
	}
}

func follows(effect, cause pipeline.Finding) bool {
	for _, row := range consequences {
		if effect.Is(row.effects...) && cause.Is(row.causes...) && row.when(effect, cause) {
			return true
		}
	}
	return false
}

func needsSubject(effect, cause pipeline.Finding) bool {
	if effect.Missing != (object.Ref{}) {
		return effect.Missing == cause.Subject()
	}
	return effect.Subject() != cause.Subject() && slices.Contains(effect.Objects, cause.Subject())
}

func awaitsGateway(effect, cause pipeline.Finding) bool {
	return slices.Contains(cause.Objects, effect.Awaits)
}

func isAtSamePlace(effect, cause pipeline.Finding) bool {
	isSamePlugin := cause.Missing.Name == "" || cause.Missing.Name == effect.Awaits.Name
	return cause.Subject() == effect.Subject() && cause.Field == effect.Field && isSamePlugin
}

// awaitsPlugin goes by the name, which may mean a KongPlugin or a KongClusterPlugin.
func awaitsPlugin(effect, cause pipeline.Finding) bool {
	plugin := cause.Subject()
	return strings.HasSuffix(plugin.Kind, "Plugin") && plugin.Name == effect.Awaits.Name &&
		involvesSubject(effect, cause)
}

func involvesSubject(effect, cause pipeline.Finding) bool {
	return slices.Contains(cause.Objects, effect.Subject())
}
