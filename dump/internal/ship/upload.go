package ship

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/kicdump/kicdump/dump/live"
)

// ErrUploadInterrupted is wrapped by the error of a run whose context ends during its upload.
var ErrUploadInterrupted = errors.New("the upload did not finish")

func checkUpload(presigned string, header http.Header) error {
	u, err := url.Parse(presigned)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("the upload URL is not an http or https URL; save the presigned URL as it was given")
	}
	for name := range header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(header.Get(name)) {
			return errors.New("a header for the upload has a character that HTTP does not allow; give NAME:VALUE")
		}
	}
	return nil
}

func upload(ctx context.Context, presigned string, header http.Header, content []byte) error {
	const attempts = 4
	for attempt := 1; ; attempt++ {
		status, err := put(ctx, presigned, header, content)
		mayPass := err != nil || status >= 500 ||
			status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
		switch {
		case status/100 == 2:
			return nil
		case ctx.Err() != nil:
			return errors.Join(ErrUploadInterrupted, ctx.Err())
		case !mayPass:
			return fmt.Errorf("the upload was refused with status %d; the URL must be signed for PUT, "+
				"and not have expired, and any header that it was signed with must be given", status)
		case attempt == attempts && err != nil:
			return fmt.Errorf("the upload failed: %s; check that this machine can reach the URL's host",
				live.Cause(err))
		case attempt == attempts:
			return fmt.Errorf("the upload failed %d times, the last with status %d; try again later", attempts, status)
		}
		const step = 250 * time.Millisecond
		select {
		case <-time.After(step<<attempt + rand.N(step)):
		case <-ctx.Done():
		}
	}
}

func put(ctx context.Context, presigned string, header http.Header, content []byte) (status int, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, presigned, bytes.NewReader(content))
	if err != nil {
		return 0, err
	}
	request.Header.Set("X-Ms-Blob-Type", "BlockBlob") // Azure needs it, and other stores ignore it.
	maps.Copy(request.Header, header)
	client := http.Client{
		Timeout:       5 * time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
