package running

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/flat"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/redact"
)

// A database is the entities of a Kong that has one, of which some are not the controller's.
type database struct {
	*judge
	opened   *baseline.Opened
	entities []*flat.Entity
	// foreign has those by their IDs, and isForeign by their type and name.
	foreign   map[string]*flat.Entity
	isForeign map[[2]string]bool
}

func (j *judge) checkForeign(r *reading) (err error) {
	if r.own == nil || len(r.foreign) == 0 {
		return nil
	}
	d := &database{judge: j, foreign: map[string]*flat.Entity{}, isForeign: map[[2]string]bool{}}
	if d.opened, err = baseline.Open(j.analysis, r.whole()); err != nil {
		return err
	}
	ids := map[any]bool{}
	for _, entity := range slices.Concat(slices.Collect(maps.Values(r.foreign))...) {
		ids[entity.(map[string]any)["id"]] = true
	}
	d.entities = d.opened.Entities(j.analysis.Real)
	for _, e := range d.entities {
		if ids[e.ID] {
			d.foreign[e.ID], d.isForeign[[2]string{e.Type, e.LinkName()}] = e, true
		}
	}
	d.checkNames()
	d.checkAttached()
	if r.foreign["routes"] != nil {
		d.checkRoutes()
	}
	return nil
}

// nameOf gives as much of an entity's name as may be shown, and its ID.
func (d *database) nameOf(e *flat.Entity) string {
	masked := d.analysis.Redactor.Masker(false).Entity(e.Type, "an entity of Kong's database", e.Fields, nil)
	name, _ := cmp.Or(masked["name"], masked["username"], masked["target"]).(string)
	id, _ := uuid.Parse(e.ID) // Kong has no other IDs.
	named := strings.TrimSpace(kong.Singular(e.Type) + " " + string(redact.Unmask([]byte(name))))
	return fmt.Sprintf("%s (ID %s)", named, id)
}

func (d *database) checkNames() {
	taken := map[[3]string]*flat.Entity{}
	for _, e := range d.foreign {
		for _, field := range []string{"name", "username", "custom_id"} {
			if e.Text(field) != "" && e.Type != "plugins" {
				taken[[3]string{e.Type, field, e.Text(field)}] = e
			}
		}
	}
	d.analysis.Real.Model.Visit(func(own *kong.Entity) {
		other := taken[[3]string{own.Type, "name", own.Name}]
		if consumer, isConsumer := own.Value.(*kong.Consumer); isConsumer {
			other = cmp.Or(taken[[3]string{own.Type, "username", consumer.Username}],
				taken[[3]string{own.Type, "custom_id", consumer.CustomID}])
		}
		if other != nil {
			d.found.Report(entityClash, object.Place{Object: own.Origin.Owner().Object},
				"it clashes with the %s, which is not the controller's, so each sync fails with 409", d.nameOf(other))
		}
	})
}

// checkAttached finds the plugins and targets that act on the controller's entities.
func (d *database) checkAttached() {
	owners := map[[2]string]object.Ref{}
	for _, e := range d.entities {
		owners[[2]string{e.Type, e.LinkName()}] = e.Tagged
	}
	for _, e := range d.entities {
		if d.foreign[e.ID] == nil || e.Type != "plugins" && e.Type != "targets" || e.Fields["enabled"] == false {
			continue
		}
		where, at, isApart := "every route", object.Place{}, false
		for _, field := range []string{"consumer", "upstream", "service", "route"} {
			if scope := [2]string{field + "s", e.Text(field)}; scope[1] != "" {
				where, at.Object, isApart = "its "+field, owners[scope], isApart || d.isForeign[scope]
			}
		}
		if !isApart {
			d.found.Report(entityForeign, at, "the %s is not the controller's, and acts on %s", d.nameOf(e), where)
		}
	}
}

// checkRoutes finds those that take requests which the objects have a route for.
func (d *database) checkRoutes() {
	real := d.analysis.Real
	served, _ := d.opened.Router(d.analysis, d.entities, real.Settings)
	own := d.analysis.NewRouter(real.Model, real.Settings, false)
	for _, route := range served.Routes() {
		for _, sample := range served.Samples(route) {
			winner := served.Match(sample).Route
			if winner == nil || d.foreign[winner.ID] == nil {
				continue
			}
			if loser := own.Match(sample).Route; loser != nil {
				d.found.Report(entityForeign, object.Place{Object: loser.Owner()},
					"the %s is not the controller's, and takes some of its requests", d.nameOf(d.foreign[winner.ID]))
			}
		}
	}
}
