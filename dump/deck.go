package dump

import (
	"cmp"
	"io"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
)

// WriteDeck writes a pass's config in the form that decK loads, which is what the controller syncs to a Kong with a database.
func WriteDeck(w io.Writer, pass *pipeline.Pass) error {
	type group struct {
		Name string `json:"name"`
	}
	type consumer struct {
		*kong.Consumer
		Groups []group `json:"groups,omitempty"`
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

	groups := map[string][]group{}
	for _, membership := range config.Memberships {
		groups[membership.Consumer] = append(groups[membership.Consumer], group{membership.ConsumerGroup})
	}
	for _, c := range config.Consumers {
		document.Consumers = append(document.Consumers, consumer{c, groups[cmp.Or(c.Username, "\x00")]})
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
	_, err := w.Write(marshal(document, ""))
	return err
}
