package ship

import (
	"cmp"
	"context"

	"filippo.io/age"

	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/redact"
)

// A Shipment is the way out for one bundle. It must be closed.
type Shipment struct {
	output Output
	names  *redact.Names
	unlock func()
}

// Plan finds what would stop a bundle from leaving, before any work is done. names is nil unless it is anonymous.
func Plan(output Output, names *redact.Names) (*Shipment, error) {
	return &Shipment{output, names, func() {}}, cmp.Or(output.check(), output.NameMap.check(output))
}

// Reserve sees that no input is in the way, and takes its turn at the name map, which the identities may open.
func (s *Shipment) Reserve(inputs []string, identities []age.Identity) (err error) {
	if err := s.output.checkSpares(inputs); err != nil {
		return err
	}
	s.unlock, err = s.output.NameMap.open(s.names, identities)
	return err
}

// Send tells shipped of each place that the name map and the bundle reach.
func (s *Shipment) Send(ctx context.Context, b *bundle.Bundle, shipped func(message string)) error {
	if err := s.output.NameMap.ship(ctx, s.names, shipped); err != nil {
		return err
	}
	s.unlock()
	return s.output.ship(ctx, b, shipped)
}

// Close lets another run have the name map.
func (s *Shipment) Close() { s.unlock() }
