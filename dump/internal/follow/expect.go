package follow

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// An Expectation is what should become of a request. [ParseQuestions] makes them.
type Expectation struct {
	parts []expected
}

// expected is one key of an expectation. A value that is null has no texts, and any other but a list has one.
type expected struct {
	key   string
	texts []string
}

// aspects reads from an answer what each key of an expectation is compared with.
func aspects(a *Answer) map[string][]string {
	var owner, status string
	if len(a.Objects) > 0 {
		owner = a.Objects[0].String()
	}
	if a.Status != 0 {
		status = strconv.Itoa(a.Status)
	}
	one := func(text string) []string {
		return slices.DeleteFunc([]string{text}, func(s string) bool { return s == "" })
	}
	facts := ptr.Deref(a.Winner, RouteFacts{})
	if facts.Access.Open {
		facts.Access.Auth = nil
	}
	return map[string][]string{
		"route": one(ptr.Deref(a.Route, "")), "object": one(owner), "status": one(status), "location": one(a.Location),
		"backend": one(a.Backend), "path": one(a.Path), "host": one(a.Host),
		"plugins": a.Plugins, "auth": facts.Access.Auth, "ties": a.Ties,
	}
}

// listKeys are the keys of an expectation whose value is a list, in any order.
var listKeys = []string{"plugins", "auth", "ties"}

// failures judges the real path, and leaves it to the answer to show as much of that as it may.
func (t *Traffic) failures(e *Expectation, a Answer, o router.Outcome) (failures []string) {
	if a.Unknown != "" {
		return []string{"the answer cannot be known"}
	}
	a.Path, a.Location = o.Path, o.Location
	actual := aspects(&a)
	for _, part := range e.parts {
		want, got := slices.Sorted(slices.Values(part.texts)), slices.Sorted(slices.Values(actual[part.key]))
		isPortless := part.key == "backend" && len(want) == 1 && !strings.Contains(want[0], ":")
		switch {
		case (part.key == "auth" || part.key == "plugins") && a.Winner != nil && a.Winner.UnreadPlugins != nil:
			failures = append(failures,
				part.key+": not known, since the input does not contain "+listed(a.Winner.UnreadPlugins))
		case slices.Equal(want, got):
		case isPortless && strings.HasPrefix(a.Backend, want[0]+":") && !strings.Contains(a.Backend, ","):
		case part.key == "path" || part.key == "location":
			failures = append(failures, part.key+": want "+listed(want))
		case part.key == "status" && a.Status == 0:
			failures = append(failures, fmt.Sprintf("status: want %s, but Kong proxies the request, so the backend "+
				"decides that; expect a backend or a path", want[0]))
		default:
			failures = append(failures, fmt.Sprintf("%s: want %s, got %s", part.key, listed(want), listed(got)))
		}
	}
	return failures
}

func listed(texts []string) string {
	if len(texts) == 0 {
		return "none"
	}
	return strings.Join(texts, ", ")
}

// ParseQuestions reads a list of {method, url, headers, expect}, in YAML or JSON. name is for errors, which quote no
// value.
func ParseQuestions(name, text string) (questions []Question, _ error) {
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	for {
		var document yamlv3.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			line := 1
			_, _ = fmt.Sscanf(err.Error(), "yaml: line %d", &line) // The rest may quote the file.
			return nil, fmt.Errorf("%s:%d: it is not valid YAML or JSON, here or just below", name, line)
		}
		list := document.Content[0]
		if list.Kind != yamlv3.SequenceNode && list.Tag != "!!null" {
			return nil, fmt.Errorf("%s:%w", name, mistakeAt(list, "write a list of {method, url, headers, expect}"))
		}
		for _, item := range list.Content {
			question, err := parseQuestion(item)
			if err != nil {
				return nil, fmt.Errorf("%s:%w", name, err)
			}
			questions = append(questions, question)
		}
	}
	if len(questions) == 0 {
		return nil, fmt.Errorf("%s: it lists no request; write a list of {method, url, headers, expect}", name)
	}
	return questions, nil
}

func mistakeAt(node *yamlv3.Node, format string, args ...any) error {
	return fmt.Errorf("%d: %s", node.Line, fmt.Sprintf(format, args...))
}

// membersOf reads a map, which may be absent or null. With no keys given, it takes any.
func membersOf(node yamlv3.Node, what string, keys ...string) (members map[string]yamlv3.Node, _ error) {
	if !node.IsZero() && node.Decode(&members) != nil {
		return nil, mistakeAt(&node, "%s must be a map, with no key twice", what)
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if keys != nil && !slices.Contains(keys, key) {
			return nil, mistakeAt(new(members[key]), "%s may have only %s", what, strings.Join(keys, ", "))
		}
	}
	return members, nil
}

// textsOf reads nothing, one plain value or, if it may, a list of them.
func textsOf(node yamlv3.Node, what string, mayBeList bool) (texts []string, _ error) {
	var text *string
	switch {
	case node.IsZero():
		return nil, nil
	case node.Decode(&text) == nil && text == nil:
		return nil, nil
	case node.Decode(&text) == nil:
		return []string{*text}, nil
	case mayBeList && node.Decode(&texts) == nil:
		return texts, nil
	}
	return nil, mistakeAt(&node, "%s must be plain text", what)
}

func parseQuestion(item *yamlv3.Node) (Question, error) {
	question := Question{Line: item.Line}
	members, err := membersOf(*item, "a request", "method", "url", "headers", "expect")
	if err != nil {
		return question, err
	}
	method, methodErr := textsOf(members["method"], "method", false)
	url, urlErr := textsOf(members["url"], "url", false)
	headers, headersErr := membersOf(members["headers"], "headers")
	if err := cmp.Or(methodErr, urlErr, headersErr); err != nil {
		return question, err
	}
	if url == nil {
		return question, mistakeAt(item, "a request needs a url")
	}
	question.Request, err = router.ParseRequest(strings.Join(method, ""), url[0])
	if err != nil {
		return question, mistakeAt(item, "%v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		values, err := textsOf(headers[name], "a header's value", true)
		if err != nil {
			return question, err
		}
		for _, value := range values {
			if err := question.Request.AddHeader(name + ":" + value); err != nil {
				return question, mistakeAt(new(headers[name]), "%v", err)
			}
		}
	}
	question.Expect, err = parseExpectation(members["expect"])
	return question, err
}

func parseExpectation(node yamlv3.Node) (*Expectation, error) {
	keys := slices.Sorted(maps.Keys(aspects(&Answer{})))
	members, err := membersOf(node, "expect", keys...)
	if err != nil || node.IsZero() {
		return nil, err
	}
	if len(members) == 0 {
		return nil, mistakeAt(&node, "expect is empty; give it one of %s", strings.Join(keys, ", "))
	}
	expectation := &Expectation{}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		texts, err := textsOf(members[key], key, slices.Contains(listKeys, key))
		if err != nil {
			return nil, err
		}
		if key == "object" && texts != nil {
			var ref object.Ref
			if ref.UnmarshalText([]byte(texts[0])) != nil || pipeline.KindNamed(ref.Kind) == nil {
				return nil, mistakeAt(new(members[key]), "an object is named KIND/NAMESPACE/NAME, as Ingress/shop/cart")
			}
			ref.Kind = pipeline.KindNamed(ref.Kind).Name
			texts[0] = ref.String()
		}
		expectation.parts = append(expectation.parts, expected{key, texts})
	}
	return expectation, nil
}
