package load

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

// A remote is a URL that gives the last good config: a document that is one, or else the root of an Admin API.
type remote struct {
	admin    *live.Admin
	document *baseline.Baseline
	// unreachable is the first failure. A server that has failed is not asked again.
	unreachable error
}

func isURL(source string) bool {
	return strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://")
}

// contact finds out what a URL is. Its error is for a URL or an access that could never work.
func contact(ctx context.Context, source string, access live.Access) (*remote, error) {
	admin, err := live.NewAdmin(source, access)
	if err != nil {
		return nil, err
	}
	r := &remote{admin: admin}
	if u, _ := url.Parse(source); strings.Trim(u.Path, "/") == "" { // NewAdmin has parsed it.
		return r, nil
	}
	document, err := admin.Document(ctx)
	if err != nil {
		r.unreachable = fmt.Errorf("%s: %w", admin.Name, err)
		return r, nil
	}
	r.document, err = baseline.Parse(admin.Name, document)
	if !errors.Is(err, baseline.ErrNotAConfig) {
		r.unreachable = err
	}
	return r, nil
}

// teach fills in Kong's version, router and own settings, where only defaults are known.
// Under another router or version than that Kong's, every route could seem changed.
func (r *remote) teach(ctx context.Context, settings *pipeline.Settings) {
	if r.document != nil || r.unreachable != nil {
		return
	}
	if err := r.admin.Learn(ctx, settings); err != nil {
		r.unreachable = fmt.Errorf("the gateway at %s: %w", r.admin.Name, err)
	}
}

func (r *remote) baseline(ctx context.Context, settings pipeline.Settings) (*baseline.Baseline, error) {
	if r.document != nil || r.unreachable != nil {
		return r.document, r.unreachable
	}
	return fromKong(ctx, r.admin, settings)
}
