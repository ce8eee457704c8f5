package helm

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// A chance stands in for randomness. What differs between two of them was generated.
type chance struct {
	letter   string
	wasTaken bool
}

func (c *chance) text(length int) string {
	c.wasTaken = true
	return strings.Repeat(c.letter, bounded(length))
}

type keyPair struct{ Cert, Key string }

var sprigFuncs = sync.OnceValue(sprig.TxtFuncMap)

// inertFuncs replace the functions that give another answer each time, and those that allocate whatever they are told.
func inertFuncs(random *chance) template.FuncMap {
	funcs := template.FuncMap{
		"now":     func() time.Time { return time.Unix(0, 0).UTC() },
		"ago":     func(any) string { return "0s" },
		"randInt": func(least, _ int) int { return least },
		"shuffle": func(text string) string { return text },
		"uuidv4":  func() string { return random.text(8) + "-0000-4000-8000-000000000000" },
		"keys": func(tables ...Values) (keys []string) {
			for _, table := range tables {
				keys = append(keys, slices.Sorted(maps.Keys(table))...)
			}
			return keys
		},
		"values": func(table Values) (values []any) {
			for _, key := range slices.Sorted(maps.Keys(table)) {
				values = append(values, table[key])
			}
			return values
		},
		"repeat": func(count int, text string) string {
			bounded(bounded(count) * len(text))
			return strings.Repeat(text, count)
		},
		"until": func(count int) []int { return sprigFuncs()["until"].(func(int) []int)(bounded(count)) },
	}
	funcs["untilStep"] = func(start, stop, step int) []int {
		bounded(stop - start)
		return sprigFuncs()["untilStep"].(func(int, int, int) []int)(start, stop, step)
	}
	for _, name := range []string{"indent", "nindent"} {
		funcs[name] = func(spaces int, text string) string {
			bounded(bounded(spaces) * strings.Count(text, "\n"))
			return sprigFuncs()[name].(func(int, string) string)(spaces, text)
		}
	}
	for _, name := range strings.Fields("randAlphaNum randAlpha randAscii randNumeric randBytes") {
		funcs[name] = random.text
	}
	for _, name := range strings.Fields("genPrivateKey htpasswd bcrypt encryptAES derivePassword") {
		funcs[name] = func(...any) string { return random.text(32) }
	}
	for _, name := range strings.Fields("genCA genSelfSignedCert genSignedCert") {
		funcs[name] = func(...any) keyPair { return keyPair{random.text(32), random.text(32)} }
		funcs[name+"WithKey"] = funcs[name]
	}
	return funcs
}

// Expand fills in a Go template as Argo CD does, with the functions of a chart.
func Expand(text string, data Values) (string, error) {
	return limited(func() (string, error) {
		funcs := maps.Clone(sprigFuncs())
		maps.Copy(funcs, inertFuncs(&chance{letter: "a"}))
		for _, name := range []string{"env", "expandenv", "getHostByName"} {
			delete(funcs, name)
		}
		var result strings.Builder
		parsed, err := template.New("").Funcs(funcs).Parse(text)
		if err != nil || parsed.Execute(&result, data) != nil {
			return "", &Failure{Problem: "a template fails"}
		}
		return result.String(), nil
	})
}
