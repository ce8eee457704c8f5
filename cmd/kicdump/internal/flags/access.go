package flags

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
)

const tokenVariable = "KICDUMP_KONG_ADMIN_TOKEN"

// Access holds the flags that say how to get into Kong's Admin API. They have the controller's names.
type Access struct {
	tokenFile                 string
	headers                   []string
	caFile, certFile, keyFile string
	serverName                string
	skipVerify                bool
}

// Register declares them.
func (a *Access) Register(flags *pflag.FlagSet) {
	flags.StringVar(&a.tokenFile, "kong-admin-token-file", "",
		"a `FILE` with the Admin API's token (default: $"+tokenVariable+", or the controller's)")
	flags.StringArrayVar(&a.headers, "kong-admin-header", nil,
		"a header for the Admin API, as `NAME:VALUE`; @FILE has one per line")
	flags.StringVar(&a.caFile, "kong-admin-ca-cert-file", "",
		"a `FILE` with the CA of the Admin API's certificate")
	flags.StringVar(&a.certFile, "kong-admin-tls-client-cert-file", "",
		"a `FILE` with a client certificate for the Admin API")
	flags.StringVar(&a.keyFile, "kong-admin-tls-client-key-file", "",
		"a `FILE` with that certificate's key")
	flags.StringVar(&a.serverName, "kong-admin-tls-server-name", "",
		"the `NAME` in the Admin API's certificate")
	flags.BoolVar(&a.skipVerify, "kong-admin-tls-skip-verify", false,
		"do not verify the Admin API's certificate")
}

// Read reads the files that the flags name.
func (a *Access) Read() (live.Access, error) {
	access := live.Access{ServerName: a.serverName, SkipVerify: a.skipVerify}
	var err error
	if access.Header, err = a.header(); err != nil {
		return access, err
	}
	if access.CA, err = optionalText(a.caFile); err != nil {
		return access, err
	}
	if access.Cert, err = optionalText(a.certFile); err != nil {
		return access, err
	}
	access.Key, err = optionalText(a.keyFile)
	return access, err
}

func (a *Access) header() (http.Header, error) {
	lines, err := WithFiles(a.headers)
	if err != nil {
		return nil, err
	}
	token, err := secretFrom("kong-admin-token-file", a.tokenFile, tokenVariable)
	if err != nil {
		return nil, err
	}
	if token != "" { // It comes first: as in the controller, a header of the same name wins over it.
		lines = slices.Insert(lines, 0, "Kong-Admin-Token:"+token)
	}
	return parseHeader("kong-admin-header", lines)
}

// parseHeader lets the last line for a name win.
func parseHeader(flag string, lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, errors.New("--" + flag + " takes NAME:VALUE")
		}
		header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, nil
}

func optionalText(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return read.Text(path)
}

func (a *Access) files() []string {
	return append(filesAmong(a.headers), a.tokenFile, a.caFile, a.certFile, a.keyFile)
}
