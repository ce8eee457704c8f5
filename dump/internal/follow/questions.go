package follow

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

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

var requestKeys = []string{"method", "url", "headers", "from", "consumer", "expect"}

func parseQuestion(item *yamlv3.Node) (Question, error) {
	question := Question{Line: item.Line}
	members, err := membersOf(*item, "a request", requestKeys...)
	if err != nil {
		return question, err
	}
	method, methodErr := textsOf(members["method"], "method", false)
	url, urlErr := textsOf(members["url"], "url", false)
	headers, headersErr := membersOf(members["headers"], "headers")
	from, fromErr := textsOf(members["from"], "from", false)
	consumer, consumerErr := textsOf(members["consumer"], "consumer", false)
	if err := cmp.Or(methodErr, urlErr, headersErr, fromErr, consumerErr); err != nil {
		return question, err
	}
	if url == nil {
		return question, mistakeAt(item, "a request needs a url")
	}
	question.Request, err = router.ParseRequest(strings.Join(method, ""), url[0])
	if err != nil {
		return question, mistakeAt(item, "%v", err)
	}
	if err := question.AskAs(strings.Join(consumer, ""), strings.Join(from, "")); err != nil {
		return question, mistakeAt(new(members["from"]), "from: %v", err)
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
