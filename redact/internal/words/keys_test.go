package words

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestKeys(t *testing.T) {
	for text, want := range map[string]string{
		"/services/T0/B0/Madeup7Zq9xFake4Value2k":     "Madeup7Zq9xFake4Value2k",
		"/h/NewMadeup8Other5Value":                    "NewMadeup8Other5Value",
		"/hooks/Zq9xMadeUp1":                          "Zq9xMadeUp1",
		"/hooks/zq9xmadeup1":                          "zq9xmadeup1",
		"/webhook/T0KEN9f8e7d6c5b4a39281706f5e4":      "T0KEN9f8e7d6c5b4a39281706f5e4",
		"/~/in/aZ3-k9Qw_x7Lm2-pR8/.*":                 "aZ3-k9Qw_x7Lm2-pR8",
		"/bot123456:AAHdqTcvCH1vGWJxfSeofSAs0K5PAL/x": "AAHdqTcvCH1vGWJxfSeofSAs0K5PAL",
		"made_up_51H8xYzKq2LmN7pQ":                    "51H8xYzKq2LmN7pQ",
		"key-3ax6xnjp29jd6fds4gc373sgvjxteol0":        "3ax6xnjp29jd6fds4gc373sgvjxteol0",
		"d41d8cd98f00b204e9800998ecf8427e.in.example": "d41d8cd98f00b204e9800998ecf8427e",
		"qZvKxWbnJyTrLpGhMcDs":                        "qZvKxWbnJyTrLpGhMcDs",
		`/a%2FZq9xMadeUp1\dZq9xMadeUp2`:               "Zq9xMadeUp1 Zq9xMadeUp2",
	} {
		if got := strings.Join(Keys(text), " "); got != want {
			t.Errorf("in %s it finds %q, want %q", text, got, want)
		}
	}
}

func TestNamesAreNoKeys(t *testing.T) {
	for name := range strings.FieldsSeq(`
		/api/v2/order-history-2024/oauth2callback /apis/networking.k8s.io/v1beta1 /i18n/en-US/getOAuth2AccessToken
		cart-7d9f8b6c5d-x2k4p cart-config-h9b4k6t5gd cm-acme-http-solver-x7k2q shop-3f2a1bc4d5e6 chart-1699999999
		preview-9fceb02d0ae598e95dc970b74767f19372d61af8 v1.2.3-rc1 3.9.1.0-enterprise-edition 2026-12-25T11:19:50Z
		X-B3-TraceId X-Amz-Content-Sha256 X-WSO2-API-TOKEN X-RateLimit-Remaining-Minute ImplementationSpecific
		helloworld.v1alpha1.GreeterService ListEC2InstancesV2 ip-10-0-12-34.eu-west-1.compute.internal k8sCluster1
		isIPv6Address zigbee2mqtt wojtekmaj wyszukiwarka zhongguoyinhang
		kubernetesdashboardmetricsscraper postgresql15primary zahlungsverkehrsschnittstelle /商品/一覧ページです
		9f1c0a52-7c1e-4b7a-9d55-3a2f6f0e8b11 redacted-q3vx7m2kfa /redacted-x2z7q4k5jv
		/~/users/(?<userId2fa3x>[a-zA-Z0-9_-]+)/[0-9a-fA-F]{8}/[A-Za-z0-9]$ /~/[0123456789abcdef]{32}`) {
		if keys := Keys(name); keys != nil {
			t.Errorf("in %s it finds %q", name, keys)
		}
	}
}

func TestIDs(t *testing.T) {
	const uuid, commit = "9f1c0a52-7c1e-4b7a-9d55-3a2f6f0e8b11", "9fceb02d0ae598e95dc970b74767f19372d61af8"
	got := IDs("/hook/" + uuid + "/app-" + commit + "/123456789012345678/20261225/4edac7ed-7c1e-4000-8000-3a2f6f0e8b11")
	if want := uuid + " " + commit + " 123456789012345678"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

// The shares that are found are in docs/security.md.
func TestRandomKeysAreFound(t *testing.T) {
	if testing.Short() {
		t.Skip("a smaller sample would not hold the shares")
	}
	const digits, small, capitals = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	const tries = 10_000
	random := rand.New(rand.NewPCG(22, 0))
	for _, kind := range []struct {
		name, alphabet string
		// least is the percentage to find of the keys of 12, 16, 20 and 32 characters.
		least [4]float64
	}{
		{"letters and digits", digits + small + capitals, [4]float64{92, 98, 99.5, 99.9}},
		{"base64url", digits + small + capitals + "-_", [4]float64{84, 95, 98.5, 99.9}},
		{"hex", digits + small[:6], [4]float64{73, 100, 100, 100}},
		{"lower case and digits", digits + small, [4]float64{89, 98, 99.5, 99.9}},
		{"upper case and digits", digits + capitals, [4]float64{82, 97, 99.5, 99.9}},
		{"lower case", small, [4]float64{20, 55, 80, 90}},
	} {
		for i, length := range []int{12, 16, 20, 32} {
			found := 0
			for range tries {
				key := make([]byte, length)
				for j := range key {
					key[j] = kind.alphabet[random.IntN(len(kind.alphabet))]
				}
				if text := "/hooks/" + string(key); len(Keys(text))+len(IDs(text)) > 0 {
					found++
				}
			}
			share := 100 * float64(found) / tries
			t.Logf("%s, %d characters: %.2f%%", kind.name, length, share)
			if share < kind.least[i] {
				t.Errorf("%s, %d characters: it finds %.2f%%, want %v%%", kind.name, length, share, kind.least[i])
			}
		}
	}
}
