package diff

import (
	"slices"

	"github.com/kicdump/kicdump/dump/internal/jsontext"
)

// OfGateway marks a diff as that of one of Kong Operator's Gateways.
func OfGateway(d *Diff, gateway string) {
	for _, changes := range [][]Change{d.Changes, d.Endpoints} {
		for i := range changes {
			changes[i].Gateway = gateway
		}
	}
	for i := range d.Traffic {
		d.Traffic[i].Gateway = gateway
	}
}

// Join adds the diff of another Gateway to one.
func Join(d, other *Diff) {
	d.Changes, d.Endpoints = append(d.Changes, other.Changes...), append(d.Endpoints, other.Endpoints...)
	slices.SortStableFunc(d.Changes, compareChanges)
	d.Traffic, d.TrafficUnknown = append(d.Traffic, other.Traffic...), d.TrafficUnknown+other.TrafficUnknown
	d.Findings, d.Baseline.Notes = union(d.Findings, other.Findings), union(d.Baseline.Notes, other.Baseline.Notes)
	d.SecretsMoved = union(d.SecretsMoved, other.SecretsMoved)

	c, theirs := d.Comparison, other.Comparison
	c.Routes, c.Requests = c.Routes+theirs.Routes, c.Requests+theirs.Requests
	c.NotCompared = union(c.NotCompared, theirs.NotCompared)
	c.sampledIf(theirs.Reason)
}

func union[T any](some, others []T) []T {
	isListed := map[string]bool{}
	for _, one := range some {
		isListed[string(jsontext.Compact(one))] = true
	}
	for _, other := range others {
		if key := string(jsontext.Compact(other)); !isListed[key] {
			isListed[key], some = true, append(some, other)
		}
	}
	return some
}
