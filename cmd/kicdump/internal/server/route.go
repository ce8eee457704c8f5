package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/redact"
)

// routeHandler answers as the route command does: for each url, with its method, header, from and consumer, or else
// with the routing table, narrowed by host and namespace. The format is json, text, or page for the report.
func routeHandler(result *dump.Result) http.HandlerFunc {
	prepared := sync.OnceValues(result.Traffic)
	return func(w http.ResponseWriter, r *http.Request) {
		const mostBytes = 1 << 20
		r.Body = http.MaxBytesReader(w, r.Body, mostBytes)
		if r.ParseForm() != nil && r.Method == http.MethodPost {
			http.Error(w, "the body must be a form of at most 1 MiB", http.StatusBadRequest)
			return
		}
		query := r.Form
		isForPage := query.Get("format") == "page"
		refuse := func(err error) {
			message := err.Error()
			if isForPage {
				message = inFormsWords.Replace(message)
			}
			http.Error(w, message, http.StatusBadRequest)
		}
		questions, err := questionsIn(query)
		if err != nil {
			refuse(err)
			return
		}
		traffic, err := prepared()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		if len(questions) == 0 {
			rows := traffic.Table(query.Get("host"), query.Get("namespace"))
			table := view.RoutingTable{TrafficBasis: traffic.Basis(), Routes: rows}
			send(w, query.Get("format"), screenOf(result, nil), table, table.Text)
			return
		}
		answers, err := follow(traffic, questions)
		if err != nil {
			refuse(err)
			return
		}
		if isForPage || query.Get("format") == "text" {
			withoutFiles(answers)
		}
		if isForPage {
			send(w, "json", screenOf(result, answers), replyOf(traffic.Basis(), answers), nil)
			return
		}
		list := view.Answers{TrafficBasis: traffic.Basis(), Requests: answers}
		send(w, query.Get("format"), screenOf(result, answers), list, list.Text)
	}
}

func follow(traffic *dump.Traffic, questions []dump.Question) ([]*dump.Answer, error) {
	questions, err := traffic.WithHosts(questions)
	if err != nil {
		return nil, err
	}
	return traffic.Follow(questions)
}

// withoutFiles is for text and the page, which like a bundle name no file.
func withoutFiles(answers []*dump.Answer) {
	for _, a := range answers {
		if a.Winner != nil {
			a.Winner.File, a.Winner.Line = "", 0
		}
		for i := range a.NearMisses {
			a.NearMisses[i].File, a.NearMisses[i].Line = "", 0
		}
		for i := range a.Findings {
			a.Findings[i].File, a.Findings[i].Line = "", 0
		}
	}
}

func questionsIn(query url.Values) (questions []dump.Question, _ error) {
	for _, address := range query["url"] {
		question, err := dump.ParseQuestion(query.Get("method"), address)
		for _, header := range query["header"] {
			err = cmp.Or(err, question.Request.AddHeader(header))
		}
		if err != nil {
			return nil, err
		}
		if err := question.AskAs(query.Get("consumer"), query.Get("from")); err != nil {
			return nil, fmt.Errorf("the client address: %w", err)
		}
		questions = append(questions, question)
	}
	return questions, nil
}

// screenOf spares what answers repeat of their requests. To hide a secret that was guessed would be to confirm it.
func screenOf(result *dump.Result, answers []*dump.Answer) *redact.Screen {
	var echoes []any
	for _, a := range answers {
		echoes = append(echoes, a.Method, a.URL, a.Headers, a.Outcome, a.LastGood)
	}
	var echoed strings.Builder
	terminal.New(&echoed).JSON(echoes)
	screen := &redact.Screen{Spare: func(text string) bool {
		var quoted strings.Builder
		terminal.New(&quoted).JSON(text)
		inJSON := strings.TrimSuffix(strings.TrimPrefix(quoted.String(), `"`), "\"\n")
		return strings.Contains(echoed.String(), text) || strings.Contains(echoed.String(), inJSON)
	}}
	screen.Add(result.Analysis.Guard())
	return screen
}

func send(w http.ResponseWriter, format string, screen *redact.Screen, value any, asText func(*terminal.Printer)) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if format == "text" {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		asText(terminal.Guarded(w, screen))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	terminal.Guarded(w, screen).JSON(value)
}
