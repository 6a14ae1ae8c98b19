package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"turnlog/agents/jsonrpc"
	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// deletion is one run of the command.
type deletion struct {
	olderThan domain.Time
	// forks are the copies that will outlive the sessions.
	sessions, forks []domain.Summary
}

func newDeleteCommand() *cobra.Command {
	var d deletion
	var yes bool
	cmd := &cobra.Command{
		Use:   "delete [ID...]",
		Short: "Erase sessions for good",
		Long: `Erase sessions from every file of the data folder, after asking. Forks are copies, and stay.
A later import does not bring a deleted session back.`,
		Example: `  turnlog delete 019a
  turnlog delete --older-than 90d --yes`,
		Args: func(cmd *cobra.Command, args []string) error {
			if (len(args) > 0) == cmd.Flags().Changed("older-than") {
				return errors.New("give either session ids or --older-than")
			}
			return nil
		},
		ValidArgsFunction: completeSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := withClient(cmd, client.Handlers{}, func(ctx context.Context, c *client.Client) error { return d.find(ctx, c, args) }); err != nil {
				return err
			}
			if len(d.sessions) == 0 {
				return say("No session is that old.")
			}
			if err := d.confirm(cmd, yes); err != nil {
				return err
			}
			return d.erase(cmd)
		},
	}
	cmd.Flags().Var(momentFlag{value: &d.olderThan}, "older-than", "every session last updated before this age or date, such as 90d or 2026-01-01")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (d *deletion) find(ctx context.Context, c *client.Client, prefixes []string) error {
	var all []domain.Summary
	if len(prefixes) == 0 {
		if err := c.Call(ctx, "ui/session.list", params{}, &all); err != nil {
			return err
		}
	}
	chosen := map[string]bool{}
	for _, prefix := range prefixes {
		session, err := findSession(ctx, c, prefix)
		if err != nil {
			return err
		}
		if !chosen[session.ID] {
			d.sessions, chosen[session.ID] = append(d.sessions, session), true
		}
	}
	request := domain.DeleteRequest{IdleSince: d.olderThan}
	for _, session := range all {
		if !request.Spares(session) {
			d.sessions, chosen[session.ID] = append(d.sessions, session), true
		}
	}
	// A fork of a fork holds the text too.
	for parents := slices.Clone(d.sessions); len(parents) > 0; parents = parents[1:] {
		var forks []domain.Summary
		if err := c.Call(ctx, "ui/session.forks", params{"sessionId": parents[0].ID}, &forks); err != nil {
			return err
		}
		for _, fork := range slices.Backward(forks) {
			if !chosen[fork.ID] {
				d.forks, parents, chosen[fork.ID] = append(d.forks, fork), append(parents, fork), true
			}
		}
	}
	return nil
}

func (d *deletion) confirm(cmd *cobra.Command, yes bool) error {
	out := term.NewPrinter(os.Stderr)
	if !yes {
		listSessions(cmd, out, d.sessions)
	}
	if len(d.forks) > 0 {
		out.Line(term.Yellow, "These forks are copies, and keep the text until they are deleted too:")
		listSessions(cmd, out, d.forks)
	}
	if _ = out.Flush(); yes {
		return nil
	}
	if !term.IsTerminal(os.Stdin) {
		return errors.New("nothing was deleted: there is no terminal to ask at; add --yes")
	}
	line, _ := new(term.Keyboard).Ask(cmd.Context(), out, fmt.Sprintf("Delete %s for good? [y/N]", term.Count(len(d.sessions), "session")))
	if !term.IsYes(line) {
		return errors.New("nothing was deleted")
	}
	return nil
}

// erase has the age checked again, since a session may have been used while the question stood.
func (d *deletion) erase(cmd *cobra.Command) error {
	request := domain.DeleteRequest{IdleSince: d.olderThan}
	for _, session := range d.sessions {
		request.SessionIDs = append(request.SessionIDs, session.ID)
	}
	var counts map[string]int
	result, err := ask(cmd, "ui/history.delete", request)
	if err == nil {
		err = jsonrpc.Into(&counts)(result)
	}
	if err != nil {
		return fmt.Errorf("%w; `turnlog sessions` shows which are left", err)
	}
	return say("Deleted %s.", term.Count(counts["deleted"], "session"))
}
