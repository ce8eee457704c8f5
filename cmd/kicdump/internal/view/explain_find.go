package view

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// findObjects takes KIND/NS/NAME, or KIND/NAME for any namespace.
func (e explainer) findObjects(subject string) ([]object.Ref, error) {
	kindName, name, _ := strings.Cut(subject, "/")
	if !strings.Contains(name, "/") {
		subject = kindName + "/*/" + name
	}
	pattern, err := pipeline.ParsePattern(subject)
	if err != nil {
		return nil, err
	}
	var known []object.Ref
	for _, o := range e.pass.Objects.All() {
		known = append(known, object.RefOf(o))
	}
	for _, finding := range e.pass.Findings() { // One that did not decode is known only from these.
		known = append(known, finding.Objects...)
	}
	if refs := where(known, pattern.Matches); len(refs) > 0 {
		return object.Distinct(refs, 0), nil
	}
	if err := unreadError(e.pass, pattern); err != nil {
		return nil, err
	}
	var names []string
	if kind := pipeline.KindNamed(kindName); kind != nil {
		for _, o := range e.pass.Objects.OfKind(kind.Name) {
			names = append(names, o.GetNamespace()+"/"+o.GetName(), o.GetName())
		}
	}
	advice := help.DidYouMean(name, names, "check its namespace and name")
	return nil, fmt.Errorf("no object that affects Kong matches %s; %s", pattern, advice)
}

// findEntities goes by name or ID. A plugin's type and its instance name do too.
func (e explainer) findEntities(subject string) []*kong.Entity {
	return where(e.pass.Model.Entities(), func(entity *kong.Entity) bool {
		plugin, isPlugin := entity.Value.(*kong.Plugin)
		if isPlugin && (plugin.Name == subject || plugin.InstanceName == subject) {
			return true
		}
		return entity.Name == subject || entity.Fields()["id"] == subject
	})
}

func (e explainer) noEntity(subject string) error {
	if pipeline.KindNamed(subject) != nil {
		return fmt.Errorf("give a name after the kind, as in: explain %s NAMESPACE/NAME", subject)
	}
	names := flags.CodeNames()
	for _, entity := range e.pass.Model.Entities() {
		names = append(names, entity.Name)
	}
	for _, route := range e.pass.Model.Routes() {
		names = append(names, route.Hosts...)
	}
	advice := help.DidYouMean(subject, names, "for an object, give its kind first, and for a request, its URL")
	return fmt.Errorf("no entity has that name or ID, no rule that host, and no finding that code; %s", advice)
}

// addressIn is not valid unless the text is an address, with or without a port.
func addressIn(text string) (_ netip.Addr, port int) {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr(), int(withPort.Port())
	}
	address, _ := netip.ParseAddr(text)
	return address, 0
}

// findBehind also takes an address that a route has for its host.
func (e explainer) findBehind(address netip.Addr, port int) ([]object.Ref, error) {
	if refs := append(e.index.Behind(address, port), e.index.ForHost(address.String())...); len(refs) > 0 {
		return refs, nil
	}
	if len(e.pass.Objects.OfKind("EndpointSlice")) == 0 {
		return nil, errors.New("the input has no endpoints, so it does not say whose address that is; read the cluster")
	}
	return nil, errors.New("no Service has that address among its endpoints; " +
		"if Kong still sends to it, the pod is gone, and kicdump diff shows why Kong's targets are old")
}

// findMentioned takes the broken objects for a line that only says that an update has failed.
func (e explainer) findMentioned(text string) ([]object.Ref, error) {
	if refs := e.index.Mentioned(text); len(refs) > 0 {
		return refs, nil
	}
	if !failedUpdate.MatchString(text) {
		return nil, errors.New("the text names no object of the input, and no request; " +
			"paste a whole line of Kong's log or the controller's, an Event or a curl command")
	}
	if _, culprits := e.index.Refusal(); len(culprits) > 0 {
		return culprits, nil
	}
	return nil, errors.New("the line says that an update failed, and names no object; " +
		"Kong would accept this input's config, so check that the controller can reach Kong, and the line's time")
}

var failedUpdate = regexp.MustCompile(`(?i)could not update kong|failed posting new config|ConfigurationApplyFailed`)

// unreadError says that an object may well exist, if a pattern reaches into what could not be read.
func unreadError(pass *pipeline.Pass, pattern pipeline.Pattern) error {
	parts := strings.Split(pattern.String(), "/")
	kind, namespace := parts[0], parts[1]
	if strings.ContainsAny(namespace, "*?[") {
		namespace = ""
	}
	for _, u := range pass.Unknowns() {
		isMeant := u.Kind == kind || kind == "*" && pipeline.KindNamed(u.Kind) != nil
		if u.Sort == pipeline.UnreadKind && isMeant && u.Covers(object.Ref{Kind: u.Kind, Namespace: namespace}) {
			return fmt.Errorf("%s is unknown, since not every %s could be read (%s); kicdump check says what is unread",
				pattern, u.Kind, u.Reason)
		}
	}
	return nil
}
