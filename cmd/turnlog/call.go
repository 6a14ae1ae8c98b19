package main

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"turnlog/agents/jsonrpc"
	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// params is a method's parameters.
type params = map[string]any

// interruptible makes a signal end the command's context, until restore is
// called. A second signal ends the process.
func interruptible(cmd *cobra.Command) (ctx context.Context, restore func()) {
	before := cmd.Context()
	ctx, stop := signal.NotifyContext(before, stopSignals...)
	context.AfterFunc(ctx, stop)
	cmd.SetContext(ctx)
	return ctx, func() {
		stop()
		cmd.SetContext(before)
	}
}

// withClient runs work on a connection. This process may hold the folder
// meanwhile, so work must not wait for the user or for stdout's reader.
func withClient(cmd *cobra.Command, handlers client.Handlers, work func(context.Context, *client.Client) error) error {
	ctx, restore := interruptible(cmd)
	defer restore()
	c, done, err := connect(cmd, handlers)
	if err != nil {
		return err
	}
	defer done()
	return work(ctx, c)
}

// ask makes one call, shows its progress, and returns its result.
func ask(cmd *cobra.Command, method string, parameters any) (jsontext.Value, error) {
	return askAbout(cmd, "", method, func(string) any { return parameters })
}

// askAbout is ask for a call whose parameters hold a session's id, which the user may have shortened.
func askAbout(cmd *cobra.Command, session, method string, parameters func(sessionID string) any) (result jsontext.Value, err error) {
	var bar term.Progress
	defer bar.Clear()
	handlers := client.Handlers{Notification: func(note *jsonrpc.Request) {
		var progress struct {
			domain.Progress
			Stage string `json:"stage"`
		}
		if (note.Method == "ui/history.progress" || note.Method == "ui/agents.progress") && note.Decode(&progress) == nil {
			bar.Set(progress.Job+progress.Stage, progress.Done, progress.Total)
		}
	}}
	err = withClient(cmd, handlers, func(ctx context.Context, c *client.Client) (err error) {
		if session != "" {
			if session, err = resolveSession(ctx, c, session); err != nil {
				return err
			}
		}
		return c.Call(ctx, method, parameters(session), &result)
	})
	return result, err
}

// withJSON gives a command the --json flag that present obeys.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// present prints a result: as it is with --json, and otherwise through describe.
func present[T any](cmd *cobra.Command, result jsontext.Value, describe func(*term.Printer, T)) (decoded T, err error) {
	if err := jsonrpc.Into(&decoded)(result); err != nil {
		return decoded, fmt.Errorf("cannot read the server's answer: %w; `turnlog status` says whether its version differs", err)
	}
	out := term.NewPrinter(os.Stdout)
	if wantsJSON(cmd) {
		out.JSON(append(result, '\n'))
	} else {
		describe(out, decoded)
	}
	return decoded, out.Flush()
}

// askAndPresent is the whole of most commands.
func askAndPresent[T any](cmd *cobra.Command, method string, parameters any, describe func(*term.Printer, T)) error {
	result, err := ask(cmd, method, parameters)
	if err == nil {
		_, err = present(cmd, result, describe)
	}
	return err
}

// say writes a line to stdout.
func say(format string, args ...any) error {
	out := term.NewPrinter(os.Stdout)
	out.Line(term.Plain, format, args...)
	return out.Flush()
}

// hint tells a person something that a script has no use for.
func hint(format string, args ...any) {
	if out := term.NewPrinter(os.Stderr); out.IsTerminal() {
		out.Line(term.Dim, format, args...)
		_ = out.Flush()
	}
}

// streamed runs a command whose output has no bound. With no server, this
// process holds the folder while it writes, and a pipe's reader may be a pager
// or another turnlog. So the output then waits in a file until the folder is free.
func streamed(cmd *cobra.Command, write func(*term.Printer) error) error {
	folder, err := folderOf(cmd)
	if err != nil {
		return err
	}
	var spool *os.File
	if info, err := os.Stdout.Stat(); err == nil && !info.Mode().IsRegular() {
		if _, err := folder.Server(); err != nil {
			// Without room for it, the output goes straight out.
			spool, _ = os.CreateTemp(folder.Dir, "output-")
		}
	}
	if spool == nil {
		out := term.NewPrinter(os.Stdout)
		return errors.Join(write(out), out.Flush())
	}
	// Windows cannot remove an open file; elsewhere not even a kill leaves this one behind.
	if os.Remove(spool.Name()) != nil {
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	out := term.NewPrinterFor(spool, os.Stdout)
	if err := errors.Join(write(out), out.Flush()); err != nil {
		return err
	}
	if _, err = spool.Seek(0, io.SeekStart); err == nil {
		_, err = io.Copy(os.Stdout, spool)
	}
	return err
}
