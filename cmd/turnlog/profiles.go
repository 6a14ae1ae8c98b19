package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
)

func newProfilesCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "profiles",
		Short:   "List the profiles: the names that --agent takes",
		Example: "  turnlog agents profiles",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return askAndPresent(cmd, "ui/agents.profiles.list", params{"env": callerEnv()}, func(out *term.Printer, profiles []domain.Profile) {
				var rows [][]string
				for _, p := range profiles {
					mark := ""
					if p.Default {
						mark = "default"
					}
					runs := strings.Join(append([]string{cmp.Or(p.Cmd, p.AgentID)}, p.Args...), " ")
					rows = append(rows, []string{handle(p), mark, strings.Join(slices.Sorted(maps.Keys(p.Env)), ","), runs})
				}
				out.Table([]string{"NAME", "", "VARIABLES", "RUNS"}, rows)
			})
		},
	})
}

// profileEdit is what add and set take.
type profileEdit struct {
	env, unset         []string
	cwd, name, agentID string
}

func (e *profileEdit) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&e.env, "env", "e", nil, "set a variable, as `NAME=VALUE`; a bare NAME copies this shell's, which keeps a key off the command line")
	folderFlag(cmd, &e.cwd, "the `folder` for sessions that name none")
}

// nameThenCommand accepts NAME [-- COMMAND...].
func nameThenCommand(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); len(args) == 0 || strings.TrimSpace(args[0]) == "" || (dash != 1 && (dash >= 0 || len(args) > 1)) {
		return errors.New("give one name, and put -- before the agent's command")
	}
	return nil
}

// applyTo returns the profile with the edit made. Stored values stay empty, which keeps them.
func (e *profileEdit) applyTo(p domain.Profile, command []string) (domain.Profile, error) {
	p = p.Public()
	for _, name := range e.unset {
		if _, found := p.Env[name]; !found {
			return p, fmt.Errorf("%s has no variable %q; `turnlog agents profiles` lists them", p.Name, name)
		}
		delete(p.Env, name)
	}
	for _, variable := range e.env {
		name, value, given := strings.Cut(variable, "=")
		if !given {
			if value = os.Getenv(name); value == "" {
				return p, usageError("a bare --env NAME copies a variable of this shell, but one is not set; export it, or give NAME=VALUE")
			}
		}
		if _, stored := p.Env[name]; stored && value == "" {
			return p, usageError("%s cannot be made empty; remove it with --unset-env", name)
		}
		p.Env[name] = value
	}
	if len(command) > 0 {
		command = anchored(command)
		p.Cmd, p.Args = command[0], command[1:]
	}
	p.Name, p.DefaultCwd = cmp.Or(e.name, p.Name), cmp.Or(e.cwd, p.DefaultCwd)
	return p, nil
}

// anchored makes a command's relative paths absolute, since the agent starts in each session's own folder.
func anchored(command []string) []string {
	command = slices.Clone(command)
	for i, word := range command {
		inFolder := strings.Contains(filepath.ToSlash(word), "/")
		isPath := inFolder
		if i > 0 {
			info, err := os.Stat(word)
			isPath = err == nil && ((inFolder && strings.HasPrefix(word, ".")) || (info.Mode().IsRegular() && (inFolder || filepath.Ext(word) != "")))
		}
		if path, err := filepath.Abs(word); isPath && err == nil && !filepath.IsAbs(word) {
			command[i] = path
		}
	}
	return command
}

func patchFor(p domain.Profile) params {
	return params{"id": p.ID, "name": p.Name, "cmd": p.Cmd, "args": p.Args, "env": p.Env, "defaultCwd": p.DefaultCwd, "callerEnv": callerEnv()}
}

func newAddCommand() *cobra.Command {
	var edit profileEdit
	cmd := withJSON(&cobra.Command{
		Use:   "add NAME -- COMMAND...",
		Short: "Make a profile for any command that speaks ACP",
		Example: `  turnlog agents add mine -- node ./agent.js --acp
  turnlog agents add work --from claude --env ANTHROPIC_API_KEY`,
		Args: nameThenCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			name, command := args[0], args[1:]
			if (len(command) > 0) == (edit.agentID != "") {
				return usageError("give either the agent's command after --, or --from with an id that `turnlog agents list` shows")
			}
			profile := domain.Profile{Name: name, AgentID: edit.agentID}
			if existing, err := findProfile(cmd, name); err == nil {
				// A known agent's profile would hide a new one of the same name, so it takes the command.
				if existing.Custom || existing.ID != existing.AgentID || len(command) == 0 {
					return fmt.Errorf("there is a profile %q already; choose another name, or change that one with `turnlog agents set`", handle(existing))
				}
				profile = existing
			}
			profile, err := edit.applyTo(profile, command)
			if err != nil {
				return err
			}
			method, request := "ui/agents.create_profile", any(profile)
			if profile.ID != "" {
				method, request = "ui/agents.update_profile", patchFor(profile)
			}
			return askAndPresent(cmd, method, request, func(out *term.Printer, p domain.Profile) {
				if p.Default {
					out.Line(term.Plain, "Added %s, as the default agent.", handle(p))
				} else {
					out.Line(term.Plain, "Added %s. Choose it with --agent, or with `turnlog agents default`.", handle(p))
				}
			})
		},
	})
	edit.addFlags(cmd)
	cmd.Flags().StringVar(&edit.agentID, "from", "", "run the listed agent with this `id`, in place of a command")
	_ = cmd.RegisterFlagCompletionFunc("from", completeCatalog)
	return cmd
}

func newSetCommand() *cobra.Command {
	var edit profileEdit
	cmd := withJSON(&cobra.Command{
		Use:     "set NAME [-- COMMAND...]",
		Aliases: []string{"edit"},
		Short:   "Change a profile",
		Example: `  turnlog agents set gemini --env GEMINI_API_KEY
  turnlog agents set mine --name ours --unset-env DEBUG -- ./agent --acp`,
		Args: nameThenCommand, ValidArgsFunction: firstArg(completeProfiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args[1:])+len(edit.env)+len(edit.unset)+len(edit.name)+len(edit.cwd) == 0 {
				return usageError("say what to change; `turnlog agents set --help` shows how")
			}
			profile, err := findProfile(cmd, args[0])
			if err != nil {
				return err
			}
			if other, err := findProfile(cmd, edit.name); edit.name != "" && err == nil && other.ID != profile.ID {
				return fmt.Errorf("there is a profile %q already; choose another name", handle(other))
			}
			if profile, err = edit.applyTo(profile, args[1:]); err != nil {
				return err
			}
			return askAndPresent(cmd, "ui/agents.update_profile", patchFor(profile), func(out *term.Printer, p domain.Profile) {
				out.Line(term.Plain, "Changed %s. The next prompt uses it.", handle(p))
			})
		},
	})
	edit.addFlags(cmd)
	cmd.Flags().StringArrayVar(&edit.unset, "unset-env", nil, "remove the variable with this `name`")
	cmd.Flags().StringVar(&edit.name, "name", "", "a new `name`")
	return cmd
}

func newRemoveCommand() *cobra.Command {
	cmd := profileCommand("remove", "Delete a profile and its variables; its sessions stay", "ui/agents.delete_profile", func(out *term.Printer, name string, _ any) {
		out.Line(term.Plain, "Removed %s.", name)
	})
	cmd.Aliases = []string{"rm"}
	return cmd
}

func newDefaultCommand() *cobra.Command {
	return profileCommand("default", "Choose the profile that is used when none is named", "ui/agents.set_default", func(out *term.Printer, _ string, p domain.Profile) {
		out.Line(term.Plain, "%s is the default agent.", handle(p))
	})
}
