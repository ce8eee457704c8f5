package redact

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"math"
	"math/big"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/kicdump/kicdump/redact/internal/rewrite"
)

func issuerID(keyID, name []byte) string {
	if len(keyID) > 0 {
		return string(keyID)
	}
	return string(name)
}

// isReissued reports whether a certificate is a stand-in, whose key ID is the seed of its key.
func isReissued(cert *x509.Certificate) bool {
	return len(cert.SubjectKeyId) == len(seed{}) && seed(cert.SubjectKeyId).key().PublicKey.Equal(cert.PublicKey)
}

// reissue makes a certificate with the same names, dates and uses, for the stand-in of its key,
// signed by that of its issuer's.
func (s site) reissue(real *x509.Certificate) ([]byte, error) {
	names := strings.Join(append([]string{real.Subject.String()}, real.DNSNames...), " ")
	s.noteKeys(names + " " + s.name(real.Issuer.String()))
	s.list(names)
	if isReissued(real) && s.keepsStandInKeys() {
		return real.Raw, nil
	}
	own := s.ownSeed(real)
	issuer, id := own, issuerID(real.AuthorityKeyId, real.RawIssuer)
	hasOtherKey := len(real.AuthorityKeyId) > 0 && !bytes.Equal(real.AuthorityKeyId, real.SubjectKeyId)
	if !bytes.Equal(real.RawIssuer, real.RawSubject) || hasOtherKey {
		if _, seen := s.keys.issuers[id]; !seen {
			s.keys.issuers[id], s.keys.awaited[id] = seed(s.at("issuer").digest(id)), true
		}
		issuer = s.keys.issuers[id]
	}
	like := *real
	if s.renames.aliases != nil {
		like.NotBefore, like.NotAfter = s.blurred(real.NotBefore), s.blurred(real.NotAfter)
	}
	return sign(&like, own, issuer, s.keys.key)
}

// blurred keeps of a time only how many days it is from now. By the second, a public log of certificates
// would give the real names.
func (s site) blurred(t time.Time) time.Time {
	const day = 24 * 60 * 60
	days := math.Floor(float64(t.Unix()-s.now.Unix()) / day)
	blurred := time.Unix(s.now.Unix()+int64(days)*day+day/2, 0).UTC()
	if blurred.Year() > 9999 { // No certificate can say that.
		return t
	}
	return blurred
}

// sign issues a certificate with the names, dates and uses of another.
func sign(like *x509.Certificate, own, issuer seed, keyOf func(seed) *ecdsa.PrivateKey) ([]byte, error) {
	serial := sha256.Sum256(fmt.Append(own[:], like.NotBefore.Unix(), like.NotAfter.Unix()))
	template := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(serial[:15]), RawSubject: like.RawSubject, SubjectKeyId: own[:],
		DNSNames: like.DNSNames, IPAddresses: like.IPAddresses, NotBefore: like.NotBefore, NotAfter: like.NotAfter,
		KeyUsage: like.KeyUsage, ExtKeyUsage: like.ExtKeyUsage,
		BasicConstraintsValid: like.BasicConstraintsValid, IsCA: like.IsCA,
	}
	if like.IsCA {
		template.MaxPathLen, template.MaxPathLenZero = like.MaxPathLen, like.MaxPathLenZero
	}
	parent := &x509.Certificate{RawSubject: like.RawIssuer, SubjectKeyId: issuer[:]}
	// With no source of randomness, the signature is the deterministic one of RFC 6979.
	return x509.CreateCertificate(nil, template, parent, keyOf(own).Public(), keyOf(issuer))
}

// ownSeed gives a CA the key that has already signed in its name, if one has.
func (s site) ownSeed(real *x509.Certificate) seed {
	ids := []string{string(real.SubjectKeyId), string(real.RawSubject)}
	public, _ := x509.MarshalPKIXPublicKey(real.PublicKey)
	_, seen := s.keys.byPublicKey[string(public)]
	for _, id := range ids {
		if s.keys.awaited[id] && !seen {
			s.keys.byPublicKey[string(public)], seen = s.keys.issuers[id], true
		}
	}
	own := s.seedFor(real.PublicKey)
	for _, id := range ids {
		delete(s.keys.awaited, id)
		if real.IsCA && id != "" {
			s.keys.issuers[id] = own
		}
	}
	return own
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
	if isReissued(cert) {
		own, issuer := seed(cert.SubjectKeyId), seed(cert.SubjectKeyId)
		if len(cert.AuthorityKeyId) == len(issuer) {
			issuer = seed(cert.AuthorityKeyId)
		}
		cert.RawSubject, cert.RawIssuer = renameSubject(cert.RawSubject, rename), renameSubject(cert.RawIssuer, rename)
		cert.DNSNames = rewrite.Strings(cert.DNSNames, rename)
		for i, address := range cert.IPAddresses {
			cert.IPAddresses[i] = net.ParseIP(rename(address.String()))
		}
		if der, err := sign(cert, own, issuer, seed.key); err == nil {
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
