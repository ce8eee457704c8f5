package kong

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kicdump/kicdump/pipeline/object"
)

// A field is a pointer where the controller can post its zero value, which Kong tells from none.

// Service is where routes send their traffic.
type Service struct {
	ID                string    `json:"id,omitempty"`
	Name              string    `json:"name"`
	Protocol          string    `json:"protocol,omitempty"`
	Host              string    `json:"host,omitempty"`
	Port              *int      `json:"port,omitempty"`
	Path              string    `json:"path,omitempty"`
	ConnectTimeout    *int      `json:"connect_timeout,omitempty"`
	ReadTimeout       *int      `json:"read_timeout,omitempty"`
	WriteTimeout      *int      `json:"write_timeout,omitempty"`
	Retries           *int      `json:"retries,omitempty"`
	ClientCertificate string    `json:"client_certificate,omitempty"`
	CACertificates    []string  `json:"ca_certificates,omitempty"`
	TLSVerify         *bool     `json:"tls_verify,omitempty"`
	TLSVerifyDepth    *int      `json:"tls_verify_depth,omitempty"`
	Tags              []string  `json:"tags,omitempty"`
	Routes            []*Route  `json:"routes,omitempty"`
	Plugins           []*Plugin `json:"plugins,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
	// Backends, in the model only, is what the targets of the service's upstream are found from.
	Backends []Backend `json:"_backends,omitempty"`
}

// A Backend is a port of a Kubernetes Service.
type Backend struct {
	// Target is the Service, or a KongServiceFacade in front of it.
	Target object.Ref `json:"target"`
	// Port is a number or a name; 0 asks for the Service's only port.
	Port   intstr.IntOrString `json:"port"`
	Weight *int32             `json:"weight,omitempty"`
	By     object.Place       `json:"by"`
	// Number is that of the Service's port, once it is found. LacksPort is set if the Service has none such.
	Number    int32 `json:"number,omitempty"`
	LacksPort bool  `json:"lacksPort,omitempty"`
	// Load adds up the weights of its targets. Kong shares requests among a service's backends by that.
	Load int `json:"load,omitempty"`
}

// Route matches requests, by its fields or, under the expressions router, by Expression.
type Route struct {
	ID                      string              `json:"id,omitempty"`
	Name                    string              `json:"name"`
	Protocols               []string            `json:"protocols,omitempty"`
	Hosts                   []string            `json:"hosts,omitempty"`
	Paths                   []string            `json:"paths,omitempty"`
	Methods                 []string            `json:"methods,omitempty"`
	Headers                 map[string][]string `json:"headers,omitempty"`
	SNIs                    []string            `json:"snis,omitempty"`
	Destinations            []Destination       `json:"destinations,omitempty"`
	Expression              *string             `json:"expression,omitempty"`
	Priority                *int64              `json:"priority,omitempty"`
	RegexPriority           *int                `json:"regex_priority,omitempty"`
	StripPath               *bool               `json:"strip_path,omitempty"`
	PreserveHost            *bool               `json:"preserve_host,omitempty"`
	PathHandling            string              `json:"path_handling,omitempty"`
	HTTPSRedirectStatusCode int                 `json:"https_redirect_status_code,omitempty"`
	RequestBuffering        *bool               `json:"request_buffering,omitempty"`
	ResponseBuffering       *bool               `json:"response_buffering,omitempty"`
	Tags                    []string            `json:"tags,omitempty"`
	Plugins                 []*Plugin           `json:"plugins,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// Destination is a port of Kong's that a stream route takes.
type Destination struct {
	Port int `json:"port"`
}

// Upstream balances the traffic of the services whose host is its name.
type Upstream struct {
	Name      string `json:"name"`
	Balancing `json:",inline"`
	Tags      []string  `json:"tags,omitempty"`
	Targets   []*Target `json:"targets,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// Balancing holds the settings of an [Upstream].
type Balancing struct {
	HostHeader               *string       `json:"host_header,omitempty"`
	Algorithm                *string       `json:"algorithm,omitempty"`
	Slots                    *int          `json:"slots,omitempty"`
	Healthchecks             *Healthchecks `json:"healthchecks,omitempty"`
	HashOn                   *string       `json:"hash_on,omitempty"`
	HashOnHeader             *string       `json:"hash_on_header,omitempty"`
	HashOnCookie             *string       `json:"hash_on_cookie,omitempty"`
	HashOnCookiePath         *string       `json:"hash_on_cookie_path,omitempty"`
	HashOnQueryArg           *string       `json:"hash_on_query_arg,omitempty"`
	HashOnURICapture         *string       `json:"hash_on_uri_capture,omitempty"`
	HashFallback             *string       `json:"hash_fallback,omitempty"`
	HashFallbackHeader       *string       `json:"hash_fallback_header,omitempty"`
	HashFallbackQueryArg     *string       `json:"hash_fallback_query_arg,omitempty"`
	HashFallbackURICapture   *string       `json:"hash_fallback_uri_capture,omitempty"`
	StickySessionsCookie     *string       `json:"sticky_sessions_cookie,omitempty"`
	StickySessionsCookiePath *string       `json:"sticky_sessions_cookie_path,omitempty"`
}

// Healthchecks says how Kong finds out that a target is down.
type Healthchecks struct {
	Active    *Healthcheck `json:"active,omitempty"`
	Passive   *Healthcheck `json:"passive,omitempty"`
	Threshold *float64     `json:"threshold,omitempty"`
}

// Healthcheck is an active check or, with only a type and limits, a passive one.
type Healthcheck struct {
	Type                   *string             `json:"type,omitempty"`
	Concurrency            *int                `json:"concurrency,omitempty"`
	Timeout                *int                `json:"timeout,omitempty"`
	HTTPPath               *string             `json:"http_path,omitempty"`
	HTTPSSNI               *string             `json:"https_sni,omitempty"`
	HTTPSVerifyCertificate *bool               `json:"https_verify_certificate,omitempty"`
	Headers                map[string][]string `json:"headers,omitempty"`
	Healthy                *HealthLimits       `json:"healthy,omitempty"`
	Unhealthy              *HealthLimits       `json:"unhealthy,omitempty"`
}

// HealthLimits says what makes a target healthy, or unhealthy.
type HealthLimits struct {
	HTTPStatuses []int `json:"http_statuses,omitempty"`
	Interval     *int  `json:"interval,omitempty"`
	Successes    *int  `json:"successes,omitempty"`
	HTTPFailures *int  `json:"http_failures,omitempty"`
	TCPFailures  *int  `json:"tcp_failures,omitempty"`
	Timeouts     *int  `json:"timeouts,omitempty"`
}

// Target is an address that an upstream sends traffic to.
type Target struct {
	Target string `json:"target"`
	Weight *int   `json:"weight,omitempty"`
}

// Plugin runs on what it is nested in, on what it names, or else on everything.
type Plugin struct {
	ID            string    `json:"id,omitempty"`
	Name          string    `json:"name"`
	InstanceName  string    `json:"instance_name,omitempty"`
	Service       string    `json:"service,omitempty"`
	Route         string    `json:"route,omitempty"`
	Consumer      string    `json:"consumer,omitempty"`
	ConsumerGroup string    `json:"consumer_group,omitempty"`
	Enabled       *bool     `json:"enabled,omitempty"`
	Protocols     []string  `json:"protocols,omitempty"`
	RunOn         string    `json:"run_on,omitempty"`
	Ordering      *Ordering `json:"ordering,omitempty"`
	// Config may be shared with other plugins: replace it, and never edit it.
	Config map[string]any `json:"config,omitempty"`
	Tags   []string       `json:"tags,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// Ordering lists, by phase, the plugins that one runs before and after in Kong Enterprise.
type Ordering struct {
	Before map[string][]string `json:"before,omitempty"`
	After  map[string][]string `json:"after,omitempty"`
}

// Certificate is a key pair, and the names that Kong serves it for.
type Certificate struct {
	ID   string   `json:"id"`
	Cert string   `json:"cert"`
	Key  string   `json:"key"`
	SNIs []*SNI   `json:"snis,omitempty"`
	Tags []string `json:"tags,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// SNI is a server name that a certificate is served for.
type SNI struct {
	Name        string `json:"name"`
	Certificate ID     `json:"certificate,omitzero"`

	Origin Origin `json:"_origin,omitzero"`
}

// ID refers to an entity.
type ID struct {
	ID string `json:"id"`
}

// CACertificate is an authority that services and plugins can trust.
type CACertificate struct {
	ID   string   `json:"id"`
	Cert string   `json:"cert"`
	Tags []string `json:"tags,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// Vault is a store that {vault://PREFIX/...} references resolve in.
type Vault struct {
	ID          string         `json:"id,omitempty"`
	Name        string         `json:"name"`
	Prefix      string         `json:"prefix"`
	Description string         `json:"description,omitempty"`
	Config      map[string]any `json:"config,omitempty"`
	Tags        []string       `json:"tags,omitempty"`

	Origin Origin `json:"_origin,omitzero"`
}

// License is a licence for Kong Enterprise.
type License struct {
	ID      string `json:"id"`
	Payload string `json:"payload"`

	Origin Origin `json:"_origin,omitzero"`
}

// CustomEntity is an entity whose shape only its schema knows.
type CustomEntity struct {
	Type   string         `json:"type"`
	Fields map[string]any `json:"fields"`

	Origin Origin `json:"_origin,omitzero"`
}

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
