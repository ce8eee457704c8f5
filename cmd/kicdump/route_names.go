package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/redact"
)

// anonymize takes real requests to an anonymous bundle, if there is a name map. It tells what the first few become.
func (c *routeCommand) anonymize(questions []dump.Question, toTell int, analysis *dump.Analysis) error {
	if c.nameMap == "" {
		return nil
	}
	names, err := c.input.Names(c.nameMap)
	if err != nil {
		return err
	}
	switch id := redact.NameMapOf(analysis.Redacted.Findings()); {
	case id == "":
		return errors.New("the input is not an anonymous bundle, so requests need no aliases; leave out --name-map")
	case id != names.ID():
		return fmt.Errorf("%s: it is the name map %s, and the bundle was made with %s; give that one",
			c.nameMap, names.ID(), id)
	}
	if slices.ContainsFunc(questions, func(q dump.Question) bool { return q.Expect != nil }) {
		c.Warn("no expect is checked, since it has real names; for that, run route on the real input")
	}
	for i := range questions {
		questions[i].Request, questions[i].Expect = names.Request(questions[i].Request), nil
	}
	for _, question := range questions[:toTell] {
		message := "whoever has the bundle should try " + question.Request.URL()
		headers := question.Request.Headers
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			for _, value := range headers[name] {
				message += fmt.Sprintf(" with %s: %s", name, value)
			}
		}
		c.Log().Info(message)
	}
	return nil
}
