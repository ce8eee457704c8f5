package validate

import (
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// findProblems gives what Kong has against each entity, by its number.
// Plugins are half of the work, and get a core of their own.
func findProblems(pass *pipeline.Pass) (map[int][]kong.Problem, error) {
	var lanes errgroup.Group
	check := func(plugins bool) map[int][]kong.Problem {
		found := map[int][]kong.Problem{}
		lanes.Go(func() (err error) {
			defer pipeline.Recover(&err)
			j := newJudge(pass)
			visitNumbered(pass.Model, func(number int, entity *kong.Entity) {
				if _, isPlugin := entity.Value.(*kong.Plugin); isPlugin != plugins {
					return
				}
				if problems := j.problems(entity); len(problems) > 0 {
					found[number] = problems
				}
			})
			return nil
		})
		return found
	}
	ofPlugins, all := check(true), check(false)
	err := lanes.Wait()
	maps.Copy(all, ofPlugins)
	return all, err
}

func visitNumbered(model *kong.Config, visit func(int, *kong.Entity)) {
	number := 0
	model.Visit(func(entity *kong.Entity) {
		number++
		visit(number, entity)
	})
}

// A judge remembers its verdicts, and so is not safe for concurrent use.
type judge struct {
	gateway  kong.Gateway
	verdicts map[pluginShape][]kong.Problem
}

// Uses of one plugin object differ only in scope, so one verdict serves all with the same kinds of scope.
type pluginShape struct {
	owner                           object.Place
	service, route, consumer, group bool
}

func newJudge(pass *pipeline.Pass) judge {
	gateway := kong.Gateway{
		Schemas:      pass.Settings.KongSchemas(pass.Schemas),
		RouterFlavor: pass.Settings.RouterFlavor,
		Now:          pass.Settings.Now,
		HasDatabase:  pass.Settings.HasDatabase(),
	}
	if pass.Settings.Knows(pipeline.KongSharedDicts) {
		gateway.SharedDicts = append([]string{}, pass.Settings.Kong.SharedDicts...)
	}
	return judge{gateway.ForMany(), map[pluginShape][]kong.Problem{}}
}

func (j judge) problems(entity *kong.Entity) []kong.Problem {
	plugin, isPlugin := entity.Value.(*kong.Plugin)
	if !isPlugin || len(entity.Origin.From) <= 1 {
		return j.gateway.Problems(entity)
	}
	shape := pluginShape{
		owner:    entity.Origin.Owner(),
		service:  plugin.Service != "",
		route:    plugin.Route != "",
		consumer: plugin.Consumer != "",
		group:    plugin.ConsumerGroup != "",
	}
	if _, known := j.verdicts[shape]; !known {
		j.verdicts[shape] = j.gateway.Problems(entity)
	}
	return j.verdicts[shape]
}
