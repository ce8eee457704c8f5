// Kicdump runs Kong Ingress Controller's translation once, names the object that breaks it, and makes a redacted dump.
package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/pipeline"
)

func main() {
	paceCollector()
	os.Exit(run())
}

// The exit codes besides 0.
const (
	exitFound   = 1
	exitTrouble = 2
)

// errFound ends a command that has already shown what it found.
var errFound = errors.New("found something")

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	klog.SetSlogLogger(slog.New(slog.DiscardHandler)) // client-go logs URLs and bodies.

	a := &app{stdout: newPrinter(os.Stdout), stderr: newPrinter(os.Stderr)}
	a.log = a.newLogger()
	switch err := a.execute(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return exitFound
	case ctx.Err() != nil:
		a.log.Error("interrupted; nothing was written")
	default:
		a.log.Error(err.Error())
	}
	return exitTrouble
}

// An app is one run of the command.
type app struct {
	stdout, stderr *printer
	log            *slog.Logger
	operations
}

// execute waits for the command, but after a signal only for as long as it may need to clean up: it may be blocked on its input.
func (a *app) execute(ctx context.Context) error {
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer pipeline.Recover(&err)
		err = a.root().ExecuteContext(ctx)
	}()
	select {
	case err := <-done:
		return cmp.Or(a.export(ctx), a.stdout.err, err)
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(3 * time.Second):
		return ctx.Err()
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "kicdump",
		Short: "Find the object that breaks Kong Ingress Controller's config, and make a dump that is safe to share",
		Example: `  kicdump check                       # what is Kong rejecting, and what is dropped?
  kicdump diff                        # what has changed since the config that Kong serves?
  kicdump dump -r age1... -o kong.age # a redacted, encrypted bundle for support`,
		Version: dump.Version(), SilenceErrors: true, SilenceUsage: true,
		Args: unknownCommand, RunE: showHelp,
		PersistentPreRun: func(*cobra.Command, []string) { a.log = a.newLogger() },
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl kicdump"}
	}
	a.operations.register(root.PersistentFlags())
	root.SetFlagErrorFunc(flagError)
	root.SetUsageFunc(usage)
	cobra.EnableCommandSorting = false
	root.AddCommand(a.dumpCommand(), a.checkCommand(), a.diffCommand(), a.explainCommand(), a.translateCommand(),
		a.inspectCommand(), a.serveCommand(), a.replayCommand(), a.jobCommand(), a.filtersCommand(), a.versionCommand())
	root.AddCommand(helpTopics()...)
	checkCobrasCommands(root)
	return root
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version, and what it matches", Example: "  kicdump version", Args: noArgs,
		Run: func(*cobra.Command, []string) {
			a.stdout.line(plain, "kicdump %s (Kong Ingress Controller 3.5, Kong 3.9, format version %d)", dump.Version(), pipeline.FormatVersion)
		},
	}
}

func (a *app) filtersCommand() *cobra.Command {
	return &cobra.Command{
		Use: "filters", Short: "List the filters, in the order in which they run", Example: "  kicdump filters", Args: noArgs,
		Run: func(*cobra.Command, []string) {
			for _, filter := range filters.All() {
				a.stdout.line(plain, "%-8s %-20s %s", filter.Stage, filter.Name, filter.Doc)
			}
		},
	}
}
