package consumers

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/filters/internal/annotation"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

var credentialTypes = kong.CredentialTypes()

func addCredential(pass *pipeline.Pass, consumer *kong.Consumer, secret *corev1.Secret, by object.Place) {
	unusable := func(field, format string, args ...any) *pipeline.Finding {
		format += ", so the consumer does not get this credential"
		return pass.Report(codes.CredentialUnusable, object.At(secret, field), format, args...).Involve(by.Object)
	}
	label, labelled := secret.Labels[annotation.CredentialLabel]
	i := slices.IndexFunc(credentialTypes, func(t kong.CredentialType) bool { return t.Label == label })
	if i < 0 {
		var labels []string
		for _, kind := range credentialTypes {
			labels = append(labels, kind.Label)
		}
		problem := "it has no label " + annotation.CredentialLabel
		if labelled {
			problem = "its label " + annotation.CredentialLabel + " is not a type of credential"
		}
		unusable("metadata.labels", "%s", problem).Suggest("Set that label to one of %s.", strings.Join(labels, ", "))
		return
	}
	kind := credentialTypes[i]

	credential := &kong.Credential{Origin: kong.From(object.At(secret, ""), by)}
	credential.Tags = annotation.Tag(&credential.Origin, secret)
	// The controller matches keys in any case, and prefers the exact one, which sorts last.
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		field, value := strings.ToLower(key), string(secret.Data[key])
		belongs := slices.Contains(kind.Fields, field)
		switch text := textField(credential, field); {
		case key == "ttl" || key == "hash_secret":
			if !setScalar(credential, key, value, belongs) {
				pass.Report(codes.FieldIgnored, object.At(secret, "data["+key+"]"),
					"%s does not parse, and is ignored", key).
					Involve(by.Object).Suggest("ttl is a whole number of seconds; hash_secret is true or false.")
			}
		case key == "redirect_uris" && belongs:
			credential.RedirectURIs = strings.Split(value, ",")
		case belongs && text != nil:
			*text = &value
		case belongs,
			field == "consumer", field == "created_at", field == "tags",
			field == "ca_certificate" && kind.Label == "mtls-auth":
			unusable("data["+key+"]", "the controller cannot read the key %s from a Secret", key).
				Suggest("Remove that key.")
			return
		}
	}
	for _, field := range kind.Required {
		if *textField(credential, field) == nil {
			unusable("data", "a %s credential needs the key %s", kind.Label, field).
				Suggest("Add that key to the Secret.")
			return
		}
	}
	if kind.Label == "jwt" && ptr.Deref(credential.Algorithm, "") == "" {
		credential.Algorithm = new("HS256")
	}
	*kind.Of(consumer) = append(*kind.Of(consumer), credential)
}

// setScalar reports whether the value parses, which the controller checks even where the field does not belong.
func setScalar(credential *kong.Credential, key, value string, belongs bool) bool {
	if key == "hash_secret" {
		hash, err := strconv.ParseBool(value)
		if belongs {
			credential.HashSecret = &hash
		}
		return err == nil
	}
	ttl, err := strconv.Atoi(value)
	if belongs && err == nil {
		credential.TTL = &ttl
	}
	return err == nil
}

// replaceInvalidUTF8 does to a Secret's bytes what the controller's JSON encoder does,
// after it has looked for conflicts.
func replaceInvalidUTF8(consumer *kong.Consumer) {
	for _, kind := range credentialTypes {
		for _, credential := range *kind.Of(consumer) {
			for _, field := range kind.Fields {
				text := textField(credential, field)
				if text != nil && *text != nil && !utf8.ValidString(**text) {
					*text = new(string([]rune(**text)))
				}
			}
		}
	}
}

func textField(c *kong.Credential, name string) **string {
	switch name {
	case "id":
		return &c.ID
	case "key":
		return &c.Key
	case "username":
		return &c.Username
	case "password":
		return &c.Password
	case "secret":
		return &c.Secret
	case "algorithm":
		return &c.Algorithm
	case "rsa_public_key":
		return &c.RSAPublicKey
	case "name":
		return &c.Name
	case "client_id":
		return &c.ClientID
	case "client_secret":
		return &c.ClientSecret
	case "client_type":
		return &c.ClientType
	case "group":
		return &c.Group
	case "subject_name":
		return &c.SubjectName
	}
	return nil
}
