package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/kicdump/kicdump/pipeline/object"
)

// A ControllerReport is what the controller's debug server holds. Its config and its error have secrets.
type ControllerReport struct {
	// Source names the pod.
	Source string
	// Successful is the last config that Kong took, and RawError Kong's reply to the last that it did not.
	// Either may be nil.
	Successful, RawError []byte
	Fallback             *Fallback
}

// Fallback says what the controller's fallback configuration leaves out.
type Fallback struct {
	Broken     []object.Ref `json:"broken,omitempty"`
	Excluded   []object.Ref `json:"excluded,omitempty"`
	Backfilled []object.Ref `json:"backfilled,omitempty"`
}

func (in *Installation) findDebugServer() {
	c := in.controller
	if !c.IsOn("dump-config") {
		return
	}
	in.debugPort, _ = strconv.Atoi(c.Flag("diagnostic-server-port").Or("10256"))
}

// Controller asks the leader's debug server, which is off in most clusters. It may be called on nil.
func (in *Installation) Controller(ctx context.Context) (*ControllerReport, error) {
	if in == nil {
		return nil, errNoController
	}
	if in.debugPort == 0 {
		return nil, errors.New("it does not run with --dump-config")
	}
	if len(in.replicas) == 0 {
		return nil, errors.New("it has no pod")
	}
	holder, _ := in.leader(ctx)
	leader := podEndpoint(cmp.Or(holder, in.replicas[0]), "http", "localhost", in.debugPort)
	report := &ControllerReport{Source: leader.name}
	server, err := in.search.reach(leader, Access{Timeout: in.search.Access.Timeout}, func(server *Admin) (err error) {
		report.RawError, err = server.get(ctx, "/debug/config/raw-error")
		if answered(err, http.StatusNoContent) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	report.Successful, err = server.waiting(2*server.timeout).get(ctx, "/debug/config/successful")
	if isSilence(err) { // Any answer but the config means that there has been no success yet.
		return nil, fmt.Errorf("%s: %w", server.Name, err)
	}
	report.Fallback = fallbackOf(ctx, server)
	return report, nil
}

func fallbackOf(ctx context.Context, server *Admin) *Fallback {
	type affected []struct{ Kind, Namespace, Name string }
	type reply struct {
		Status                                            string
		BrokenObjects, ExcludedObjects, BackfilledObjects affected
	}
	fallback, err := decode[reply](server.get(ctx, "/debug/config/fallback"))
	if err != nil || fallback.Status != "triggered" {
		return nil
	}
	refs := func(objects affected) (refs []object.Ref) {
		for _, o := range objects {
			refs = append(refs, object.Ref(o))
		}
		return object.Distinct(refs, 0)
	}
	return &Fallback{refs(fallback.BrokenObjects), refs(fallback.ExcludedObjects), refs(fallback.BackfilledObjects)}
}
