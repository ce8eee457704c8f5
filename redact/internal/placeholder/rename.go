package placeholder

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"net"
	"regexp"
	"strings"

	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

// Rename changes the strings of a value, but spares the stand-in keys among them.
func Rename[T any](value T, rename func(string) string) T {
	return rewrite.Strings(value, func(text string) string {
		switch {
		case strings.Contains(text, "-----BEGIN "):
			return renameCertificates(text, rename)
		case strings.HasPrefix(text, "{") && Fills(JWK(), text):
			return Pattern.ReplaceAllStringFunc(text, rename)
		default:
			return rename(text)
		}
	})
}

var pemBlock = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----\n.*?-----END [A-Z ]+-----\n?`)

// renameCertificates changes the names in the stand-in certificates of a text, and the text around its PEM blocks.
func renameCertificates(text string, rename func(string) string) string {
	var out strings.Builder
	end := 0
	for _, at := range pemBlock.FindAllStringIndex(text, -1) {
		out.WriteString(rename(text[end:at[0]]))
		out.WriteString(renameCertificate(text[at[0]:at[1]], rename))
		end = at[1]
	}
	return out.String() + rename(text[end:])
}

func renameCertificate(text string, rename func(string) string) string {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return rename(text)
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return text // It is a stand-in key, or one for a broken certificate.
	}
	block.Bytes = []byte("redacted") // Rather a broken certificate than the real names.
	if IsReissued(cert) {
		own, issuer := Seed(cert.SubjectKeyId), Seed(cert.SubjectKeyId)
		if len(cert.AuthorityKeyId) == len(issuer) {
			issuer = Seed(cert.AuthorityKeyId)
		}
		cert.RawSubject, cert.RawIssuer = renameSubject(cert.RawSubject, rename), renameSubject(cert.RawIssuer, rename)
		cert.DNSNames = rewrite.Strings(cert.DNSNames, rename)
		for i, address := range cert.IPAddresses {
			cert.IPAddresses[i] = net.ParseIP(rename(address.String()))
		}
		if der, err := Sign(cert, own, issuer, Seed.Key); err == nil {
			block.Bytes = der
		}
	}
	return string(pem.EncodeToMemory(block))
}

// renameSubject gives the empty subject for one that it cannot read.
func renameSubject(der []byte, rename func(string) string) []byte {
	var subject pkix.RDNSequence
	_, _ = asn1.Unmarshal(der, &subject)
	renamed, _ := asn1.Marshal(rewrite.Strings(subject, rename))
	return renamed
}
