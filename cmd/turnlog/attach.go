package main

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

func newAttachCommand() *cobra.Command {
	var approve string
	var untilIdle bool
	cmd := withJSON(&cobra.Command{
		Use:   "attach ID",
		Short: "Follow a session in the terminal",
		Long: `Show the end of a session and follow it, wherever it was started. On a terminal you can
answer its permission requests. Ctrl-C leaves, and the turn goes on.`,
		Example: `  turnlog attach 019a
  turnlog attach 019a --until-idle --approve reads`,
		Args: filledArgs(1, 1), ValidArgsFunction: firstArg(completeSessions),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			f := newFollower(cmd, false)
			f.approve, f.view.Prompts, f.view.Errors = approve, true, true
			f.observe = func(event domain.Event) {
				if state, _ := event.(domain.State); untilIdle && state.State == domain.Idle {
					f.end(outcome(state.StopReason))
				}
			}
			var done func()
			position := newCursor(f.handlers())
			if f.client, done, err = connectServer(cmd, position.handlers); err != nil {
				return err
			}
			defer done()
			signals := make(chan os.Signal, 1)
			signal.Notify(signals, stopSignals...)
			defer signal.Stop(signals)
			go func() {
				err := f.attach(cmd.Context(), position, args[0], untilIdle)
				// No turn survives its server, so --until-idle has nothing to wait for.
				if errors.Is(err, client.ErrDisconnected) && position.sessionID != "" && !untilIdle {
					err = position.outlast(cmd.Context(), cmd, func(c *client.Client) { f.post(func() { f.reconnect(c) }) })
				}
				f.post(func() { f.end(err) })
			}()
			return f.loop(signals, func(cause error) {
				if cause == nil && untilIdle {
					cause = context.Canceled
				}
				f.end(cause)
			})
		},
	})
	approveFlag(cmd, &approve)
	cmd.Flags().BoolVar(&untilIdle, "until-idle", false, "leave when no turn is running, with the last turn's exit status")
	return cmd
}

// attach shows a session's end, and follows it as long as the connection lasts. It runs beside the loop.
func (f *follower) attach(ctx context.Context, position *cursor, prefix string, untilIdle bool) error {
	const recentItems = 20
	var snapshot domain.Snapshot
	id, err := resolveSession(ctx, f.client, prefix)
	if err == nil {
		err = f.client.Call(ctx, "ui/session.snapshot", domain.SnapshotQuery{SessionID: id, Limit: recentItems}, &snapshot)
	}
	if err != nil {
		return err
	}
	if f.lines == nil {
		f.post(func() {
			if snapshot.HasMore {
				f.view.Note(term.Dim, "… `turnlog show %s` has what came before.", id)
			}
			f.view.Snapshot(snapshot)
		})
	}
	if untilIdle && snapshot.Turn.State == domain.Idle {
		return outcome(snapshot.Turn.StopReason)
	}
	position.sessionID, position.seq, position.at = id, snapshot.Seq, snapshot.At
	return position.follow(ctx, f.client)
}

// reconnect takes a new connection, or nil for none. Questions end with their server.
func (f *follower) reconnect(c *client.Client) {
	if c == nil {
		f.questions, f.dialog = nil, nil
		f.view.Note(term.Yellow, awaitingServer)
		return
	}
	f.client = c
	f.view.Note(term.Dim, "Following again.")
}
