package explain

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Behind lists the Services that have an address among their endpoints, and then the objects that route to them.
// A port of 0 stands for any.
func (x *Index) Behind(address netip.Addr, port int) (refs []object.Ref) {
	hasAddress := func(e discoveryv1.Endpoint) bool { return slices.Contains(e.Addresses, address.String()) }
	hasPort := func(p discoveryv1.EndpointPort) bool { return int(ptr.Deref(p.Port, 0)) == port }
	for _, slice := range object.List[*discoveryv1.EndpointSlice](x.pass.Objects) {
		isOnPort := port == 0 || slices.ContainsFunc(slice.Ports, hasPort)
		if isOnPort && slices.ContainsFunc(slice.Endpoints, hasAddress) {
			refs = append(refs, pipeline.References(slice)...)
		}
	}
	refs = object.Distinct(refs, 0)
	services := len(refs)
	for _, k8sService := range refs[:services] {
		for _, user := range x.namedBy()[k8sService] {
			if user.Kind != "EndpointSlice" {
				refs = append(refs, user)
			}
		}
	}
	return object.Distinct(refs, services)
}

// Mentioned lists the objects that some text names, such as a line of the controller's log or an Event. Those differ
// in form, but all have the kind, the name and mostly the namespace as words, or else the name of a Kong entity.
func (x *Index) Mentioned(text string) (refs []object.Ref) {
	words, kinds := map[string]bool{}, map[string]bool{}
	for _, word := range pastedWord.FindAllString(strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(text), -1) {
		word = strings.TrimRight(word, ".")
		words[word] = true
		singular, _, _ := strings.Cut(word, ".")
		if kind := pipeline.KindNamed(singular); kind != nil {
			kinds[kind.Name] = true
		}
	}
	var anywhere []object.Ref
	for _, o := range x.pass.Objects.All() {
		switch ref := object.RefOf(o); {
		case !kinds[ref.Kind] || !words[ref.Name] || ref.Kind == "Namespace":
		case ref.Namespace == "" || words[ref.Namespace]:
			refs = append(refs, ref)
		default:
			anywhere = append(anywhere, ref)
		}
	}
	if refs == nil {
		refs = anywhere
	}
	for service, route := range x.pass.Model.Routes() {
		if words[route.Name] || words[service.Name] {
			refs = append(refs, route.Origin.Owner().Object)
		}
	}
	return object.Distinct(refs, 0)
}

var pastedWord = regexp.MustCompile(`[\w*][\w.*~-]*`)
