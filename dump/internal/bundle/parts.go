package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/client-go/util/jsonpath"
	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"

	"github.com/kicdump/kicdump/dump/internal/jsontext"
	"github.com/kicdump/kicdump/dump/internal/report"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Parts lists the parts of a bundle that can be asked for by name.
func Parts() []string {
	return []string{
		"settings", "resources", "credentials", "objects", "state", "model", "config",
		"findings", "diff", "events", "controller", "gateways", "history", "redactions",
	}
}

// ErrNoPart is what [Bundle.Part] wraps for a part that this bundle lacks.
var ErrNoPart = errors.New("the bundle has no such part")

// whenPresent says when a bundle has each of the parts that it may lack.
var whenPresent = map[string]string{
	"state":      "dump adds it with --stages",
	"model":      "dump adds it with --stages",
	"diff":       "dump adds it when it has a last good config, which --last-good names",
	"events":     "dump adds it when a cluster has Warning Events from the controller",
	"controller": "dump adds it when it reaches the controller's debug server",
	"gateways":   "dump adds it when it finds a cluster's controller",
	"history":    "dump adds it when the objects say who wrote them",
}

// Part returns one part as JSON or, with a JSONPath such as {.services[*].name}, what that selects from it.
func (b *Bundle) Part(name, field string) (content []byte, err error) {
	switch name {
	case "settings":
		content = jsontext.Pretty(b.Manifest.Settings)
	case "resources":
		content = jsontext.Pretty(b.Manifest.Resources)
	case "credentials":
		content, err = b.credentials()
	default:
		if !slices.Contains(Parts(), name) {
			return nil, fmt.Errorf("%w; the parts are %s", ErrNoPart, strings.Join(Parts(), ", "))
		}
		if b.files[name+".json"] == nil {
			return nil, fmt.Errorf("%s: %w; %s", name, ErrNoPart, cmp.Or(whenPresent[name], "get a new copy"))
		}
		content = b.files[name+".json"].joined()
	}
	if err != nil || field == "" {
		return content, err
	}
	return selectField(content, field)
}

func selectField(content []byte, field string) (_ []byte, err error) {
	defer pipeline.Recover(&err)
	if !strings.Contains(field, "{") {
		field = "{" + field + "}"
	}
	var value any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(content, &value); err != nil {
		return nil, errors.New("the part is not JSON; get a new copy of the bundle")
	}
	var out bytes.Buffer
	path := jsonpath.New("field")
	if err := path.Parse(field); err != nil {
		return nil, fmt.Errorf("the field is not a JSONPath such as {.services[*].name}: %w", err)
	}
	if err := path.Execute(&out, value); err != nil {
		return nil, fmt.Errorf("the field %s selects nothing: %w", field, err)
	}
	return append(bytes.TrimSuffix(out.Bytes(), []byte("\n")), '\n'), nil
}

// credentials says which consumer has which credentials from which Secrets, and nothing of their values.
func (b *Bundle) credentials() ([]byte, error) {
	type credential struct {
		Consumer string     `json:"consumer"`
		Type     string     `json:"type"`
		Secret   object.Ref `json:"secret"`
	}
	var config kong.Config
	if err := b.decode(configFile, &config); err != nil {
		return nil, err
	}
	all := []credential{}
	for _, consumer := range config.Consumers {
		for _, kind := range kong.CredentialTypes() {
			for _, c := range *kind.Of(cmp.Or(consumer, &kong.Consumer{})) {
				secret, _ := kong.Tagged(ptr.Deref(c, kong.Credential{}).Tags)
				all = append(all, credential{consumer.Name(), kind.Label, secret})
			}
		}
	}
	return jsontext.Pretty(map[string]any{"credentials": all}), nil
}

// Handler serves a bundle that this process has made: its report at /, and its parts at /debug/vars and
// /debug/vars/PART?field=JSONPATH.
func (b *Bundle) Handler() http.Handler {
	mux := http.NewServeMux()
	send := func(w http.ResponseWriter, contentType string, content []byte) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(content) //nolint:gosec // Only the report is HTML. A client that has left needs no answer.
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		send(w, "text/html; charset=utf-8", report.Served(b.files[reportFile].joined()))
	})
	mux.HandleFunc("GET /debug/vars", func(w http.ResponseWriter, _ *http.Request) {
		paths := map[string]string{}
		for _, name := range Parts() {
			if _, err := b.Part(name, ""); err == nil {
				paths[name] = "/debug/vars/" + name
			}
		}
		send(w, "application/json", jsontext.Pretty(paths))
	})
	mux.HandleFunc("GET /debug/vars/{part}", func(w http.ResponseWriter, r *http.Request) {
		field := r.URL.Query().Get("field")
		switch content, err := b.Part(r.PathValue("part"), field); {
		case errors.Is(err, ErrNoPart):
			http.Error(w, err.Error(), http.StatusNotFound)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		case field != "":
			send(w, "text/plain; charset=utf-8", content)
		default:
			send(w, "application/json", content)
		}
	})
	return mux
}
