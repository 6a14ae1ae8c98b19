package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
	"turnlog/gateway/daemon"
)

// serverStatus is `ui/server.info`, and what only this side knows.
type serverStatus struct {
	Running    bool   `json:"running"`
	Data       string `json:"data"`
	URL        string `json:"url,omitzero"`
	Background bool   `json:"background,omitzero"`
	*domain.ServerInfo
}

// statusOf starts no server.
func statusOf(ctx context.Context, folder daemon.Folder) (serverStatus, error) {
	status := serverStatus{Data: folder.Dir}
	c, server, err := folder.Dial(ctx, client.Handlers{})
	if errors.Is(err, daemon.ErrNoServer) {
		return status, nil
	}
	if err != nil {
		return status, err
	}
	defer c.Close()
	status.Running, status.URL, status.Background, status.ServerInfo = true, "http://"+server.Address, server.Background, &domain.ServerInfo{}
	return status, c.Call(ctx, "ui/server.info", params{}, status.ServerInfo)
}

func newStatusCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "status",
		Short:   "Say whether a server is running, and where",
		Example: "  turnlog status\n  turnlog status --json | jq .running",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := folderOf(cmd)
			if err != nil {
				return err
			}
			status, err := statusOf(cmd.Context(), folder)
			if err != nil {
				return err
			}
			return presentValue(cmd, status, describeStatus)
		},
	})
}

// presentValue is present for a result that this process made.
func presentValue[T any](cmd *cobra.Command, value T, describe func(*term.Printer, T)) error {
	encoded, err := json.Marshal(value, domain.Lenient)
	if err == nil {
		_, err = present(cmd, encoded, describe)
	}
	return err
}

func describeStatus(out *term.Printer, s serverStatus) {
	if !s.Running {
		out.Line(term.Plain, "No server is running for %s. `turnlog run` and `turnlog open` start one.", s.Data)
		return
	}
	out.Line(term.Bold, "Running at %s (pid %d)", s.URL, s.PID)
	out.Line(term.Plain, "  version  %s\n  data     %s", s.Version, s.Data)
	out.Line(term.Plain, "  in use   %s, %s", term.Count(s.Turns, "turn"), term.Count(s.Clients-1, "other client"))
	if s.Background {
		out.Line(term.Plain, "  log      %s", daemon.LogPath(s.Data))
	}
	if !s.Storage.OK {
		out.Line(term.Red, "  %s", s.Storage.Message)
	}
}

func newOpenCommand() *cobra.Command {
	var onlyPrint bool
	cmd := &cobra.Command{
		Use:     "open",
		Short:   "Open the panel in a browser, starting a server if need be",
		Example: "  turnlog open\n  turnlog open --print",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := folderOf(cmd)
			if err != nil {
				return err
			}
			c, server, err := folder.DialOrStart(cmd.Context(), client.Handlers{}, backgroundServer(folder.Dir))
			if err != nil {
				return err
			}
			c.Close()
			token, err := daemon.ReadToken(folder.Dir)
			if err != nil {
				return err
			}
			link := panelLink(server.Address, token)
			if onlyPrint {
				return say("%s", link)
			}
			if err := openPanel(folder.Dir, link); err != nil {
				return fmt.Errorf("cannot open a browser: %w; `turnlog open --print` prints the link", err)
			}
			return say("Opened http://%s in your browser.", server.Address)
		},
	}
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "print the link, token included, and open nothing")
	return cmd
}

func newStopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "Stop the server, its agents and any running turns",
		Example: "  turnlog stop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := folderOf(cmd)
			if err != nil {
				return err
			}
			server, err := stopServer(cmd.Context(), folder)
			if errors.Is(err, daemon.ErrNoServer) {
				return say("No server is running.")
			}
			if err != nil {
				return err
			}
			return say("Stopped the server (pid %d).", server.PID)
		},
	}
}

func stopServer(ctx context.Context, folder daemon.Folder) (daemon.Holder, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return folder.Stop(ctx)
}

func newTokenCommand() *cobra.Command {
	var rotate bool
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Print the token, or replace it",
		Long: `Print the token that clients connect with. Whoever has it can run commands as you.

--rotate replaces it. That stops the server, so that no client stays connected with the old one.`,
		Example: "  turnlog token\n  turnlog token --rotate",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := folderOf(cmd)
			if err != nil {
				return err
			}
			if rotate {
				return rotateToken(cmd.Context(), folder)
			}
			token, err := daemon.ReadToken(folder.Dir)
			if errors.Is(err, fs.ErrNotExist) {
				token, err = firstToken(cmd.Context(), folder)
			}
			if err != nil {
				return err
			}
			return say("%s", token)
		},
	}
	cmd.Flags().BoolVar(&rotate, "rotate", false, "stop the server and make a new token")
	return cmd
}

func firstToken(ctx context.Context, folder daemon.Folder) (string, error) {
	claim, err := folder.Hold(ctx)
	if err != nil {
		return "", err
	}
	token, err := claim.Token()
	return token, errors.Join(err, claim.Release())
}

func rotateToken(ctx context.Context, folder daemon.Folder) error {
	if _, err := stopServer(ctx, folder); err != nil && !errors.Is(err, daemon.ErrNoServer) {
		return err
	}
	claim, err := folder.Hold(ctx)
	if err != nil {
		return fmt.Errorf("the token is unchanged: %w", err)
	}
	_, err = claim.NewToken()
	_ = os.Remove(filepath.Join(folder.Dir, redirectPage)) // It holds only the old token.
	if err := errors.Join(err, claim.Release()); err != nil {
		return err
	}
	return say("Made a new token; no server is running now. `turnlog open` starts one and opens the panel.")
}
