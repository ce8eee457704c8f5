package e2e

import (
	"archive/tar"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	oci "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

const (
	module     = "github.com/kicdump/kicdump"
	releaseTag = "v1.2.3"
	platform   = runtime.GOOS + "_" + runtime.GOARCH
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// copyOfProject has all that builds kicdump, in one commit.
func copyOfProject(t *testing.T) *repository {
	t.Helper()
	source := emptyRepository(t)
	for _, name := range []string{"cmd", "dump", "filters", "pipeline", "redact", "docs", ".ci"} {
		source.copy(name, project+"/"+name)
	}
	for _, name := range strings.Fields("go.mod go.sum Makefile LICENSE README.md .goreleaser.yaml .gitignore " +
		".pre-commit-hooks.yaml") {
		source.write(name, readFile(t, project+"/"+name))
	}
	source.commit().ok(t)
	return source
}

// TestRelease makes one for this machine's platform, and runs the main job from each thing that a user can install.
func TestRelease(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the packages and the image are for Linux")
	}
	source := copyOfProject(t)
	source.git("tag", "--annotate", "--message=release", releaseTag)
	if err := os.Symlink(must(filepath.Abs(project+"/.tools")), source.folder+"/.tools"); err != nil {
		t.Fatal(err)
	}
	source.run("make", "dist", "PLATFORMS="+platform).ok(t)
	dist := source.folder + "/dist/"
	asset := dist + "kicdump_" + releaseTag + "_" + platform

	t.Run("checksums and manifests", func(t *testing.T) {
		check := command("sha256sum", "--check", "checksums.txt")
		check.Dir = dist
		wantOutput(t, run(t, check), 0, platform+".rpm: OK")
		archive := strings.Fields(run(t, command("sha256sum", asset+".tar.gz")).ok(t))[0]
		for file, want := range map[string]string{
			asset + ".tar.gz.sbom.json": "k8s.io/client-go",
			dist + "krew/kicdump.yaml":  archive, dist + "homebrew/Casks/kicdump.rb": archive,
		} {
			if !strings.Contains(readFile(t, file), want) {
				t.Errorf("%s lacks %s", file, want)
			}
		}
	})
	t.Run("archive", func(t *testing.T) {
		folder := t.TempDir()
		run(t, command("tar", "-xzf", asset+".tar.gz", "-C", folder)).ok(t)
		wantMainJob(t, folder+"/kicdump")
		readFile(t, folder+"/schemas/settings.json")
	})
	t.Run("deb", func(t *testing.T) {
		root := t.TempDir()
		run(t, command("dpkg-deb", "--extract", asset+".deb", root)).ok(t)
		wantMainJob(t, root+"/usr/bin/kicdump")
		readFile(t, root+"/usr/share/man/man1/kicdump-check.1")
		plugin := command("kubectl", "kicdump", "--help")
		plugin.Env = append(plugin.Env, "PATH="+root+"/usr/bin")
		wantOutput(t, run(t, plugin), 0, "kubectl kicdump check")
	})
	t.Run("image", func(t *testing.T) { testImage(t, dist+"image") })
	t.Run("go install", func(t *testing.T) { testGoInstall(t, source) })
	t.Run("Action", func(t *testing.T) { testActionDownloads(t, source, dist) })
}

// wantMainJob runs a program in a folder that has only the example.
func wantMainJob(t *testing.T, program string) {
	t.Helper()
	user := emptyRepository(t)
	user.copy(".", example)
	dumped := user.run(program, "dump", "-f", "manifests", "--last-good", "last-good.yaml", "-o", "bundle/")
	wantOutput(t, dumped, 0, "rejected[duplicate] KongConsumer/billing/billing-app")
	user.run(program, "replay", "bundle").ok(t)
	job := user.run(program, "job", "--unencrypted", "--volume=dumps")
	wantOutput(t, job, 0, "image: ghcr.io/kicdump/kicdump:"+releaseTag+"\n")
}

// testGoInstall has the module's URL lead to a folder, and takes all other modules from this machine's cache.
func testGoInstall(t *testing.T, source *repository) {
	user, home := emptyRepository(t), t.TempDir()
	cached := strings.TrimSpace(run(t, exec.Command("go", "env", "GOMODCACHE")).ok(t))
	user.env = append(user.env, "GOPROXY=file://"+cached+"/cache/download", "GOSUMDB=off", "GONOPROXY="+module,
		"GOMODCACHE="+home+"/modules", "GOBIN="+home, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+source.folder+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	user.run("go", "install", "-modcacherw", module+"/cmd/kicdump@"+releaseTag).ok(t)
	wantMainJob(t, home+"/kicdump")
}

// testImage runs the Job's arguments as the kubelet would: with the image's user and files, which it cannot write.
func testImage(t *testing.T, folder string) {
	index := must(layout.ImageIndexFromPath(folder))
	platforms := must(index.ImageIndex(must(index.IndexManifest()).Manifests[0].Digest))
	if err := validate.Index(platforms); err != nil {
		t.Fatal(err)
	}
	image := must(partial.FindImages(platforms, func(d oci.Descriptor) bool {
		return d.Platform.Architecture == runtime.GOARCH
	}))[0]
	config, root := must(image.ConfigFile()).Config, unpackImage(t, image)
	uid, gid, _ := strings.Cut(config.User, ":")
	wantEqual(t, "the image's user", uid, "65532")
	for _, line := range []string{"USER " + config.User, `ENTRYPOINT ["` + config.Entrypoint[0] + `"]`} {
		if !strings.Contains(readFile(t, project+"/Dockerfile"), "\n"+line+"\n") {
			t.Errorf("the Dockerfile lacks %s", line)
		}
	}

	c := exampleCluster(t)
	recipient, identity := ageKeyPair(t)
	container, _ := installJob(t, c, "-r", recipient)
	account, server := t.TempDir(), must(url.Parse(c.url))
	writeFile(t, account+"/token", asJob(t, c).token)
	writeFile(t, account+"/ca.crt", readFile(t, c.caFile))
	writeFile(t, account+"/namespace", jobNamespace)
	pod := command("bwrap", slices.Concat([]string{
		"--unshare-user", "--uid", uid, "--gid", gid, "--cap-drop", "ALL", "--bind", root, "/",
		"--ro-bind", account, "/var/run/secrets/kubernetes.io/serviceaccount", "--remount-ro", "/", "--clearenv",
		"--setenv", "KUBERNETES_SERVICE_HOST", server.Hostname(), "--setenv", "KUBERNETES_SERVICE_PORT", server.Port(),
	}, config.Entrypoint, container.Args)...)
	log := writeFile(t, filepath.Join(t.TempDir(), "kicdump.log"), run(t, pod).ok(t))
	wantOutput(t, kicdump(t, "check", "-f", log, "-i", identity), 1, "rejected[duplicate]")
}

func unpackImage(t *testing.T, image oci.Image) (root string) {
	t.Helper()
	root = t.TempDir()
	files := tar.NewReader(mutate.Extract(image))
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, "what others may do with "+header.Name, header.Mode&0o7, 0o5)
		if path := filepath.Join(root, header.Name); header.Typeflag == tar.TypeDir {
			err = os.MkdirAll(path, 0o700)
		} else {
			err = os.WriteFile(path, must(io.ReadAll(files)), 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func testActionDownloads(t *testing.T, source *repository, dist string) {
	released := source.git("rev-parse", "HEAD")
	source.git("tag", "v1")
	source.git("commit", "--allow-empty", "--message=later")
	source.git("update-server-info")
	hub := newGitHub(t)
	serve := func(prefix, folder string) {
		hub.mux.Handle("GET "+prefix, http.StripPrefix(prefix, http.FileServer(http.Dir(folder))))
	}
	serve("/makers/kicdump/", source.folder+"/.git")
	serve("/makers/kicdump/releases/download/"+releaseTag+"/", dist)
	download := func(ref string) (runner, result) {
		job := idleRunner(t, source, hub)
		return job, job.step(job.action.Runs.Steps[0], map[string]string{"github.action_ref": ref})
	}

	for ref, isReleased := range map[string]bool{releaseTag: true, "v1": true, released: true, "main": false} {
		job, ran := download(ref)
		ran.ok(t)
		wantEqual(t, "whether "+ref+" is built from source", job.builds(), !isReleased)
		if isReleased {
			wantOutput(t, job.step(step{Run: "kicdump version"}, nil), 0, releaseTag)
		}
	}
	writeFile(t, dist+"kicdump_"+releaseTag+"_"+platform+".tar.gz", "damaged")
	_, ran := download(releaseTag)
	wantOutput(t, ran, 2, "does not match the checksum")
}

func TestWorkflowsLint(t *testing.T) {
	r := emptyRepository(t)
	r.copy(".github", project+"/.github")
	r.run("actionlint").ok(t)
}
