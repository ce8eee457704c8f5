package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/pipeline"
)

func registerLastGood(cmd *cobra.Command, source *string) {
	group(cmd, groupBaseline, func(flags *pflag.FlagSet) {
		flags.StringVar(source, "last-good", "", "the `SOURCE` to compare with: a config, a bundle, manifests, a URL, kong, controller or none (default: the best there is)")
	})
}

// errUnreachable marks a baseline that is missing through no fault in the command line.
var errUnreachable = errors.New("there is no last good config")

// lastGood holds a baseline, and what the controller's debug server said if it was asked.
type lastGood struct {
	*dump.Baseline
	controller *live.ControllerReport
}

// findLastGood must run before the analysis, which takes the input over. It returns no baseline for none.
func findLastGood(ctx context.Context, source string, in *input, l *loaded) (found lastGood, err error) {
	if (source == "kong" || source == "controller") && l.cluster == nil {
		return found, fmt.Errorf("--last-good %s needs the cluster as input; with -f, give the Admin API's URL or a file", source)
	}
	var controllerErr error
	if l.cluster != nil && source != "none" {
		found.controller, controllerErr = l.installation.Controller(ctx)
	}
	fromController := func() (*dump.Baseline, error) {
		if controllerErr == nil && found.controller.Successful == nil {
			controllerErr = errors.New("it has had no success since it started")
		}
		if controllerErr != nil {
			return nil, fmt.Errorf("the controller: %w", controllerErr)
		}
		return dump.ParseBaseline("the controller in "+found.controller.Source, found.controller.Successful)
	}

	switch {
	case source == "none":
		return found, nil
	case source == "" && l.before != nil:
		found.Baseline, err = dump.BaselineOf(ctx, l.before)
		return found, err
	case source == "" && l.cluster == nil:
		err = errors.New("the input is not a cluster; name one with --last-good")
	case source == "" || source == "kong":
		if found.Baseline, err = fromGateway(ctx, l); err != nil && source == "" && l.installation != nil {
			gatewayErr := err
			if found.Baseline, err = fromController(); err != nil {
				err = fmt.Errorf("%w; %w", gatewayErr, err)
			}
		}
	case source == "controller":
		found.Baseline, err = fromController()
	case strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://"):
		var admin *live.Admin
		if admin, err = in.access.connect(source); err != nil {
			return found, err
		}
		found.Baseline, err = fromURL(ctx, admin, source, l)
	default:
		found.Baseline, err = dump.ReadBaseline(ctx, l.reader, source, l.pass)
		return found, err
	}
	if err != nil {
		return found, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	return found, nil
}

func fromGateway(ctx context.Context, l *loaded) (*dump.Baseline, error) {
	gateway, err := l.installation.Gateway()
	if err != nil {
		return nil, fmt.Errorf("the gateway: %w", err)
	}
	return fromKong(ctx, gateway, l.pass.Settings)
}

func fromKong(ctx context.Context, admin *live.Admin, settings pipeline.Settings) (*dump.Baseline, error) {
	config, err := admin.Config(ctx, settings)
	if err != nil {
		return nil, fmt.Errorf("the gateway at %s: %w", admin.Name, err)
	}
	return dump.ParseBaseline("Kong at "+admin.Name, config)
}

// fromURL takes a URL for a document if that is a config, and otherwise for the root of an Admin API.
func fromURL(ctx context.Context, admin *live.Admin, source string, l *loaded) (*dump.Baseline, error) {
	if u, _ := url.Parse(source); strings.Trim(u.Path, "/") != "" {
		document, err := admin.Document(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", admin.Name, err)
		}
		if baseline, err := dump.ParseBaseline(admin.Name, document); !errors.Is(err, dump.ErrNotAConfig) {
			return baseline, err
		}
	}
	// Under another router or version than that Kong's, every route could seem changed. A bundle or a stage has its own.
	if l.bundle == nil && l.pass.Complete == 0 {
		kongs := pipeline.DefaultSettings()
		if err := admin.Learn(ctx, &kongs); err != nil {
			return nil, fmt.Errorf("the gateway at %s: %w", admin.Name, err)
		}
		if l.pass.Settings.KongListeners == nil {
			l.pass.Settings.KongListeners = kongs.KongListeners
		}
		for name, value := range map[string]string{"kong-version": kongs.KongVersion, "router-flavor": kongs.RouterFlavor} {
			if l.pass.Settings.Origins[name] == "" && kongs.Origins[name] != "" {
				_ = l.pass.Settings.Set(name, value, kongs.Origins[name]) // It has been set once.
			}
		}
	}
	return fromKong(ctx, admin, l.pass.Settings)
}
