// Package kong describes Kong Gateway: the entities of a declarative configuration, the schemas
// that they must meet, and Kong's verdict on them.
package kong

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
)

// Config is a declarative configuration. The model is a Config too, whose entities know their [Origin].
type Config struct {
	Services       []*Service       `json:"services,omitempty"`
	Upstreams      []*Upstream      `json:"upstreams,omitempty"`
	Plugins        []*Plugin        `json:"plugins,omitempty"`
	Certificates   []*Certificate   `json:"certificates,omitempty"`
	CACertificates []*CACertificate `json:"ca_certificates,omitempty"`
	Consumers      []*Consumer      `json:"consumers,omitempty"`
	ConsumerGroups []*ConsumerGroup `json:"consumer_groups,omitempty"`
	Memberships    []*Membership    `json:"consumer_group_consumers,omitempty"`
	Vaults         []*Vault         `json:"vaults,omitempty"`
	Licenses       []*License       `json:"licenses,omitempty"`
	Custom         []*CustomEntity  `json:"custom,omitempty"`
}

// Routes yields each route with its service.
func (c *Config) Routes() iter.Seq2[*Service, *Route] {
	return func(yield func(*Service, *Route) bool) {
		for _, service := range c.Services {
			for _, route := range service.Routes {
				if !yield(service, route) {
					return
				}
			}
		}
	}
}

// AllPlugins lists the plugins at the top level, then those nested in services and routes.
func (c *Config) AllPlugins() []*Plugin {
	plugins := slices.Clone(c.Plugins)
	for _, service := range c.Services {
		plugins = append(plugins, service.Plugins...)
		for _, route := range service.Routes {
			plugins = append(plugins, route.Plugins...)
		}
	}
	return plugins
}

// WriteJSON writes the form that Kong takes, a top-level entity to a line.
func (c *Config) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w)
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)

	out.WriteString(`{"_format_version":"3.0"`)
	for _, list := range c.lists() {
		name, _ := json.Marshal(list.name)
		fmt.Fprintf(out, ",\n%s:[", name)
		for i, entity := range list.entities {
			line.Reset()
			if err := encoder.Encode(entity); err != nil {
				return fmt.Errorf("encoding %s: %w", list.name, err)
			}
			if i > 0 {
				out.WriteByte(',')
			}
			out.WriteByte('\n')
			out.Write(line.Bytes()[:line.Len()-1])
		}
		out.WriteString("\n]")
	}
	out.WriteString("}\n")
	return out.Flush()
}

type list struct {
	name     string
	entities []any
}

func listOf[T any](name string, entities []T) list {
	l := list{name, make([]any, len(entities))}
	for i, entity := range entities {
		l.entities[i] = entity
	}
	return l
}

func (c *Config) lists() []list {
	lists := []list{
		listOf("services", c.Services), listOf("upstreams", c.Upstreams), listOf("plugins", c.Plugins),
		listOf("certificates", c.Certificates), listOf("ca_certificates", c.CACertificates),
		listOf("consumers", c.Consumers), listOf("consumer_groups", c.ConsumerGroups),
		listOf("consumer_group_consumers", c.Memberships), listOf("vaults", c.Vaults), listOf("licenses", c.Licenses),
	}
	custom := map[string][]any{}
	for _, entity := range c.Custom {
		custom[entity.Type] = append(custom[entity.Type], entity.Fields)
	}
	// Custom entities are written last, so they take the place of a list of the same name.
	lists = slices.DeleteFunc(lists, func(l list) bool { return len(l.entities) == 0 || custom[l.name] != nil })
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		lists = append(lists, list{name, custom[name]})
	}
	return lists
}
