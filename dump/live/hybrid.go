package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kicdump/kicdump/pipeline"
)

// DataPlanes lists those that a control plane has heard from lately. It remembers the others for weeks.
func (a *Admin) DataPlanes(ctx context.Context) (planes []pipeline.Replica, _ error) {
	listed, err := a.list(ctx, "/clustering/data-planes", nil, 0)
	for _, plane := range listed {
		seen, _ := plane["last_seen"].(float64)
		replica := pipeline.Replica{Name: fmt.Sprint(plane["hostname"])}
		replica.Condition, replica.State = pipeline.Healthy, "is a data plane that is connected"
		if strings.HasSuffix(fmt.Sprint(plane["sync_status"]), "_incompatible") {
			replica.Condition = pipeline.Unhealthy
			replica.State = "is a data plane that gets no config, since its version or its plugins do not fit"
		}
		if time.Since(time.Unix(int64(seen), 0)) < startingTime {
			planes = append(planes, replica)
		}
	}
	slices.SortFunc(planes, func(a, b pipeline.Replica) int { return cmp.Compare(a.Name, b.Name) })
	return planes, err
}
