package flags

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/help"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/filters/read"
	"github.com/kicdump/kicdump/pipeline"
)

const configName = ".kicdump.yaml"

// A Config is a settings file. A stranger's pull request may edit it, so nothing in it can make kicdump contact
// an address, use a key, show a secret or write a file.
type Config struct {
	Path    string
	Ignores []dump.Ignore

	settings  []dump.Setting
	namespace string
	exclude   []string
	elsewhere []pipeline.Pattern
	// releases have their paths as written, which is from folder. For a baseline, that is the input's own.
	folder   string
	releases []read.Release
	// releaseLines has the line of each.
	releaseLines []int
}

// findConfig returns nil if there is none. It looks in the first path's folder and above, up to the root of its
// Git repository or else the working folder, and then in that. twin gives the folder to look in for each of those.
func findConfig(given string, paths []string, twin func(folder string) string) (*Config, error) {
	switch {
	case given == "none", given == "" && len(paths) == 0:
		return nil, nil
	case given != "":
		folder := twin(filepath.Dir(given))
		if path := filepath.Join(folder, filepath.Base(given)); folder == filepath.Dir(given) || exists(path) {
			return readConfig(path, filepath.Dir(given))
		}
		return nil, nil
	}
	for _, folder := range append(foldersAbove(paths[0]), ".") {
		path := filepath.Join(twin(folder), configName)
		if other := strings.TrimSuffix(path, "yaml") + "yml"; exists(other) && exists(path) {
			return nil, fmt.Errorf("%s: %s is beside it; keep only one", path, filepath.Base(other))
		} else if exists(other) {
			path = other
		}
		if exists(path) {
			if err := read.CheckLink(path); err != nil {
				return nil, err
			}
			return readConfig(path, folder)
		}
	}
	return nil, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func foldersAbove(path string) (folders []string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		path = filepath.Dir(path)
	}
	for ; ; path = filepath.Join(path, "..") {
		folders = append(folders, path)
		if exists(filepath.Join(path, ".git")) {
			return folders
		}
		if full, err := filepath.Abs(path); err != nil || full == filepath.Dir(full) {
			break
		}
	}
	// With no repository to keep to, a file above the working folder could be anyone's.
	return append(folders[:1], slices.DeleteFunc(folders[1:], func(f string) bool { return !filepath.IsLocal(f) })...)
}

// A mistake is at a line of the file. It quotes no value, since the file could be a link to any other.
type mistake struct {
	line    int
	problem string
}

func (m mistake) Error() string { return fmt.Sprintf("%d: %s", m.line, m.problem) }

func readConfig(path, folder string) (*Config, error) {
	text, err := read.Text(path)
	if err != nil {
		return nil, err
	}
	if _, err := (read.File{Name: path, Data: []byte(text)}).JSON(); err != nil {
		return nil, err
	}
	var document yamlv3.Node
	if err := yamlv3.Unmarshal([]byte(text), &document); err != nil {
		return nil, fmt.Errorf("%s: it is not one YAML document", path)
	}
	c := &Config{Path: path, folder: folder}
	for _, root := range document.Content {
		if err := eachPair(root, c.take); err != nil {
			return nil, fmt.Errorf("%s:%w", path, err)
		}
	}
	return c, nil
}

func eachPair(mapping *yamlv3.Node, take func(key string, value *yamlv3.Node) error) error {
	if mapping.Kind != yamlv3.MappingNode && mapping.Tag != "!!null" {
		return mistake{mapping.Line, "this must be a map"}
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if err := take(pair[0].Value, resolved(pair[1])); err != nil {
			return at(pair[0], err)
		}
	}
	return nil
}

// eachItem takes a single value for a list of one.
func eachItem(list *yamlv3.Node, take func(item *yamlv3.Node) error) error {
	items := list.Content
	if list.Kind != yamlv3.SequenceNode && list.Tag != "!!null" {
		items = []*yamlv3.Node{list}
	}
	for _, item := range items {
		if err := take(resolved(item)); err != nil {
			return at(item, err)
		}
	}
	return nil
}

func resolved(node *yamlv3.Node) *yamlv3.Node { return cmp.Or(node.Alias, node) }

func at(node *yamlv3.Node, err error) error {
	if _, isPlaced := errors.AsType[mistake](err); isPlaced {
		return err
	}
	return mistake{node.Line, err.Error()}
}

func (c *Config) take(key string, value *yamlv3.Node) error {
	switch key {
	case "settings":
		return eachPair(value, c.takeSetting)
	case "namespace":
		c.namespace = value.Value
		if !regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(c.namespace) {
			return errors.New("namespace must be the name of a namespace")
		}
		return nil
	case "exclude":
		return eachItem(value, c.takeExclude)
	case "elsewhere":
		return eachItem(value, c.takeElsewhere)
	case "releases":
		return eachItem(value, c.takeRelease)
	case "ignore":
		return eachItem(value, c.takeIgnore)
	}
	return errors.New("the keys are settings, namespace, exclude, elsewhere, releases and ignore; pass others as flags")
}

func (c *Config) takeSetting(name string, node *yamlv3.Node) error {
	var names, values []string
	for _, option := range pipeline.Options() {
		names = append(names, option.Name)
	}
	if !slices.Contains(names, name) {
		advice := help.DidYouMean(name, names, "kicdump help settings lists them")
		return errors.New("there is no such setting; " + advice)
	}
	if node.Kind == yamlv3.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			values = append(values, pair[0].Value+"="+resolved(pair[1]).Value)
		}
	} else {
		for _, item := range node.Content {
			values = append(values, resolved(item).Value)
		}
	}
	setting := dump.Setting{Name: name, Value: cmp.Or(node.Value, strings.Join(values, ",")), Origin: configName}
	c.settings = append(c.settings, setting)
	if err := new(pipeline.DefaultSettings()).Set(name, setting.Value, ""); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (c *Config) takeExclude(item *yamlv3.Node) error {
	if _, err := filepath.Match(item.Value, ""); err != nil || item.Value == "" {
		return errors.New("exclude takes patterns such as examples or deploy/*.dev.yaml")
	}
	c.exclude = append(c.exclude, item.Value)
	return nil
}

func (c *Config) takeRelease(item *yamlv3.Node) error {
	var r read.Release
	texts := map[string]*string{
		"chart": &r.Chart, "name": &r.Name, "namespace": &r.Namespace, "environment": &r.Environment,
	}
	wrong := errors.New("a release has a chart, and perhaps a name, a namespace, values and an environment")
	err := eachPair(item, func(key string, value *yamlv3.Node) error {
		if key == "values" {
			return eachItem(value, func(file *yamlv3.Node) error {
				r.Values = append(r.Values, file.Value)
				return nil
			})
		}
		if texts[key] == nil {
			return wrong
		}
		*texts[key] = value.Value
		return nil
	})
	if err == nil && r.Chart == "" {
		return wrong
	}
	c.releases, c.releaseLines = append(c.releases, r), append(c.releaseLines, item.Line)
	return err
}

// checkCharts may be called on nil. It is not for a baseline's file, whose charts a change may remove.
func (c *Config) checkCharts() error {
	for i, r := range cmp.Or(c, &Config{}).releases {
		if !exists(filepath.Join(c.folder, r.Chart, "Chart.yaml")) {
			return fmt.Errorf("%s:%d: the chart %q has no Chart.yaml; give its folder, relative to this file",
				c.Path, c.releaseLines[i], r.Chart)
		}
	}
	return nil
}

var errNoPattern = errors.New("this must be KIND/NAMESPACE/NAME, or KIND//NAME, of a kind that the controller reads")

func (c *Config) takeElsewhere(item *yamlv3.Node) error {
	pattern, err := pipeline.ParsePattern(item.Value)
	if err != nil {
		return errNoPattern
	}
	c.elsewhere = append(c.elsewhere, pattern)
	return nil
}

func (c *Config) takeIgnore(item *yamlv3.Node) error {
	fields := map[string]string{}
	err := eachPair(item, func(key string, value *yamlv3.Node) error {
		if !slices.Contains([]string{"code", "object", "file", "reason"}, key) {
			return errors.New("an ignored finding has a code, a reason, and perhaps an object or a file")
		}
		fields[key] = value.Value
		return nil
	})
	if err != nil {
		return err
	}
	one := dump.Ignore{Source: fmt.Sprint(c.Path, ":", item.Line), Code: fields["code"], Reason: fields["reason"]}
	one.File = fields["file"]
	if err := checkCode(one.Code); err != nil {
		return err
	}
	if strings.TrimSpace(one.Reason) == "" {
		return errors.New("an ignored finding needs a reason, for whoever reads this next")
	}
	if objects, isNarrowed := fields["object"]; isNarrowed {
		pattern, err := pipeline.ParsePattern(objects)
		if err != nil {
			return errNoPattern
		}
		one.Objects = &pattern
	}
	c.Ignores = append(c.Ignores, one)
	return nil
}

// lines tells all that a file says of what is checked. It may be called on nil. Its ignores show with what they hide.
func (c *Config) lines() (lines []string) {
	c = cmp.Or(c, &Config{})
	for _, setting := range c.settings {
		lines = append(lines, setting.Name+": "+setting.Value)
	}
	if c.namespace != "" {
		lines = append(lines, "namespace: "+c.namespace)
	}
	for _, pattern := range c.exclude {
		lines = append(lines, "exclude: "+pattern)
	}
	for _, pattern := range c.elsewhere {
		lines = append(lines, "elsewhere: "+pattern.String())
	}
	for _, r := range c.releases {
		words := append([]string{r.Chart, r.Name, r.Namespace, r.Environment}, r.Values...)
		lines = append(lines, "releases: "+strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return lines
}

// changesSince reads "adds exclude: examples".
func (c *Config) changesSince(earlier *Config) (changes []string) {
	is, was := sets.New(c.lines()...), sets.New(earlier.lines()...)
	for _, line := range sets.List(is.Difference(was)) {
		changes = append(changes, "adds "+line)
	}
	for _, line := range sets.List(was.Difference(is)) {
		changes = append(changes, "removes "+line)
	}
	return changes
}

// applyTo may be called on nil.
func (c *Config) applyTo(input *dump.Input) {
	if c == nil {
		return
	}
	input.Defaults = c.settings
	input.Reader.Namespace = cmp.Or(input.Reader.Namespace, c.namespace)
	input.Reader.Exclude = slices.Concat(input.Reader.Exclude, c.exclude)
	input.Reader.Elsewhere = c.elsewhere
	for _, r := range c.releases {
		r.Chart, r.Values = filepath.Join(c.folder, r.Chart), slices.Clone(r.Values)
		for i, name := range r.Values {
			r.Values[i] = filepath.Join(c.folder, name)
		}
		input.Reader.Helm.Releases = append(input.Reader.Helm.Releases, r)
	}
}
