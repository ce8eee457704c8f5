package load

import (
	"context"
	"maps"
	"slices"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// Each is [One] for each environment of a tree: each overlay or cluster that it deploys, and in that each Gateway of
// Kong Operator. Any other input has one.
func Each(ctx context.Context, input Input, hooks Hooks) ([]*Loaded, error) {
	if len(input.Paths) == 0 || input.namesObjects() {
		return inParts(ctx, input, hooks, (*Loaded).byGateway) // A name means an object of one environment.
	}
	first, err := start(ctx, input, hooks)
	if err != nil {
		return nil, err
	}
	files, err := first.unpack(ctx)
	if err != nil {
		return nil, err
	}
	passes, err := first.input.Reader.DecodeEach(files)
	if err != nil {
		return nil, err
	}
	var all []*Loaded
	for _, pass := range passes {
		l := *first
		l.Pass, l.environments = pass, passes
		parts, err := l.finish(ctx, nil, hooks, (*Loaded).byGateway)
		if err != nil {
			return nil, err
		}
		all = append(all, parts...)
	}
	return all, nil
}

// asChangeOf returns what manifests leave open, given those that they replace. What the change deletes is missing,
// even if it was the last of its kind. What was taken to exist still is, though the change adds one of its kind.
func asChangeOf(pass, before *pipeline.Pass) *pipeline.Repository {
	now, then := pass.Repository, before.Repository
	if now == nil || now.Supplier == nil || then == nil {
		return now
	}
	// The object may have moved into what is newly left unread.
	mayHaveMoved := slices.ContainsFunc(slices.Collect(maps.Keys(now.Unread)), func(what string) bool {
		return now.Unread[what] > then.Unread[what]
	})
	changed := *now
	changed.Supplier = func(want, by object.Ref) pipeline.Supply {
		is, was := now.Supplier(want, by), pipeline.Supply{From: then.Elsewhere[want], Certainty: pipeline.Possible}
		if then.Supplier != nil {
			was = then.Supplier(want, by)
		}
		wasThere := was.Certainty == pipeline.Promised || was.From == "" && before.Objects.Find(want) != nil
		isDoubtful := is.Certainty == pipeline.Absent || is.Certainty == pipeline.Possible && !mayHaveMoved
		switch {
		case wasThere && isDoubtful:
			return pipeline.Supply{}
		case is.Certainty == pipeline.Absent && isRepointed(before, pass, by, want):
			return pipeline.Supply{}
		case is.From == "" && was.Certainty == pipeline.Absent && pass.Objects.Find(want) == nil:
			if referrer := before.Objects.Find(by); referrer != nil && refersTo(referrer, want) {
				return was
			}
		}
		return is
	}
	return &changed
}

// isRepointed reports whether a change has an object refer to an absent one, in place of one that exists.
func isRepointed(before, after *pipeline.Pass, by, want object.Ref) bool {
	was, is := before.Objects.Find(by), after.Objects.Find(by)
	if was == nil || is == nil || refersTo(was, want) {
		return false
	}
	return slices.ContainsFunc(pipeline.References(was), func(ref object.Ref) bool {
		return ref.Kind == want.Kind && before.Objects.Find(ref) != nil && !refersTo(is, ref)
	})
}

func refersTo(o object.Object, want object.Ref) bool {
	return want.Name == "" || slices.Contains(pipeline.References(o), want)
}
