package read

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kicdump/kicdump/filters/internal/admit"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/object"
)

// A collection is what another tool gathered from a cluster. What that tool skips is unknown, not absent.
type collection struct {
	// tool is empty for plain manifests.
	tool string
	// covered holds the kinds that a file speaks for, even if it lists none of them.
	covered map[string]bool
	// visited holds the namespaces that the tool looked into, and existing all that the cluster has, if it says so.
	visited  map[string]bool
	existing []gjson.Result
	masked   bool
	// failed holds what the tool tried to list, and could not.
	failed []pipeline.Gap
}

var (
	troubleshootFile = regexp.MustCompile(
		`(?:^|/)cluster-resources/(custom-resources/)?([a-z-]+)[^/]*?(?:/([^/]+))?\.(?:json|yaml)$`)
	mustGatherFile = regexp.MustCompile(`(?:^|/)(?:cluster-scoped-resources|namespaces/([^/]+)/core)/`)
)

// isCollected reports whether a file is part of a support bundle.
func isCollected(file File) bool { return isTroubleshoots(file) || isGathered(file) }

// isTroubleshoots tells the files of troubleshoot.sh from those of a repository with a folder cluster-resources.
func isTroubleshoots(file File) bool {
	m := troubleshootFile.FindStringSubmatch(file.Name)
	if m == nil || !file.IsFound || file.IsAside {
		return false
	}
	isCustom, stem := m[1] != "", m[2]
	isIndex := stem == "custom-resource-definitions" || strings.HasSuffix(stem, "-errors")
	isKind := pipeline.KindNamed(strings.ReplaceAll(stem, "-", "")) != nil
	return (isCustom || strings.HasSuffix(file.Name, ".json")) && (isIndex || isKind)
}

// isGathered tells must-gather from a repository that is laid out alike, whose objects have not been through a cluster.
func isGathered(file File) bool {
	return mustGatherFile.MatchString(file.Name) && bytes.Contains(file.Data, []byte("resourceVersion:"))
}

// see notes a file, and returns the kind that its name implies. It says to skip one that holds nothing new.
func (c *collection) see(file *File, all map[string]bool) (implied metav1.TypeMeta, skip bool) {
	if !file.IsFound || file.IsAside {
		return implied, false
	}
	if isGathered(*file) {
		c.tool = cmp.Or(c.tool, "must-gather")
		c.visit(mustGatherFile.FindStringSubmatch(file.Name)[1])
	}
	m := troubleshootFile.FindStringSubmatch(file.Name)
	if m == nil || c.tool != troubleshootSh {
		return implied, false
	}
	isCustom, stem, namespace := m[1] != "", m[2], m[3]
	c.noteIndex(stem, file.Data)
	kind := pipeline.KindNamed(strings.ReplaceAll(stem, "-", ""))
	if kind == nil || isCustom && !strings.Contains(file.Name, "/"+kind.Plural+"."+cmp.Or(kind.Group, "/")) {
		return implied, true
	}
	c.covered[kind.Name] = true
	c.visit(namespace)
	base, isYAML := strings.CutSuffix(file.Name, ".yaml")
	implied.APIVersion, implied.Kind = kind.GroupVersionKind().ToAPIVersionAndKind()
	return implied, isYAML && all[base+".json"]
}

func (c *collection) visit(namespace string) {
	if validation.IsDNS1123Label(namespace) == nil {
		c.visited[namespace] = true
	}
}

// noteIndex reads the files in which troubleshoot.sh tells how far it got.
func (c *collection) noteIndex(stem string, content []byte) {
	switch failed, isErrors := strings.CutSuffix(stem, "-errors"); {
	case isErrors:
		c.noteErrors(failed, content)
	case stem == "namespaces": // Those that it was told to collect come as an array or alone, and not as a list.
		c.existing = gjson.GetBytes(content, "items.#.metadata.name").Array()
	case stem == "custom-resource-definitions" && len(content) > 0:
		for _, kind := range pipeline.Kinds() { // Custom kinds have files only where there are objects.
			if strings.Contains(kind.Group, "konghq") || kind.Group == gatewayv1.GroupName {
				c.covered[kind.Name] = true
			}
		}
	}
}

// noteErrors reads troubleshoot.sh's STEM-errors.json: messages by namespace, by custom resource, or in a plain list.
func (c *collection) noteErrors(stem string, messages []byte) {
	for key, message := range gjson.ParseBytes(messages).ForEach {
		kind, namespace := pipeline.KindNamed(strings.ReplaceAll(stem, "-", "")), key.Str
		if stem == "custom-resources" {
			plural, group, _ := strings.Cut(key.Str, ".")
			kind, namespace = pipeline.KindNamed(plural), ""
			if kind != nil && kind.Group != group {
				continue
			}
		}
		if kind != nil && message.Str != "" && (namespace == "" || validation.IsDNS1123Label(namespace) == nil) {
			gap := pipeline.Gap{Kind: kind.Name, Namespace: namespace, Reason: "not collected by " + c.tool}
			c.failed = append(c.failed, gap)
		}
	}
}

const (
	troubleshootSh  = "troubleshoot.sh"
	clusterInfoDump = "kubectl cluster-info dump"
)

// cover notes which kinds the parts speak for.
func (c *collection) cover(parts []*part) {
	for _, p := range parts {
		c.covered[p.listed] = true
		for i := range p.objects {
			c.covered[p.objects[i].ref.Kind] = true
		}
	}
	if c.tool == "" && c.covered["Node"] && c.covered["Event"] && c.covered["ReplicationController"] {
		c.tool = clusterInfoDump
	}
}

func (c *collection) gaps(collected *object.Store) (gaps []pipeline.Gap) {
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
		case kind.Name == "Secret" && c.masked:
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

func isMask(value string) bool {
	length, isLength := strings.CutSuffix(value, " bytes long")
	return admit.IsMasked(value) || isLength && length != "" && strings.Trim(length, "0123456789") == ""
}

// withoutMasks empties the values of a Secret that a collector has masked.
func withoutMasks(secret []byte) (_ []byte, masked bool) {
	for _, value := range gjson.GetBytes(secret, "data").ForEach {
		// A mask may stand there bare.
		decoded, _ := base64.StdEncoding.DecodeString(value.Str[:min(len(value.Str), 32)])
		if isMask(value.Str) || isMask(string(decoded)) {
			secret, masked = bytes.ReplaceAll(secret, []byte(value.Raw), []byte(`""`)), true
		}
	}
	return secret, masked
}

var clusterInfoLogs = regexp.MustCompile(`(?ms)^==== START logs for .*?==== END logs for [^\n]*`)

// withoutLogs blanks the logs in the output of kubectl cluster-info dump. The other lines keep their numbers.
func withoutLogs(data []byte) []byte {
	if !bytes.Contains(data, []byte("\n==== START logs for ")) {
		return data
	}
	return clusterInfoLogs.ReplaceAllFunc(data, func(log []byte) []byte {
		return bytes.Repeat([]byte("\n"), bytes.Count(log, []byte("\n")))
	})
}
