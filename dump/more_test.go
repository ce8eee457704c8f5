package dump_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

var animals = strings.Fields("aardvark badger cheetah dormouse ermine ferret gazelle hedgehog ibex jackal")

// perAnimal repeats a text, with an animal for each #.
func perAnimal(text string) (texts []string) {
	for _, animal := range animals {
		texts = append(texts, strings.ReplaceAll(text, "#", animal))
	}
	return texts
}

func TestAFindingListsWhatItsMessageOnlyCounts(t *testing.T) {
	joined := func(text string) string { return strings.Join(perAnimal(text), "") }
	const routed = "-- web.yaml --\n@service web shop\n@ingress web shop\n"
	for _, c := range []struct {
		code, files string
		want        []string
	}{
		{"made-elsewhere", "-- a.yaml --\n" + joined("@ingress # shop\n"), perAnimal("Service shop/#")[8:]},
		{"left-out", routed + joined("-- #.tf --\nkonghq.com/plugins\n"), perAnimal("#.tf")[8:]},
		{"object-repeated", routed + joined("-- #.yaml --\n@plugin p shop #\n"), perAnimal("#.yaml")[8:]},
		{"variable-unset", routed + joined("@ingress ${APP_#} shop\n"), perAnimal("APP_#")[8:]},
		{
			"annotation-foreign",
			routed + "---\n" + ingressToWeb("nginx.ingress.kubernetes.io/enable-cors: 'true', "+
				"nginx.ingress.kubernetes.io/cors-max-age: '5'"),
			[]string{"nginx.ingress.kubernetes.io/enable-cors"},
		},
		{
			"certificate-mismatch",
			routed + "---\n" + certificateOf("tls", perAnimal("#.test")...) + "\n---\n" +
				ingressToWeb("") + "  tls: [{secretName: tls, hosts: [a.test]}]",
			perAnimal("#.test")[1:],
		},
	} {
		t.Run(c.code, func(t *testing.T) {
			t.Parallel()
			root := repository{archive: txtar.Parse([]byte("-- want --\n" + c.files))}.write(t)
			run := func(options dump.Options) (*dump.Analysis, pipeline.Finding) {
				loaded, err := dump.Load(t.Context(), dump.Input{Paths: []string{root}}, dump.Hooks{})
				if err != nil {
					t.Fatal(err)
				}
				analysis := analyze(t, loaded.Pass, options)
				findings := analysis.Redacted.Findings()
				i := slices.Index(codesOf(findings), c.code)
				if i < 0 {
					t.Fatalf("the findings are %v", findings)
				}
				return analysis, findings[i]
			}

			_, plain := run(dump.Options{})
			count := fmt.Sprintf(" and %d more", len(c.want))
			if !strings.Contains(plain.Message, count) || !slices.EqualFunc(plain.More, c.want, strings.HasSuffix) {
				t.Errorf("%q goes on with %q, want %q", plain.Message, plain.More, c.want)
			}

			analysis, anonymous := run(withNames(seededNames(t, 1)))
			if len(anonymous.More) != len(c.want) {
				t.Errorf("with stand-ins, %q goes on with %q", anonymous.Message, anonymous.More)
			}
			wantNowhere(t, readable(t, analysis, dump.Extras{}), animals...)
		})
	}
}

func ingressToWeb(annotations string) string {
	return manifest("networking.k8s.io/v1", "Ingress", "i", annotations, `spec:
  ingressClassName: kong
  rules:
  - {host: a.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}
`)
}

func certificateOf(name string, hosts ...string) string {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: hosts, NotAfter: time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	encode := func(kind string) func([]byte, error) []byte {
		return func(der []byte, err error) []byte {
			if err != nil {
				panic(err)
			}
			return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
		}
	}
	return manifest("v1", "Secret", name, "", fmt.Sprintf("stringData: {tls.crt: %q, tls.key: %q}",
		encode("CERTIFICATE")(x509.CreateCertificate(nil, template, template, private.Public(), private)),
		encode("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(private))))
}
