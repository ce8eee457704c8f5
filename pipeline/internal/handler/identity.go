package handler

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/utils/ptr"
)

// A Directory holds the consumers and their credentials.
type Directory struct {
	// Consumers has each by its ID and by its username.
	Consumers   map[string]*Consumer
	Credentials map[CredentialID]*Credential
	// Hidden holds the plugins that have a credential whose key or username is not known.
	Hidden map[string]bool
	// IsPartial is set if there may be consumers or credentials that were not read.
	IsPartial bool
}

// A Consumer is a client that Kong knows.
type Consumer struct {
	ID, Username, CustomID string
	// Groups are those of its ACL credentials, and Plugins those that it has a credential for.
	Groups, Plugins []string
}

// Name is its username, or else its custom ID.
func (c *Consumer) Name() string { return cmp.Or(c.Username, c.CustomID) }

// A CredentialID is what a plugin finds a credential by: its key or its username.
type CredentialID struct{ Plugin, Key string }

// A Credential is one way for a consumer to be known.
type Credential struct {
	Consumer *Consumer
	// Secret is a password, a shared secret or a public key.
	Secret, Algorithm string
	// Expires is set for a key with a ttl.
	Expires bool
}

// Identity is who a request is from.
type Identity struct {
	// As, if set, brings a valid credential of each type that it has.
	As *Consumer
	// IsAnyConsumer lets a request on as some consumer, where its credentials fail.
	IsAnyConsumer bool

	// Consumer is the one that authentication has found.
	Consumer *Consumer
	// LacksCredentials is set while all that has gone wrong is that the request has none.
	LacksCredentials bool
	// hasCredential tells that consumer from the anonymous one. isAssumed is set if one is only taken to be found.
	hasCredential, isAssumed, hasWrongCredentials bool
}

// A failure is why a request has no valid credential.
type failure struct {
	why string
	// isAbsent is set if it has none at all, and isUnsure if it may yet be valid.
	isAbsent, isUnsure bool
	// status is 0 for 401.
	status int
}

func absent(format string, args ...any) *failure {
	return &failure{why: fmt.Sprintf(format, args...), isAbsent: true}
}

func wrong(format string, args ...any) *failure { return &failure{why: fmt.Sprintf(format, args...)} }

func unsure(format string, args ...any) *failure {
	return &failure{why: fmt.Sprintf(format, args...), isUnsure: true}
}

// find looks a credential up. what is the request's part that names it, such as "key".
func (x *Exchange) find(plugin, what, key string) (*Credential, *failure) {
	directory := x.Directory()
	switch found := directory.Credentials[CredentialID{plugin, key}]; {
	case found != nil:
		return found, nil
	case directory.Hidden[plugin]:
		return nil, unsure("the credentials are redacted, so the %s cannot be checked; ask with --consumer NAME", what)
	case directory.IsPartial:
		return nil, unsure("no consumer here has that %s, but not all consumers and credentials were read", what)
	case directory.Credentials[CredentialID{plugin, key + "\n"}] != nil:
		owner := directory.Credentials[CredentialID{plugin, key + "\n"}].Consumer.Name()
		return nil, wrong("no consumer has that %s; that of %s differs only in that it ends in a newline", what, owner)
	}
	return nil, wrong("no consumer has that %s", what)
}

// hiddenSecret is the failure for a credential whose secret is not known.
func hiddenSecret(found *Credential) *failure {
	return unsure("the secret of consumer %s is not known here; ask with --consumer NAME", found.Consumer.Name())
}

// authentication is the config that the authentication plugins share.
type authentication struct {
	onRequest
	Anonymous       string `json:"anonymous"`
	HideCredentials bool   `json:"hide_credentials"`
	RunOnPreflight  *bool  `json:"run_on_preflight"`
}

// authenticate does all but the check of the credential, which is each plugin's own.
func (a authentication) authenticate(x *Exchange, plugin string, check func(*Exchange) (*Credential, *failure)) {
	switch {
	case x.Method == http.MethodOptions && !ptr.Deref(a.RunOnPreflight, true):
		x.remark("does not check OPTIONS, since run_on_preflight is false")
		return
	case a.Anonymous != "" && x.hasCredential:
		x.remark("is skipped, since an earlier plugin has found the consumer")
		return
	}
	found, failed := check(x)
	if x.As != nil {
		found, failed = x.credentialOfAsker(plugin)
	}
	switch {
	case failed == nil:
		x.identify(found.Consumer, true)
		x.remark("finds consumer %s", found.Consumer.Name())
	case x.IsAnyConsumer:
		x.AssumeConsumer()
	case failed.isUnsure:
		x.doubt("%s", failed.why)
		x.AssumeConsumer()
	default:
		x.hasWrongCredentials = x.hasWrongCredentials || !failed.isAbsent
		x.LacksCredentials = !x.hasWrongCredentials
		a.refuse(x, failed)
	}
}

func (x *Exchange) credentialOfAsker(plugin string) (*Credential, *failure) {
	switch {
	case slices.Contains(x.As.Plugins, plugin):
		return &Credential{Consumer: x.As}, nil
	case x.Directory().IsPartial:
		return nil, unsure("consumer %s has no %s credential here, but not all were read", x.As.Name(), plugin)
	}
	return nil, wrong("consumer %s has no %s credential", x.As.Name(), plugin)
}

func (a authentication) refuse(x *Exchange, failed *failure) {
	if a.Anonymous == "" || failed.status != 0 {
		x.answer(cmp.Or(failed.status, 401), "%s", failed.why)
		x.respondWith("WWW-Authenticate")
		return
	}
	switch anonymous := x.Directory().Consumers[a.Anonymous]; {
	case anonymous != nil:
		x.identify(anonymous, false)
		x.remark("%s, so it goes on as the anonymous consumer %s", failed.why, anonymous.Name())
	case x.Directory().IsPartial || x.hides(a.Anonymous):
		x.doubt("%s, and the anonymous consumer is not in the input", failed.why)
		x.AssumeConsumer()
	default:
		x.LacksCredentials = false
		x.answer(500, "%s, and the anonymous consumer %s does not exist", failed.why, x.Show(a.Anonymous))
	}
}

// AssumeConsumer goes on as if a plugin had found a consumer: the one that asks, or else any.
func (x *Exchange) AssumeConsumer() {
	if x.As != nil {
		x.identify(x.As, true)
		return
	}
	x.Consumer, x.hasCredential, x.isAssumed = nil, true, true
}

func (x *Exchange) identify(consumer *Consumer, hasCredential bool) {
	x.Consumer, x.hasCredential, x.isAssumed = consumer, hasCredential, false
	x.LacksCredentials = x.LacksCredentials && !hasCredential
	pass := func(header, value string, applies bool) {
		x.Headers.remove(header)
		if applies {
			x.Headers.set(header, value)
		}
	}
	pass("X-Consumer-ID", consumer.ID, true)
	pass("X-Consumer-Username", consumer.Username, consumer.Username != "")
	pass("X-Consumer-Custom-ID", consumer.CustomID, consumer.CustomID != "")
	pass("X-Credential-Identifier", Mask, hasCredential)
	pass("X-Anonymous-Consumer", "true", !hasCredential)
}

type session struct{ onRequest }

// Session finds the consumer of an earlier request by a cookie.
func Session() Handler { return &session{} }

func (session) Access(x *Exchange) {
	if x.Headers.Has("cookie") {
		x.doubt("a cookie of the request may be that of a session, which would say who the consumer is")
		x.AssumeConsumer()
	}
}
