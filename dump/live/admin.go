// Package live reads from a running controller and its gateways, and finds them in a cluster.
// It sends nothing but GET, with one exception that has to be asked for: [Admin.Load].
package live

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// Access is how to be let into an Admin API.
type Access struct {
	// Header is sent with each request, and has any token.
	Header http.Header
	// CA, Cert and Key are PEM.
	CA, Cert, Key string
	ServerName    string
	SkipVerify    bool
}

// over returns the access with what it lacks taken from another.
func (a Access) over(other Access) Access {
	header := http.Header{}
	maps.Copy(header, other.Header)
	maps.Copy(header, a.Header)
	return Access{
		header, cmp.Or(a.CA, other.CA), cmp.Or(a.Cert, other.Cert), cmp.Or(a.Key, other.Key),
		cmp.Or(a.ServerName, other.ServerName), a.SkipVerify || other.SkipVerify && a.CA == "",
	}
}

// An Admin is a Kong's Admin API, or another server that gives out a config.
type Admin struct {
	// Name says which it is, and holds no secret.
	Name   string
	root   string
	header http.Header
	client *http.Client
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

// patience is how long a server has to take a connection, and twice that to start its answer.
const patience = 2 * time.Second

// NewAdmin returns a client for a URL. It follows no redirect, since that would take the credentials along.
func NewAdmin(rawURL string, access Access) (*Admin, error) {
	return newAdmin(rawURL, access, nil)
}

func newAdmin(rawURL string, access Access, dial dialer) (*Admin, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the Admin API's URL must be like https://HOST:PORT")
	}
	config := &tls.Config{ServerName: access.ServerName, InsecureSkipVerify: access.SkipVerify} //nolint:gosec // The user's or the controller's choice.
	if access.CA != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(access.CA)) {
			return nil, errors.New("the Admin API's CA is not a PEM certificate")
		}
	}
	if access.Cert+access.Key != "" {
		pair, err := tls.X509KeyPair([]byte(access.Cert), []byte(access.Key))
		if err != nil {
			return nil, errors.New("the Admin API's client certificate and key are not a pair in PEM")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	transport := &http.Transport{DialContext: dial, TLSClientConfig: config, TLSHandshakeTimeout: patience}
	if dial == nil {
		transport.DialContext, transport.Proxy = (&net.Dialer{Timeout: patience}).DialContext, http.ProxyFromEnvironment
	}
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &Admin{u.Scheme + "://" + u.Host, strings.TrimSuffix(rawURL, "/"), access.Header, client}, nil
}

// A statusError is an answer other than success. It has nothing of the body, which may hold secrets.
type statusError int

func (e statusError) Error() string {
	if e == http.StatusUnauthorized || e == http.StatusForbidden {
		return fmt.Sprintf("it answered %d; give its token with --kong-admin-token-file", int(e))
	}
	return fmt.Sprintf("it answered %d %s", int(e), http.StatusText(int(e)))
}

// Cause says in a few words why a request failed, without its URL.
func Cause(err error) string {
	var timeout interface{ Timeout() bool }
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch forwarding, failed := errors.AsType[forwardError](err); {
	case failed:
		return string(forwarding)
	case unknownHost:
		return "its name does not resolve"
	case untrusted:
		return "its certificate is not trusted"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case errors.As(err, &timeout) && timeout.Timeout():
		return "it did not answer in time"
	default:
		return "the connection failed"
	}
}

const maxReply = 512 << 20

func (a *Admin) do(ctx context.Context, method, path string, body []byte, limit time.Duration) (status int, reply []byte, _ error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, a.root+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, errors.New("its URL is malformed")
	}
	maps.Copy(request.Header, a.header)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := a.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		if reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply)); err == nil {
			return response.StatusCode, reply, nil
		}
	}
	return 0, nil, errors.New(Cause(err))
}

// A small reply shows that a server is there. Only then is it given the time for a large one.
const (
	smallReply = 2 * patience
	largeReply = time.Minute
)

func (a *Admin) get(ctx context.Context, path string, limit time.Duration) ([]byte, error) {
	status, reply, err := a.do(ctx, http.MethodGet, path, nil, limit)
	if err == nil && status != http.StatusOK {
		return nil, statusError(status)
	}
	return reply, err
}

func (a *Admin) getJSON(ctx context.Context, path string, limit time.Duration, into any) error {
	reply, err := a.get(ctx, path, limit)
	if err == nil && json.Unmarshal(reply, into) != nil {
		return errors.New("it does not answer as Kong does")
	}
	return err
}

// Document returns what the URL itself serves.
func (a *Admin) Document(ctx context.Context) ([]byte, error) { return a.get(ctx, "", 5*patience) }
