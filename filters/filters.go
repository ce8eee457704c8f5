// Package filters holds the controller's translation, as a table of filters.
package filters

import (
	"cmp"
	"slices"

	"github.com/kicdump/kicdump/filters/internal/admit"
	"github.com/kicdump/kicdump/filters/internal/backends"
	"github.com/kicdump/kicdump/filters/internal/certs"
	"github.com/kicdump/kicdump/filters/internal/codes"
	"github.com/kicdump/kicdump/filters/internal/consumers"
	"github.com/kicdump/kicdump/filters/internal/extras"
	"github.com/kicdump/kicdump/filters/internal/gateway"
	"github.com/kicdump/kicdump/filters/internal/ids"
	"github.com/kicdump/kicdump/filters/internal/ingress"
	"github.com/kicdump/kicdump/filters/internal/lint"
	"github.com/kicdump/kicdump/filters/internal/plugins"
	"github.com/kicdump/kicdump/filters/internal/render"
	"github.com/kicdump/kicdump/filters/internal/routes"
	"github.com/kicdump/kicdump/filters/internal/surroundings"
	"github.com/kicdump/kicdump/filters/internal/traffic/conflicts"
	"github.com/kicdump/kicdump/filters/internal/traffic/edge"
	"github.com/kicdump/kicdump/filters/internal/traffic/foreign"
	"github.com/kicdump/kicdump/filters/internal/traffic/guards"
	"github.com/kicdump/kicdump/filters/internal/traffic/proxying"
	"github.com/kicdump/kicdump/filters/internal/traffic/rivals"
	"github.com/kicdump/kicdump/filters/internal/traffic/tls"
	"github.com/kicdump/kicdump/filters/internal/validate"
	"github.com/kicdump/kicdump/filters/internal/versions"
	"github.com/kicdump/kicdump/pipeline"
)

// All returns the filters in order. They are copies, and the caller's to change.
func All() []*pipeline.Filter {
	all := table()
	for i, shared := range all {
		own := *shared
		own.Needs = slices.Clone(own.Needs)
		all[i] = &own
	}
	return all
}

// With returns [All] with more filters, each at the end of its stage.
func With(more ...*pipeline.Filter) []*pipeline.Filter {
	all := append(All(), more...)
	slices.SortStableFunc(all, func(a, b *pipeline.Filter) int { return cmp.Compare(a.Stage, b.Stage) })
	return all
}

func table() []*pipeline.Filter {
	return []*pipeline.Filter{
		admit.StandIns,
		admit.Defaults,
		surroundings.Filter,
		lint.Credentials,
		lint.Refused,

		versions.Filter,
		admit.Scope,
		admit.Gateways,
		admit.Policies,
		admit.Classes,
		admit.Attachment,
		admit.Secrets,
		lint.Annotations,

		// Where two kinds make a service of one name, the later wins.
		ingress.HTTP,
		ingress.Stream,
		gateway.HTTP,
		gateway.Stream,
		gateway.GRPC,
		backends.Upstreams,
		backends.Services,
		routes.Annotations,
		consumers.Filter,
		extras.Vaults,
		extras.License,
		plugins.Attach,
		plugins.CustomEntities,
		plugins.Defaults,
		certs.Certificates,
		certs.Authorities,
		ids.Filter,
		foreign.Filter,
		guards.Filter,
		rivals.Filter,
		proxying.Filter,
		conflicts.Filter,
		tls.Filter,
		edge.Filter,

		render.Filter,
		validate.Schemas,
		validate.Unused,
		validate.Identity,
		validate.KongVersion,
		validate.Database,
		validate.Fallback,
		lint.Config,

		admit.Unknowns,
		versions.Unsupported,
	}
}

// Unverified is the code for something that Kong may reject, and that kicdump cannot check.
var Unverified = codes.Unverified

// OperatorRefuses is the code for something that Kong Operator needs, and that manifests lack.
var OperatorRefuses = codes.OperatorRefuses

// The codes that the comparison of two configs treats in its own way.
var (
	AuthMissing    = codes.AuthMissing
	Duplicate      = codes.Duplicate
	FileBroken     = codes.FileBroken
	ObjectRepeated = codes.ObjectRepeated
)

// Codes returns the codes of the findings that the filters and the readers report. Do not edit them.
func Codes() []*pipeline.Code { return slices.Clone(codes.All) }
