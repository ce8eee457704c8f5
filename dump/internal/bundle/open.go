package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// Open finds the bundle among files, and verifies its checksums. It is nil if there is none.
func Open(files []read.File) (*Bundle, error) {
	found := read.FindBundle(files)
	if found == nil {
		return nil, nil
	}
	manifest := found[ManifestFile]
	b := &Bundle{files: map[string]pages{ManifestFile: plain(manifest.Data)}}
	if json.Unmarshal(manifest.Data, &b.Manifest) != nil {
		return nil, fmt.Errorf("%s: it is damaged; get a new copy", manifest.Name)
	}
	if err := pipeline.NewPass().Resume(b.Manifest.Context); err != nil {
		return nil, fmt.Errorf("%s: %w", manifest.Name, err)
	}
	for _, name := range FileNames[1:] {
		want, listed := b.Manifest.Checksums[name]
		if !listed && name != objectsFile && name != configFile && name != findingsFile {
			continue
		}
		if sum := sha256.Sum256(found[name].Data); hex.EncodeToString(sum[:]) != want {
			return nil, fmt.Errorf("%s%s: it is missing, or is not what the manifest's checksum says; "+
				"get a new copy. To use edited objects, pass objects.json itself",
				strings.TrimSuffix(manifest.Name, ManifestFile), name)
		}
		b.files[name] = plain(found[name].Data)
	}
	return b, nil
}

// Findings returns the findings that the bundle holds.
func (b *Bundle) Findings() ([]pipeline.Finding, error) {
	var stored Findings
	err := b.decode(findingsFile, &stored)
	return stored.Findings, err
}

// Extras returns the diff and the Events that the bundle holds, to carry over to a new one.
func (b *Bundle) Extras() (extras Extras, err error) {
	var stored struct{ Events []live.Event }
	var lastGood map[string]any
	err = errors.Join(
		b.decode(diffFile, &extras.Diff),
		b.decode(eventsFile, &stored),
		b.decode(lastGoodFile, &lastGood),
	)
	extras.Events = stored.Events
	if extras.Diff != nil && lastGood != nil {
		diff.Restore(extras.Diff, lastGood)
	}
	return extras, err
}

func (b *Bundle) decode(name string, into any) error {
	if content := b.files[name]; content != nil && json.Unmarshal(content.joined(), into) != nil {
		return fmt.Errorf("the bundle's %s is not as kicdump writes it; get a new copy", name)
	}
	return nil
}

// AsBaseline makes a baseline of a bundle's config.
func AsBaseline(b *Bundle, source string) (*baseline.Baseline, error) {
	settings := b.Manifest.Settings
	info := baseline.InfoOn("bundle", source)
	info.RouterFlavor, info.KongVersion = settings.RouterFlavor, settings.KongVersion
	content := baseline.Content{
		Redacted: true, Versionless: !settings.KnowsVersions(),
		NameMap: redact.NameMapOf(b.Manifest.Findings), SecretVersions: b.Manifest.SecretVersions,
	}
	if json.Unmarshal(b.files[configFile].joined(), &content.Config) != nil {
		return nil, fmt.Errorf("%s: its %s is damaged; get a new copy", source, configFile)
	}
	return baseline.New(info, content), nil
}
