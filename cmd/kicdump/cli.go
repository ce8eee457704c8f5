package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/telemetry"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/terminal"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// A cli is what every command has: stdout for its result, and telemetry for all else. Both go through one screen.
type cli struct {
	out *terminal.Printer
	*telemetry.Run
	screen *redact.Screen
	// shipped says what has left so far.
	shipped atomic.Pointer[string]
}

func newCLI(stdout, stderr io.Writer, args []string) *cli {
	screen := &redact.Screen{Spare: func(text string) bool { return namesAFile(text, args) }}
	messages := terminal.Guarded(stderr, screen)
	return &cli{out: terminal.Guarded(stdout, screen), Run: telemetry.Start(messages), screen: screen}
}

// namesAFile reports whether a text starts with the path of a file, or is a part of a path that the user has given.
// A message has to name its file, whatever that is called.
func namesAFile(text string, args []string) bool {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	file, _, _ := strings.Cut(text, ":")
	return exists(file) || slices.ContainsFunc(args, func(arg string) bool {
		path := arg[strings.IndexByte(arg, '=')+1:]
		if !exists(path) {
			path = filepath.Dir(path)
		}
		return strings.Contains(path, text) && exists(path)
	})
}

// job returns the job that some flags describe, which tells the user how it goes.
func (c *cli) job(in *flags.Input) (dump.Job, error) {
	job, err := in.Job()
	if in.Config != nil {
		c.Log().Info("using " + in.Config.Path + " for manifests")
	}
	job.Hooks = dump.Hooks{
		Warn:     c.Warn,
		Analyzed: func(a *dump.Analysis) { c.screen.Add(a.Guard()) },
		Shipped:  c.noteShipped,
		Reading:  c.Reading,
		Loaded:   func(*pipeline.Pass) { c.Loaded() },
		Filtered: c.Filtered,
	}
	return job, err
}

func (c *cli) noteShipped(message string) {
	c.Log().Info(message)
	done, _, _ := strings.Cut(message, ";")
	if earlier := c.shipped.Load(); earlier != nil {
		done = *earlier + ", and " + done
	}
	c.shipped.Store(&done)
}

// interruption says how far a command had come when it was stopped.
func (c *cli) interruption(err error) string {
	message := "interrupted; nothing was written"
	if done := c.shipped.Load(); done != nil {
		message = "interrupted after it " + *done
	}
	if errors.Is(err, dump.ErrUploadInterrupted) {
		message += "; the upload did not finish"
	}
	return message
}

// An input has been read, and knows how it is to be analysed.
type input struct {
	*dump.Loaded
	options  dump.Options
	analyzed func(*dump.Analysis)
}

func (c *cli) load(ctx context.Context, in *flags.Input) (*input, error) {
	job, err := c.job(in)
	if err != nil {
		return nil, err
	}
	return load(ctx, job)
}

func load(ctx context.Context, job dump.Job) (*input, error) {
	loaded, err := dump.Load(ctx, job.Input, job.Hooks)
	if err != nil {
		return nil, err
	}
	return inputOf(job, loaded), nil
}

// loadRunning also reads what the controller and its gateways are doing. It gives an input for each Kong.
func (c *cli) loadRunning(ctx context.Context, in *flags.Input) (inputs []*input, _ error) {
	job, err := c.job(in)
	if err != nil {
		return nil, err
	}
	job.Input.Running = true
	all, err := dump.LoadEach(ctx, job.Input, job.Hooks)
	for _, loaded := range all {
		inputs = append(inputs, inputOf(job, loaded))
	}
	return inputs, err
}

func inputOf(job dump.Job, loaded *dump.Loaded) *input {
	options := dump.Options{Pipeline: pipeline.Pipeline{After: job.Hooks.Filtered}, Redaction: job.Redaction}
	return &input{loaded, options, job.Hooks.Analyzed}
}

func (c *cli) loadBundle(ctx context.Context, in *flags.Input, path string) (*input, error) {
	in.TakeBundle(path)
	loaded, err := c.load(ctx, in)
	if err == nil && loaded.Bundle == nil {
		return nil, fmt.Errorf("%s: it is not a kicdump bundle; create one with kicdump dump -f", path)
	}
	return loaded, err
}

// analyze also has all that is printed from then on guarded against the input's secrets.
func (in *input) analyze(ctx context.Context) (*dump.Analysis, error) {
	analysis, err := dump.Analyze(ctx, in.Pass, in.options)
	if err == nil {
		in.analyzed(analysis)
		err = analysis.Observe(ctx, in.Loaded)
	}
	return analysis, err
}
