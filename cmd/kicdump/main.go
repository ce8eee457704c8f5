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

	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/memory"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

// The exit codes besides 0.
const (
	exitFound   = 1
	exitTrouble = 2
	// exitUnread is what a shell shows for a command whose reader has left, as head does.
	exitUnread = 128 + int(syscall.SIGPIPE)
)

// errFound ends a command that has already shown what it found.
var errFound = errors.New("found something")

func init() { cobra.EnableCommandSorting = false }

func main() {
	memory.Pace()
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A closed stderr must not cost the result.
	slog.SetDefault(slog.New(slog.DiscardHandler))          // Helm logs values.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))       // client-go logs URLs and bodies.

	c := newCLI(os.Stdout, os.Stderr, os.Args[1:])
	switch err := c.execute(ctx, os.Args); {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return exitFound
	case ctx.Err() != nil:
		c.Log().Error(c.interruption(err))
	case errors.Is(c.out.Err(), syscall.EPIPE):
		return exitUnread
	default:
		c.Log().Error(err.Error())
	}
	return exitTrouble
}

// execute waits for the command. After a signal it waits only for as long as that may need to clean up,
// since it may be blocked on its input.
func (c *cli) execute(ctx context.Context, args []string) error {
	done := make(chan error, 1)
	go func() { done <- runCommand(ctx, c, args) }()
	select {
	case err := <-done:
		return cmp.Or(c.Finish(ctx), c.out.Err(), err)
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(3 * time.Second):
		c.screen.Reset() // The command is still at work on what its guards would read.
		return ctx.Err()
	}
}

func runCommand(ctx context.Context, c *cli, args []string) (err error) {
	defer pipeline.Recover(&err)
	root := newRoot(c, args[0])
	root.SetArgs(args[1:])
	return root.ExecuteContext(ctx)
}

func newRoot(c *cli, program string) *cobra.Command {
	root := &cobra.Command{
		Use:   "kicdump",
		Short: "Find the object that breaks Kong Ingress Controller's config, and make a dump that is safe to share",
		Example: `  kicdump check                       # what is Kong rejecting, and what is dropped?
  kicdump diff                        # what has changed since the config that Kong serves?
  kicdump dump -r age1... -o kong.age # a redacted, encrypted bundle for support`,
		Version:       dump.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: func(*cobra.Command, []string) error { return c.CheckMetricsFile() },
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl kicdump"}
	}
	c.Register(root.PersistentFlags())
	root.AddCommand(
		newDump(c),
		newCheck(c),
		newDiff(c),
		newRoute(c),
		newExplain(c),
		newHistory(c),
		newTranslate(c),
		newInspect(c),
		newServe(c),
		newReplay(c),
		newReveal(c),
		newJob(c),
		newFilters(c),
		newVersion(c),
	)
	help.Install(root)
	root.SetOut(c.out)
	root.SetErr(c.Messages())
	return root
}
