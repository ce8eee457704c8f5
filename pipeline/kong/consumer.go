package kong

import (
	"cmp"
	"slices"
)

// Consumer is a client of the gateway.
type Consumer struct {
	ID       string   `json:"id,omitempty"`
	Username string   `json:"username,omitempty"`
	CustomID string   `json:"custom_id,omitempty"`
	Tags     []string `json:"tags,omitempty"`

	KeyAuth   []*Credential `json:"keyauth_credentials,omitempty"`
	BasicAuth []*Credential `json:"basicauth_credentials,omitempty"`
	HMACAuth  []*Credential `json:"hmacauth_credentials,omitempty"`
	JWT       []*Credential `json:"jwt_secrets,omitempty"`
	OAuth2    []*Credential `json:"oauth2_credentials,omitempty"`
	ACLs      []*Credential `json:"acls,omitempty"`
	MTLSAuth  []*Credential `json:"mtls_auth_credentials,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// Name is what the controller refers to a consumer by: its username, or else its custom ID.
func (c *Consumer) Name() string { return cmp.Or(c.Username, c.CustomID) }

// Credential holds the fields of every type of credential; its [CredentialType] says which of them apply.
type Credential struct {
	ID           *string  `json:"id,omitempty"`
	Key          *string  `json:"key,omitempty"`
	TTL          *int     `json:"ttl,omitempty"`
	Username     *string  `json:"username,omitempty"`
	Password     *string  `json:"password,omitempty"`
	Secret       *string  `json:"secret,omitempty"`
	Algorithm    *string  `json:"algorithm,omitempty"`
	RSAPublicKey *string  `json:"rsa_public_key,omitempty"`
	Name         *string  `json:"name,omitempty"`
	ClientID     *string  `json:"client_id,omitempty"`
	ClientSecret *string  `json:"client_secret,omitempty"`
	ClientType   *string  `json:"client_type,omitempty"`
	HashSecret   *bool    `json:"hash_secret,omitempty"`
	RedirectURIs []string `json:"redirect_uris,omitempty"`
	Group        *string  `json:"group,omitempty"`
	SubjectName  *string  `json:"subject_name,omitempty"`
	Tags         []string `json:"tags,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// A CredentialType is one way for a consumer to be known.
type CredentialType struct {
	// Label is the value of konghq.com/credential on a Secret of this type.
	Label string
	// Entity is Kong's name for a list of them.
	Entity string
	// Fields are the keys of the Secret that become fields, and Required those that it must have.
	Fields, Required []string
	// Unique is the field that no two of them may share, if any.
	Unique string
	// Of points to a consumer's credentials of this type.
	Of func(*Consumer) *[]*Credential
}

// CredentialTypes lists the types that the controller supports.
func CredentialTypes() []CredentialType { return slices.Clone(credentialTypes) }

var credentialTypes = []CredentialType{
	{
		"key-auth", "keyauth_credentials",
		[]string{"id", "key", "ttl"}, []string{"key"}, "key",
		func(c *Consumer) *[]*Credential { return &c.KeyAuth },
	},
	{
		"basic-auth", "basicauth_credentials",
		[]string{"id", "username", "password"}, []string{"username"}, "username",
		func(c *Consumer) *[]*Credential { return &c.BasicAuth },
	},
	{
		"hmac-auth", "hmacauth_credentials",
		[]string{"id", "username", "secret"}, []string{"username"}, "username",
		func(c *Consumer) *[]*Credential { return &c.HMACAuth },
	},
	{
		"jwt", "jwt_secrets",
		[]string{"id", "key", "secret", "algorithm", "rsa_public_key"}, []string{"key"}, "key",
		func(c *Consumer) *[]*Credential { return &c.JWT },
	},
	{
		"oauth2", "oauth2_credentials",
		[]string{"id", "name", "client_id", "client_secret", "client_type", "hash_secret", "redirect_uris"},
		[]string{"client_id", "name"}, "client_id",
		func(c *Consumer) *[]*Credential { return &c.OAuth2 },
	},
	{
		"acl", "acls",
		[]string{"id", "group"}, []string{"group"}, "",
		func(c *Consumer) *[]*Credential { return &c.ACLs },
	},
	{
		"mtls-auth", "mtls_auth_credentials",
		[]string{"id", "subject_name"}, []string{"subject_name"}, "",
		func(c *Consumer) *[]*Credential { return &c.MTLSAuth },
	},
}

// ConsumerGroup is a group of consumers, in Kong Enterprise.
type ConsumerGroup struct {
	ID   string   `json:"id,omitempty"`
	Name string   `json:"name"`
	Tags []string `json:"tags,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// Membership puts a consumer in a group.
type Membership struct {
	ConsumerGroup string `json:"consumer_group"`
	Consumer      string `json:"consumer"`

	Origin Origin `json:"_origin,omitzero"`
}
