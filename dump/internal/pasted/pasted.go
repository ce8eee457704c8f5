// Package pasted reads the requests that people have at hand: curl commands, and lines of Kong's logs.
// It runs nothing, and its errors quote nothing, since such text has credentials.
package pasted

import (
	"strings"

	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/pipeline/router"
)

// Question reads one of those, or a URL. The method, unless it is empty, replaces that of the text.
func Question(method, text string) (follow.Question, error) {
	text = strings.TrimSpace(text)
	switch {
	case curlStart.MatchString(text):
		request, err := fromCurl(method, strings.TrimPrefix(text, "$"))
		return follow.Question{Request: request}, err
	case errorLine.MatchString(text):
		return fromErrorLog(method, text)
	case accessLine.MatchString(text):
		return fromAccessLog(method, text)
	}
	request, err := router.ParseRequest(method, text)
	return follow.Question{Request: request}, err
}

// IsRequest reports whether text is a curl command, or a line of Kong's logs about a request.
func IsRequest(text string) bool {
	return curlStart.MatchString(strings.TrimSpace(text)) || errorLine.MatchString(text) || accessLine.MatchString(text)
}
