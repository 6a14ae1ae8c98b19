package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
)

func newSearchCommand() *cobra.Command {
	var query domain.SearchQuery
	var session string
	var limit uint32
	cmd := withJSON(&cobra.Command{
		Use:   "search QUERY...",
		Short: "Find words in every session",
		Long:  "Search messages, titles, commands, paths and tool output. Every word must match.",
		Example: `  turnlog search flaky test
  turnlog search parseConfig --agent claude --cwd . --since 2w
  turnlog search -- --force-with-lease`,
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			query.Query, query.Limit = strings.Join(args, " "), int(limit)
			// What is no profile's name may still be an agent's id, or an import's kind.
			if profile, err := findProfile(cmd, query.Agent); query.Agent != "" && err == nil {
				query.Agent = profile.ID
			}
			result, err := askAbout(cmd, session, "ui/history.search", func(id string) any {
				query.SessionID = id
				return query
			})
			if err != nil {
				return err
			}
			_, err = present(cmd, result, func(out *term.Printer, found struct {
				Hits []domain.Hit `json:"hits"`
			}) {
				listHits(out, found.Hits)
			})
			return err
		},
	})
	cmd.Flags().Uint32VarP(&limit, "limit", "n", 0, "show at most this `number` of hits")
	agentFlag(cmd, &query.Agent, "only the sessions of the profile, agent or kind of import with this `name`")
	folderFlag(cmd, &query.Cwd, "only the sessions in or under this `folder`")
	sessionFlag(cmd, &session, "only the session with this `id`")
	cmd.Flags().Var(momentFlag{value: &query.Since}, "since", "only from this date or age on, such as 2026-12-31 or 7d")
	cmd.Flags().Var(momentFlag{value: &query.Until, endOfDay: true}, "until", "only up to this date or age")
	return cmd
}

func listHits(out *term.Printer, hits []domain.Hit) {
	if len(hits) == 0 {
		hint("Nothing matches. Words match whole, so try fewer or other ones.")
		return
	}
	if !out.IsTerminal() {
		var rows [][]string
		for _, hit := range hits {
			rows = append(rows, []string{hit.SessionID, fmt.Sprint(hit.Seq), localTime(hit.At), hit.SessionName, hit.Snippet})
		}
		out.Table(nil, rows)
		return
	}
	for _, hit := range hits {
		out.Line(term.Bold, "%s", term.OneLine(cmp.Or(hit.SessionName, "Untitled")))
		out.Line(term.Dim, "%s  seq %d  %s", term.OneLine(hit.SessionID), hit.Seq, localTime(hit.At))
		out.Line(term.Plain, "  %s\n\n", term.OneLine(hit.Snippet))
	}
	out.Line(term.Dim, "To read from a hit: turnlog show %s --from %d", term.OneLine(hits[0].SessionID), hits[0].Seq)
}
