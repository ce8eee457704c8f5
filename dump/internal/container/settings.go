package container

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline"
)

// A Doubt is a setting of the controller's that was not taken.
type Doubt struct {
	// Flag is empty if it could be any.
	Flag string
	// Why is a sentence that has nothing from a Secret.
	Why string
}

// ApplyController sets what a controller's container sets, and returns what it had to leave as it was.
//
// Settings go into bundles and messages, so text from a Secret is not taken, unless isPublic knows the same text
// from elsewhere. isPublic may be nil. Switches and feature gates are no text.
func (c *Container) ApplyController(settings *pipeline.Settings, isPublic func(flag, text string) bool) []Doubt {
	var doubts []Doubt
	version := c.Version()
	if !strings.Contains(c.Spec.Image, "kubernetes-ingress-controller") && !strings.HasPrefix(version, "3.") {
		version = "" // A team's own image has its own tags.
	}
	// Any tag that gives a version is one that the setting takes.
	_ = settings.Set("controller-version", cmp.Or(version, "unknown"), "the controller's image")
	for _, option := range pipeline.Options() {
		if !option.Controller {
			continue
		}
		isSwitch := option.Value == ""
		flag := c.flag(option.Name, isSwitch)
		isText := !isSwitch && option.Name != "feature-gates" && flag.Text != ""
		var why string
		switch {
		case flag.Origin == "":
		case flag.Unresolved != "":
			why = "depends on " + flag.Unresolved + ", which could not be resolved"
		case flag.Secret && isText && (isPublic == nil || !isPublic(option.Name, flag.Text)):
			why = "is from a Secret, whose contents kicdump does not copy"
		case set(settings, option.Name, flag) != nil:
			why = "is not understood"
		}
		if why != "" {
			doubts = append(doubts, Doubt{option.Name, "the controller's --" + option.Name + " " + why})
		}
	}
	for _, cause := range append(c.hiddenFlags(), c.unreadEnvFrom()...) {
		doubts = append(doubts, Doubt{Why: "the controller reads settings from " + cause + ", which could not be read"})
	}
	return doubts
}

func (c *Container) unreadEnvFrom() (causes []string) {
	for _, ref := range c.unread {
		for _, from := range c.Spec.EnvFrom {
			isSecret := from.SecretRef != nil && ref.Kind == "Secret" && from.SecretRef.Name == ref.Name
			isConfigMap := from.ConfigMapRef != nil && ref.Kind == "ConfigMap" && from.ConfigMapRef.Name == ref.Name
			if isSecret || isConfigMap {
				causes = append(causes, "the "+ref.Kind+" "+ref.Name)
			}
		}
	}
	return causes
}

func set(settings *pipeline.Settings, name string, flag Flag) error {
	if name == "feature-gates" {
		flag.Text = withoutRetiredGates(flag.Text)
	}
	return settings.Set(name, flag.Text, flag.Origin)
}

// withoutRetiredGates drops the gates that only controllers before 3.4 have.
func withoutRetiredGates(gates string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(gates, ","), func(gate string) bool {
		name, _, _ := strings.Cut(gate, "=")
		return new(pipeline.DefaultSettings()).Set("feature-gates", name+"=true", "") != nil
	}), ",")
}
