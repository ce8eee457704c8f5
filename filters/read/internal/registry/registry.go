// Package registry finds the charts that a tree does not hold: in Helm's cache or, if asked to, in their repository.
package registry

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"

	"github.com/kicdump/kicdump/filters/read/internal/helm"
)

const (
	maxBytes = 64 << 20
	timeout  = time.Minute
)

// A Registry looks for each chart once.
type Registry struct {
	// Cache is the folder of Helm's cache, if that may be read. Fetch allows the network.
	Cache string
	Fetch bool
	// Warn, if set, is told of a fetch that fails.
	Warn func(message string)

	found   map[helm.Remote]helm.Files
	indexes map[string]*index
}

type index struct {
	Entries map[string][]entry
}

type entry struct {
	Version, Digest string
	URLs            []string
}

// Find returns nil for a chart that is not to be had.
func (r *Registry) Find(chart helm.Remote) helm.Files {
	if r.found == nil {
		r.found, r.indexes = map[helm.Remote]helm.Files{}, map[string]*index{}
	}
	if _, wasSought := r.found[chart]; wasSought || !regexp.MustCompile(`^\w[\w.-]*$`).MatchString(chart.Name) {
		return r.found[chart]
	}
	packaged := r.cached(chart)
	if packaged == nil && r.Fetch {
		var err error
		if packaged, err = r.fetch(chart); err != nil && r.Warn != nil {
			r.Warn(fmt.Sprintf("the chart %s was not fetched: %v", chart.Name, err))
		}
	}
	r.found[chart] = helm.Unpack(packaged)
	return r.found[chart]
}

// cached takes only a pinned version. Helm 3 keeps it by name, and Helm 4 by the digest that an index gives.
func (r *Registry) cached(chart helm.Remote) []byte {
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(chart.Version, "v")); err != nil || r.Cache == "" {
		return nil
	}
	name := chart.Name + "-" + chart.Version + ".tgz"
	if packaged, err := os.ReadFile(filepath.Join(r.Cache, "repository", name)); err == nil {
		return packaged
	}
	paths, _ := filepath.Glob(filepath.Join(r.Cache, "repository", "*-index.yaml")) // An odd folder has none.
	for _, path := range paths {
		if r.indexes[path] == nil {
			text, _ := os.ReadFile(path) // What cannot be read lists nothing.
			if !bytes.Contains(text, []byte(name)) {
				continue
			}
			r.indexes[path] = parseIndex(text)
		}
		if digest := r.indexes[path].newest(chart).Digest; len(digest) == 2*sha256.Size && filepath.IsLocal(digest) {
			packaged, err := os.ReadFile(filepath.Join(r.Cache, "content", digest[:2], digest+".chart"))
			if err == nil {
				return packaged
			}
		}
	}
	return nil
}

func parseIndex(text []byte) *index {
	parsed := &index{}
	_ = yaml.Unmarshal(text, parsed) // One that does not parse lists nothing.
	return parsed
}

// newest relies on an index to list the newest version first.
func (x *index) newest(chart helm.Remote) entry {
	entries := x.Entries[chart.Name]
	if i := slices.IndexFunc(entries, func(e entry) bool { return chart.Takes(e.Version) }); i >= 0 {
		return entries[i]
	}
	return entry{}
}

func (r *Registry) fetch(chart helm.Remote) ([]byte, error) {
	base, err := url.Parse(strings.TrimSuffix(chart.Repository, "/") + "/")
	if err != nil || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New("only HTTP repositories are fetched from; vendor it, or pipe in helm template")
	}
	if r.indexes[chart.Repository] == nil {
		text, err := download(base.JoinPath("index.yaml"))
		if err != nil {
			return nil, err
		}
		r.indexes[chart.Repository] = parseIndex(text)
	}
	found := r.indexes[chart.Repository].newest(chart)
	address, err := base.Parse(cmp.Or(found.URLs...))
	if err != nil || found.URLs == nil {
		return nil, errors.New("its repository does not list that version")
	}
	packaged, err := download(address)
	if err == nil && found.Digest != "" && found.Digest != fmt.Sprintf("%x", sha256.Sum256(packaged)) {
		return nil, errors.New("it does not have the digest that its repository lists")
	}
	return packaged, err
}

// download never repeats an address, which may hold a token.
func download(address *url.URL) ([]byte, error) {
	response, err := (&http.Client{Timeout: timeout}).Get(address.String())
	if err != nil {
		return nil, errors.New("its repository cannot be reached")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("its repository answers %d", response.StatusCode)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBytes))
	if err != nil {
		return nil, errors.New("the download broke off, or is larger than 64 MiB")
	}
	return body, nil
}
