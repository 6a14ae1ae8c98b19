package main

import (
	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
)

func newPermissionsCommand() *cobra.Command {
	list := withJSON(&cobra.Command{
		Use:     "list [SESSION]",
		Short:   "List remembered answers: all, or those that apply to a session",
		Example: "  turnlog permissions list",
		Args:    filledArgs(0, 1), ValidArgsFunction: firstArg(completeSessions),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := askAbout(cmd, optional(args), "ui/permissions.list", func(id string) any { return params{"sessionId": id} })
			if err == nil {
				_, err = present(cmd, result, func(out *term.Printer, rules []domain.Rule) { listRules(cmd, out, rules) })
			}
			return err
		},
	})
	revoke := withJSON(&cobra.Command{
		Use:     "revoke SESSION TOOL",
		Short:   "Forget an answer, named as the list shows it",
		Example: `  turnlog permissions revoke 019a "execute: git status"`,
		Args:    filledArgs(2, 2), ValidArgsFunction: firstArg(completeSessions),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := askAbout(cmd, args[0], "ui/permissions.revoke", func(id string) any { return params{"sessionId": id, "tool": args[1]} })
			if err != nil {
				return err
			}
			_, err = present(cmd, result, func(out *term.Printer, revoked map[string]bool) {
				out.Line(term.Plain, "Revoked %s", args[1])
				if revoked["rememberedByAgent"] {
					out.Line(term.Yellow, "The agent got this answer too, and may still remember it. Check its own settings, or start a new session.")
				}
			})
			return err
		},
	})
	return commandGroup("permissions", "List and revoke remembered answers", list.Example+"\n"+revoke.Example, list, revoke)
}

// optional returns the first argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func listRules(cmd *cobra.Command, out *term.Printer, rules []domain.Rule) {
	if len(rules) == 0 {
		hint("No answer is remembered.")
	}
	name := agentNames(cmd)
	// No table, since the name of a rule must show exactly as it is.
	for _, rule := range rules {
		keeper := "turnlog"
		if !rule.Revocable() {
			keeper = "the agent alone"
		} else if rule.RememberedByAgent {
			keeper = "turnlog and the agent"
		}
		out.Line(term.Bold, "%s  %s", rule.Decision, rule.Tool)
		out.Line(term.Dim, "  session %s, %s in %s; remembered by %s", rule.SessionID, name(rule.ProfileID), term.OneLine(rule.Cwd), keeper)
	}
}
