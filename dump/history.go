package dump

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kicdump/kicdump/dump/internal/bundle"
	"github.com/kicdump/kicdump/dump/internal/history"
	"github.com/kicdump/kicdump/dump/internal/load"
	"github.com/kicdump/kicdump/dump/internal/revision"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/redact"
)

// When objects changed, and who changed them.
type (
	History       = history.History
	HistoryChange = history.Change
)

// Past says which changes [HistoryOf] lists.
type Past struct {
	// Since is how far to go back. Zero is as far as is known.
	Since time.Duration
	// Question, if set, leaves only the changes that bear on its request.
	Question *Question
}

// HistoryOf goes by the bundles if the input is several, by Git if it is manifests, and otherwise by what
// Kubernetes has recorded. The job's output plays no part.
func HistoryOf(ctx context.Context, job Job, past Past) (*History, error) {
	job.Hooks, job.Input.Running = job.Hooks.orSilent(), true
	h := &historian{Job: job, Past: past, History: &History{}, now: time.Now()}
	for _, setting := range job.Input.Settings {
		if setting.Name == "now" {
			h.now, _ = time.Parse(time.RFC3339, setting.Value) // Loading says what is wrong with it.
		}
	}
	var err error
	if bundles := load.BundlesIn(job.Input.Paths); len(bundles) > 1 {
		err = h.fromBundles(ctx, bundles)
	} else {
		err = h.fromInput(ctx)
	}
	h.History.Since(h.start())
	return h.History, err
}

type historian struct {
	Job
	Past
	*History
	now time.Time
}

func (h *historian) start() time.Time {
	if h.Past.Since == 0 {
		return time.Time{}
	}
	return h.now.Add(-h.Past.Since)
}

// A moment is an input that has been analysed, with the answer to the question if there is one.
type moment struct {
	input *Loaded
	*Analysis
	basis  TrafficBasis
	answer *Answer
}

func (h *historian) look(ctx context.Context, paths []string) (m moment, err error) {
	input := h.Input
	input.Paths = paths
	if m.input, err = load.One(ctx, input, h.Hooks.forLoad(h.Filters)); err != nil {
		return m, err
	}
	options := Options{Pipeline: pipeline.Pipeline{Filters: h.Filters}, Redaction: h.Redaction}
	if m.Analysis, err = analyzeLoaded(ctx, m.input, options, h.Hooks); err != nil || h.Question == nil {
		return m, err
	}
	traffic, err := m.Traffic(nil)
	if err != nil {
		return m, err
	}
	questions, err := traffic.WithHosts([]Question{*h.Question})
	if err != nil {
		return m, err
	}
	answers, err := traffic.Follow(questions[:1])
	if err == nil {
		m.basis, m.answer = traffic.Basis(), answers[0]
	}
	return m, err
}

func (h *historian) fromInput(ctx context.Context) error {
	m, err := h.look(ctx, h.Input.Paths)
	if err != nil {
		return err
	}
	written, err := bundle.Written(m.runs, m.input.Bundle)
	switch {
	case err != nil:
		return err
	case written == nil && m.input.Bundle == nil && h.Input.Paths != nil && load.Observed(m.input) == nil:
		return h.fromCommits(ctx)
	case written == nil:
		h.Notes = append(h.Notes, "The objects do not say who wrote them. Export them with --show-managed-fields.")
	case m.input.Bundle != nil:
		h.now = m.input.Bundle.Manifest.Time
	}
	events, err := load.Events(m.input)
	var behind history.Set
	if m.answer != nil {
		behind = history.Behind(m.Redacted, m.basis, m.answer)
	}
	recorded := history.Recorded(redact.Rename(m.runs.Redactor, written), history.Warnings(m.runs, events), behind)
	h.Changes, h.Notes = recorded.Changes, append(h.Notes, recorded.Notes...)
	return err
}

func (h *historian) fromBundles(ctx context.Context, paths []string) error {
	var revisions []*history.Revision
	for _, path := range paths {
		m, err := h.look(ctx, []string{path})
		if err != nil {
			return err
		}
		if m.input.Bundle == nil {
			return fmt.Errorf("%s: it is not a kicdump bundle; move it out of the folder", path)
		}
		revision := &history.Revision{Name: filepath.Base(path), Time: m.input.Bundle.Manifest.Time}
		revision.Take(m.runs, m.basis, m.answer)
		revisions = append(revisions, revision)
	}
	slices.SortStableFunc(revisions, func(a, b *history.Revision) int { return a.Time.Compare(b.Time) })
	for i, revision := range revisions[1:] {
		h.Changes = append(h.Changes, revision.Since(revisions[i])...)
	}
	h.Notes = append(h.Notes, "Each time is that of the first bundle with the change. "+
		"kicdump history -f on that bundle says who made it.")
	return nil
}

// mostCommits bounds the time that a history takes, since each commit is translated.
const mostCommits = 100

func (h *historian) fromCommits(ctx context.Context) error {
	commits, err := revision.Log(ctx, h.Input.Paths[0], mostCommits+1)
	if err != nil {
		return fmt.Errorf("the objects have no history, unless they are in a Git repository, "+
			"or are exported with --show-managed-fields: %w", err)
	}
	h.Hooks.Warn, h.Input.Reader.Warn = func(string) {}, nil // What was wrong long ago is no news.
	var later *history.Revision
	for i, commit := range commits {
		this, err := h.atCommit(ctx, commit)
		if err != nil {
			h.Notes = append(h.Notes,
				fmt.Sprintf("Commit %.12s could not be read, so its changes count for the next.", commit.ID))
			continue
		}
		if later != nil {
			h.Changes = append(h.Changes, later.Since(this)...)
		}
		if later = this; commit.Time.Before(h.start()) {
			return ctx.Err()
		}
		if i == mostCommits {
			h.Notes = append(h.Notes, fmt.Sprintf("Only the last %d commits were read.", mostCommits))
			return ctx.Err()
		}
	}
	if later != nil {
		h.Changes = append(h.Changes, later.Since(&history.Revision{})...)
	}
	return ctx.Err()
}

func (h *historian) atCommit(ctx context.Context, commit revision.Commit) (_ *history.Revision, err error) {
	checkout, err := revision.CheckOut(ctx, h.Input.Paths[0], commit.ID)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, checkout.Close()) }()
	var paths []string
	for _, path := range h.Input.Paths {
		if twin, isInRepository := checkout.Twin(path); !isInRepository {
			paths = append(paths, path)
		} else if _, err := os.Stat(twin); err == nil {
			paths = append(paths, twin)
		}
	}
	at := &history.Revision{Name: commit.ID[:12], Author: commit.Author, Time: commit.Time}
	if paths == nil {
		return at, nil
	}
	m, err := h.look(ctx, paths)
	if errors.Is(err, read.ErrNoObjects) {
		return at, nil
	}
	if err == nil {
		at.Take(m.runs, m.basis, m.answer)
	}
	return at, err
}
