// Package running holds what the gateways serve against what the objects give, and says why they differ.
package running

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

// An Observation is what was read of a controller, its gateways and its Events. It is not redacted.
type Observation struct {
	Events []live.Event

	// installation is nil unless the input is a cluster with a controller.
	installation *live.Installation
	settings     pipeline.Settings
	controller   live.Controller
	// readings is nil if the objects are not to be compared with the gateways.
	readings []*reading
	// asked is when the objects had been read.
	asked time.Time
}

// A reading is one config, and the gateways that have it.
type reading struct {
	gateways []*live.Gateway
	// own is nil if the config is not known. foreign has the other entities of a database, by type.
	own     *baseline.Baseline
	foreign map[string][]any
	isEmpty bool
	digest  [sha256.Size]byte

	diff *diff.Diff
}

// mostKept bounds the different configs that are held, so that memory does not grow with the replicas.
const mostKept = 4

// Observe must come before the objects are read. A gateway that differs from them both before and some time after is
// then behind, and not merely in step with objects that keep changing.
func Observe(ctx context.Context, in *live.Installation, settings pipeline.Settings, compare bool) *Observation {
	o := &Observation{installation: in, settings: settings}
	if in == nil {
		return o
	}
	o.controller = in.ControllerHealth(ctx, settings)
	if compare {
		o.readings = o.read(ctx)
	}
	return o
}

// ObjectsRead notes the time from which a sync is waited for.
func (o *Observation) ObjectsRead() { o.asked = time.Now() }

// HasConfigs reports whether there is anything to compare the objects with.
func (o *Observation) HasConfigs() bool { return o != nil && o.readings != nil }

// Baseline is the first config that a gateway has given, or nil.
func (o *Observation) Baseline() *baseline.Baseline {
	for _, r := range ptr.Deref(o, Observation{}).readings {
		if r.own != nil && !r.isEmpty {
			return r.own
		}
	}
	return nil
}

// read asks one gateway after the other. Those with a database share it.
func (o *Observation) read(ctx context.Context) []*reading {
	gateways := o.installation.Gateways()
	readings := []*reading{}
	isDBLess := func(g *live.Gateway) bool { return !g.HasDatabase }
	if sharing := slices.DeleteFunc(slices.Clone(gateways), isDBLess); len(sharing) > 0 {
		shared := o.readOne(ctx, sharing[0])
		shared.gateways, readings = sharing, append(readings, shared)
	}
	unknown := &reading{}
	for _, g := range gateways {
		if g.HasDatabase {
			continue
		}
		r := o.readOne(ctx, g)
		switch i := slices.IndexFunc(readings, func(other *reading) bool { return other.digest == r.digest }); {
		case r.own == nil, i < 0 && len(readings) == mostKept:
			unknown.gateways = append(unknown.gateways, g)
		case i < 0:
			readings = append(readings, r)
		default:
			readings[i].gateways = append(readings[i].gateways, g)
		}
	}
	if unknown.gateways != nil {
		readings = append(readings, unknown)
	}
	return readings
}

func (o *Observation) readOne(ctx context.Context, g *live.Gateway) *reading {
	r := &reading{gateways: []*live.Gateway{g}}
	if g.Admin == nil {
		return r
	}
	text, err := g.Admin.Config(ctx, o.settings)
	if r.isEmpty = errors.Is(err, live.ErrNeverConfigured); r.isEmpty {
		text, err = []byte(`{"config": "{}"}`), nil
	}
	if err == nil && g.HasDatabase {
		r.foreign, err = g.Admin.Foreign(ctx, o.settings)
	}
	if err != nil {
		return r
	}
	if r.own, _ = baseline.Parse("Kong at "+g.Admin.Name, text); r.own == nil {
		return r
	}
	config := baseline.ConfigOf(r.own)
	if g.HasDatabase {
		r.setAsideTargets(config, len(o.settings.FilterTags) > 0)
	} else if len(o.installation.Gateways()) > 1 {
		r.digest = digestOf(config)
	}
	return r
}

// setAsideTargets moves those that were added by hand to one of the controller's upstreams.
func (r *reading) setAsideTargets(config map[string]any, hasTags bool) {
	targets, _ := config["targets"].([]any)
	config["targets"] = slices.DeleteFunc(targets, func(target any) bool {
		fields, _ := target.(map[string]any)
		isForeign := hasTags && fields["tags"] == nil
		if isForeign {
			r.foreign["targets"] = append(r.foreign["targets"], target)
		}
		return isForeign
	})
}

// whole is all that the gateways serve. It is nil if that is not known.
func (r *reading) whole() *baseline.Baseline {
	if r.own == nil || len(r.foreign) == 0 {
		return r.own
	}
	config := maps.Clone(baseline.ConfigOf(r.own))
	for entityType, entities := range r.foreign {
		own, _ := config[entityType].([]any)
		config[entityType] = slices.Concat(own, entities)
	}
	return baseline.New(r.own.Info, baseline.Content{Config: config, Hashed: true, Listed: true})
}

// digestOf goes by content. Kong's own hash differs for each post of the same bytes.
func digestOf(config map[string]any) [sha256.Size]byte {
	var lines []string
	for _, e := range (flat.Form{}).FromJSON(config) {
		dropDrawn(e)
		lines = append(lines, fmt.Sprintf("%x", sha256.Sum256(append(jsontext.Compact(e.Fields), e.Type...))))
	}
	slices.Sort(lines)
	return sha256.Sum256([]byte(strings.Join(lines, "")))
}

// dropDrawn takes out what each Kong may draw at random, or counts down.
func dropDrawn(e *flat.Entity) {
	delete(e.Fields, "ttl")
	config, _ := e.Fields["config"].(map[string]any)
	switch {
	case e.Type == "plugins" && e.Text("name") == "session":
		delete(config, "secret")
	case e.Type == "plugins" && e.Text("name") == "oauth2":
		delete(config, "provision_key")
	case e.Type == "jwt_secrets" && e.Text("rsa_public_key") != "":
		delete(e.Fields, "secret")
	case e.Fields["hash_secret"] == true:
		delete(e.Fields, "client_secret")
	}
}
