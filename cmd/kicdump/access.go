package main

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
)

// accessFlags say how to get into Kong's Admin API. They have the controller's names.
type accessFlags struct {
	tokenFile, caFile, certFile, keyFile string
	headers                              []string
	serverName                           string
	skipVerify                           bool
}

const tokenVariable = "KICDUMP_KONG_ADMIN_TOKEN" //nolint:gosec // It is a name.

func (f *accessFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.tokenFile, "kong-admin-token-file", "", "a `FILE` with the Admin API's token (default: $"+tokenVariable+", or the controller's)")
	flags.StringArrayVar(&f.headers, "kong-admin-header", nil, "a header for the Admin API, as `NAME:VALUE`; @FILE has one to a line")
	flags.StringVar(&f.caFile, "kong-admin-ca-cert-file", "", "a `FILE` with the CA of the Admin API's certificate")
	flags.StringVar(&f.certFile, "kong-admin-tls-client-cert-file", "", "a `FILE` with a client certificate for the Admin API")
	flags.StringVar(&f.keyFile, "kong-admin-tls-client-key-file", "", "a `FILE` with that certificate's key")
	flags.StringVar(&f.serverName, "kong-admin-tls-server-name", "", "the `NAME` in the Admin API's certificate")
	flags.BoolVar(&f.skipVerify, "kong-admin-tls-skip-verify", false, "do not verify the Admin API's certificate")
}

func (f *accessFlags) read() (live.Access, error) {
	access := live.Access{Header: http.Header{}, ServerName: f.serverName, SkipVerify: f.skipVerify}
	headers, headerErr := withFiles(f.headers)
	token, tokenErr := secretFrom("kong-admin-token-file", f.tokenFile, tokenVariable)
	if token != "" {
		headers = append(headers, "Kong-Admin-Token:"+token)
	}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return access, errors.New("--kong-admin-header takes NAME:VALUE")
		}
		access.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	err := cmp.Or(headerErr, tokenErr)
	for text, path := range map[*string]string{&access.CA: f.caFile, &access.Cert: f.certFile, &access.Key: f.keyFile} {
		if path != "" && err == nil {
			*text, err = read.Text(path)
		}
	}
	return access, err
}

func (f *accessFlags) connect(url string) (*live.Admin, error) {
	access, err := f.read()
	if err != nil {
		return nil, err
	}
	return live.NewAdmin(url, access)
}
