package router

import (
	"cmp"
	"fmt"
	"index/suffixarray"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/internal/handler"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Step is something that a plugin has done to a request, or may do.
type Step struct {
	Plugin string     `json:"plugin"`
	Object object.Ref `json:"object,omitzero"`
	Text   string     `json:"text"`
}

// AtTargets is where a request to a backend with no targets is stopped.
const AtTargets = "targets"

// whyNoTarget is for a service that [Router.LacksTargets].
func (r *Router) whyNoTarget(service *kong.Service) string {
	hasWeight := func(backend kong.Backend) bool { return backend.Weight == nil || *backend.Weight > 0 }
	switch {
	case len(service.Backends) > 0 && !slices.ContainsFunc(service.Backends, hasWeight):
		return "each backend has weight 0"
	case len(r.targets(service)) > 0:
		return "each target has weight 0"
	}
	return "the backend has no ready endpoints"
}

// configured is a plugin that is ready to run.
type configured struct {
	// Handler is nil for a plugin that is not modelled.
	handler.Handler
	// config finds text in its config, in lower case, and unmodelled its fields that the handler does not know.
	config     func() *suffixarray.Index
	unmodelled []string
}

func (r *Router) configure(plugin *kong.Plugin) *configured {
	handlers := r.indexed().handlers
	if handlers[plugin] == nil {
		handlers[plugin] = &configured{Handler: plugin.Handler(), config: sync.OnceValue(func() *suffixarray.Index {
			return suffixarray.New([]byte(strings.ToLower(fmt.Sprint(plugin.Config))))
		})}
		if r.settings.Enterprise() && plugin.IsModelled() {
			handlers[plugin].unmodelled = plugin.UnmodelledFields(r.settings.KongSchemas(kong.Schemas{}))
		}
	}
	return handlers[plugin]
}

// A run takes one request through plugins.
type run struct {
	*handler.Exchange
	router *Router
	// goesOn has it pass over the answers of a user's plugins, and only note that there was one in isStopped.
	goesOn, isStopped bool

	ran        []Plugin
	answeredBy Plugin
	rewroteBy  Plugin
	trace      []Step
	doubt      string
}

// gateway is the router as plugins see it.
type gateway struct{ router *Router }

func (g gateway) Directory() *handler.Directory { return g.router.indexed().directory() }

func (g gateway) IsHidden(value string) bool {
	return value == handler.Mask || strings.HasPrefix(value, "{vault://") ||
		g.router.IsHidden != nil && g.router.IsHidden(value)
}

func (g gateway) Matches(pattern, subject string) (matches, known bool) {
	groups, err := g.router.regexes.Find(condition.On("", condition.MatchesPCRE, pattern), subject)
	return groups != nil, err == nil
}

func (r *Router) newRun(in *incoming, o *Outcome, captures handler.Captures) *run {
	x := &handler.Exchange{
		Gateway: gateway{r}, Now: r.settings.Now, URI: in.Path, SentPath: in.path, Client: r.client(in),
		Captures: captures, Method: in.Method, Path: handler.Plain(o.Path), Host: handler.Plain(o.Host),
		Headers: handler.Headers{"host": {in.hostHeader}}, Response: map[string]bool{},
	}
	maps.Copy(x.Headers, in.Headers)
	if in.query != "" {
		x.Query = handler.ParseQuery(in.query, r.IsCredential)
	}
	x.IsAnyConsumer = in.IsAdmitted
	if in.Consumer != "" {
		x.As = r.consumer(in.Consumer)
	}
	return &run{Exchange: x, router: r}
}

// runPlugins finishes the outcome of a request that has its route.
func (r *Router) runPlugins(o *Outcome, in *incoming, captures handler.Captures) {
	real := r.newRun(in, o, captures)
	real.access(o.Route)
	sent := real
	if real.Answer != nil && !real.answeredBy.Generated {
		sent = r.newRun(in, o, captures)
		sent.goesOn, sent.IsAnyConsumer = true, true
		sent.access(o.Route)
		o.AnsweredBy = real.answeredBy.Name
		o.LacksCredentials = real.LacksCredentials && !sent.isStopped && sent.Answer == nil && sent.doubt == ""
	}
	if r.LacksTargets(o.Route.Service) {
		sent.Answer = cmp.Or(sent.Answer, &handler.Answer{Status: 503, Cause: r.whyNoTarget(o.Route.Service)})
	}
	if real.Answer != nil {
		o.StoppedAt = cmp.Or(real.answeredBy.Name, AtTargets)
	}
	if sent.Answer == nil {
		sent.tellRequest(o, in)
	} else {
		o.Path, o.Host, o.Steps = "", "", nil
	}
	real.respond(o)
	if real.Answer == nil {
		real.tellHeaders(o, in)
	}
}

// refuse finishes the outcome of a request that is answered before any plugin. The global ones see the response.
func (r *Router) refuse(o *Outcome, in *incoming, answer *handler.Answer) {
	global := r.newRun(in, o, nil)
	global.Answer = answer
	global.ran = r.running(r.indexed().nowhere, nil)
	global.respond(o)
}

// running lists the plugins that run on a route for a consumer, which may be nil.
func (r *Router) running(route *Route, consumer *handler.Consumer) []Plugin {
	isIdle := func(plugin Plugin) bool { return plugin.Idle != "" }
	if consumer != nil {
		entity := r.indexed().consumers[consumer.Name()]
		effects := r.indexed().plugins.For(route.Service, route.Route, entity, r.groupsOf(entity))
		return slices.DeleteFunc(r.inOrder(effects), isIdle)
	}
	if route.running == nil {
		route.running = append([]Plugin{}, slices.DeleteFunc(r.plugins(route), isIdle)...)
	}
	return route.running
}

// access runs the plugins up to the first that answers. Each is chosen for the consumer that is known by its turn.
func (x *run) access(route *Route) {
	for queue := x.router.running(route, nil); len(queue) > 0; {
		plugin, consumer := queue[0], x.Consumer
		queue, x.ran = queue[1:], append(x.ran, plugin)
		if x.Answer != nil {
			continue
		}
		path := x.Path
		x.step(plugin, func(c *configured) { x.accessOne(plugin, c) })
		if x.Path != path {
			x.rewroteBy = plugin
		}
		if x.Answer != nil && x.goesOn && !plugin.Generated {
			x.Answer, x.isStopped = nil, true
		}
		if x.Answer != nil {
			x.answeredBy = plugin
		}
		if x.Consumer != consumer {
			queue = x.router.running(route, x.Consumer)
			queue = queue[1+slices.IndexFunc(queue, func(other Plugin) bool { return other.Name == plugin.Name }):]
		}
	}
}

func (x *run) accessOne(plugin Plugin, c *configured) {
	if len(c.unmodelled) > 0 {
		x.Doubts = append(x.Doubts, "its field "+x.Show(c.unmodelled[0])+" is not modelled")
	}
	words, matters := plugin.Entity.MayDo()
	isPreflight := plugin.Name == "cors" && x.Method == http.MethodOptions
	if (matters || isPreflight) && x.router.lacksConfig(plugin.Entity) {
		x.Doubts = append(x.Doubts, "its config is from a Secret that was not read")
	}
	if c.Handler != nil {
		c.Access(x.Exchange)
		return
	}
	if matters {
		x.Doubts = append(x.Doubts, "it "+words)
	}
	if plugin.Entity.MayAuthenticate() || x.Consumer == nil && plugin.Entity.MayKeepOut() {
		x.AssumeConsumer()
	}
}

// lacksConfig reports whether a plugin may decide what becomes of a request by something that was not read.
// What it only puts into a header or a body, such as a token, decides nothing.
func (r *Router) lacksConfig(plugin *kong.Plugin) bool {
	for field, place := range plugin.Origin.Fields {
		isPassedOn := strings.Contains(field, ".headers") || strings.Contains(field, ".body")
		if !isPassedOn && r.isUnread(place) {
			return true
		}
	}
	return false
}

func (r *Router) isUnread(place object.Place) bool {
	return place.Object.Kind == "Secret" && r.IsUnread != nil && r.IsUnread(place.Object)
}

// step has a plugin do something, and collects what it says.
func (x *run) step(plugin Plugin, do func(*configured)) {
	x.Show = func(text string) string { return x.router.show(text, plugin) }
	x.Remarks, x.Doubts = nil, nil
	do(x.router.configure(plugin.Entity))
	for _, remark := range x.Remarks {
		x.trace = append(x.trace, Step{plugin.Name, plugin.Object, remark})
	}
	if len(x.Doubts) > 0 && x.doubt == "" {
		x.doubt = "it depends on " + plugin.Name + ": " + x.Doubts[0]
	}
}

// show hides text that is from the config of one of some plugins, unless that may be shown.
func (r *Router) show(text string, plugins ...Plugin) string {
	has := func(plugin Plugin) bool {
		return text == "" || r.configure(plugin.Entity).config().Lookup([]byte(strings.ToLower(text)), 1) != nil
	}
	if r.MayShow != nil && slices.ContainsFunc(plugins, has) && !r.MayShow(text) {
		return handler.Mask
	}
	return text
}

// respond runs the plugins on the response, and gives the outcome its answer.
func (x *run) respond(o *Outcome) {
	for _, plugin := range x.ran {
		x.step(plugin, func(c *configured) {
			if c.Handler != nil {
				c.Respond(x.Exchange)
			}
		})
	}
	o.ResponseHeaders = x.shownNames(slices.Collect(maps.Keys(x.Response)))
	o.Trace, o.Doubt, o.Inexact = x.trace, cmp.Or(o.Doubt, x.doubt), o.Inexact || x.IsInexact
	if x.Answer == nil {
		return
	}
	o.Status, o.Cause = x.Answer.Status, x.Answer.Cause
	o.Location, o.Shown.Location = x.Answer.Location.Real, x.Answer.Location.Shown
	o.FromSecret = o.FromSecret || x.mayBeSecret(x.answeredBy)
	if x.answeredBy.Generated && x.answeredBy.Name == "request-termination" {
		o.Cause = "the controller gave the route a request-termination plugin"
	}
}

// tellRequest gives the outcome the path and the host that the backend gets.
func (x *run) tellRequest(o *Outcome, in *incoming) {
	o.Path, o.Shown.Path, o.Host, o.Shown.Host = x.Path.Real, x.Path.Shown, x.Host.Real, x.Host.Shown
	if query := x.Query.Text(); query.Real != "" || strings.HasSuffix(in.Path, "?") {
		o.Path, o.Shown.Path = o.Path+"?"+query.Real, o.Shown.Path+"?"+query.Shown
	}
	if x.IsRewritten {
		o.Steps = []string{"the route's rewrite replaces the path"}
		if x.rewroteBy.Entity != nil && !x.rewroteBy.Generated {
			o.Steps = []string{x.rewroteBy.Name + " replaces the path"}
		}
	}
	if x.Method != in.Method {
		o.NewMethod = x.router.show(x.Method, x.ran...)
	}
	o.Rewritten, o.FromSecret, o.Inexact = x.IsRewritten, x.mayBeSecret(x.rewroteBy), x.IsInexact
}

func (x *run) tellHeaders(o *Outcome, in *incoming) {
	var added []string
	for name := range x.Headers {
		if in.Headers[name] == nil && name != "host" {
			added = append(added, name)
		}
	}
	o.AddedHeaders = x.shownNames(added)
	for _, name := range slices.Sorted(maps.Keys(in.Headers)) {
		if x.Headers[name] == nil {
			o.RemovedHeaders = append(o.RemovedHeaders, name)
		}
	}
	if username, _ := x.Headers.First("x-consumer-username"); x.Consumer != nil && username == x.Consumer.Username {
		o.Consumer = username
	}
}

func (x *run) shownNames(names []string) []string {
	for i, name := range names {
		names[i] = x.router.show(name, x.ran...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mayBeSecret reports whether a plugin's config is from a Secret, or is from a config that does not say.
func (x *run) mayBeSecret(plugin Plugin) bool {
	if plugin.Entity == nil || plugin.Generated {
		return false
	}
	origin := plugin.Entity.Origin
	return len(origin.From) == 0 ||
		slices.ContainsFunc(origin.Objects(), func(ref object.Ref) bool { return ref.Kind == "Secret" })
}
