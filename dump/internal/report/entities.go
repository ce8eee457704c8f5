package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/pipeline/crd"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

type service struct {
	Name     string     `json:"name"`
	From     []objectID `json:"from"`
	Protocol string     `json:"protocol"`
	Backends []backend  `json:"backends,omitempty"`
	// Facts and Targets are positions in ServiceFacts and Targets.
	Facts   int `json:"facts"`
	Targets int `json:"targets"`
	// TargetsUnknown is set if it has none, and the bundle may lack its endpoints.
	TargetsUnknown bool `json:"targetsUnknown,omitempty"`
	// Endpoints are the positions in the diff of the targets that Kong has otherwise.
	Endpoints []int `json:"endpoints,omitempty"`
}

type backend struct {
	Object objectID `json:"object"`
	// Share is its part of the requests, where there are several.
	Share string `json:"share,omitempty"`
	Note  string `json:"note,omitempty"`
}

func (b *builder) addServices() {
	model := b.page.Pass.Model
	upstreams := make(map[string]*kong.Upstream, len(model.Upstreams))
	for _, upstream := range model.Upstreams {
		upstreams[upstream.Name] = upstream
	}

	facts := tableOf[explain.Tuning](&b.ServiceFacts)
	targets := tableOf[*kong.Upstream](&b.Targets)
	b.serviceAt = make(map[*kong.Service]int, len(model.Services))
	b.Services = make([]service, len(model.Services))
	for i, s := range model.Services {
		upstream := cmp.Or(upstreams[s.Host], &kong.Upstream{})
		tuning := explain.TuningOf(s, upstream)
		b.serviceAt[s] = i
		b.Services[i] = service{
			Name:     s.Name,
			From:     b.from(&s.Origin, &upstream.Origin),
			Protocol: cmp.Or(s.Protocol, "http"),
			Backends: b.backendsOf(s, len(upstream.Targets) > 0),
			Facts:    facts.position(tuning, tuning.Facts),
			Targets:  targets.position(upstream, func() []string { return targetsOf(upstream) }),

			TargetsUnknown: len(upstream.Targets) == 0 && slices.ContainsFunc(s.Backends, b.targetsUnknown),
			Endpoints:      b.endpoints["upstream "+s.Host],
		}
	}
}

// backendsOf gives each its share by its targets, as Kong does. With none at all, it tells the weights.
func (b *builder) backendsOf(s *kong.Service, hasTargets bool) []backend {
	load, weights := 0, 0
	for _, one := range s.Backends {
		load += one.Load
		weights += int(ptr.Deref(one.Weight, 1))
	}
	var backends []backend
	for _, one := range s.Backends {
		row := backend{Object: b.id(one.Target)}
		weight := int(ptr.Deref(one.Weight, 1))
		var notes []string
		if len(s.Backends) > 1 && load > 0 {
			row.Share = percent(one.Load, load)
		} else if len(s.Backends) > 1 && weight > 0 {
			notes = append(notes, fmt.Sprintf("weight %d of %d", weight, weights))
		}
		switch why := b.whyUnknown(one.Target); {
		case weight == 0:
			notes = append(notes, "weight 0")
		case why != "":
			notes = append(notes, "unknown: it "+why)
		case b.page.Pass.Objects.Find(one.Target) == nil:
			notes = append(notes, "not in the bundle")
		case one.Load == 0 && b.targetsUnknown(one):
			notes = append(notes, "targets unknown")
		case one.Load == 0 && (load > 0 || !hasTargets):
			notes = append(notes, "no ready target")
		}
		if notes != nil {
			row.Note = "(" + strings.Join(notes, "; ") + ")"
		}
		backends = append(backends, row)
	}
	return backends
}

// targetsUnknown also holds if the Service or its EndpointSlices may have been left out.
func (b *builder) targetsUnknown(backend kong.Backend) bool {
	return b.explain.TargetsUnknown(backend) || b.traffic.MayBeCut(backend.Target) ||
		b.traffic.MayBeCut(object.Ref{Kind: "EndpointSlice"})
}

// percent rounds nothing to all or to none.
func percent(part, whole int) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case share > 0 && share < 0.1:
		return "under 0.1%"
	case share > 99.9 && share < 100:
		return "over 99.9%"
	}
	return fmt.Sprintf("%g%%", math.Round(10*share)/10)
}

func targetsOf(upstream *kong.Upstream) []string {
	targets := make([]string, len(upstream.Targets))
	for i, target := range upstream.Targets {
		targets[i] = target.Target
		if target.Weight != nil {
			targets[i] += fmt.Sprintf(" (weight %d)", *target.Weight)
		}
	}
	return targets
}

type plugin struct {
	Name string `json:"name"`
	// On says in words what it is attached to.
	On       string     `json:"on"`
	From     []objectID `json:"from"`
	Consumer string     `json:"consumer,omitempty"`
	// Scope is set if it runs only for a consumer or a group. No route lists such a plugin.
	Scope *scope `json:"scope,omitempty"`
	Idle  string `json:"idle,omitempty"`
	// Settings is a position in Settings, which have no defaults.
	Settings int `json:"settings"`
}

// A scope has the names of a route and a service. One that is empty stands for all.
type scope struct {
	Route   string `json:"route,omitempty"`
	Service string `json:"service,omitempty"`
}

// All uses of a KongPlugin have one config. One that the controller makes has its own.
type configSource struct {
	object object.Ref
	entity *kong.Plugin
}

func (b *builder) addPlugin(p *kong.Plugin, on string, settings table[configSource, map[string]any]) {
	source := configSource{object: p.Origin.Owner().Object}
	if !strings.HasSuffix(source.object.Kind, "Plugin") {
		source.entity = p
	}
	row := plugin{Name: p.Name, On: on, From: b.from(&p.Origin), Consumer: p.Consumer}
	row.Settings = settings.position(source, func() map[string]any {
		schemas := b.page.Pass.Settings.KongSchemas(b.page.Pass.Schemas)
		return schemas.Plugin(p.Name).Child("config").WithoutDefaults(p.Config)
	})
	if p.Consumer != "" || p.ConsumerGroup != "" {
		row.Scope = &scope{p.Route, p.Service}
		b.endsSomeOnRoutes = b.endsSomeOnRoutes || p.Name == "request-termination" && *row.Scope != scope{}
	}
	if !ptr.Deref(p.Enabled, true) {
		row.Idle = router.Disabled
	}
	b.pluginAt[p] = len(b.Plugins)
	b.Plugins = append(b.Plugins, row)
}

type consumer struct {
	Name        string       `json:"name"`
	CustomID    string       `json:"customID,omitempty"`
	From        []objectID   `json:"from"`
	Mark        *int         `json:"mark,omitempty"`
	Credentials []credential `json:"credentials,omitempty"`
	// Groups are those of its ACLs, and in Kong Enterprise its consumer groups.
	Groups []string `json:"groups,omitempty"`
}

// A credential has no type if its Secret is unknown.
type credential struct {
	Type   string   `json:"type"`
	Secret objectID `json:"secret"`
}

func (b *builder) addConsumers() {
	model := b.page.Pass.Model
	groups := map[string][]string{}
	for _, membership := range model.Memberships {
		groups[membership.Consumer] = append(groups[membership.Consumer], membership.ConsumerGroup)
	}
	types, hasConsumer := kong.CredentialTypes(), map[objectID]bool{}
	b.consumerAt = make(map[*kong.Consumer]int, len(model.Consumers))
	b.Consumers = make([]consumer, len(model.Consumers))
	for i, c := range model.Consumers {
		row := consumer{Name: c.Name(), CustomID: c.CustomID, From: b.from(&c.Origin)}
		row.Groups = slices.Concat(groups[c.Name()], groups[c.ID])
		for _, acl := range c.ACLs {
			row.Groups = append(row.Groups, ptr.Deref(acl.Group, "")+" (ACL)")
		}
		for _, t := range types {
			for _, one := range *t.Of(c) {
				row.Credentials = append(row.Credentials, credential{t.Label, b.id(one.Origin.Owner().Object)})
			}
		}
		row.Credentials = append(row.Credentials, b.unreadCredentials(c.Origin.Owner().Object)...)
		for _, id := range row.From {
			hasConsumer[id] = true
			if mark, isMarked := b.Marks[id]; isMarked && (row.Mark == nil || mark < *row.Mark) {
				row.Mark = &mark
			}
		}
		b.consumerAt[c] = i
		b.Consumers[i] = row
	}
	b.LeftOutConsumers = b.fruitlessOf("KongConsumer", "consumer", hasConsumer)
}

func (b *builder) unreadCredentials(owner object.Ref) (all []credential) {
	k8sConsumer, _ := b.page.Pass.Objects.Find(owner).(*crd.KongConsumer)
	if k8sConsumer == nil {
		return nil
	}
	for _, name := range k8sConsumer.Credentials {
		secret := object.Ref{Kind: "Secret", Namespace: owner.Namespace, Name: name}
		if b.whyUnknown(secret) != "" {
			all = append(all, credential{Secret: b.id(secret)})
		}
	}
	return all
}

// other is an entity that has no view of its own.
type other struct {
	Name string     `json:"name"`
	From []objectID `json:"from"`
}

func (b *builder) addEntities() {
	b.addServices()
	b.addConsumers()
	settings := tableOf[configSource](&b.Settings)
	b.pluginAt = map[*kong.Plugin]int{}
	b.page.Pass.Model.Visit(func(entity *kong.Entity) {
		switch value := entity.Value.(type) {
		case *kong.Service, *kong.Route, *kong.Upstream, *kong.Target, *kong.Consumer, *kong.Credential:
		case *kong.Plugin:
			b.addPlugin(value, strings.TrimPrefix(entity.Name, value.Name+" on "), settings)
		default:
			b.Others = append(b.Others, other{entity.String(), b.from(entity.Origin)})
		}
	})
}
