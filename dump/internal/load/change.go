package load

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/filters"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// This file is about manifests that are judged as a change of earlier ones.

var (
	// NotChecked is for a changed file that was not read.
	NotChecked = pipeline.Define(pipeline.Code{
		Name: "not-checked", Severity: pipeline.Dropped, Traits: pipeline.AboutFiles | pipeline.HidesChanges,
		Doubt: "what the files that were not checked change",
		Doc:   "A change is in a file that kicdump did not read. It is a warning if the file does not mention Kong.",
		Hint: "Render it with its own tool, and add the output with another -f. " +
			"Or accept it under ignore in .kicdump.yaml, with its file and a reason.",
	})
	environmentGone = pipeline.Define(pipeline.Code{
		Name: "environment-gone", Severity: pipeline.Warning, Traits: pipeline.AboutFiles | pipeline.HidesChanges,
		Doc:  "A change removes an environment that had routes.",
		Hint: "Whatever deploys it with pruning will delete those routes.",
	})
	checkChanged = pipeline.Define(pipeline.Code{
		Name: "check-changed", Severity: pipeline.Warning, Traits: pipeline.AboutFiles | pipeline.HidesChanges,
		Doc:  "A change edits the settings file or a routing test, and so its own check.",
		Hint: "Review that edit. check also judges the change under the earlier settings.",
	})
)

// changedBetween lists the files that differ between two folders.
func changedBetween(folder, earlier string) (changed []read.ChangedFile) {
	seen := map[string]bool{}
	for _, root := range []string{folder, earlier} {
		// What cannot be listed has been reported by the reader.
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == ".git" && entry.IsDir() {
				return fs.SkipDir
			}
			if !entry.Type().IsRegular() || seen[name] {
				return nil
			}
			seen[name] = true
			is, was := filepath.Join(folder, name), filepath.Join(earlier, name)
			file := read.Changed(is, was, name)
			if !bytes.Equal(file.Texts[0], file.Texts[1]) || sizeOf(is) != sizeOf(was) {
				changed = append(changed, file)
			}
			return nil
		})
	}
	return changed
}

func sizeOf(path string) int64 {
	if info, err := os.Lstat(path); err == nil {
		return info.Size()
	}
	return -1
}

// judgeChange gives the pass a finding for each part of a change that translation would not show.
func (l *Loaded) judgeChange(saved *saved, before *pipeline.Pass) {
	pass := l.Pass
	if edit := saved.settings; edit != nil {
		finding := pass.Report(checkChanged, object.Place{}, "the settings file %s", strings.Join(edit.Changes, "; "))
		finding.File, finding.Line = edit.File, 1
	}
	if l.input.Reader.Environment == "" {
		for _, gone := range saved.unpaired(l.siblings()) {
			pass.Report(environmentGone, object.Place{}, "the environment %s is gone", gone.Repository.Environment).
				Involve(routingOf(gone)...)
		}
	}
	l.accountForFiles(saved)
	accountForSources(pass, before)
	failNewlyHidden(pass, before)
}

func (l *Loaded) siblings() []*pipeline.Pass {
	if l.environments == nil {
		return []*pipeline.Pass{l.Pass}
	}
	return l.environments
}

func routingOf(pass *pipeline.Pass) (refs []object.Ref) {
	for _, o := range pass.Objects.All() {
		if ref := object.RefOf(o); read.IsRouting(ref.Kind) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// accountForFiles finds each changed file to be read, to be of no concern to Kong, or to be not checked.
func (l *Loaded) accountForFiles(saved *saved) {
	unread := map[string]int{}
	for _, pass := range slices.Concat(l.siblings(), saved.environments) {
		maps.Copy(unread, ptr.Deref(pass.Repository, pipeline.Repository{}).Unread)
	}
	for _, file := range saved.changed {
		hasRead := func(pass *pipeline.Pass) bool { return pass.Repository.HasRead(file.Name) }
		// One that is gone, or that is read no more, shows by the objects that are gone with it.
		isRead := slices.ContainsFunc(l.siblings(), hasRead) ||
			file.Texts[0] == nil && slices.ContainsFunc(saved.environments, hasRead)
		var finding *pipeline.Finding
		switch what := l.input.Reader.Unchecked(file, l.input.Paths[0], unread); {
		case isRead, strings.HasPrefix(path.Base(file.Name), ".kicdump."):
			continue
		case file.IsRoutingTest() && file.Texts[1] != nil:
			finding = l.Pass.Report(checkChanged, object.Place{}, "the routing tests in %s change", file.Name).
				Suggest("Review that edit: a test that is gone or loosened passes.")
		case what == "" || file.IsRoutingTest():
			continue
		default:
			finding = l.Pass.Report(NotChecked, object.Place{}, "%s changes, and is a %s", file.Name, what)
			if !file.MentionsKong() && !slices.ContainsFunc(saved.environments, hasRead) {
				finding.Severity = pipeline.Warning
			}
		}
		finding.File, finding.Line = file.Name, 1
	}
}

// accountForSources finds the changes to what is deployed from elsewhere, such as the values of a remote chart.
func accountForSources(pass, before *pipeline.Pass) {
	is := ptr.Deref(pass.Repository, pipeline.Repository{})
	was := ptr.Deref(before.Repository, pipeline.Repository{})
	report := func(sources []pipeline.Source, others pipeline.Repository, verb string) {
		for _, source := range sources {
			isSame := func(other pipeline.Source) bool { return other.Digest == source.Digest }
			isNamesake := func(other pipeline.Source) bool { return other.Name == source.Name }
			if slices.ContainsFunc(others.Sources, isSame) || slices.ContainsFunc(is.Rendered, isNamesake) ||
				verb == "is gone" && slices.ContainsFunc(others.Sources, isNamesake) {
				continue
			}
			finding := pass.Report(NotChecked, object.Place{}, "the %s %s %s, and was not read",
				source.What, source.Name, verb)
			finding.File, finding.Line = source.File, max(1, source.Line)
			if !source.MentionsKong {
				finding.Severity = pipeline.Warning
			}
		}
	}
	report(is.Sources, was, "changes")
	report(was.Sources, is, "is gone")
}

// failNewlyHidden fails a change that breaks a build which had routes, or that gives a route a namesake.
// By itself, either could be an old experiment.
func failNewlyHidden(pass, before *pipeline.Pass) {
	isGone := func(ref object.Ref) bool { return pass.Objects.Find(ref) == nil }
	losesRoutes := slices.ContainsFunc(routingOf(before), isGone)
	marked := verdict.Compare(before.Findings(), pass.Findings())
	findings := verdict.With(verdict.Unchanged, marked)
	for _, f := range verdict.With(verdict.New, marked) {
		if f.Is(filters.FileBroken) && losesRoutes || f.Is(filters.ObjectRepeated) && read.IsRouting(f.Subject().Kind) {
			f.Severity = pipeline.Dropped
		}
		findings = append(findings, f)
	}
	pass.SetFindings(findings)
}

// Touched lists the files that a change adds, edits or deletes, if those are known.
func Touched(g *LastGood) []string { return g.touched }

// UnderEarlierSettings is the input as the baseline's settings file has it read. It is nil if that is the same.
func UnderEarlierSettings(l *Loaded) *Input {
	if !l.input.namesFiles() {
		return nil
	}
	saved, _ := l.saved() // A failure has been reported.
	if saved == nil || saved.settings == nil {
		return nil
	}
	return &saved.settings.Input
}
