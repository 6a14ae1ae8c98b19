package main

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
)

func newAgentsCommand() *cobra.Command {
	return commandGroup("agents", "Install agents, log in, and manage profiles", `  turnlog agents list
  turnlog agents install gemini
  turnlog agents login gemini
  turnlog agents add mine -- ./my-agent --acp`,
		newAgentsListCommand(), newInstallCommand(), newUninstallCommand(), newLoginCommand(), newLogoutCommand(), newProbeCommand(),
		newProfilesCommand(), newAddCommand(), newSetCommand(), newRemoveCommand(), newDefaultCommand(), newRestartCommand(), newStderrCommand())
}

func newAgentsListCommand() *cobra.Command {
	var refresh bool
	cmd := withJSON(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the agents that are here or can be installed",
		Example: "  turnlog agents list --refresh",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return askAndPresent(cmd, "ui/agents.list", params{"refresh": refresh, "env": callerEnv()}, func(out *term.Printer, entries []domain.CatalogEntry) {
				states := map[string]string{"lazy": "installable", "not_installed": "installable"}
				var rows [][]string
				for _, e := range entries {
					name, about := e.ID, e.Name+". "+cmp.Or(e.Platform.Reason, e.Description)
					if e.Source == "custom" {
						name, about = e.Name, e.Description
					}
					state := cmp.Or(states[e.InstallState], e.InstallState)
					if e.AuthState == domain.AuthNeeded {
						state = "needs login"
					}
					rows = append(rows, []string{name, state, e.Source, e.Version, about})
				}
				out.Table([]string{"AGENT", "STATE", "SOURCE", "VERSION", "ABOUT"}, rows)
			})
		},
	})
	cmd.Flags().BoolVar(&refresh, "refresh", false, "fetch the registry again first")
	return cmd
}

func newInstallCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "install ID",
		Short:   "Install an agent into the data folder, and give it a profile",
		Example: "  turnlog agents install claude",
		Args:    filledArgs(1, 1), ValidArgsFunction: firstArg(completeCatalog),
		RunE: func(cmd *cobra.Command, args []string) error {
			return askAndPresent(cmd, "ui/agents.install", params{"agentId": args[0], "env": callerEnv()}, func(out *term.Printer, e domain.CatalogEntry) {
				out.Line(term.Plain, "Installed %s. If it needs a login: turnlog agents login %s", term.OneLine(e.Name+" "+e.Version), e.ID)
			})
		},
	})
}

func newUninstallCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "uninstall ID",
		Short:   "Remove an agent that turnlog installed",
		Example: "  turnlog agents uninstall claude",
		Args:    filledArgs(1, 1), ValidArgsFunction: firstArg(completeCatalog),
		RunE: func(cmd *cobra.Command, args []string) error {
			return askAndPresent(cmd, "ui/agents.uninstall", params{"agentId": args[0], "env": callerEnv()}, func(out *term.Printer, e domain.CatalogEntry) {
				out.Line(term.Plain, "Uninstalled %s.", e.Name)
			})
		},
	})
}

// profileCommand returns a command that calls a method about the profile that its argument names.
func profileCommand[T any](name, short, method string, describe func(out *term.Printer, name string, result T)) *cobra.Command {
	return withJSON(&cobra.Command{
		Use: name + " NAME", Short: short, Example: "  turnlog agents " + name + " claude",
		Args: filledArgs(1, 1), ValidArgsFunction: firstArg(completeProfiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := params{"profileId": args[0], "env": callerEnv()}
			return askAndPresent(cmd, method, request, func(out *term.Printer, result T) { describe(out, args[0], result) })
		},
	})
}

func newProbeCommand() *cobra.Command {
	return profileCommand("probe", "Start an agent, and say what it can do", "ui/agents.probe", func(out *term.Printer, name string, probed domain.Probed) {
		out.Line(term.Bold, "%s", describeProbe(name, probed))
		var abilities map[string]any
		_ = json.Unmarshal(probed.AgentCapabilities, &abilities, domain.Lenient)
		out.Line(term.Plain, "Capabilities: %s", cmp.Or(strings.Join(enabled("", abilities), ", "), "only the basic ones"))
		out.Line(term.Plain, "Login: %s", probed.AuthState)
		for _, method := range probed.AuthMethods {
			out.Line(term.Plain, "  %s: %s", term.OneLine(method.ID), term.OneLine(method.Name))
		}
	})
}

func describeProbe(name string, probed domain.Probed) string {
	var info struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}
	_ = json.Unmarshal(probed.AgentInfo, &info, domain.Lenient)
	return term.OneLine(fmt.Sprintf("%s %s speaks ACP version %d", cmp.Or(info.Name, name), info.Version, probed.ProtocolVersion))
}

// enabled lists the capabilities that are on, by their dotted names.
func enabled(prefix string, capabilities map[string]any) (names []string) {
	for name, value := range capabilities {
		inner, isObject := value.(map[string]any)
		switch {
		case strings.HasPrefix(name, "_"):
		case len(inner) > 0:
			names = append(names, enabled(prefix+strings.TrimSuffix(name, "Capabilities")+".", inner)...)
		case (isObject && prefix != "") || value == true:
			names = append(names, prefix+name)
		}
	}
	slices.Sort(names)
	return names
}

func newLogoutCommand() *cobra.Command {
	return profileCommand("logout", "Log an agent out, if it offers that", "ui/agents.logout", func(out *term.Printer, name string, _ any) {
		out.Line(term.Plain, "Logged out of %s. The variables in its profile stay.", name)
	})
}

func newRestartCommand() *cobra.Command {
	return profileCommand("restart", "Stop an agent's processes, and any turns on them", "ui/agents.restart", func(out *term.Printer, name string, _ any) {
		out.Line(term.Plain, "No process of %s is running now. The next prompt starts one.", name)
	})
}

func newStderrCommand() *cobra.Command {
	return profileCommand("stderr", "Print the end of what an agent wrote to stderr", "ui/agents.stderr", func(out *term.Printer, name string, tail domain.Diagnostics) {
		if tail.Stderr == "" {
			hint("%s has written nothing to stderr since the server started.", name)
		}
		out.Text(term.Plain, tail.Stderr)
		out.EndLine()
	})
}
