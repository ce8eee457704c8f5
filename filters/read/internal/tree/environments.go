package tree

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// An Environment is what a tree deploys to one cluster.
type Environment struct {
	Deployment
	// Name is a word such as prod, or the path of an overlay. It is empty where there is no choice.
	Name string
	// Beside are objects of the tree that are no part of it, and that could be deployed with it.
	Beside []object.Ref

	// Read holds the names of the files and charts that have a part in any environment.
	Read    map[string]bool
	outputs map[string][]*File
	members []*unit
}

// IsDeployed reports whether kustomize, Flux or Argo CD has a part in it.
func (e Environment) IsDeployed() bool {
	isDeployed := func(u *unit) bool { return u.isOverlay || len(u.reached) > 0 }
	return slices.ContainsFunc(e.members, isDeployed)
}

// Environments returns one at least, or an error for a tree that is past a limit.
func Environments(files []*File, options Options) ([]Environment, error) {
	t := newTree(files, options)
	units := t.deployedUnits()
	loose, plain := t.loose(units)
	units = append(units, plain...)
	rivals := rivalsAmong(units)

	var common []*unit
	var environments []Environment
	for _, u := range units {
		if len(rivals[u]) == 0 && !hasSibling(u, units) {
			common = append(common, u)
		} else {
			environments = join(environments, u, rivals[u])
		}
	}
	environments = thatMatter(environments, slices.Concat(units, []*unit{{Deployment: loose}}))
	for i := range environments {
		e := &environments[i]
		e.members = slices.Concat(common, e.members)
		e.add(loose)
		for _, u := range e.members {
			e.add(u.Deployment)
		}
		t.installAll(e)
		e.Beside = beside(e.members, units, rivals)
	}
	if t.pastLimit != nil {
		return nil, t.pastLimit
	}
	read := t.read()
	for i := range environments {
		environments[i].outputs, environments[i].Read = t.outputs, read
	}
	slices.SortFunc(environments, func(a, b Environment) int { return cmp.Compare(a.Name, b.Name) })
	return distinct(environments), nil
}

// distinct drops an environment that is only another way to deploy the same.
func distinct(environments []Environment) []Environment {
	if len(environments) == 1 {
		return environments
	}
	seen := map[[sha256.Size]byte]bool{}
	return slices.DeleteFunc(environments, func(e Environment) bool {
		var texts []string
		for _, d := range e.Documents {
			texts = append(texts, fmt.Sprint(d.Ref, string(d.JSON), d.Variables))
		}
		for _, o := range e.Omitted {
			texts = append(texts, fmt.Sprint(o.What, o.Name, o.Namespace, o.Problem))
		}
		digest := sha256.Sum256(fmt.Append(nil, slices.Compact(slices.Sorted(slices.Values(texts)))))
		isRepeat := seen[digest]
		seen[digest] = true
		return isRepeat && strings.Contains(e.Name, "#")
	})
}

// environmentOf finds the name of an environment in a path: prod in clusters/prod/apps.yaml, or in apps/prod.
func environmentOf(name, root string) string {
	steps := strings.Split(strings.TrimPrefix(name, root), "/")
	if isYAML(name) || path.Ext(name) == ".json" {
		steps = steps[:len(steps)-1]
	}
	for i, step := range steps {
		isListed := i > 0 && endsIn(steps[i-1], "overlays clusters environments envs env") && step != "base"
		if isListed || endsIn(step, "dev development stage staging prod production qa uat") {
			return step
		}
	}
	return ""
}

// endsIn reports whether the last word of a name, as in aws-dev, is one of some.
func endsIn(name, words string) bool {
	return slices.Contains(strings.Fields(words), name[strings.LastIndex(name, "-")+1:])
}

func (u *unit) environment() string { return cmp.Or(u.named, environmentOf(u.place, u.root)) }

// hasSibling reports whether a unit is for one environment, and the tree has another.
// Plain folders may well be for one cluster, and are kept apart only if they clash.
func hasSibling(u *unit, units []*unit) bool {
	isSibling := func(other *unit) bool {
		return other.environment() != "" && other.environment() != u.environment() && !other.isPlain
	}
	return u.environment() != "" && slices.ContainsFunc(units, isSibling)
}

// claims lists what a unit defines. Two units with one claim are alternatives.
func (u *unit) claims() (claims []string) {
	for _, d := range u.Documents {
		if d.Ref.Kind == "Namespace" {
			continue
		}
		if !d.isRendered || u.isGuessed { // One chart may have several releases.
			claims = append(claims, fmt.Sprint(d.home, ":", d.Source.Line))
		}
		if pipeline.KindNamed(d.Ref.Kind) != nil {
			claims = append(claims, d.Ref.String())
		}
		if (u.isOverlay || u.isGuessed) && IsRouting(d.Ref.Kind) { // A copy differs in its namespace.
			claims = append(claims, d.Ref.Kind+" "+d.Ref.Name)
		}
	}
	return claims
}

func rivalsAmong(units []*unit) map[*unit]map[*unit]bool {
	claimants := map[string][]*unit{}
	rivals := map[*unit]map[*unit]bool{}
	for _, u := range units {
		rivals[u] = map[*unit]bool{}
		for _, claim := range slices.Compact(slices.Sorted(slices.Values(u.claims()))) {
			for _, other := range claimants[claim] {
				if u.start != u.root || other.start != other.root || u.isGuessed { // Named overlays go together.
					rivals[u][other], rivals[other][u] = true, true
				}
			}
			claimants[claim] = append(claimants[claim], u)
		}
	}
	return rivals
}

// join adds a unit to the environment that its path names, unless a rival is there. Then it goes by its own path.
func join(environments []Environment, u *unit, rivals map[*unit]bool) []Environment {
	own := cmp.Or(strings.Trim(strings.TrimPrefix(u.place, u.root), "/"), ".")
	for attempt := 0; ; attempt++ {
		name := own
		if attempt == 0 {
			name = cmp.Or(u.environment(), own)
		} else if attempt > 1 {
			name = fmt.Sprint(own, "#", attempt)
		}
		i := slices.IndexFunc(environments, func(e Environment) bool { return e.Name == name })
		if i < 0 {
			return append(environments, Environment{Name: name, members: []*unit{u}})
		}
		if !slices.ContainsFunc(environments[i].members, func(member *unit) bool { return rivals[member] }) {
			environments[i].members = append(environments[i].members, u)
			return environments
		}
	}
}

// thatMatter drops the environments that add nothing which could bear on a gateway, such as the variants of a database.
// If that is all of them, one stays, and needs no name.
func thatMatter(environments []Environment, units []*unit) []Environment {
	if len(environments) == 0 {
		return []Environment{{}}
	}
	named := namesIn(units)
	bears := func(d Document) bool {
		isUsed := named[d.Ref.Name] && (d.Ref.Kind == "Service" || d.Ref.Kind == "Secret")
		return isUsed || IsRouting(d.Ref.Kind) || d.Opaque() != nil || bytes.Contains(d.JSON, []byte("konghq.com"))
	}
	matters := func(u *unit) bool { return len(u.Omitted) > 0 || slices.ContainsFunc(u.Documents, bears) }
	isIdle := func(e Environment) bool { return !slices.ContainsFunc(e.members, matters) }
	kept := slices.DeleteFunc(slices.Clone(environments), isIdle)
	switch {
	case len(kept) == 0:
		return []Environment{{members: environments[0].members}}
	case !slices.ContainsFunc(kept, Environment.hasObjects): // The tree would seem to hold nothing.
		return environments
	}
	return kept
}

func (e Environment) hasObjects() bool {
	return slices.ContainsFunc(e.members, func(u *unit) bool { return len(u.Documents) > 0 })
}

// namesIn holds all text of the routing objects that could be the name of another.
func namesIn(units []*unit) map[string]bool {
	names := map[string]bool{}
	for _, u := range units {
		for _, d := range u.Documents {
			if !IsRouting(d.Ref.Kind) {
				continue
			}
			for text := range strings.SplitSeq(string(d.JSON), `"`) {
				names[text] = true
			}
		}
	}
	return names
}

func beside(members, units []*unit, rivals map[*unit]map[*unit]bool) (refs []object.Ref) {
	for _, u := range units {
		if slices.ContainsFunc(members, func(member *unit) bool { return member == u || rivals[u][member] }) {
			continue
		}
		for _, document := range u.Documents {
			refs = append(refs, document.Ref)
		}
	}
	return refs
}
