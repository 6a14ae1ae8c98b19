package main

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"turnlog/agents/jsonrpc"
	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

func newEventsCommand() *cobra.Command {
	var after int64
	var follow bool
	cmd := withJSON(&cobra.Command{
		Use:   "events ID",
		Short: "Print a session's events, one JSON line each",
		Example: `  turnlog events 019a --after 120
  turnlog events 019a --follow | jq -c 'select(.event.type == "state")'`,
		Args: filledArgs(1, 1), ValidArgsFunction: firstArg(completeSessions),
		RunE: func(cmd *cobra.Command, args []string) error {
			if after < 0 {
				return usageError("--after takes a seq from 0 up")
			}
			if follow {
				return printEvents(cmd, term.NewPrinter(os.Stdout), args[0], after, true)
			}
			return streamed(cmd, func(out *term.Printer) error { return printEvents(cmd, out, args[0], after, false) })
		},
	})
	cmd.Flags().Lookup("json").Hidden = true
	cmd.Flags().Int64Var(&after, "after", 0, "start after this `seq`")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on with new events as they come")
	return cmd
}

func printEvents(cmd *cobra.Command, out *term.Printer, prefix string, after int64, follow bool) error {
	lines, last := eventLines{out: out}, int64(math.MaxInt64)
	ended, finish := context.WithCancelCause(cmd.Context())
	defer finish(nil)
	end := func(err error) {
		last = 0
		finish(cmp.Or(err, io.EOF))
	}
	write := func(_ string, records []domain.Record) {
		for _, record := range records {
			if record.Seq <= last {
				lines.write("", record)
				after = record.Seq
			}
		}
		if err := out.Flush(); err != nil || after >= last {
			end(err)
		}
	}
	position := newCursor(client.Handlers{Events: write, Notification: func(note *jsonrpc.Request) {
		if note.Method == "ui/session.deleted" {
			end(errDeleted)
		}
	}})
	replay := func(ctx context.Context, c *client.Client) error {
		id, err := resolveSession(ctx, c, prefix)
		if err != nil {
			return err
		}
		err = c.CallThen(ctx, "ui/session.replay", params{"sessionId": id, "lastSeq": after}, func(result jsontext.Value) error {
			var page client.Replayed
			if err := jsonrpc.Into(&page)(result); err != nil {
				return err
			}
			if page.Gap {
				return fmt.Errorf("the session ends at seq %d; give --after a seq up to that", page.NextSeq)
			}
			if !follow {
				last = page.NextSeq
			}
			position.sessionID, position.seq = id, after
			position.handlers.Events(id, page.Events)
			return nil
		})
		if err != nil {
			return err
		}
		select {
		case <-ended.Done():
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-c.Done():
			return client.ErrDisconnected
		}
	}
	if !follow {
		return reasonFor(ended, withClient(cmd, position.handlers, replay))
	}
	c, done, err := connectServer(cmd, position.handlers)
	if err != nil {
		return err
	}
	defer done()
	if err = replay(ended, c); errors.Is(err, client.ErrDisconnected) && position.sessionID != "" {
		err = position.outlast(ended, cmd, func(c *client.Client) {
			if c == nil {
				hint(awaitingServer)
			}
		})
	}
	return reasonFor(ended, err)
}

// reasonFor returns why ended did, where io.EOF is a good end, or else err.
func reasonFor(ended context.Context, err error) error {
	if err = cmp.Or(context.Cause(ended), err); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func newExportCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "export ID",
		Short: "Write a session as Markdown, or as JSONL for another turnlog",
		Example: `  turnlog export 019a > session.md
  turnlog export 019a --format jsonl > session.jsonl`,
		Args: filledArgs(1, 1), ValidArgsFunction: firstArg(completeSessions),
		RunE: func(cmd *cobra.Command, args []string) error {
			return streamed(cmd, func(out *term.Printer) error { return export(cmd, out, args[0], format) })
		},
	}
	choiceFlag(cmd, &format, "format", "the format", "md", "jsonl")
	return cmd
}

func export(cmd *cobra.Command, out *term.Printer, prefix, format string) error {
	ctx, giveUp := context.WithCancelCause(cmd.Context())
	defer giveUp(nil)
	cmd.SetContext(ctx)
	err := withClient(cmd, client.Handlers{Notification: func(note *jsonrpc.Request) {
		var piece struct {
			Text string `json:"text"`
		}
		if note.Method != "ui/session.exported" {
			return
		}
		if err := note.Decode(&piece); err != nil {
			giveUp(err)
		} else if format == "jsonl" {
			out.JSON([]byte(piece.Text))
		} else {
			out.Text(term.Plain, piece.Text)
		}
		if err := out.Flush(); err != nil {
			giveUp(err)
		}
	}}, func(ctx context.Context, c *client.Client) error {
		id, err := resolveSession(ctx, c, prefix)
		if err != nil {
			return err
		}
		return c.Call(ctx, "ui/session.export", params{"sessionId": id, "format": format}, nil)
	})
	return cmp.Or(context.Cause(ctx), err)
}
