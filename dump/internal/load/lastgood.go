package load

import (
	"context"
	"errors"
	"fmt"

	"github.com/kicdump/kicdump/dump/internal/baseline"
	"github.com/kicdump/kicdump/dump/internal/diff"
	"github.com/kicdump/kicdump/dump/internal/ship"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

// The words that [Input.LastGood] takes in place of a path or a URL.
const (
	theBest       = ""
	theGateway    = "kong"
	theController = "controller"
	nothing       = "none"
)

// LastGood is what the search for the last good config has found.
type LastGood struct {
	// Baseline is nil if there is none, or if the input is a bundle that brings its diff.
	Baseline *baseline.Baseline
	// Missing says why there will be no diff, unless none was wanted. It holds no secret.
	Missing error
	// Controller is what the controller's debug server said, if it answered. It is not redacted.
	Controller *live.ControllerReport

	// isNamed is unset for the best that a cluster or a bundle has. isServed is set if that is from the gateways.
	isNamed, isServed bool
	touched           []string
	stored            *diff.Diff
	objects           func() (*pipeline.Pass, error)
}

// Found reports whether there is anything to make a diff of.
func (g *LastGood) Found() bool { return g.Baseline != nil || g.stored != nil }

// LastGood finds the config that [Input.LastGood] names. A source that is out of reach is no error: see Missing.
func (l *Loaded) LastGood(ctx context.Context) (*LastGood, error) {
	source := l.input.LastGood
	switch {
	case source == nothing:
		return &LastGood{}, nil
	case l.cluster == nil && (source == theGateway || source == theController):
		return nil, fmt.Errorf("--last-good %s needs the cluster as input; with -f, give the Admin API's URL or a file",
			source)
	}

	found := &LastGood{isNamed: source != theBest || l.Before != nil}
	var controllerErr error
	if l.cluster != nil {
		found.Controller, controllerErr = l.installation.Controller(ctx)
	}

	var err, unreachable error
	switch {
	case source == theBest && len(l.input.LastGoodSettings) > 0:
		err = l.fromItself(found)
	case source == theBest && l.Before != nil:
		found.Baseline, err = baseline.OfInput(l.Before)
	case source == theBest && l.cluster == nil:
		found.stored, err = l.storedDiff()
		if found.stored == nil {
			unreachable = errors.New("the input is not a cluster; name one with --last-good")
		}
	case (source == theBest || source == theGateway) && l.observed.Baseline() != nil:
		found.Baseline, found.isServed = l.observed.Baseline(), true
	case source == theBest:
		found.Baseline, unreachable = l.fromGatewayOrController(ctx, found.Controller, controllerErr)
	case source == theGateway:
		found.Baseline, unreachable = l.fromGateway(ctx)
	case source == theController:
		found.Baseline, unreachable = fromController(found.Controller, controllerErr)
	case l.remote != nil:
		found.Baseline, unreachable = l.remote.baseline(ctx, l.Pass.Settings)
	default:
		err = l.fromFiles(found)
	}
	if err != nil {
		return nil, err
	}
	if unreachable != nil {
		found.Missing = fmt.Errorf("there is no last good config: %w", unreachable)
	}
	return found, l.giveOwnVersions(found)
}

// expectsLastGood reports whether a user would be surprised to get no diff.
func (l *Loaded) expectsLastGood() bool { return l.input.LastGood != theBest || l.cluster != nil }

// namesFiles reports whether the last good config is in files, or in a commit.
func (in Input) namesFiles() bool { return in.lastGoodFiles() != nil && !isURL(in.LastGood) }

// lastGoodFiles lists the files that may be the last good config.
func (in Input) lastGoodFiles() []string {
	switch in.LastGood {
	case theBest, theGateway, theController, nothing:
		return nil
	}
	return append(ship.FilesIn(in.LastGood), in.LastGood)
}

func (l *Loaded) storedDiff() (*diff.Diff, error) {
	if l.Bundle == nil {
		return nil, nil
	}
	extras, err := l.Bundle.Extras()
	return extras.Diff, err
}

func (l *Loaded) fromGatewayOrController(
	ctx context.Context, report *live.ControllerReport, reportErr error,
) (*baseline.Baseline, error) {
	config, gatewayErr := l.fromGateway(ctx)
	if gatewayErr == nil || l.installation == nil {
		return config, gatewayErr
	}
	config, controllerErr := fromController(report, reportErr)
	if controllerErr != nil {
		return nil, fmt.Errorf("%w; %w", gatewayErr, controllerErr)
	}
	return config, nil
}

func (l *Loaded) fromGateway(ctx context.Context) (*baseline.Baseline, error) {
	gateway, err := l.installation.Gateway()
	if err != nil {
		return nil, fmt.Errorf("the gateway: %w", err)
	}
	return fromKong(ctx, gateway, l.Pass.Settings)
}

func fromKong(ctx context.Context, admin *live.Admin, settings pipeline.Settings) (*baseline.Baseline, error) {
	config, err := admin.Config(ctx, settings)
	if err != nil {
		return nil, fmt.Errorf("the gateway at %s: %w", admin.Name, err)
	}
	return baseline.Parse("Kong at "+admin.Name, config)
}

func fromController(report *live.ControllerReport, reportErr error) (*baseline.Baseline, error) {
	if reportErr != nil {
		return nil, fmt.Errorf("the controller: %w", reportErr)
	}
	if report.Successful == nil {
		return nil, errors.New("the controller: it has not pushed a config successfully since it started")
	}
	return baseline.Parse("the controller in "+report.Source, report.Successful)
}

// Stored is the diff that came with the input, if that is a bundle and no other baseline was named.
func Stored(g *LastGood) *diff.Diff { return g.stored }

// IsNamed reports whether a last good config was asked for, by name or by a change to the input.
func IsNamed(g *LastGood) bool { return g.isNamed }

// IsServed reports whether it is what one of the gateways serves.
func IsServed(g *LastGood) bool { return g.isServed }
