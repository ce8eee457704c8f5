package scrub

import (
	"bytes"
	"crypto/x509"
	"math"
	"strings"
	"time"

	"github.com/kicdump/kicdump/redact/internal/placeholder"
)

func issuerID(keyID, name []byte) string {
	if len(keyID) > 0 {
		return string(keyID)
	}
	return string(name)
}

// reissue makes a certificate with the same names, dates and uses, for the stand-in of its key,
// signed by that of its issuer's.
func (s site) reissue(real *x509.Certificate) ([]byte, error) {
	names := strings.Join(append([]string{real.Subject.String()}, real.DNSNames...), " ")
	s.noteKeys(names + " " + s.Name(real.Issuer.String()))
	s.list(names)
	if placeholder.IsReissued(real) && s.keepsStandInKeys() {
		return real.Raw, nil
	}
	own := s.ownSeed(real)
	issuer, id := own, issuerID(real.AuthorityKeyId, real.RawIssuer)
	hasOtherKey := len(real.AuthorityKeyId) > 0 && !bytes.Equal(real.AuthorityKeyId, real.SubjectKeyId)
	if !bytes.Equal(real.RawIssuer, real.RawSubject) || hasOtherKey {
		if _, seen := s.keys.issuers[id]; !seen {
			s.keys.issuers[id], s.keys.awaited[id] = placeholder.Seed(s.at("issuer").digest(id)), true
		}
		issuer = s.keys.issuers[id]
	}
	like := *real
	if s.Renames.Aliases != nil {
		like.NotBefore, like.NotAfter = s.blurred(real.NotBefore), s.blurred(real.NotAfter)
	}
	return placeholder.Sign(&like, own, issuer, s.keys.key)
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

// ownSeed gives a CA the key that has already signed in its name, if one has.
func (s site) ownSeed(real *x509.Certificate) placeholder.Seed {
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
