package handler

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"hash"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type hmacAuth struct {
	authentication
	ClockSkew     float64  `json:"clock_skew"`
	ValidatesBody bool     `json:"validate_request_body"`
	Enforced      []string `json:"enforce_headers"`
	Algorithms    []string `json:"algorithms"`
}

var hmacHashes = map[string]func() hash.Hash{
	"hmac-sha1": sha1.New, "hmac-sha256": sha256.New, "hmac-sha384": sha512.New384, "hmac-sha512": sha512.New,
}

// HMACAuth finds the consumer by a signature of the request.
func HMACAuth() Handler {
	return &hmacAuth{ClockSkew: 300, Algorithms: slices.Collect(maps.Keys(hmacHashes))}
}

func (h *hmacAuth) Access(x *Exchange) { h.authenticate(x, "hmac-auth", h.check) }

var hmacScheme = regexp.MustCompile(
	`[Hh]mac\s*username="(.+)",\s*algorithm="(.+)",\s*headers="(.+)",\s*signature="(.+)"`)

func (h *hmacAuth) check(x *Exchange) (*Credential, *failure) {
	if !x.Headers.Has("authorization") && !x.Headers.Has("proxy-authorization") {
		return nil, absent("the request has no Authorization header")
	}
	if !h.isRecent(x, "x-date") && !h.isRecent(x, "date") {
		return nil, wrong("the request has no Date or X-Date header within %g seconds of the time; "+
			"for an earlier request, give its time with --now", h.ClockSkew)
	}
	match := h.takeHeader(x)
	if match == nil {
		return nil, wrong(`the Authorization header is not hmac username="", algorithm="", headers="", signature=""`)
	}
	username, algorithm, signed, signature := match[1], match[2], strings.Split(match[3], " "), match[4]
	for _, name := range h.Enforced {
		if !slices.Contains(signed, name) && !x.hides(name) {
			return nil, wrong("the signature does not cover the header %s", x.Show(name))
		}
	}
	if !slices.Contains(h.Algorithms, algorithm) || hmacHashes[algorithm] == nil {
		return nil, wrong("the signature's algorithm is not among the plugin's algorithms")
	}
	found, failed := x.find("hmac-auth", "username", username)
	if failed != nil {
		return nil, failed
	}
	if found.Secret == "" || x.hides(found.Secret) {
		return nil, hiddenSecret(found)
	}
	signs := func(version string) bool {
		mac := hmac.New(hmacHashes[algorithm], []byte(found.Secret))
		mac.Write([]byte(signingString(x, signed, version)))
		return strings.TrimRight(signature, "=") == base64.RawStdEncoding.EncodeToString(mac.Sum(nil))
	}
	switch {
	case signs("1.1"):
		return found, h.checkBody(x)
	case signs("2.0"):
		return nil, unsure("the signature holds only over HTTP/2")
	}
	return nil, wrong("the signature does not match the secret of consumer %s", found.Consumer.Name())
}

func (h *hmacAuth) isRecent(x *Exchange, header string) bool {
	value, _ := x.Headers.First(header)
	date, err := http.ParseTime(value)
	return err == nil && x.Now.Sub(date).Abs().Seconds() <= h.ClockSkew
}

func (h *hmacAuth) takeHeader(x *Exchange) (match []string) {
	for _, header := range []string{"proxy-authorization", "authorization"} {
		value, _ := x.Headers.First(header)
		match = hmacScheme.FindStringSubmatch(value)
		if match == nil && header != "authorization" {
			continue
		}
		if h.HideCredentials {
			x.Headers.remove(header)
		}
		break
	}
	return match
}

func signingString(x *Exchange, signed []string, version string) string {
	var lines []string
	for _, name := range signed {
		switch value, found := x.Headers.First(name); {
		case found:
			lines = append(lines, name+": "+value)
		case name == "@request-target":
			lines = append(lines, name+": "+strings.ToLower(x.Method)+" "+x.URI)
		case name == "request-line":
			lines = append(lines, x.Method+" "+x.URI+" HTTP/"+version)
		default:
			lines = append(lines, name+":")
		}
	}
	return strings.Join(lines, "\n")
}

func (h *hmacAuth) checkBody(x *Exchange) *failure {
	digest, hasDigest := x.Headers.First("digest")
	ofNothing := sha256.Sum256(nil)
	switch {
	case !h.ValidatesBody:
	case x.hasBody() && hasDigest:
		return unsure("the Digest header is checked against the body, which is not known")
	case x.hasBody():
		return wrong("the request has a body and no Digest header")
	case hasDigest && digest != "SHA-256="+base64.StdEncoding.EncodeToString(ofNothing[:]):
		return wrong("the Digest header is not that of an empty body")
	}
	return nil
}
