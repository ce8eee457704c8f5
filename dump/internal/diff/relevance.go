package diff

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/nginx"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// touch notes that an entity may differ. A pod's address decides nothing.
func (d *differ) touch(e *flat.Entity) {
	if e.Type != "targets" {
		d.touched[entityName{e.Type, e.LinkName()}] = true
	}
}

// mayDiffer is false where nothing that decides an outcome has changed.
func (d *differ) mayDiffer() bool {
	current := d.current()
	flavor := cmp.Or(d.baseline.RouterFlavor, d.baseline.Settings(current.Settings).RouterFlavor)
	if len(d.touched) > 0 || !d.isSameKong() || flavor != current.Settings.RouterFlavor {
		return true
	}
	// An Ingress that leaves ingress-nginx for nowhere changes nothing in Kong.
	if earlier := d.baseline.EarlierObjects(); earlier != nil && nginx.LosesIngress(earlier, current.Objects) {
		return true
	}
	if d.baseline.Model == nil {
		return false
	}
	// A backend's weight and port reach Kong only through its targets, and manifests have none.
	sameBackend := func(a, b kong.Backend) bool {
		return a.Target == b.Target && ptr.Equal(a.Weight, b.Weight) && a.Port == b.Port && a.LacksPort == b.LacksPort
	}
	sameBackends := func(a, b *kong.Service) bool { return slices.EqualFunc(a.Backends, b.Backends, sameBackend) }
	return !slices.EqualFunc(d.baseline.Model.Services, current.Model.Services, sameBackends) ||
		lacksPlugins(d.baseline.Translated) || lacksPlugins(current)
}

// lacksPlugins reports whether a pass refers to a plugin, or has one refer to a Secret, that may be kept elsewhere.
func lacksPlugins(pass *pipeline.Pass) bool {
	return slices.ContainsFunc(pass.Unknowns(), func(u pipeline.Unknown) bool {
		return u.Kind == "KongPlugin" || u.Kind == "Secret" && len(pass.Model.Plugins) > 0
	})
}

func (d *differ) isSameKong() bool {
	now := d.current().Settings
	then := d.baseline.Settings(now)
	return baseline.SameKong(then, now) && then.Kong.MaxBodySize == now.Kong.MaxBodySize
}

func (d *differ) notePairs(pairs []flat.Pair) {
	d.partners, d.pluginsBefore = make(map[*flat.Entity]*flat.Entity, 2*len(pairs)), map[string]bool{}
	for _, pair := range pairs {
		if pair.Before != nil && pair.After != nil {
			d.partners[pair.Before], d.partners[pair.After] = pair.After, pair.Before
		}
		if pair.Before != nil && pair.Before.Type == "plugins" {
			d.pluginsBefore[pair.Before.Text("name")] = true
		}
	}
}

// affectsRequests reports whether a change alters what Kong does in a way that comparing routes does not show.
func (d *differ) affectsRequests(pair flat.Pair, change Change) bool {
	isOfSubstance := func(o Operation) bool { return !strings.HasPrefix(o.Path, "/tags") && o.Path != "/instance_name" }
	if !slices.ContainsFunc(change.Patch, isOfSubstance) {
		return false
	}
	switch e := pair.Either(); e.Type {
	case "routes", "services", "upstreams", "licenses", "snis":
		return false
	case "certificates":
		return d.isOtherClient(pair)
	case "vaults", "ca_certificates": // A new one counts where it is used.
		return change.Action != Added
	case "consumers", "consumer_groups":
		return change.Action == Changed
	case "plugins":
		isForSome := e.Text("consumer")+e.Text("consumer_group") != "" && e.Text("route")+e.Text("service") == ""
		if change.Action != Changed {
			return isForSome
		}
		// Other protocols show as a plugin that runs or does not.
		isOther := func(o Operation) bool {
			return isOfSubstance(o) && !strings.HasPrefix(o.Path, "/config") && !strings.HasPrefix(o.Path, "/protocols")
		}
		return !reflect.DeepEqual(d.configsOf(pair)) || slices.ContainsFunc(change.Patch, isOther)
	case "targets":
		return d.partners[e.Parent()] != nil
	}
	// A credential that no plugin asked for before lets no one in who was kept out.
	for _, credential := range kong.CredentialTypes() {
		if credential.Entity == pair.Either().Type && change.Action == Added {
			return d.pluginsBefore[credential.Label]
		}
	}
	return true
}

// ChangesOutcome reports whether Kong would treat some request differently, however many entities were replaced.
func (d *Diff) ChangesOutcome() bool {
	return len(d.Traffic) > 0 || d.countAffecting() > 0
}

func (d *Diff) countAffecting() (count int) {
	for _, change := range d.Changes {
		if change.AffectsRequests {
			count++
		}
	}
	return count
}
