package flat

import (
	"encoding/json"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Config puts back together the entities that decide what becomes of a request.
func Config(entities []*Entity) *kong.Config {
	config := &kong.Config{}
	services, upstreams := map[string]*kong.Service{}, map[string]*kong.Upstream{}
	consumers, credentials := map[string]*kong.Consumer{}, map[string]kong.CredentialType{}
	certificates := map[*Entity]*kong.Certificate{}
	for _, credential := range kong.CredentialTypes() {
		credentials[credential.Entity] = credential
	}
	for _, e := range entities {
		switch e.Type {
		case "services":
			services[e.LinkName()] = as[kong.Service](e)
			services[e.LinkName()].Name = e.LinkName()
			config.Services = append(config.Services, services[e.LinkName()])
		case "upstreams":
			upstreams[e.LinkName()] = as[kong.Upstream](e)
			config.Upstreams = append(config.Upstreams, upstreams[e.LinkName()])
		case "plugins":
			e.Plugin = as[kong.Plugin](e)
			e.Plugin.ID, config.Plugins = e.ID, append(config.Plugins, e.Plugin)
		case "consumers":
			consumer := as[kong.Consumer](e)
			consumer.ID, consumers[e.LinkName()] = e.ID, consumer
			config.Consumers = append(config.Consumers, consumer)
		case "certificates":
			certificates[e] = &kong.Certificate{Cert: e.Text("cert"), Origin: kong.From(object.Place{Object: e.Tagged})}
			config.Certificates = append(config.Certificates, certificates[e])
		case memberships:
			config.Memberships = append(config.Memberships, as[kong.Membership](e))
		}
	}
	for _, e := range entities {
		service, upstream := services[e.Text("service")], upstreams[e.Text("upstream")]
		switch consumer := consumers[e.Text("consumer")]; {
		case credentials[e.Type].Of != nil && consumer != nil:
			list := credentials[e.Type].Of(consumer)
			*list = append(*list, as[kong.Credential](e))
		case e.Type == "routes" && service != nil:
			route := as[kong.Route](e)
			route.ID, route.Name, route.Paths = e.ID, e.LinkName(), e.paths
			service.Routes = append(service.Routes, route)
		case e.Type == "targets" && upstream != nil:
			upstream.Targets = append(upstream.Targets, as[kong.Target](e))
		case e.Type == "snis" && certificates[e.parent] != nil:
			certificates[e.parent].SNIs = append(certificates[e.parent].SNIs, &kong.SNI{Name: e.Text("name")})
		}
	}
	return config
}

// as leaves out a field of the wrong type, which Kong would not have taken.
func as[T any](e *Entity) *T {
	var entity T
	text, _ := json.Marshal(e.Fields)
	_ = json.Unmarshal(text, &entity)
	return &entity
}
