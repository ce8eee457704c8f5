// Package ids derives the IDs that the controller gives entities: name-based UUIDs, in a namespace for each type.
package ids

import (
	"github.com/google/uuid"

	"github.com/kicdump/kicdump/pipeline"
)

// Filter fills them in.
var Filter = &pipeline.Filter{
	Name:  "ids",
	Doc:   "give entities their stable IDs, unless the feature gate FillIDs is off",
	Stage: pipeline.Model,
	Run:   fill,
}

var root = uuid.MustParse("fd02801f-0957-4a15-a55a-c8d9606f30b5")

// Of gives the ID of the entity of a type that has this key. With no key there is no ID.
func Of(entityType, workspace, key string) string {
	if key == "" {
		return ""
	}
	if workspace != "" {
		key = workspace + "/" + key
	}
	return uuid.NewSHA1(uuid.NewSHA1(root, []byte(entityType)), []byte(key)).String()
}

func fill(pass *pipeline.Pass) error {
	if !pass.Settings.FeatureGates[pipeline.GateFillIDs] {
		return nil
	}
	model, workspace := pass.Model, pass.Settings.Workspace
	for _, service := range model.Services {
		service.ID = Of("services", workspace, service.Name)
		for _, route := range service.Routes {
			route.ID = Of("routes", workspace, route.Name)
		}
	}
	for _, consumer := range model.Consumers {
		consumer.ID = Of("consumers", workspace, consumer.Username)
	}
	for _, group := range model.ConsumerGroups {
		group.ID = Of("consumergroups", workspace, group.Name)
	}
	for _, vault := range model.Vaults {
		vault.ID = Of("vaults", workspace, vault.Prefix)
	}
	for _, plugin := range model.Plugins { // Nested plugins get none.
		key := plugin.Name
		for _, scope := range [][2]string{{"service", plugin.Service}, {"route", plugin.Route}, {"consumer", plugin.Consumer}, {"consumer_group", plugin.ConsumerGroup}} {
			if scope[1] != "" && plugin.Name != "" {
				key += ":" + scope[0] + "/" + scope[1]
			}
		}
		plugin.ID = Of("plugins", workspace, key)
	}
	return nil
}
