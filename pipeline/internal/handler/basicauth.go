package handler

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

type basicAuth struct{ authentication }

// BasicAuth finds the consumer by a username and a password.
func BasicAuth() Handler { return &basicAuth{} }

func (b *basicAuth) Access(x *Exchange) { b.authenticate(x, "basic-auth", b.check) }

func (b *basicAuth) check(x *Exchange) (found *Credential, failed *failure) {
	if !x.Headers.Has("authorization") && !x.Headers.Has("proxy-authorization") {
		return nil, absent("the request has no Authorization header")
	}
	var password string
	for _, header := range []string{"proxy-authorization", "authorization"} {
		value, _ := x.Headers.First(header)
		if b.HideCredentials {
			x.Headers.remove(header)
		}
		var username string
		if username, password, failed = parseBasic(value); failed == nil {
			found, failed = x.find("basic-auth", "username", username)
		}
		if found != nil || failed.isUnsure {
			break
		}
	}
	switch {
	case found == nil:
		return nil, failed
	case isPassword(found, password):
		return found, nil
	case x.hides(found.Secret):
		return nil, hiddenSecret(found)
	}
	return nil, wrong("the password is not that of consumer %s", found.Consumer.Name())
}

var (
	basicScheme = regexp.MustCompile(`[Bb]asic\s*(.+)`)
	basicLogin  = regexp.MustCompile(`([^:]+):(.*)`)
)

func parseBasic(header string) (username, password string, _ *failure) {
	match := basicScheme.FindStringSubmatch(header)
	if match == nil {
		return "", "", absent("the Authorization header does not start with Basic")
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(match[1], "="))
	login := basicLogin.FindStringSubmatch(string(decoded))
	if err != nil || login == nil {
		return "", "", wrong("the Authorization header is not the base64 of USERNAME:PASSWORD")
	}
	return login[1], login[2], nil
}

// isPassword also takes the hashes that Kong gives out in the place of a password.
func isPassword(stored *Credential, password string) bool {
	salted := []byte(password + stored.Consumer.ID)
	return stored.Secret == password || stored.Secret == fmt.Sprintf("%x", sha1.Sum(salted)) ||
		stored.Secret == fmt.Sprintf("%x", sha256.Sum256(salted))
}
