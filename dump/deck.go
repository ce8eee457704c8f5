package dump

import (
	"fmt"
	"io"

	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// WriteDeck writes a pass's config in the form that decK loads.
// That is what the controller syncs to a Kong with a database.
func WriteDeck(w io.Writer, pass *pipeline.Pass) error {
	type consumer struct {
		*kong.Consumer
		Groups []deckGroup `json:"groups,omitempty"`
	}
	type info struct {
		SelectTags []string `json:"select_tags,omitempty"`
	}
	type customEntity struct {
		Type   string         `json:"type"`
		Fields map[string]any `json:"fields"`
	}
	config := *pass.Config
	document := struct {
		FormatVersion string `json:"_format_version"`
		Info          info   `json:"_info,omitzero"`
		*kong.Config
		Consumers      []consumer     `json:"consumers,omitempty"`
		CustomEntities []customEntity `json:"custom_entities,omitempty"`
	}{FormatVersion: "3.0", Info: info{pass.Settings.FilterTags}, Config: &config}

	groups := groupsByConsumer(pass)
	for _, c := range config.Consumers {
		document.Consumers = append(document.Consumers, consumer{c, groups[keyOfConsumer(c)]})
	}
	for _, entity := range config.Custom {
		document.CustomEntities = append(document.CustomEntities, customEntity{entity.Type, entity.Fields})
	}
	config.Memberships, config.Custom = nil, nil
	if pass.Settings.SkipCACertificates {
		config.CACertificates = nil
	}
	if len(pass.Model.Upstreams) == 0 {
		config.Upstreams = nil // Only DB-less Kong needs a stub.
	}
	_, err := fmt.Fprintf(w, "%s\n", jsontext.Compact(document))
	return err
}

type deckGroup struct {
	Name string `json:"name"`
}

// A consumerKey has a consumer's username, or else its custom ID.
type consumerKey struct{ username, customID string }

func keyOfConsumer(c *kong.Consumer) consumerKey {
	if c.Username != "" {
		return consumerKey{username: c.Username}
	}
	return consumerKey{customID: c.CustomID}
}

func groupsByConsumer(pass *pipeline.Pass) map[consumerKey][]deckGroup {
	groups := map[consumerKey][]deckGroup{}
	for _, membership := range pass.Config.Memberships {
		key := consumerKey{username: membership.Consumer}
		groups[key] = append(groups[key], deckGroup{membership.ConsumerGroup})
	}
	// A membership does not name a consumer that has no username, so only the model can tie the two.
	keys := map[object.Ref]consumerKey{}
	for _, consumer := range pass.Model.Consumers {
		keys[consumer.Origin.Owner().Object] = keyOfConsumer(consumer)
	}
	for _, membership := range pass.Model.Memberships {
		if membership.Consumer == "" {
			key := keys[membership.Origin.Owner().Object]
			groups[key] = append(groups[key], deckGroup{membership.ConsumerGroup})
		}
	}
	return groups
}
