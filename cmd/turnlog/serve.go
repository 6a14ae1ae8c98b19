package main

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"turnlog/gateway"
	"turnlog/gateway/daemon"
	"turnlog/gateway/panel"
)

func newServeCommand() *cobra.Command {
	var s settings
	var noOpen bool
	flags := s.flags()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server and open the panel",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := dataDir(cmd)
			if err != nil {
				return err
			}
			if err := s.complete(flags, dir); err != nil {
				return err
			}
			return serve(cmd.Context(), s, func(link string) {
				fmt.Fprintln(cmd.OutOrStdout(), link)
				if !noOpen {
					go func() {
						if err := openPanel(dir, link); err != nil {
							slog.Warn("cannot open a browser; open the link yourself", "error", err)
						}
					}()
				}
			})
		},
	}
	cmd.Flags().AddFlagSet(flags)
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "do not open the panel in a browser")
	return cmd
}

// serve runs until a signal or a client stops it. It calls ready with the panel's link.
func serve(ctx context.Context, s settings, ready func(link string)) (err error) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
	running, stopSignals := signal.NotifyContext(ctx, signals...)
	defer stopSignals()
	running, stop := context.WithCancel(running)
	defer stop()

	claim, err := daemon.Hold(s.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, claim.Release()) }()
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", s.listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w; stop what is using it, or choose another address with --listen", s.listen, err)
	}
	defer listener.Close()
	bound := listener.Addr().(*net.TCPAddr)
	access, err := s.access(bound)
	if err != nil {
		return err
	}
	if access.Token, err = claim.Token(); err != nil {
		return err
	}
	a, err := openApp(ctx, s, access, stop)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: a.gateway, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	address := reachable(bound)
	if err := claim.Describe(daemon.Holder{PID: os.Getpid(), Address: address, Version: version()}); err != nil {
		slog.Warn("other commands will not find this server", "error", err)
	}
	ready("http://" + address + "/#token=" + access.Token)

	select {
	case <-running.Done():
	case err = <-failed:
	}
	// A second signal cuts the wait for agents short.
	hurry, stopHurry := signal.NotifyContext(context.WithoutCancel(ctx), signals...)
	defer stopHurry()
	return errors.Join(err, server.Close(), a.close(hurry))
}

// reachable returns an address at which this machine reaches a listener.
func reachable(bound *net.TCPAddr) string {
	if bound.IP.IsUnspecified() {
		return (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: bound.Port}).String()
	}
	return bound.String()
}

// access checks the origin settings against each other and the listener.
func (s settings) access(bound *net.TCPAddr) (gateway.Access, error) {
	allowed, allowedErr := parseOrigins(s.allowOrigins)
	trusted, trustedErr := parseOrigins(s.trustOrigins)
	if err := errors.Join(allowedErr, trustedErr); err != nil {
		return gateway.Access{}, err
	}
	for _, origin := range trusted {
		if !strings.Contains(origin, "-extension://") {
			return gateway.Access{}, fmt.Errorf("--trust-origin takes an extension's origin, such as chrome-extension://ID; for %s use --allow-origin and the token", origin)
		}
		if len(allowed) > 0 || !bound.IP.IsLoopback() {
			return gateway.Access{}, errors.New("any program can claim an origin, so --trust-origin cannot go with --allow-origin or a listener off loopback; drop one of them")
		}
	}
	return gateway.Access{Allowed: append(allowed, panel.ExtensionOrigin), Trusted: trusted}, nil
}

func parseOrigins(texts []string) (origins []string, err error) {
	for _, text := range texts {
		origin, err := gateway.ParseOrigin(text)
		if err != nil {
			return nil, err
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

// openPanel opens a browser through a private file, which keeps the token off command lines.
func openPanel(dir, link string) error {
	path := filepath.Join(dir, "open.html")
	page := fmt.Sprintf(`<!doctype html><meta http-equiv="refresh" content="0;url=%[1]s"><title>turnlog</title><a href="%[1]s">Open turnlog</a>`, html.EscapeString(link))
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		return err
	}
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	return browser.OpenFile(path)
}
