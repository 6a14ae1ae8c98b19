// Command turnlog runs coding agents that speak ACP and keeps all they do in one SQLite log.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"turnlog/agents/demo"
)

// stamp is the version that `make dist` and `make install` link in.
var stamp string

func main() {
	// A closed pipe then fails a write, and the command still cleans up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	root, parsed := newRootCommand(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateFlagGroups()
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err != nil && !parsed {
		err = usageError("%v\nUsage: %s\nSee `%s --help`.", err, cmd.UseLine(), cmd.CommandPath())
	}
	os.Exit(report(err))
}

func newRootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := newServeCommand()
	root.Use, root.Short, root.Version = "turnlog", "Run coding agents and keep all they do in one log", version()
	root.Long = root.Short + ".\n\nWith no command, turnlog runs the server and opens the panel, as `turnlog serve` does."
	root.Example = `  turnlog run "Why does the build fail?"
  turnlog run --continue "Fix it"
  turnlog agents list
  turnlog search flaky test
  turnlog open`
	root.Args, root.SilenceUsage, root.SilenceErrors = knownCommand, true, true
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	root.PersistentFlags().String("data", "", "the data `folder` (default: $TURNLOG_DATA, else the platform's)")
	_ = root.MarkPersistentFlagDirname("data")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Work with agents:", newRunCommand(), newAttachCommand(), newACPCommand(), newAgentsCommand(), newPermissionsCommand())
	group("History:", newSessionsCommand(), newShowCommand(), newEventsCommand(), newSearchCommand(), newForkCommand(), newImportCommand(), newExportCommand())
	group("Look after the log:", newVerifyCommand(), newRebuildCommand(), newBackupCommand(), newDeleteCommand())
	group("Server:", newServeCommand(), newOpenCommand(), newStatusCommand(), newStopCommand(), newTokenCommand(), newDoctorCommand(), newExtensionCommand())
	root.AddCommand(&cobra.Command{
		Use: "demo-agent", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), os.Stdin, os.Stdout) },
	})
	return root
}

// commandGroup returns a command that only holds others.
func commandGroup(name, short, example string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name, Short: short, Example: example, Args: knownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(commands...)
	return group
}

func knownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("there is no command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
	}
	if prompt := strings.Join(args, " "); !cmd.HasParent() && strings.Contains(prompt, " ") {
		return fmt.Errorf("there is no command %q; a prompt goes after `turnlog run`", args[0])
	}
	return fmt.Errorf("there is no command %q", args[0])
}

func version() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
