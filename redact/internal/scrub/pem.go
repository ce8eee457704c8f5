package scrub

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/pem"
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/redact/internal/placeholder"
)

// A keyring gives each real key one stand-in, wherever that key turns up.
type keyring struct {
	byPublicKey map[string]placeholder.Seed
	made        map[placeholder.Seed]*ecdsa.PrivateKey
	// issuers is by key ID or, for lack of one, by name. awaited holds those whose own certificate has not been seen.
	issuers map[string]placeholder.Seed
	awaited map[string]bool
	// standIns and originals map whole PEM texts, which the controller compares.
	standIns, originals map[string]string
}

func (k keyring) key(s placeholder.Seed) *ecdsa.PrivateKey {
	if k.made[s] == nil {
		k.made[s] = s.Key()
	}
	return k.made[s]
}

func (s site) seedFor(public any) placeholder.Seed {
	der, _ := x509.MarshalPKIXPublicKey(public) // Keys of odd kinds share the stand-in for none.
	if _, seen := s.keys.byPublicKey[string(der)]; !seen {
		s.keys.byPublicKey[string(der)] = placeholder.Seed(s.digest(string(der)))
	}
	return s.keys.byPublicKey[string(der)]
}

// pem replaces each block by a stand-in that is as valid, and any text around the blocks by a placeholder.
func (s site) pem(text string) string {
	if s.keys.standIns == nil {
		s.keys = keyring{
			byPublicKey: map[string]placeholder.Seed{}, made: map[placeholder.Seed]*ecdsa.PrivateKey{},
			issuers: map[string]placeholder.Seed{}, awaited: map[string]bool{},
			standIns: map[string]string{}, originals: map[string]string{},
		}
	}
	text = strings.TrimSpace(text)
	if block, _ := pem.Decode([]byte(text)); block == nil {
		return s.hide(text)
	}
	s.note(text)
	if standIn, seen := s.keys.standIns[text]; seen {
		return standIn
	}
	var out []byte
	for i, rest := 0, []byte(text); len(rest) > 0; i++ {
		block, after := pem.Decode(rest)
		before := rest
		if block != nil {
			before = rest[:bytes.LastIndex(rest[:len(rest)-len(after)], []byte("-----BEGIN "))]
		} else {
			after = nil
		}
		part := s.numbered(i)
		if before = bytes.TrimSpace(before); len(before) > 0 {
			out = append(out, part.hide(string(before))+"\n"...)
		}
		if block != nil {
			// All public keys get one stand-in, so this tells them apart.
			if strings.HasSuffix(block.Type, "PUBLIC KEY") && len(before) == 0 {
				out = append(out, part.hide(string(block.Bytes))+"\n"...)
			}
			out = append(out, pem.EncodeToMemory(part.block(block))...)
		}
		rest = after
	}
	standIn := string(out)
	if _, taken := s.keys.originals[standIn]; taken {
		standIn = s.among("").hide(text) + "\n" + standIn // They differed, if only in their line ends.
	}
	s.keys.standIns[text], s.keys.originals[standIn] = standIn, text
	return standIn
}

var p256Name = []byte{0x06, 0x08, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x03, 0x01, 0x07}

func (s site) block(real *pem.Block) *pem.Block {
	broken := &pem.Block{Type: "REDACTED", Bytes: []byte("redacted")}
	switch {
	case real.Type == "CERTIFICATE":
		broken.Type = real.Type
		if cert, err := x509.ParseCertificate(real.Bytes); err == nil {
			if der, err := s.reissue(cert); err == nil {
				return &pem.Block{Type: real.Type, Bytes: der}
			}
		}
	case strings.HasSuffix(real.Type, "PRIVATE KEY"):
		broken.Type = "PRIVATE KEY"
		if key := s.standInKey(real.Bytes); key != nil {
			der, _ := x509.MarshalPKCS8PrivateKey(key) // P-256 always marshals.
			return &pem.Block{Type: "PRIVATE KEY", Bytes: der}
		}
	case strings.HasSuffix(real.Type, "PUBLIC KEY"):
		broken.Type = "PUBLIC KEY"
		if kong.PublicKey.Check(string(pem.EncodeToMemory(real))) == "" {
			der, _ := x509.MarshalPKIXPublicKey(s.keys.key(placeholder.Seed{}).Public())
			return &pem.Block{Type: "PUBLIC KEY", Bytes: der}
		}
	case real.Type == "EC PARAMETERS":
		return &pem.Block{Type: real.Type, Bytes: p256Name}
	}
	return broken
}

// keepsStandInKeys does not hold with a name map, since the key of an earlier bundle derives from a real name.
func (r *Scrubber) keepsStandInKeys() bool { return r.Renames.Aliases == nil }

func (s site) standInKey(der []byte) *ecdsa.PrivateKey {
	parsed, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		if parsed, err = x509.ParsePKCS1PrivateKey(der); err != nil {
			parsed, err = x509.ParseECPrivateKey(der)
		}
	}
	signer, ok := parsed.(crypto.Signer)
	if err != nil || !ok {
		return nil
	}
	if key, ok := signer.(*ecdsa.PrivateKey); ok && bytes.Contains(der, []byte(placeholder.KeyMark)) &&
		s.keepsStandInKeys() {
		return key
	}
	return s.keys.key(s.seedFor(signer.Public()))
}
