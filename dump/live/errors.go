package live

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kicdump/kicdump/filters/read"
)

// Cause says in a few words why a request failed, without its URL.
func Cause(err error) string {
	var forwarding forwardError
	var status apierrors.APIStatus
	switch {
	case errors.As(err, &forwarding):
		return string(forwarding)
	case errors.Is(err, read.ErrCredentials):
		return err.Error()
	case errors.As(err, &status):
		return "it answered " + statusText(int(status.Status().Code))
	case errors.As(err, new(*net.DNSError)):
		return "its name does not resolve"
	case errors.As(err, new(x509.HostnameError)):
		return "its certificate is not trusted, since it is for another name"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "its certificate is not trusted"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case isTimeout(err):
		return "it did not answer in time"
	default:
		return "the connection failed"
	}
}

func isTimeout(err error) bool {
	var timeout interface{ Timeout() bool }
	return errors.As(err, &timeout) && timeout.Timeout()
}

func statusText(code int) string {
	return strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
}

// A silenceError is a request that got no answer. It has nothing of the URL.
type silenceError string

func (e silenceError) Error() string { return string(e) }

func (a *Admin) noAnswer(err error) error {
	if isTimeout(err) {
		return silenceError(fmt.Sprintf("%s (%s); --timeout gives it longer", Cause(err), a.timeout))
	}
	return silenceError(Cause(err))
}

func isSilence(err error) bool { return errors.As(err, new(silenceError)) }

// A statusError is an answer other than success. It has nothing of the body, which may hold secrets.
type statusError struct {
	code int
	text string
}

func (e statusError) Error() string { return e.text }

func answered(err error, code int) bool {
	status, ok := errors.AsType[statusError](err)
	return ok && status.code == code
}

func (a *Admin) refusal(code int, method, path string) error {
	path, _, _ = strings.Cut(path, "?")
	if rest, isScoped := strings.CutPrefix(path, a.inWorkspace("/")); isScoped && a.scope.secretWorkspace {
		path = "/WORKSPACE/" + rest
	}
	request := strings.TrimSpace(method + " " + path)
	hasToken := a.header.Get(tokenHeader) != ""

	text := "it answered " + statusText(code)
	switch {
	case code == http.StatusUnauthorized && hasToken:
		text = "it answered 401, so it does not accept the token; give another with --kong-admin-token-file"
	case code == http.StatusUnauthorized:
		text = "it answered 401; give its token with --kong-admin-token-file"
	case code == http.StatusForbidden && hasToken:
		text = "it answered 403 to " + request + "; the token's role must allow that"
	case code == http.StatusForbidden:
		text = "it answered 403 to " + request
	}
	return statusError{code, text}
}
