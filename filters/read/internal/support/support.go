// Package support knows what troubleshoot.sh, must-gather and kubectl cluster-info dump collect from a cluster.
// What such a tool skips is unknown, not absent.
package support

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kicdump/kicdump/filters/read/internal/unpack"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

const (
	troubleshootSh  = "troubleshoot.sh"
	mustGather      = "must-gather"
	clusterInfoDump = "kubectl cluster-info dump"
)

// A Collection is what is known of how the files of one input were collected. Its zero value is for plain manifests.
type Collection struct {
	tool  string
	files map[string]bool
	// covered holds the kinds that a file speaks for, even if it lists none of them.
	covered map[string]bool
	// visited holds the namespaces that the tool looked into, and existing all that the cluster has, if it says so.
	visited  map[string]bool
	existing []gjson.Result
	// failed holds what the tool tried to list, and could not.
	failed []pipeline.Gap
}

// NewCollection starts the record for some files. The caller then passes each file to See, and their kinds to Cover.
func NewCollection(files []unpack.File) *Collection {
	c := &Collection{files: map[string]bool{}, covered: map[string]bool{}, visited: map[string]bool{}}
	for _, file := range files {
		c.files[file.Name] = true
		if isTroubleshoots(file) {
			c.tool = troubleshootSh
		}
	}
	return c
}

// IsBundle reports whether a tool collected the files.
func (c *Collection) IsBundle() bool { return c.tool != "" }

// IsCollected reports whether a file shows that it is part of a support bundle.
func IsCollected(file unpack.File) bool { return isTroubleshoots(file) || isGathered(file) }

// MayBeCollected also holds for the other files in the folder of troubleshoot.sh.
func MayBeCollected(file unpack.File) bool {
	return troubleshootFile.MatchString(file.Name) || isGathered(file)
}

var mustGatherFile = regexp.MustCompile(`(?:^|/)(?:cluster-scoped-resources|namespaces/([^/]+)/core)/`)

// isGathered tells must-gather from a repository that is laid out alike, whose objects have not been through a cluster.
func isGathered(file unpack.File) bool {
	return mustGatherFile.MatchString(file.Name) && bytes.Contains(file.Data, []byte("resourceVersion:"))
}

// See notes a file, and returns the kind that its name implies. It says to skip one that holds nothing new.
func (c *Collection) See(file unpack.File) (implied metav1.TypeMeta, skip bool) {
	if !file.IsFound || file.IsAside {
		return implied, false
	}
	if isGathered(file) {
		c.tool = cmp.Or(c.tool, mustGather)
		c.visit(mustGatherFile.FindStringSubmatch(file.Name)[1])
	}
	if c.tool == troubleshootSh {
		return c.seeTroubleshoots(file)
	}
	return implied, false
}

func (c *Collection) visit(namespace string) {
	if validation.IsDNS1123Label(namespace) == nil {
		c.visited[namespace] = true
	}
}

// Cover notes the kinds of the objects and lists in the files. Only those show the output of cluster-info dump.
func (c *Collection) Cover(kinds map[string]bool) {
	maps.Copy(c.covered, kinds)
	if c.tool == "" && c.covered["Node"] && c.covered["Event"] && c.covered["ReplicationController"] {
		c.tool = clusterInfoDump
	}
}

// Gaps lists what is unknown, given the objects that were read, and whether a Secret among them was masked.
func (c *Collection) Gaps(collected *object.Store, isMasked bool) (gaps []pipeline.Gap) {
	for _, gap := range c.failed {
		if c.covered[gap.Kind] {
			gaps = append(gaps, gap)
		}
	}
	if c.tool == clusterInfoDump {
		for _, service := range collected.OfKind("Service") {
			c.visit(service.GetNamespace())
		}
	}
	visited, reason := slices.Sorted(maps.Keys(c.visited)), "not collected by "+c.tool
	isUnvisited := func(name gjson.Result) bool { return !c.visited[name.Str] }
	visitedAll := len(c.existing) > 0 && !slices.ContainsFunc(c.existing, isUnvisited)
	for _, kind := range pipeline.Kinds() {
		switch {
		case kind.Name == "Secret" && isMasked:
			gaps = append(gaps, pipeline.Gap{Kind: kind.Name, Reason: "masked"})
		case c.tool == "":
		case !c.covered[kind.Name], kind.Name == "Namespace" && len(c.existing) == 0:
			gaps = append(gaps, pipeline.Gap{Kind: kind.Name, Reason: reason})
		case !kind.ClusterScoped && !visitedAll:
			gaps = append(gaps, pipeline.Gap{Kind: kind.Name, Except: visited, Reason: reason})
		}
	}
	return gaps
}
