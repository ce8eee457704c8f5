package syntax

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"slices"
	"strings"
	"time"
)

// KeyPair checks a certificate and its key.
func KeyPair(cert, key string) string {
	_, err := tls.X509KeyPair([]byte(cert), []byte(key))
	return unless(err == nil, "is not a PEM certificate that matches the key")
}

// Authority checks a CA certificate.
func Authority(text string, now time.Time) string {
	block, rest := pem.Decode([]byte(text))
	if block == nil || strings.Contains(string(rest), "BEGIN CERTIFICATE") {
		return "must be one PEM certificate"
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	switch {
	case err != nil:
		return "is not a certificate"
	case now.After(cert.NotAfter):
		return "has expired"
	}
	return unless(cert.IsCA, "is not a CA's certificate")
}

// PublicKey checks a key that signatures are verified with. A private key or a JWK passes too.
func PublicKey(text string) string {
	var jwk struct{ Kty string }
	if json.Unmarshal([]byte(text), &jwk) == nil && slices.Contains([]string{"RSA", "EC", "OKP"}, jwk.Kty) {
		return ""
	}
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if parses(x509.ParsePKIXPublicKey(block.Bytes)) || parses(x509.ParsePKCS1PublicKey(block.Bytes)) ||
			parses(x509.ParsePKCS8PrivateKey(block.Bytes)) || parses(x509.ParsePKCS1PrivateKey(block.Bytes)) ||
			parses(x509.ParseECPrivateKey(block.Bytes)) {
			return ""
		}
	}
	return "must be a public key in PEM"
}

func parses[T any](_ T, err error) bool { return err == nil }
