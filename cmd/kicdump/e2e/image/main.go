// Image writes the Job's image as an OCI layout, from the Linux binaries that GoReleaser has built. It has the same
// files as the Dockerfile's, and needs no container engine, base image or registry.
//
//	image DIST CA-ROOTS
package main

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	oci "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: image DIST CA-ROOTS")
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// A release is GoReleaser's metadata.json, and an artifact is an item of its artifacts.json.
type (
	release  struct{ Version, Commit string }
	artifact struct{ Type, Path, Goos, Goarch string }
)

func write(dist, roots string) error {
	var r release
	var artifacts []artifact
	for name, into := range map[string]any{"metadata.json": &r, "artifacts.json": &artifacts} {
		text, err := os.ReadFile(filepath.Join(dist, name))
		if err == nil {
			err = json.Unmarshal(text, into)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	var images []mutate.IndexAddendum
	for _, a := range artifacts {
		if a.Type != "Binary" || a.Goos != "linux" {
			continue
		}
		platform := &oci.Platform{OS: a.Goos, Architecture: a.Goarch}
		image, err := r.image(platform, filepath.Join(filepath.Dir(dist), a.Path), roots)
		if err != nil {
			return err
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: oci.Descriptor{Platform: platform}})
	}
	if images == nil {
		return nil
	}
	// A layout lists images by name, and this one has one: the index of the platforms.
	named := mutate.IndexAddendum{Add: mutate.AppendManifests(empty.Index, images...)}
	named.Annotations = map[string]string{"org.opencontainers.image.ref.name": "v" + r.Version}
	_, err := layout.Write(filepath.Join(dist, "image"), mutate.AppendManifests(empty.Index, named))
	return err
}

func (r release) image(platform *oci.Platform, binary, roots string) (oci.Image, error) {
	files, err := archive([]file{
		{name: "etc/"}, {name: "etc/ssl/"}, {name: "etc/ssl/certs/"},
		{name: "etc/ssl/certs/ca-certificates.crt", from: roots},
		{name: "kicdump", from: binary},
	})
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &oci.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: oci.RootFS{Type: "layers"},
		Config: oci.Config{
			User:       "65532:65532", // A number, so that the kubelet can tell that it is not root.
			Entrypoint: []string{"/kicdump"},
			Labels: map[string]string{
				"org.opencontainers.image.source":   "https://github.com/kicdump/kicdump",
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.version":  "v" + r.Version,
				"org.opencontainers.image.revision": r.Commit,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// A file that comes from nowhere is a folder.
type file struct{ name, from string }

// archive gives the same bytes for the same files.
func archive(files []file) ([]byte, error) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range files {
		var content []byte
		if f.from != "" {
			var err error
			if content, err = os.ReadFile(f.from); err != nil {
				return nil, err
			}
		}
		header := &tar.Header{Name: f.name, Mode: 0o555, Size: int64(len(content)), ModTime: time.Unix(0, 0)}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
