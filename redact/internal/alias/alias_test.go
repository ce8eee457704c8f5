package alias_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kicdump/kicdump/redact/internal/alias"
)

func parse(t testing.TB, text []byte) *alias.Map {
	t.Helper()
	m := alias.New(func(word string) bool { return slices.Contains([]string{"api", "com", "za"}, word) })
	if err := m.UnmarshalJSON(text); err != nil {
		t.Fatal(err)
	}
	return m
}

func seeded(t testing.TB, seed uint64) *alias.Map {
	t.Helper()
	key := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%020d", seed))
	return parse(t, []byte(`{"kicdumpNameMap": 1, "key": "`+key+`"}`))
}

func savedAndRead(t *testing.T, m *alias.Map) *alias.Map {
	t.Helper()
	text, err := json.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, text)
}

func randomWords(random *rand.Rand, count int) (words []string) {
	for range count {
		word := ""
		if len(words) > 0 && random.IntN(4) == 0 {
			word = words[random.IntN(len(words))]
		}
		for range 4 + random.IntN(5) {
			word += string(rune('a' + random.IntN(26)))
		}
		words = append(words, word)
	}
	return words
}

func TestStandInsCompareAsTheirWordsDo(t *testing.T) {
	for seed := range uint64(30) {
		m, words := seeded(t, seed), randomWords(rand.New(rand.NewPCG(18, seed)), 60)
		m.LearnOrder(words)
		for _, a := range words {
			x := m.Replace(a)
			if x == a || len(x) != len(a) || m.Reveal(x) != a {
				t.Fatalf("seed %d: %s becomes %s, which is revealed as %s", seed, a, x, m.Reveal(x))
			}
			for _, b := range words {
				y := m.Replace(b)
				if cmp.Compare(a, b) != cmp.Compare(x, y) || strings.HasPrefix(a, b) != strings.HasPrefix(x, y) {
					t.Fatalf("seed %d: %s and %s become %s and %s", seed, a, b, x, y)
				}
			}
		}
	}
}

// Order would tell how a word starts.
func TestOnlyTheWordsThatDecideKeepTheirPlace(t *testing.T) {
	initials := map[byte]bool{}
	for seed := range uint64(20) {
		m, names := seeded(t, seed), []string{"bandicoot/api-x", "bandicoot/bilby-x", "bandicoot/com"}
		m.LearnOrder(names)
		m.Learn(strings.Join(names, " "))
		if got := strings.Fields(m.Replace(strings.Join(names, " "))); !slices.IsSorted(got) {
			t.Errorf("seed %d: %v", seed, got)
		}
		initials[m.Replace("bandicoot")[0]] = true
	}
	if len(initials) < 6 {
		t.Errorf("bandicoot starts with only %d different letters", len(initials))
	}
}

func TestAnExtendedMapKeepsItsStandIns(t *testing.T) {
	random := rand.New(rand.NewPCG(18, 0))
	m, first := seeded(t, 0), strings.Join(randomWords(random, 200), " ")
	m.Learn(first)
	before := m.Replace(first)

	m = savedAndRead(t, m)
	second := strings.Join(randomWords(random, 200), " ") + " " + before // A real name may equal a stand-in.
	m.Learn(second)
	if m.Replace(first) != before || m.Reveal(m.Replace(second)) != second {
		t.Error("the map has lost a word, or has given two the same stand-in")
	}
	if seeded(t, 1).Replace(first) == before || seeded(t, 1).ID() == m.ID() || seeded(t, 0).ID() != m.ID() {
		t.Error("stand-ins and the ID should go by the key")
	}
}

func TestAnAddressStaysInItsRanges(t *testing.T) {
	random, m := rand.New(rand.NewPCG(18, 0)), seeded(t, 0)
	for i := range 2000 {
		bytes := make([]byte, []int{4, 16}[i%2])
		for j := range bytes {
			bytes[j] = byte(random.Uint32())
		}
		address, _ := netip.AddrFromSlice(bytes)
		bytes[random.IntN(len(bytes))]++
		near, _ := netip.AddrFromSlice(bytes)
		around := netip.PrefixFrom(near, random.IntN(near.BitLen())).Masked()

		got := netip.MustParseAddr(m.Replace(address.String()))
		gotRange := netip.MustParsePrefix(m.Replace(around.String()))
		if got == address || gotRange.Contains(got) != around.Contains(address) ||
			got.IsPrivate() != address.IsPrivate() {
			t.Fatalf("%s and %s become %s and %s", address, around, got, gotRange)
		}
		if m.Reveal(got.String()) != address.String() {
			t.Fatalf("%s is revealed as %s", address, m.Reveal(got.String()))
		}
	}
}

func TestTheFormOfATextStays(t *testing.T) {
	for _, c := range []struct{ text, want, gone string }{
		{"*.Wombat.com", `^\*\.[A-Z][a-z]{5}\.com$`, "Wombat"},
		{"qv.com", `^[a-z]{2}\.com$`, "qv"},
		{`/api/v2/wombat/\d+/[a-zA-Z0-9]{3}$`, `^/api/v2/\w{6}/\\d\+/\[a-zA-Z0-9\]\{3\}\$$`, "wombat"},
		{"-Wombat_ x", `^-\w{6}_ x$`, "Wombat"},
		{"203.0.113.7:8443", `^[\d.]+:8443$`, "113.7"},
		{"203.0.113.700/33", `^[\d.]+\.700/33$`, "203.0.113"},
		{"ec2-203-0-113-7", `^\w+(-\d+){4}$`, "203-0-113"},
		{"[2001:db8::7]:80", `^\[[23][\da-f:]+\]:80$`, "db8"},
		{"0.0.0.0/0 127.0.0.1 10:30:00 30s", `^0\.0\.0\.0/0 127\.0\.0\.1 10:30:00 30s$`, ""},
		{"/caf%C3%A9%2Fx", `^/[a-z]{3}(%[\dA-F]{2}){2}%2Fx$`, "%C3%A9"},
		{"/%e8%a2%8b", `^/(%[\da-f]{2}){3}$`, "%e8%a2%8b"},
		{"袋熊", `^\pL{2}$`, "袋"},
		{"9f1c0a52-7c1e-4b7a-9d55-3a2f6f0e8b11", `^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`, "9f1c0a52"},
		{"redacted-q3vx7m2kfa", `^redacted-q3vx7m2kfa$`, ""},
	} {
		m := seeded(t, 0)
		got := m.Replace(c.text)
		if !regexp.MustCompile(c.want).MatchString(got) || c.gone != "" && strings.Contains(got, c.gone) {
			t.Errorf("%s becomes %s", c.text, got)
		}
		if revealed := savedAndRead(t, m).Reveal(got); revealed != c.text {
			t.Errorf("%s is revealed as %s", c.text, revealed)
		}
	}
}

func TestARequestMatchesWhatItMatched(t *testing.T) {
	for regex, paths := range map[string][]string{
		`^/wombat`:             {"/wombat", "/wombats", "/wombatfood/x", "/womb", "/koala"},
		`^/wombats?/\d+$`:      {"/wombat/7", "/wombats/1234567", "/wombats/food"},
		`^/(emu|kiwi)/[a-z]+$`: {"/emu/egg", "/kiwi/egg", "/moa/egg", "/emu/Egg"},
		`^/emu.api.v1.Nest/`:   {"/emu.api.v1.Nest/", "/emuxapixv1xNest/", "/emuxxapi.v1.Nest/"},
	} {
		m := seeded(t, 0)
		m.LearnPath(regex)
		standIn := regexp.MustCompile(m.Replace(regex))
		m = savedAndRead(t, m)
		for _, path := range paths {
			if standIn.MatchString(m.ReplaceInPath(path)) != regexp.MustCompile(regex).MatchString(path) {
				t.Errorf("%s and %s become %s and %s", regex, path, standIn, m.ReplaceInPath(path))
			}
		}
	}
}

func TestRevealLeavesEnglishAlone(t *testing.T) {
	const answer = "Hi Jo, the fix is to raise the limit, " +
		"since a max size of zero has made Kong refuse it. See you soon."
	for seed := range uint64(20) {
		m, random := seeded(t, seed), rand.New(rand.NewPCG(18, seed))
		for _, word := range randomWords(random, 300) {
			m.Learn(word[:3+random.IntN(2)])
		}
		if got := savedAndRead(t, m).Reveal(answer); got != answer {
			t.Errorf("seed %d: %s", seed, got)
		}
	}
}

func FuzzReplace(f *testing.F) {
	f.Add(`/a%C3/%ff\ ::1 1.2.3.4/99 É-İ`)
	f.Fuzz(func(t *testing.T, text string) {
		m := seeded(t, 0)
		m.LearnPath(text)
		got := m.Replace(text)
		m.ReplaceInPath(text + "x")
		if again := savedAndRead(t, m).Replace(text); again != got {
			t.Errorf("%q becomes %q, and with the saved map %q", text, got, again)
		}
	})
}

func TestAnAddressIsReplacedHoweverItIsSpelt(t *testing.T) {
	for _, text := range []string{
		"app198.51.100.77.nip.io", "ip198-51-100-77", "host_198_51_100_77", "node1-198-51-100-77", "198.51.100.77lb",
		"http://198[.]51[.]100[.]77", `^198\\.51\\.100\\.77$`, `198(\.)51(\.)100(\.)77`, "/198%2E51%2E100%2E77",
		`198\-51\-100\-77`, "v198.51.100.77", "2001-db8-51-100--77.sslip.io", "2001[:]db8[:]51[:]100[:][:]77",
	} {
		m := seeded(t, 1)
		replaced := m.Replace(text)
		for _, number := range []string{"51", "100", "77"} {
			if regexp.MustCompile(`(^|\D)` + number + `($|[^[:xdigit:]])`).MatchString(replaced) {
				t.Errorf("%s became %s, which has %s", text, replaced, number)
			}
		}
		if revealed := m.Reveal(replaced); revealed != text {
			t.Errorf("%s became %s, and is revealed as %s", text, replaced, revealed)
		}
	}
}

func TestVersionsDatesAndTimesAreNoAddresses(t *testing.T) {
	m := seeded(t, 1)
	for _, text := range []string{"v1.2.3.4", "1.2.3-4", "2026-12-25-01", "2026_12_25_01", "11:19:50", "v1_2_3"} {
		if replaced := m.Replace(text); replaced != text {
			t.Errorf("%s became %s", text, replaced)
		}
	}
}
