package main

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"turnlog/agents/jsonrpc"
	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

func newSessionsCommand() *cobra.Command {
	var query domain.ListQuery
	var agent string
	var limit uint32
	cmd := withJSON(&cobra.Command{
		Use:   "sessions",
		Short: "List sessions, last updated first",
		Example: `  turnlog sessions --limit 10
  turnlog sessions --cwd . --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			query.Limit = int(limit)
			sessions, err := findSessions(cmd, query, agent)
			if err != nil {
				return err
			}
			return presentValue(cmd, sessions, func(out *term.Printer, sessions []domain.Summary) {
				if len(sessions) == 0 {
					hint("No sessions. Start one with `turnlog run`, or bring in old ones with `turnlog import`.")
				}
				listSessions(cmd, out, sessions)
			})
		},
	})
	cmd.Flags().Uint32VarP(&limit, "limit", "n", 0, "list at most this `number`")
	folderFlag(cmd, &query.Cwd, "only the sessions of this `folder`")
	agentFlag(cmd, &agent, "only the sessions of the profile, agent or kind of import with this `name`")
	return cmd
}

// findSessions lists sessions. An agent's name, if given, also fits the imported ones, which have no profile.
func findSessions(cmd *cobra.Command, query domain.ListQuery, agent string) (sessions []domain.Summary, err error) {
	limit := query.Limit
	if agent != "" {
		query.Limit = 0
	}
	err = withClient(cmd, client.Handlers{}, func(ctx context.Context, c *client.Client) error {
		return c.Call(ctx, "ui/session.list", query, &sessions)
	})
	if err != nil || agent == "" {
		return sessions, err
	}
	names := agentFilters(cmd, agent)
	sessions = slices.DeleteFunc(sessions, func(s domain.Summary) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return name == s.ProfileID || name == s.AgentID || name == s.ImportedFrom })
	})
	if len(sessions) == 0 {
		return sessions, checkAgentFilter(cmd, agent)
	}
	return sessions[:min(len(sessions), cmp.Or(limit, len(sessions)))], nil
}

func listSessions(cmd *cobra.Command, out *term.Printer, sessions []domain.Summary) {
	name := agentNames(cmd)
	var rows [][]string
	for _, s := range sessions {
		rows = append(rows, []string{s.ID, localTime(s.UpdatedAt), name(cmp.Or(s.ProfileID, s.AgentID, s.ImportedFrom)), stateOf(s), s.Name})
	}
	out.Table([]string{"ID", "UPDATED", "AGENT", "STATE", "NAME"}, rows)
}

func stateOf(session domain.Summary) string {
	switch {
	case session.State == domain.RequiresAction:
		return "asking"
	case session.Status == "closed":
		return session.Status
	}
	return string(session.State)
}

func newShowCommand() *cobra.Command {
	var full bool
	var from int64
	cmd := withJSON(&cobra.Command{
		Use:   "show ID",
		Short: "Print a session",
		Example: `  turnlog show 019a
  turnlog show 019a --json | jq '.toolCalls[].title'`,
		Args: filledArgs(1, 1), ValidArgsFunction: firstArg(completeSessions),
		RunE: func(cmd *cobra.Command, args []string) error {
			var whole jsontext.Value
			err := withClient(cmd, client.Handlers{}, func(ctx context.Context, c *client.Client) error {
				id, err := resolveSession(ctx, c, args[0])
				if err == nil {
					whole, err = wholeSnapshot(ctx, c, id)
				}
				return err
			})
			if err != nil {
				return err
			}
			_, err = present(cmd, whole, func(out *term.Printer, snapshot domain.Snapshot) {
				snapshot.Messages = slices.DeleteFunc(snapshot.Messages, func(m domain.MessageView) bool { return m.Seq < from })
				snapshot.ToolCalls = slices.DeleteFunc(snapshot.ToolCalls, func(c domain.ToolCallView) bool { return c.Seq < from })
				snapshot.Notes = slices.DeleteFunc(snapshot.Notes, func(n domain.Record) bool { return n.Seq < from })
				s := snapshot.Session
				out.Line(term.Bold, "%s", term.OneLine(cmp.Or(s.Name, "Untitled")))
				out.Line(term.Dim, "%s", term.OneLine(s.ID+" "+agentNames(cmd)(cmp.Or(s.ProfileID, s.AgentID, s.ImportedFrom))+" "+stateOf(s)+" "+s.Cwd))
				(&term.Conversation{Answer: out, Aside: out, Prompts: true, Errors: true, Thoughts: full, Whole: full}).Snapshot(snapshot)
				out.EndLine()
				if s.Questions > 0 {
					out.Line(term.Yellow, "The agent is waiting for an answer: turnlog attach %s", s.ID)
				}
			})
			return err
		},
	})
	cmd.Flags().BoolVar(&full, "full", false, "show the agent's thinking, and all of each tool's output")
	cmd.Flags().Int64Var(&from, "from", 0, "start at this `seq`, such as a search hit's")
	cmd.MarkFlagsMutuallyExclusive("from", "json")
	return cmd
}

// snapshotPage is a snapshot with only its paged fields told apart.
type snapshotPage struct {
	Messages  []jsontext.Value `json:"messages"`
	ToolCalls []jsontext.Value `json:"toolCalls"`
	Notes     []jsontext.Value `json:"notes"`
	HasMore   bool             `json:"hasMore"`
	Rest      jsontext.Value   `json:",embed"`
}

// firstSeq returns the seq of the page's oldest item.
func (p snapshotPage) firstSeq() (int64, error) {
	first := int64(math.MaxInt64)
	for _, items := range [][]jsontext.Value{p.Messages, p.ToolCalls} {
		if len(items) > 0 {
			var item domain.Record
			if err := jsonrpc.Into(&item)(items[0]); err != nil {
				return 0, err
			}
			first = min(first, item.Seq)
		}
	}
	return first, nil
}

// wholeSnapshot joins every page of a session, with nothing cut short.
func wholeSnapshot(ctx context.Context, c *client.Client, id string) (jsontext.Value, error) {
	const pageItems = 500
	query := domain.SnapshotQuery{SessionID: id, Limit: pageItems, Full: true}
	var pages []snapshotPage
	for more := true; more; {
		var page snapshotPage
		err := c.Call(ctx, "ui/session.snapshot", query, &page)
		if err == nil {
			query.Before, err = page.firstSeq()
		}
		if err != nil {
			return nil, err
		}
		pages, more = append(pages, page), page.HasMore
	}
	whole := snapshotPage{Rest: pages[0].Rest}
	for _, page := range slices.Backward(pages) {
		whole.Messages, whole.ToolCalls = append(whole.Messages, page.Messages...), append(whole.ToolCalls, page.ToolCalls...)
		whole.Notes = append(whole.Notes, page.Notes...)
	}
	return json.Marshal(whole, domain.Lenient)
}

func newForkCommand() *cobra.Command {
	var request domain.ForkRequest
	cmd := withJSON(&cobra.Command{
		Use:   "fork ID",
		Short: "Copy a session, to go on differently or with another agent",
		Long:  "Copy a session and print the copy's id. Its agent gets the transcript with the first prompt.",
		Example: `  turnlog fork 019a --agent codex
  turnlog run --session "$(turnlog fork 019a --at 42)" "Try another way"`,
		Args: filledArgs(1, 1), ValidArgsFunction: firstArg(completeSessions),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("at") && request.AtSeq < 1 {
				return usageError("--at takes a seq from 1 up; `turnlog events %s` shows them", args[0])
			}
			// The new agent session must still be there for the first prompt.
			c, done, err := connectServer(cmd, client.Handlers{})
			if err != nil {
				return err
			}
			defer done()
			if request.SessionID, err = resolveSession(cmd.Context(), c, args[0]); err != nil {
				return err
			}
			request.Env = callerEnv()
			var result jsontext.Value
			if err := c.Call(cmd.Context(), "ui/session.fork", request, &result); err != nil {
				return err
			}
			_, err = present(cmd, result, func(out *term.Printer, fork domain.Created) {
				aside := term.NewPrinter(os.Stderr)
				aside.Line(term.Dim, "Forked to %s. %s", agentNames(cmd)(fork.ProfileID), term.Carried(*cmp.Or(fork.Carried, &domain.Carried{})))
				_ = aside.Flush()
				out.Line(term.Plain, "%s", fork.ID)
			})
			return err
		},
	})
	cmd.Flags().Int64Var(&request.AtSeq, "at", 0, "copy the events up to this `seq` (default: all)")
	agentFlag(cmd, &request.ProfileID, "the `name` of the profile that takes over (default: the same)")
	folderFlag(cmd, &request.Cwd, "the copy's `folder` (default: the same)")
	return cmd
}
