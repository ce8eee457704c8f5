package placeholder

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"math/big"
	"sync"
)

// A Seed is what a stand-in key is made from.
type Seed [16]byte

// KeyMark is the first half of each stand-in's private scalar, which also tells it from a real key.
const KeyMark = "kicdump stand-in"

// Key builds the key from bytes, since crypto's generators draw their own randomness.
func (s Seed) Key() *ecdsa.PrivateKey {
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), append([]byte(KeyMark), s[:]...))
	if err != nil {
		panic(err) // The mark keeps the scalar in range.
	}
	return key
}

// JWK is a template for a public key, with a place for its ID.
var JWK = sync.OnceValue(func() string {
	point, _ := Seed{}.Key().PublicKey.Bytes() // It is on its curve.
	inBase64 := base64.RawURLEncoding.EncodeToString
	return `{"kty":"EC","crv":"P-256","kid":"%s","x":"` + inBase64(point[1:33]) + `","y":"` + inBase64(point[33:]) +
		`"}`
})

// IsReissued reports whether a certificate is a stand-in, whose key ID is the seed of its key.
func IsReissued(cert *x509.Certificate) bool {
	return len(cert.SubjectKeyId) == len(Seed{}) && Seed(cert.SubjectKeyId).Key().PublicKey.Equal(cert.PublicKey)
}

// Sign issues a certificate with the names, dates and uses of another.
func Sign(like *x509.Certificate, own, issuer Seed, keyOf func(Seed) *ecdsa.PrivateKey) ([]byte, error) {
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
