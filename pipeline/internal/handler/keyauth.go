package handler

import "strings"

type keyAuth struct {
	authentication
	Names    []string `json:"key_names"`
	InHeader bool     `json:"key_in_header"`
	InQuery  bool     `json:"key_in_query"`
	InBody   bool     `json:"key_in_body"`
}

// KeyAuth finds the consumer by an API key.
func KeyAuth() Handler { return &keyAuth{Names: []string{"apikey"}, InHeader: true, InQuery: true} }

func (k *keyAuth) Access(x *Exchange) { k.authenticate(x, "key-auth", k.check) }

func (k *keyAuth) check(x *Exchange) (*Credential, *failure) {
	for _, name := range k.Names {
		keys := k.keysUnder(x, name)
		if len(keys) == 0 {
			continue
		}
		if len(keys) > 1 {
			return nil, wrong("the request has %s more than once", x.Show(name))
		}
		if k.HideCredentials {
			x.Headers.remove(name)
			x.Query = x.Query.without(name)
		}
		if keys[0] == "" {
			return nil, wrong("the request has %s with no value", x.Show(name))
		}
		found, failed := x.find("key-auth", "key", keys[0])
		if found != nil && found.Expires {
			return nil, unsure("the key of consumer %s has a ttl, and may have expired", found.Consumer.Name())
		}
		return found, failed
	}
	return nil, k.noKey(x)
}

func (k *keyAuth) keysUnder(x *Exchange, name string) (keys []string) {
	if k.InHeader && x.Headers.Has(name) {
		return x.Headers.All(name)
	}
	for _, parameter := range x.Query.All(name) {
		if k.InQuery && !parameter.IsBare {
			keys = append(keys, parameter.Value)
		}
	}
	return keys
}

// noKey says where the key must be, and where the request seems to have it.
func (k *keyAuth) noKey(x *Exchange) *failure {
	switch {
	case x.hides(k.Names...):
		return unsure("the name of the key's header is redacted")
	case k.InBody && x.hasBody():
		return unsure("the key may be in the body, which is not known")
	}
	var places []string
	for i, isRead := range []bool{k.InHeader, k.InQuery, k.InBody} {
		if isRead {
			places = append(places, []string{"header", "query parameter", "body field"}[i])
		}
	}
	failed := absent("the request has no key in the %s %s", strings.Join(places, " or "), x.showAll(k.Names))
	for _, usual := range UsualKeyNames {
		if x.Headers.Has(usual) {
			return wrong("%s; the plugin does not read its header %s", failed.why, usual)
		}
		if len(x.Query.All(usual)) > 0 {
			return wrong("%s; the plugin does not read its query parameter %s", failed.why, usual)
		}
	}
	return failed
}

// UsualKeyNames are those that clients send a key under.
var UsualKeyNames = []string{"apikey", "api-key", "api_key", "x-api-key", "x-apikey"}
