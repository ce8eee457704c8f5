package router

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kicdump/kicdump/pipeline/internal/condition"
	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

// A Request is what a client sends to Kong's proxy.
type Request struct {
	Method string
	// Scheme is http or https or, for a stream, tcp, tls or udp.
	Scheme string
	// Host may have a port. It is the name in the TLS handshake and, unless Headers has another, the Host header.
	Host string
	// Path is as it is sent, with its query.
	Path string
	// Headers has its names in lower case.
	Headers map[string][]string

	// From is the address that connects to Kong. It is not valid if it is not known.
	From netip.Addr
	// Consumer, if set, names the one whose valid credentials the request is taken to have.
	Consumer string
	// IsAdmitted takes the request to have whatever credentials and address the route asks for.
	IsAdmitted bool
}

// IsStream reports whether the request is a TCP or TLS connection, or a UDP datagram.
func (r Request) IsStream() bool { return r.Scheme == "tcp" || r.Scheme == "tls" || r.Scheme == "udp" }

// ParseRequest makes the request that curl would send for a URL. The method may be empty, and so may the scheme.
// Its errors do not quote the URL, which may hold a secret.
func ParseRequest(method, address string) (Request, error) {
	scheme, rest, found := strings.Cut(address, "://")
	if !found || strings.ContainsAny(scheme, "/?#") {
		scheme, rest = "http", address
	}
	// The path stays as it is written, since how Kong reads an odd one is a part of the answer.
	rest, _, _ = strings.Cut(rest, "#")
	end := strings.IndexAny(rest+"/", "/?")
	origin, err := url.Parse(scheme + "://" + rest[:end])
	if err != nil || origin.Hostname() == "" {
		return Request{}, errors.New("the URL has no valid host; write it as https://HOST/PATH")
	}
	request := Request{Method: strings.ToUpper(method), Scheme: origin.Scheme, Host: origin.Host}
	if strings.Trim(request.Method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") != "" {
		return Request{}, errors.New("a method may have only letters, - and _")
	}
	switch request.Scheme {
	case "http", "https":
	case "ws", "wss":
		request.Scheme = strings.Replace(request.Scheme, "ws", "http", 1)
		request.Headers = map[string][]string{"connection": {"Upgrade"}, "upgrade": {"websocket"}}
	case "grpc", "grpcs":
		request.Scheme, request.Method = strings.Replace(request.Scheme, "grpc", "http", 1), "POST"
		request.Headers = map[string][]string{"content-type": {"application/grpc"}}
	case "tcp", "tls", "udp":
		if origin.Port() == "" {
			return Request{}, errors.New("a stream needs a port; write it as tcp://HOST:PORT")
		}
		return Request{Scheme: request.Scheme, Host: request.Host}, nil
	default:
		return Request{}, errors.New("a URL starts with http, https, ws, wss, grpc, grpcs, tcp, tls or udp")
	}
	request.Method = cmp.Or(request.Method, "GET")
	request.Path = handler.Escape("/"+strings.TrimPrefix(rest[end:], "/"), "")
	return request, nil
}

// AddHeader adds a header that is written as NAME: VALUE. Its error quotes neither.
func (r *Request) AddHeader(header string) error {
	name, value, found := strings.Cut(header, ":")
	if !found || name == "" || handler.Escape(name, "") != name || strings.ContainsAny(value, "\r\n\x00") {
		return errors.New("a header is written as NAME: VALUE, on one line and with no space in the name")
	}
	if r.Headers == nil {
		r.Headers = map[string][]string{}
	}
	name = strings.ToLower(name)
	r.Headers[name] = append(r.Headers[name], strings.TrimSpace(value))
	return nil
}

// URL gives the request's URL.
func (r Request) URL() string { return r.Scheme + "://" + r.Host + r.Path }

// An incoming request is one as the router sees it.
type incoming struct {
	Request
	// hostHeader is host, with its port if it has one.
	hostHeader, host, port string
	sni                    string
	// path is normalised, and has no query.
	path, query string
	hasQuery    bool
	// refusal is the status with which nginx turns the request away before Kong routes it.
	refusal int
}

func receive(request Request) *incoming {
	in := &incoming{Request: request, hostHeader: request.Host}
	if hosts := request.Headers["host"]; len(hosts) > 0 {
		in.hostHeader = hosts[0]
	}
	in.host, in.port = condition.SplitPort(in.hostHeader)
	if request.Scheme == "https" || request.Scheme == "tls" {
		name, _ := condition.SplitPort(request.Host)
		if net.ParseIP(name) == nil {
			in.sni = strings.ToLower(name) // As clients send it.
		}
	}
	var raw string
	raw, in.query, in.hasQuery = strings.Cut(request.Path, "?")
	in.path = normalize(raw)
	switch {
	case isMalformed(raw):
		in.refusal = 400
	case slices.Contains([]string{"TRACE", "CONNECT"}, request.Method):
		in.refusal = 405
	}
	return in
}

// values gives those that the request has for a field. With no port in the URL, Kong sees that of its own listener.
func (in *incoming) values(field string) (values []string, known bool) {
	switch field {
	case condition.Host:
		return []string{in.host}, true
	case condition.Path:
		return []string{in.path}, true
	case condition.Method:
		return []string{in.Method}, true
	case condition.Protocol:
		return []string{in.Scheme}, true
	case condition.SNI:
		return strings.Fields(in.sni), true
	case condition.Port:
		return []string{in.port}, in.port != ""
	}
	if name, ok := strings.CutPrefix(field, condition.HeaderPrefix); ok {
		return in.header(name), true
	}
	if name, ok := strings.CutPrefix(field, condition.QueryPrefix); ok {
		return in.parameter(name), true
	}
	return nil, false
}

func (in *incoming) header(name string) []string {
	if name == "host" {
		return []string{in.hostHeader}
	}
	return handler.Headers(in.Headers).All(name)
}

func (in *incoming) parameter(name string) (values []string) {
	for _, parameter := range handler.ParseQuery(in.query, nil).All(name) {
		values = append(values, parameter.Value)
	}
	return values
}

// isMalformed reports whether a path has a broken escape or a NUL, or climbs above the root.
func isMalformed(raw string) bool {
	decoded, err := url.PathUnescape(raw)
	if err != nil || strings.Contains(decoded, "\x00") {
		return true
	}
	return strings.Contains(decoded, "..") && strings.HasPrefix(path.Clean("./"+decoded)+"/", "../")
}

const reserved = "!*'();:@&=+$,/?%#[]"

// normalize decodes all but reserved characters, resolves . and .., and merges slashes.
func normalize(raw string) string {
	var decoded strings.Builder
	for strings.Contains(raw, "%") {
		before, after, _ := strings.Cut(raw, "%")
		digits := after[:min(2, len(after))]
		code, err := strconv.ParseUint(digits, 16, 8)
		decoded.WriteString(before)
		if err != nil || strings.IndexByte(reserved, byte(code)) >= 0 {
			decoded.WriteString("%" + strings.ToUpper(digits))
		} else {
			decoded.WriteByte(byte(code))
		}
		raw = after[len(digits):]
	}
	whole := decoded.String() + raw
	if !strings.Contains(whole, "/.") && !strings.Contains(whole, "//") {
		return whole
	}
	clean := path.Clean(whole)
	last := whole[strings.LastIndexByte(whole, '/')+1:]
	if clean != "/" && (last == "" || last == "." || last == "..") {
		return clean + "/"
	}
	return clean
}
