package pasted

import (
	"cmp"
	"net/netip"
	"regexp"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/router"
)

var (
	// accessLine is in nginx's combined format, after any prefix that kubectl logs has put there.
	accessLine = regexp.MustCompile(
		`(\S+) \S+ \S+ \[[^]]+\] "([A-Z_-]+) (/\S*) HTTP/[\d.]+" (\d{3}) \S+(?: "[^"]*" "([^"]*)")?`)
	errorLine = regexp.MustCompile(`client: ([^,]+), server: [^,]*, request: "([A-Z_-]+) (/\S*) HTTP/[\d.]+"`)
	errorHost = regexp.MustCompile(`, host: "([^"]+)"`)
	errorPeer = regexp.MustCompile(`, upstream: "\w+://([\d.]+|\[[[:xdigit:]:]+\]):(\d+)`)
)

// logged makes the request of a line. A log has no credentials and no scheme, so the request is taken to have passed
// what it could have. The host may be empty.
func logged(method, client, host, path string) (follow.Question, error) {
	request, err := router.ParseRequest(method, "https://"+cmp.Or(host, "host")+path)
	if host == "" {
		request.Host = ""
	}
	request.From, _ = netip.ParseAddr(client) // A socket has none.
	request.IsAdmitted = true
	return follow.Question{Request: request, IsLogged: true}, err
}

func fromAccessLog(method, line string) (follow.Question, error) {
	match := accessLine.FindStringSubmatch(line)
	question, err := logged(cmp.Or(method, match[2]), match[1], "", match[3])
	status, agent := match[4], match[5]
	if agent != "" && agent != "-" {
		question.Request.Headers = map[string][]string{"user-agent": {agent}}
	}
	switch status {
	case "401", "403":
		question.Request.IsAdmitted = false
	case "426", "301", "302", "307", "308":
		question.Request.Scheme = "http"
	}
	note := "The log has the status " + status + ", and no credentials or scheme."
	question.Notes = []string{strings.TrimSpace(note + " " + statusHints[status])}
	return question, err
}

var statusHints = map[string]string{
	"499": "The client left before it had an answer.",
	"502": "Kong could not connect to a target, or could not use its response. Kong's error log says which.",
	"504": "A target took longer than a timeout. kicdump explain on the route's object shows the timeouts.",
}

// errorHints is by a phrase of nginx's.
var errorHints = [][2]string{
	{"Connection refused", "Nothing listens on that port of the pod. Check the Service's targetPort."},
	{"No route to host", "The pod is gone or cannot be reached. kicdump diff shows whether Kong's targets are old."},
	{"timed out) while connecting", "No connection was made in time. Check the pod, and any NetworkPolicy."},
	{"upstream timed out", "The backend was too slow. Kong waits as long as its Service's konghq.com/read-timeout."},
	{"too big header", "The response's headers are too large. Raise nginx_proxy_proxy_buffer_size."},
	{"too large body", "The body exceeds Kong's limit. Raise nginx_http_client_max_body_size."},
	{"SSL_do_handshake", "TLS to the backend failed. Check konghq.com/protocol on its Service."},
	{"no valid HTTP/1.0 header", "The backend does not speak plain HTTP. Check konghq.com/protocol on its Service."},
	{"prematurely closed", "The backend closed the connection. Check its log, and konghq.com/protocol on its Service."},
}

func fromErrorLog(method, line string) (follow.Question, error) {
	match, host := errorLine.FindStringSubmatch(line), ""
	if found := errorHost.FindStringSubmatch(line); found != nil {
		host = found[1]
	}
	question, err := logged(cmp.Or(method, match[2]), match[1], host, match[3])
	if peer := errorPeer.FindStringSubmatch(line); peer != nil {
		question.Target = peer[1] + ":" + peer[2]
	}
	for _, hint := range errorHints {
		if strings.Contains(line, hint[0]) {
			question.Notes = []string{hint[1]}
			break
		}
	}
	return question, err
}
