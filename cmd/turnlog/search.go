package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/eventstore/importer"
	"turnlog/eventstore/importer/devmentorai"
	"turnlog/gateway/client"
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
		Args: filledArgs(1, math.MaxInt), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			query.Query, query.Limit = strings.Join(args, " "), int(limit)
			agents := agentFilters(cmd, query.Agent)
			var found searchResult
			err := withClient(cmd, client.Handlers{}, func(ctx context.Context, c *client.Client) (err error) {
				if session != "" {
					if query.SessionID, err = resolveSession(ctx, c, session); err != nil {
						return err
					}
				}
				found, err = search(ctx, c, query, agents)
				return err
			})
			if err == nil && len(found.Hits) == 0 {
				err = checkAgentFilter(cmd, query.Agent)
			}
			if err != nil {
				return err
			}
			return presentValue(cmd, found, func(out *term.Printer, found searchResult) { listHits(out, found.Hits) })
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

type searchResult struct {
	Hits []domain.Hit `json:"hits"`
}

// agentFilters returns what a name means to the server. A profile that the user
// named after a kind of import has an id of its own, and the name means both.
func agentFilters(cmd *cobra.Command, name string) []string {
	switch name {
	case "":
		return []string{name}
	case devmentorai.Format.Kind:
		return []string{name, devmentorai.BeforeACP}
	}
	profile, err := findProfile(cmd, name)
	switch {
	case err != nil:
		return []string{name}
	case profile.Agent() != name && slices.Contains(importer.Kinds, name):
		return []string{name, profile.ID}
	case profile.Agent() == name:
		return []string{name}
	}
	return []string{profile.ID}
}

// checkAgentFilter says whether a name that matched nothing is mistyped. One
// that did match may be that of an agent with no profile here.
func checkAgentFilter(cmd *cobra.Command, name string) error {
	if name == "" || slices.Contains(importer.Kinds, name) {
		return nil
	}
	_, err := findProfile(cmd, name)
	return err
}

// search joins the hits for each agent filter, newest first.
func search(ctx context.Context, c *client.Client, query domain.SearchQuery, agents []string) (all searchResult, err error) {
	for _, query.Agent = range agents {
		var found searchResult
		if err := c.Call(ctx, "ui/history.search", query, &found); err != nil {
			return all, err
		}
		all.Hits = append(all.Hits, slices.DeleteFunc(found.Hits, func(hit domain.Hit) bool { return slices.Contains(all.Hits, hit) })...)
	}
	if len(agents) > 1 {
		slices.SortStableFunc(all.Hits, func(a, b domain.Hit) int { return cmp.Compare(b.At, a.At) })
		all.Hits = all.Hits[:min(len(all.Hits), cmp.Or(query.Limit, len(all.Hits)))]
	}
	return all, nil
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
