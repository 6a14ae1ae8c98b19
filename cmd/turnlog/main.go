// Command turnlog runs coding agents that speak ACP and keeps all they do in one SQLite log.
package main

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"turnlog/agents/demo"
)

func main() {
	if err := newRootCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "turnlog:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := newServeCommand()
	root.Use, root.Short, root.Version = "turnlog", "Run coding agents and keep all they do in one log", version()
	root.SilenceUsage, root.SilenceErrors = true, true
	root.PersistentFlags().String("data", "", "the data folder (default: $TURNLOG_DATA, else the platform's)")
	root.AddCommand(newServeCommand(), newExtensionCommand(), &cobra.Command{
		Use: "demo-agent", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), os.Stdin, os.Stdout) },
	})
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
