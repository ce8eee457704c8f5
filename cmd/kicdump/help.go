package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

// Flags that many commands share are put in groups. Two of the groups are long, and have a help topic each.
const (
	groupAnnotation = "group"
	groupInput      = "Input"
	groupBaseline   = "Last good config"
	groupRedaction  = "Redaction"
	groupSettings   = "settings"
	groupCluster    = "cluster"
)

// group adds to a command the flags that register declares.
func group(cmd *cobra.Command, name string, register func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags = false
	register(flags)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{groupAnnotation: {name}} })
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(flags)
}

func flagsIn(cmd *cobra.Command, name string) string {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags = false
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if strings.Join(flag.Annotations[groupAnnotation], "") == name {
			flags.AddFlag(flag)
		}
	})
	return flags.FlagUsages()
}

func usage(cmd *cobra.Command) error {
	var text, commands strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "%s:\n%s\n\n", title, strings.TrimRight(body, "\n"))
		}
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			fmt.Fprintf(&commands, "  %-11s %s\n", sub.Name(), sub.Short)
		}
	}
	if cmd.HasAvailableSubCommands() {
		section("Usage", "  "+cmd.CommandPath()+" COMMAND [flags]")
	} else {
		section("Usage", "  "+cmd.UseLine())
	}
	name := cmd.Root().DisplayName()
	section("Examples", strings.ReplaceAll(cmd.Example, " kicdump ", " "+name+" "))
	section("Commands", commands.String())
	section("Flags", flagsIn(cmd, ""))
	for _, title := range []string{groupInput, groupBaseline, groupRedaction} {
		section(title, flagsIn(cmd, title))
	}
	section("All commands", cmd.InheritedFlags().FlagUsages())
	if flagsIn(cmd, groupSettings) != "" || !cmd.HasParent() {
		fmt.Fprintf(&text, "See \"%[1]s help settings\" for the controller's flags, and \"%[1]s help cluster\" for kubectl's.\n", name)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text.String())
	return err
}

func helpTopics() []*cobra.Command {
	sample := &cobra.Command{}
	(&input{}).register(sample)
	return []*cobra.Command{
		topic(groupSettings, "These flags say how the controller and Kong are set up. They win over what is discovered, and over a bundle's.\n\n"+flagsIn(sample, groupSettings)),
		topic(groupCluster, "With no -f, kicdump reads the cluster that kubectl would, or the one that it runs in.\n\n"+flagsIn(sample, groupCluster)),
	}
}

// topic is a command that can run, since cobra checks the arguments of no other.
func topic(name, text string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Hidden: true, Args: argsBetween(0, 0), RunE: showHelp}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), text) })
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// checkCobrasCommands makes help and completion refuse a word that they do not know.
func checkCobrasCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				found, rest, _ := root.Find(args) // It fails only for a root that does not check its own arguments.
				return unknownCommand(found, rest)
			}
		case "completion":
			cmd.Args, cmd.RunE = unknownCommand, showHelp
			for _, shell := range cmd.Commands() {
				shell.Args = argsBetween(0, 0)
			}
		}
	}
}

var flagName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// flagError words a mistake in the flags without any value, which may be a key that was pasted in the wrong place.
func flagError(cmd *cobra.Command, err error) error {
	help := fmt.Sprintf("see %s --help", cmd.CommandPath())
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cause := invalid.Unwrap().Error()
		if strings.Contains(cause, `"`) {
			cause = "its value is not valid"
		}
		return fmt.Errorf("--%s: %s; %s", invalid.GetFlag().Name, cause, help)
	}
	if _, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("%w; %s", err, help)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || !flagName.MatchString(unknown.GetSpecifiedName()) {
		return fmt.Errorf("a flag is not known; %s", help)
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	name := unknown.GetSpecifiedName()
	if unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("there is no flag -%s; %s", name, help)
	}
	if near := pipeline.NearMiss(name, names); near != "" {
		help = "did you mean --" + near + "?"
	} else if i := slices.IndexFunc(names, func(whole string) bool { return strings.HasPrefix(whole, name) }); i >= 0 {
		help = "did you mean --" + names[i] + "?"
	}
	return fmt.Errorf("there is no flag --%s; %s", name, help)
}

// unknownCommand keeps to one line, which cobra's own message does not.
func unknownCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range parent.Commands() {
		names = append(names, command.Name())
	}
	if near := pipeline.NearMiss(args[0], names); near != "" {
		return fmt.Errorf("there is no such command; did you mean %s?", near)
	}
	return fmt.Errorf("there is no such command; see %s --help", parent.CommandPath())
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments; a file goes after -f", cmd.Name())
	}
	return nil
}

func argsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("the form is: %s", cmd.UseLine())
		}
		return nil
	}
}

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return errors.New("it takes " + strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

func choiceFlag(cmd *cobra.Command, value *string, name, fallback, doc string, words ...string) {
	*value = fallback
	cmd.Flags().Var(choice{value, words}, name, doc)
	complete(cmd, name, words...)
}

func complete(cmd *cobra.Command, flag string, words ...string) {
	if err := cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err) // The flag's name is misspelt.
	}
}

func codeNames() (names []string) {
	for _, code := range dump.Codes() {
		names = append(names, code.Name)
	}
	return names
}
