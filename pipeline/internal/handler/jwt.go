package handler

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

type jwtAuth struct {
	authentication
	Parameters     []string `json:"uri_param_names"`
	Cookies        []string `json:"cookie_names"`
	HeaderNames    []string `json:"header_names"`
	KeyClaim       string   `json:"key_claim_name"`
	SecretIsBase64 bool     `json:"secret_is_base64"`
	Verified       []string `json:"claims_to_verify"`
	MaxExpiration  float64  `json:"maximum_expiration"`
}

// JWT finds the consumer by a signed token.
func JWT() Handler {
	return &jwtAuth{Parameters: []string{"jwt"}, HeaderNames: []string{"authorization"}, KeyClaim: "iss"}
}

func (j *jwtAuth) Access(x *Exchange) { j.authenticate(x, "jwt", j.check) }

func (j *jwtAuth) check(x *Exchange) (*Credential, *failure) {
	tokens := j.tokens(x)
	switch {
	case x.hides(slices.Concat(j.Parameters, j.Cookies, j.HeaderNames, []string{j.KeyClaim})...):
		return nil, unsure("where the plugin looks for a token is redacted")
	case len(tokens) == 0:
		return nil, absent("the request has no token: no Bearer in the header %s, and no query parameter %s",
			x.showAll(j.HeaderNames), x.showAll(j.Parameters))
	case len(tokens) > 1:
		return nil, wrong("the request has %d different tokens", len(tokens))
	}
	claims := jwt.MapClaims{}
	token, parts, err := jwt.NewParser(jwt.WithPaddingAllowed()).ParseUnverified(tokens[0], claims)
	if err != nil || token.Method == jwt.SigningMethodNone {
		return nil, wrong("the token is not a JWT with an algorithm that Kong has")
	}
	key, _ := claims[j.KeyClaim].(string)
	if claims[j.KeyClaim] == nil {
		key, _ = token.Header[j.KeyClaim].(string)
	}
	if key == "" {
		return nil, wrong("the token has no claim %s", x.Show(j.KeyClaim))
	}
	found, failed := x.find("jwt", x.Show(j.KeyClaim), key)
	if failed == nil {
		failed = j.checkSignature(x, found, token.Method, parts)
	}
	if failed == nil || failed.isUnsure {
		failed = cmp.Or(j.checkClaims(claims, x.Now), failed) // An expired token fails whoever has signed it.
	}
	return found, failed
}

var bearerScheme = regexp.MustCompile(`[Bb]earer\s+(.+)`)

// tokens lists the different ones that the request has.
func (j *jwtAuth) tokens(x *Exchange) (tokens []string) {
	for _, name := range j.Parameters {
		for _, parameter := range x.Query.All(name) {
			tokens = append(tokens, parameter.Value)
		}
	}
	cookies := http.Request{Header: http.Header{"Cookie": x.Headers.All("cookie")}}
	for _, name := range j.Cookies {
		if cookie, err := cookies.Cookie(name); err == nil {
			tokens = append(tokens, cookie.Value)
		}
	}
	for _, name := range j.HeaderNames {
		value, _ := x.Headers.First(name)
		if match := bearerScheme.FindStringSubmatch(value); match != nil {
			tokens = append(tokens, match[1])
		}
	}
	slices.Sort(tokens)
	return slices.DeleteFunc(slices.Compact(tokens), func(token string) bool { return token == "" })
}

// signatureLengths are those that Kong insists on.
var signatureLengths = map[string]int{"ES256": 64, "ES384": 96, "ES512": 132, "PS256": 256, "PS384": 256, "PS512": 256}

func (j *jwtAuth) checkSignature(x *Exchange, found *Credential, method jwt.SigningMethod, parts []string) *failure {
	algorithm, owner := cmp.Or(found.Algorithm, "HS256"), found.Consumer.Name()
	if method.Alg() != algorithm {
		return wrong("the token is signed with %s, and the credential of consumer %s is for another algorithm",
			method.Alg(), owner)
	}
	key, err := j.keyOf(found.Secret, algorithm)
	if err != nil || found.Secret == "" || x.hides(found.Secret) {
		return hiddenSecret(found)
	}
	signature, err := jwt.NewParser(jwt.WithPaddingAllowed()).DecodeSegment(parts[2])
	if length := signatureLengths[algorithm]; length != 0 && len(signature) != length {
		return &failure{why: "the token's signature has a length that Kong fails on", status: 500}
	}
	if err != nil || method.Verify(parts[0]+"."+parts[1], signature, key) != nil {
		return wrong("the token's signature does not match the credential of consumer %s", owner)
	}
	return nil
}

func (j *jwtAuth) keyOf(secret, algorithm string) (any, error) {
	switch {
	case algorithm == "EdDSA":
		return jwt.ParseEdPublicKeyFromPEM([]byte(secret))
	case strings.HasPrefix(algorithm, "ES"):
		return jwt.ParseECPublicKeyFromPEM([]byte(secret))
	case !strings.HasPrefix(algorithm, "HS"):
		return jwt.ParseRSAPublicKeyFromPEM([]byte(secret))
	case j.SecretIsBase64:
		return base64.RawURLEncoding.DecodeString(strings.TrimRight(secret, "="))
	}
	return []byte(secret), nil
}

func (j *jwtAuth) checkClaims(claims jwt.MapClaims, at time.Time) *failure {
	now := float64(at.Unix())
	for _, name := range j.Verified {
		switch value, isNumber := claims[name].(float64); {
		case !isNumber:
			return wrong("the token has no number in its claim %s", name)
		case name == "exp" && value <= now:
			return wrong("the token has expired")
		case name == "nbf" && value > now:
			return wrong("the token is not valid yet")
		}
	}
	if expires, _ := claims["exp"].(float64); j.MaxExpiration > 0 && expires-now > j.MaxExpiration {
		return wrong("the token lasts longer than maximum_expiration, %g seconds", j.MaxExpiration)
	}
	return nil
}
