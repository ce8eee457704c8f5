package pasted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/router"
)

// IsLog reports whether a file is an access log or a HAR file, and not a list of requests.
func IsLog(text string) bool {
	if isHAR(text) {
		return true
	}
	for line := range linesOf(text) {
		if _, isRequest := fromLine(line); isRequest {
			return !strings.HasPrefix(strings.TrimSpace(line), "#")
		}
	}
	return false
}

// linesOf takes any of the three line endings. The items of a JSON array count as lines.
func linesOf(text string) iter.Seq[string] {
	if !strings.HasPrefix(strings.TrimSpace(text), "[") || !gjson.Valid(text) {
		return strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	}
	return func(yield func(string) bool) {
		for _, item := range gjson.Parse(text).ForEach {
			if !item.Get("url").Exists() && !yield(item.Raw) { // One with a URL is of a list of requests.
				return
			}
		}
	}
}

var harStart = regexp.MustCompile(`^\s*\{\s*"log"\s*:\s*\{`)

func isHAR(text string) bool { return harStart.MatchString(text) }

// Log reads an access log of Kong or ingress-nginx, as text or as JSON lines, a HAR file, or a list of requests.
// name is for errors.
func Log(name, text string) (*follow.Log, error) {
	log := &follow.Log{Name: name}
	switch {
	case isHAR(text):
		return log, fromHAR(log, text)
	case !IsLog(text):
		questions, err := follow.ParseQuestions(name, text)
		if err != nil {
			return nil, fmt.Errorf("%w; nor is it a HAR file, or an access log in the combined format or in JSON", err)
		}
		for _, question := range questions {
			log.Requests = append(log.Requests, follow.Logged{Request: question.Request, Line: question.Line})
		}
		return log, nil
	}
	number := 0
	for line := range linesOf(text) {
		number++
		if logged, isRequest := fromLine(line); isRequest {
			logged.Line = number
			log.Requests = append(log.Requests, logged)
		} else if strings.TrimSpace(line) != "" {
			log.Skipped++
		}
	}
	return log, nil
}

var (
	// loggedHost is a field that people add to the combined format.
	loggedHost = regexp.MustCompile(`\b(?:v?host|http_host)(?:=|: )"?([\w.-]+(?::\d+)?)`)
	// loggedUpstream follows the request's length and time in ingress-nginx's format.
	loggedUpstream = regexp.MustCompile(`^ \d+ [\d.]+ \[([\w.-]*)\]`)
)

func fromLine(line string) (follow.Logged, bool) {
	if start := strings.IndexByte(line, '{'); start >= 0 && gjson.Valid(line[start:]) {
		record := gjson.Parse(line[start:])
		if inner := record.Get("log"); inner.Type == gjson.String { // Docker and Fluent Bit wrap a line so.
			return fromLine(inner.Str)
		}
		return fromJSON(record)
	}
	match := accessLine.FindStringSubmatch(line)
	if match == nil {
		return follow.Logged{}, false
	}
	_, rest, _ := strings.Cut(line, match[0])
	first := func(pattern *regexp.Regexp) string { return strings.Join(tail(pattern.FindStringSubmatch(rest)), "") }
	logged, isRequest := loggedAs(match[2], "", first(loggedHost), match[3])
	logged.Status, _ = strconv.Atoi(match[4]) // It is three digits.
	logged.Upstream = first(loggedUpstream)
	return logged, isRequest
}

func tail(groups []string) []string { return groups[min(1, len(groups)):] }

// fromJSON reads a line of Kong's logging plugins, or of nginx with its variables' usual names.
func fromJSON(line gjson.Result) (follow.Logged, bool) {
	first := func(paths ...string) (text string) {
		for _, path := range paths {
			if value := line.Get(path); text == "" && value.Type != gjson.JSON {
				text = value.String()
			}
		}
		return text
	}
	requestLine := append(strings.Fields(first("request")), "", "")
	path := cmp.Or(first("request.uri", "request_uri"), requestLine[1], first("path", "uri"))
	scheme, _, _ := strings.Cut(first("request.url", "scheme"), ":")
	logged, isRequest := loggedAs(cmp.Or(first("request.method", "request_method", "method"), requestLine[0]), scheme,
		first("request.headers.host", "http_host", "vhost", "host"), path)
	logged.Status, _ = strconv.Atoi(first("response.status", "status")) // Without one it is not known.
	logged.Upstream = first("proxy_upstream_name")
	for name, values := range line.Get("request.headers").Map() {
		for _, value := range values.Array() { // One that was sent twice is a list.
			_ = logged.AddHeader(name + ":" + value.String()) // One that no client can send decides nothing.
		}
	}
	return logged, isRequest
}

// loggedAs takes an empty scheme or host for one that is not known.
func loggedAs(method, scheme, host, path string) (follow.Logged, bool) {
	request, err := router.ParseRequest(method, cmp.Or(scheme, "http")+"://"+cmp.Or(host, "host")+path)
	if request.Host = host; scheme == "" {
		request.Scheme = ""
	}
	return follow.Logged{Request: request}, err == nil && method != "" && strings.HasPrefix(path, "/")
}

type harFile struct {
	Log struct {
		Entries []struct {
			Request struct {
				Method, URL string
				Headers     []struct{ Name, Value string }
			}
		}
	}
}

func fromHAR(log *follow.Log, text string) error {
	var file harFile
	if json.Unmarshal([]byte(text), &file) != nil {
		return fmt.Errorf("%s: it starts as a HAR file, but is cut short or damaged; export it again", log.Name)
	}
	for i, entry := range file.Log.Entries {
		request, err := router.ParseRequest(entry.Request.Method, entry.Request.URL)
		if err != nil || !strings.Contains(entry.Request.URL, "://") {
			log.Skipped++
			continue
		}
		for _, header := range entry.Request.Headers {
			_ = request.AddHeader(header.Name + ":" + header.Value) // HTTP/2's :path and the like are in the URL.
		}
		log.Requests = append(log.Requests, follow.Logged{Request: request, Line: i + 1})
	}
	if log.Requests == nil {
		return fmt.Errorf("%s: this HAR file has no request; export it again while the page loads", log.Name)
	}
	return nil
}
