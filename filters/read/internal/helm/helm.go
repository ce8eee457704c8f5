// Package helm renders charts from memory with Helm's own engine. A chart gets no network, cluster, clock or chance.
package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/kicdump/kicdump/pipeline"
)

// Files are those of a chart, by their paths in it.
type Files map[string][]byte

// Unpack opens a packaged chart, within Helm's limits on size. It is nil for anything else.
func Unpack(packaged []byte) Files {
	members, err := archive.LoadArchiveFiles(bytes.NewReader(packaged))
	if err != nil {
		return nil
	}
	files := Files{}
	for _, member := range members {
		files[member.Name] = member.Data
	}
	return files
}

// A Release is what a chart is installed with.
type Release struct {
	Name, Namespace string
	Values          Values
	// IsOffline is set if it is rendered with no cluster to ask for its kinds. Those are then only the APIVersions.
	IsOffline   bool
	APIVersions []string
}

// An Output is what one template gives.
type Output struct {
	// Name has the chart's own in front. Template is the very slice that the chart's files have.
	Name     string
	Template []byte
	Text     string
	// Again is the text with other random values, if the chart asks for any.
	Again string
	// Lacking is set for a dependency that the chart does not have. Text is then its values, as JSON.
	Lacking *chart.Dependency
}

// A Failure is why a chart does not render. Helm's own message is dropped, since it may quote values.
type Failure struct {
	Problem string
	// Template and Line are set if the place is known.
	Template []byte
	Line     int
	// MayNeedValues is set if other values could mend it, and IsPartial if a cluster or a lacking dependency could.
	MayNeedValues, IsPartial bool
}

func (f *Failure) Error() string { return f.Problem }

// Render gives the output in the order of the templates' names. The error is a [*Failure] or [ErrTooLarge].
func Render(files Files, release Release) ([]Output, error) {
	return limited(func() ([]Output, error) {
		first, second := &chance{letter: "a"}, &chance{letter: "b"}
		outputs, err := render(files, release, first)
		if err == nil && first.wasTaken {
			again, _ := render(files, release, second) // Without it, the first values stay.
			for i := range min(len(outputs), len(again)) {
				outputs[i].Again = again[i].Text
			}
		}
		return outputs, err
	})
}

func render(files Files, release Release, random *chance) ([]Output, error) {
	var buffered []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		buffered = append(buffered, &archive.BufferedFile{Name: name, Data: files[name]})
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, &Failure{Problem: "a Chart.yaml, a values.yaml or a packaged dependency of it is not valid"}
	}
	lacking := standIn(loaded)
	err = chartutil.ProcessDependencies(loaded, release.Values)
	options := common.ReleaseOptions{Name: release.Name, Namespace: release.Namespace, Revision: 1, IsInstall: true}
	const skipSchema = true // One may refer to a URL.
	values, valuesErr := commonutil.ToRenderValuesWithSchemaValidation(
		loaded, release.Values, options, release.capabilities(), skipSchema)
	if cmp.Or(err, valuesErr) != nil {
		return nil, &Failure{Problem: "its values do not fit its dependencies", MayNeedValues: true}
	}
	templates := templatesOf(loaded)
	renderer := engine.Engine{CustomTemplateFuncs: inertFuncs(random)}
	texts, err := renderer.RenderWithContext(context.Background(), loaded, values) // Only lookup would use it.
	if err != nil {
		return nil, explain(err, templates, len(lacking) > 0)
	}
	var outputs []Output
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if !strings.HasSuffix(name, "NOTES.txt") && strings.TrimSpace(texts[name]) != "" {
			outputs = append(outputs, Output{
				Name: name, Template: templates[name], Text: texts[name], Lacking: lacking[path.Base(name)],
			})
		}
	}
	return outputs, nil
}

// standIn gives a chart an empty one for each dependency that it lacks, so that Helm works out whether that is enabled
// and with which values. It returns them by the name of their one template.
func standIn(parent *chart.Chart) map[string]*chart.Dependency {
	lacking := map[string]*chart.Dependency{}
	for _, child := range parent.Dependencies() {
		maps.Copy(lacking, standIn(child))
	}
	present := slices.Clone(parent.Dependencies())
	for i, dependency := range parent.Metadata.Dependencies {
		if slices.ContainsFunc(present, func(c *chart.Chart) bool { return c.Name() == dependency.Name }) {
			continue
		}
		name := "lacking-" + parent.Name() + strconv.Itoa(i)
		lacking[name] = new(*dependency)
		dependency.Version = "0.0." + strconv.Itoa(i)
		parent.AddDependency(&chart.Chart{
			Metadata:  &chart.Metadata{Name: dependency.Name, Version: dependency.Version},
			Templates: []*common.File{{Name: "templates/" + name, Data: []byte("{{ toJson .Values }}")}},
		})
	}
	return lacking
}

func templatesOf(c *chart.Chart) map[string][]byte {
	templates := map[string][]byte{}
	for _, template := range c.Templates {
		templates[path.Join(c.ChartFullPath(), template.Name)] = template.Data
	}
	for _, child := range c.Dependencies() {
		maps.Copy(templates, templatesOf(child))
	}
	return templates
}

// capabilities are those of a current cluster that has the kinds which the controller reads.
func (r Release) capabilities() *common.Capabilities {
	c := common.DefaultCapabilities.Copy()
	c.KubeVersion = common.KubeVersion{Version: "v1.34.0", Major: "1", Minor: "34"}
	c.APIVersions = slices.Concat(c.APIVersions, r.APIVersions)
	if r.IsOffline {
		return c
	}
	c.APIVersions = slices.DeleteFunc(c.APIVersions, regexp.MustCompile(`v\d(alpha|beta)`).MatchString)
	for _, kind := range pipeline.Kinds() {
		for _, version := range kind.Versions {
			group := path.Join(kind.Group, version)
			c.APIVersions = append(c.APIVersions, group, group+"/"+kind.Name)
		}
	}
	return c
}

func explain(err error, templates map[string][]byte, lacksDependency bool) error {
	message := err.Error()
	if strings.Contains(message, ErrTooLarge.Error()) {
		return ErrTooLarge
	}
	failure := &Failure{Problem: "a template fails with these values", MayNeedValues: true}
	switch {
	case strings.HasPrefix(message, "parse error"):
		failure.Problem, failure.MayNeedValues = "a template does not parse", false
	case strings.Contains(message, "no template "), strings.Contains(message, "not defined"):
		failure.Problem, failure.MayNeedValues = "a template includes one that is not defined", false
		failure.IsPartial = lacksDependency
	case strings.HasPrefix(message, "execution error at"):
		failure.Problem = "a template requires a value, or refuses one"
	}
	if place := regexp.MustCompile(`([^\s(]+/templates/[^\s:]+):(\d+)`).FindStringSubmatch(message); place != nil {
		failure.Template = templates[place[1]]
		failure.Line, _ = strconv.Atoi(place[2]) // It is digits.
	}
	asksCluster := regexp.MustCompile(`\blookup\b|\.Capabilities\b`).Match(failure.Template)
	failure.IsPartial = failure.IsPartial || failure.MayNeedValues && (asksCluster || lacksDependency)
	return failure
}

// AsFailure gives nil for any other error.
func AsFailure(err error) *Failure {
	failure, _ := errors.AsType[*Failure](err)
	return failure
}
