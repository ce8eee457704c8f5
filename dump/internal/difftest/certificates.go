package difftest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"testing"
	"time"
)

// A Certificate is for one host. With no issuer, it is self-signed.
type Certificate struct {
	Host, Issuer string
	// Until is the year in which it expires.
	Until int
}

// In writes a Secret that holds it. Equal certificates have equal bytes.
func (c Certificate) In(t testing.TB, secret string) string {
	t.Helper()
	seed := sha256.Sum256(fmt.Append(nil, c))
	key := ed25519.NewKeyFromSeed(seed[:])
	own := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: c.Host}, DNSNames: []string{c.Host},
		NotBefore: time.Unix(int64(c.Until), 0), NotAfter: time.Date(c.Until, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	issuer := own
	if c.Issuer != "" {
		issuer = &x509.Certificate{Subject: pkix.Name{CommonName: c.Issuer}}
	}
	certDER, certErr := x509.CreateCertificate(nil, own, issuer, key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: Secret, metadata: {name: %s}, type: kubernetes.io/tls, "+
		"stringData: {tls.crt: %q, tls.key: %q}}\n", secret,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}
