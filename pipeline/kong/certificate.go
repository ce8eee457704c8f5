package kong

import (
	"crypto/x509"

	"k8s.io/client-go/util/cert"
)

// Leaf gives the first certificate of a chain in PEM. It is nil if the text has none, or one that does not parse.
func Leaf(chain string) *x509.Certificate {
	certificates, err := cert.ParseCertsPEM([]byte(chain))
	if err != nil {
		return nil
	}
	return certificates[0]
}
