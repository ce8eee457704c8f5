package help

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/pipeline"
)

// DidYouMean offers the choice that a word nearly is, or else other advice.
func DidYouMean(word string, choices []string, otherwise string) string {
	if near := pipeline.NearMiss(word, choices); near != "" {
		return "did you mean " + near + "?"
	}
	return otherwise
}

// NoArgs is for a command that takes only flags.
func NoArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments; a file goes after -f", cmd.Name())
	}
	return nil
}

// ArgsBetween is for a command whose usage line shows its arguments.
func ArgsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func seeHelp(cmd *cobra.Command) string { return "see " + cmd.CommandPath() + " --help" }

// knownCommand keeps to one line, which cobra's own message does not.
func knownCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range parent.Commands() {
		names = append(names, command.Name())
	}
	return fmt.Errorf("there is no such command; %s", DidYouMean(args[0], names, seeHelp(parent)))
}

// checkCobrasCommands makes help and completion refuse a word that they do not know.
func checkCobrasCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				found, rest, _ := root.Find(args) // It fails only for a root that does not check its own arguments.
				return knownCommand(found, rest)
			}
		case "completion":
			cmd.Args = knownCommand
			cmd.RunE = show
			for _, shell := range cmd.Commands() {
				shell.Args = ArgsBetween(0, 0)
			}
		}
	}
}

// flagError words a mistake in the flags without any value, which may be a key that was pasted in the wrong place.
func flagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cause := invalid.Unwrap().Error()
		if strings.Contains(cause, `"`) {
			cause = "its value is not valid"
		}
		return fmt.Errorf("--%s: %s; %s", invalid.GetFlag().Name, cause, seeHelp(cmd))
	}
	if _, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("%w; %s", err, seeHelp(cmd))
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || !regexp.MustCompile(`^[a-z][a-z0-9-]*$`).MatchString(unknown.GetSpecifiedName()) {
		return fmt.Errorf("a flag is not known; %s", seeHelp(cmd))
	}
	name := unknown.GetSpecifiedName()
	if unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("there is no flag -%s; %s", name, seeHelp(cmd))
	}
	if meant := meantFlag(cmd, name); meant != "" {
		return fmt.Errorf("there is no flag --%s; did you mean --%s?", name, meant)
	}
	return fmt.Errorf("there is no flag --%s; %s", name, seeHelp(cmd))
}

// meantFlag finds the flag that a name misspells or begins.
func meantFlag(cmd *cobra.Command, name string) string {
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if near := pipeline.NearMiss(name, names); near != "" {
		return near
	}
	if i := slices.IndexFunc(names, func(whole string) bool { return strings.HasPrefix(whole, name) }); i >= 0 {
		return names[i]
	}
	return ""
}
