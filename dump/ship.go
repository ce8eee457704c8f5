package dump

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/filters/read"
)

// partialName is where a file waits until it is whole. It is always the same, so that even killed runs pile nothing up.
func partialName(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial")
}

// WriteFile writes a file with mode 0600, whole or not at all.
func WriteFile(ctx context.Context, path string, content []byte) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; end the path in / to write the bundle's files into it, or name a file", path)
	} else if err == nil && !info.Mode().IsRegular() { // A device or a pipe cannot be replaced.
		return cannotWrite(path, os.WriteFile(path, content, 0o600))
	}
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved // A rename would replace the link, which may be /dev/stdout.
	}
	partial := partialName(target)
	defer os.Remove(partial)
	if err := cmp.Or(writeNew(partial, pages{content}), ctx.Err()); err != nil {
		return cannotWrite(path, err)
	}
	return cannotWrite(path, os.Rename(partial, target))
}

func writeNew(path string, content pages) error {
	_ = os.Remove(path) // It may be left from a run that was killed.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(content.writeTo(file), file.Sync(), file.Close())
}

func cannotWrite(path string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("cannot write %s: %w; check that its folder exists, is writable and has room", path, cmp.Or(errors.Unwrap(err), err))
}

// WriteFolder writes the bundle's files into a folder, in place of those of an earlier bundle.
// The folder may be a mount point, so the files move in one by one, and the manifest that makes them a bundle comes last.
func (b *Bundle) WriteFolder(ctx context.Context, folder string) (err error) {
	in := func(name string) string { return filepath.Join(folder, name) }
	if earlier, _ := os.ReadFile(in(manifestFile)); read.FindBundle([]read.File{{Name: manifestFile, Data: earlier}}) == nil {
		for _, name := range bundleFiles {
			if _, err := os.Lstat(in(name)); err == nil {
				return fmt.Errorf("%s is there already, and is no part of a bundle; choose another folder", in(name))
			}
		}
	}
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return cannotWrite(folder, err)
	} else if err == nil {
		defer os.Remove(folder) // This fails, as it should, once there are files in it.
	}
	for name, content := range b.files {
		defer os.Remove(partialName(in(name)))
		if err := cmp.Or(writeNew(partialName(in(name)), content), ctx.Err()); err != nil {
			return cannotWrite(folder, err)
		}
	}
	for _, name := range bundleFiles {
		if err := os.Remove(in(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cannotWrite(folder, err)
		}
	}
	for _, name := range slices.Backward(bundleFiles) {
		if b.files[name] != nil {
			if err := os.Rename(partialName(in(name)), in(name)); err != nil {
				return cannotWrite(folder, err)
			}
		}
	}
	return nil
}

// Upload PUTs content to a presigned URL, and tries again after what may pass. The URL is a secret, and no error has it.
func Upload(ctx context.Context, presigned string, content []byte) error {
	if u, err := url.Parse(presigned); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("the upload URL is not an http or https URL; save the presigned URL as it was given")
	}
	const attempts = 4
	for attempt := 1; ; attempt++ {
		status, err := put(ctx, presigned, content)
		switch {
		case status/100 == 2:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && attempt == attempts:
			return fmt.Errorf("the upload failed: %s; check that this machine can reach the URL's host", live.Cause(err))
		case err == nil && status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout:
			return fmt.Errorf("the upload was refused with status %d; the URL must be signed for PUT, and not have expired", status)
		case attempt == attempts:
			return fmt.Errorf("the upload failed %d times, the last with status %d; try again later", attempts, status)
		}
		select {
		case <-time.After(250*time.Millisecond<<attempt + rand.N(250*time.Millisecond)): //nolint:gosec // It is jitter.
		case <-ctx.Done():
		}
	}
}

func put(ctx context.Context, presigned string, content []byte) (status int, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, presigned, bytes.NewReader(content))
	if err != nil {
		return 0, err
	}
	client := http.Client{Timeout: 5 * time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
