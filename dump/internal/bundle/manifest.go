package bundle

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/kicdump/kicdump/dump/internal/analysis"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A Manifest describes a bundle.
type Manifest struct {
	Tool Tool      `json:"tool"`
	Time time.Time `json:"time"`
	// Partial is set if there are gaps.
	Partial bool `json:"partial"`
	pipeline.Context
	// Resources counts the objects by kind.
	Resources map[string]int `json:"resources"`
	// SecretVersions holds the resourceVersion of each Secret, so that a later diff can tell which have moved.
	SecretVersions map[object.Ref]string `json:"secretVersions,omitempty"`
	// NoDiff says why the bundle has no diff, where one was wanted.
	NoDiff string `json:"noDiff,omitempty"`
	// Codes is a digest of the codes that its writer could find. A bundle of the first release has none.
	Codes string `json:"codes,omitempty"`
	// Checksums holds the SHA-256 of each other file.
	Checksums map[string]string `json:"checksums"`
}

// Tool is what wrote a bundle.
type Tool struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// version is set by the linker in a release.
var version string

// Version is that of kicdump.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		for _, module := range append(info.Deps, &info.Main) {
			if strings.HasSuffix(module.Path, "/kicdump") && strings.HasPrefix(module.Version, "v") {
				return module.Version
			}
		}
	}
	return cmp.Or(version, "devel")
}

func (a *writer) manifest() Manifest {
	m := Manifest{
		Tool: Tool{"kicdump", Version()}, Time: a.Source.Settings.Now, Partial: len(a.Source.Gaps) > 0,
		Context: a.Source.Context(), Resources: map[string]int{}, SecretVersions: a.SecretVersions(),
	}
	m.Findings = analysis.WithoutSources(m.Findings)
	m.Codes = codesDigest()
	for _, kind := range pipeline.Kinds() {
		if count := len(a.Source.Objects.OfKind(kind.Name)); count > 0 {
			m.Resources[kind.Name] = count
		}
	}
	return m
}

func codesDigest() string {
	sum := sha256.New()
	for _, code := range pipeline.Codes() {
		fmt.Fprintln(sum, code.Name)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
