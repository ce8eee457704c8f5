package redact

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	netv1 "k8s.io/api/networking/v1"

	"github.com/kicdump/kicdump/pipeline/object"
)

var issuedAt = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

type pair struct {
	cert, key string
	parsed    *x509.Certificate
	signer    crypto.Signer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pemOf(blockType string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
}

// issue makes a server's certificate if name has a dot, and else a CA's. With no key it draws one.
func issue(t *testing.T, name string, issuer *pair, key crypto.Signer) *pair {
	t.Helper()
	if key == nil {
		key = must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: issuedAt, NotAfter: issuedAt.AddDate(1, 0, 0),
		BasicConstraintsValid: true, IsCA: !strings.Contains(name, "."),
	}
	if !template.IsCA {
		template.DNSNames, template.IPAddresses = []string{name}, []net.IP{net.IPv4(192, 0, 2, 1)}
	}
	issuer = cmp.Or(issuer, &pair{parsed: template, signer: key})
	der := must(x509.CreateCertificate(rand.Reader, template, issuer.parsed, key.Public(), issuer.signer))
	return &pair{
		cert:   pemOf("CERTIFICATE", der),
		key:    pemOf("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))),
		parsed: must(x509.ParseCertificate(der)),
		signer: key,
	}
}

// withTLS is the Secret "server", an Ingress that uses it, and a CA's Secret.
func withTLS(cert, key, caName, ca string) []object.Object {
	ingress, authority := annotated(nil), secretOf(caName, "cert", ca)
	ingress.Spec.TLS = []netv1.IngressTLS{{SecretName: "server"}}
	authority.Labels = map[string]string{"konghq.com/ca-cert": "true"}
	return []object.Object{ingress, authority, secretOf("server", "tls.crt", cert, "tls.key", key)}
}

func chain(t *testing.T, caName string, key crypto.Signer) (leaf *pair, objects []object.Object) {
	t.Helper()
	root := issue(t, "root", nil, nil)
	intermediate := issue(t, "intermediate", root, nil)
	leaf = issue(t, "shop.example", intermediate, key)
	return leaf, withTLS(leaf.cert+intermediate.cert, leaf.key, caName, root.cert)
}

func handshake(t *testing.T, cert tls.Certificate, roots *x509.CertPool) error {
	t.Helper()
	near, far := net.Pipe()
	defer near.Close()
	_ = near.SetDeadline(time.Now().Add(time.Minute)) // A pipe has no buffer, so an alert could wait for ever.
	go func() {
		defer far.Close()
		server := tls.Server(far, &tls.Config{Certificates: []tls.Certificate{cert}, SessionTicketsDisabled: true})
		_ = server.HandshakeContext(t.Context()) // The client tells.
	}()
	now := func() time.Time { return issuedAt.Add(time.Hour) }
	client := tls.Client(near, &tls.Config{RootCAs: roots, ServerName: "shop.example", Time: now})
	return client.HandshakeContext(t.Context())
}

func TestStandInsCompleteAHandshake(t *testing.T) {
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	for keyType, key := range map[string]crypto.Signer{
		"ECDSA": nil, "RSA": must(rsa.GenerateKey(rand.Reader, 2048)), "Ed25519": edKey,
	} {
		for _, caName := range []string{"a-ca-that-is-read-first", "z-ca-that-is-read-last"} {
			t.Run(keyType+"/"+caName, func(t *testing.T) {
				real, objects := chain(t, caName, key)
				_, redacted := redactAll(t, Options{}, objects...)
				certPEM, keyPEM := dataOf(redacted, "server", "tls.crt"), dataOf(redacted, "server", "tls.key")
				standIn := must(tls.X509KeyPair([]byte(certPEM), []byte(keyPEM)))
				roots := x509.NewCertPool()
				roots.AppendCertsFromPEM([]byte(dataOf(redacted, caName, "cert")))
				if err := handshake(t, standIn, roots); err != nil {
					t.Error(err)
				}

				got, want := standIn.Leaf, real.parsed
				sameNames := got.Subject.String() == want.Subject.String() &&
					got.Issuer.String() == want.Issuer.String() &&
					slices.Equal(got.DNSNames, want.DNSNames) &&
					slices.EqualFunc(got.IPAddresses, want.IPAddresses, net.IP.Equal)
				sameDates := got.NotBefore.Equal(want.NotBefore) && got.NotAfter.Equal(want.NotAfter)
				if !sameNames || !sameDates {
					t.Errorf("names or dates differ: got %+v, want %+v", got, want)
				}
				if slices.Equal(got.RawSubjectPublicKeyInfo, want.RawSubjectPublicKeyInfo) ||
					got.SerialNumber.Cmp(want.SerialNumber) == 0 {
					t.Error("the real key or serial number is kept")
				}
			})
		}
	}
}

func TestStandInsDependOnNoKey(t *testing.T) {
	_, objects := chain(t, "ca", nil)
	_, first := redactAll(t, Options{}, objects...)
	_, rotated := chain(t, "ca", nil)
	for name, objects := range map[string][]object.Object{
		"the same": objects, "rotated": rotated, "redacted": first.All(),
	} {
		if _, again := redactAll(t, Options{}, objects...); textOf(t, again) != textOf(t, first) {
			t.Errorf("%s certificates give other stand-ins", name)
		}
	}
}

func TestBrokenPairsStayBroken(t *testing.T) {
	one, other := issue(t, "shop.example", nil, nil), issue(t, "shop.example", nil, nil)
	for name, broken := range map[string][2]string{
		"another's key":     {one.cert, other.key},
		"swapped":           {one.key, one.cert},
		"a cut key":         {one.cert, one.key[:100]},
		"a key of no kind":  {one.cert, pemOf("PRIVATE KEY", []byte("hidden"))},
		"a cut certificate": {pemOf("CERTIFICATE", one.parsed.Raw[:80]), one.key},
	} {
		_, redacted := redactAll(t, Options{}, withTLS(broken[0], broken[1], "ca", "")...)
		certPEM, keyPEM := dataOf(redacted, "server", "tls.crt"), dataOf(redacted, "server", "tls.key")
		if _, err := tls.X509KeyPair([]byte(certPEM), []byte(keyPEM)); err == nil {
			t.Errorf("%s: the stand-ins make a pair", name)
		}
		if line := strings.Split(broken[1], "\n")[1]; strings.Contains(textOf(t, redacted), line) {
			t.Errorf("%s: a line of the key is kept", name)
		}
	}
}
