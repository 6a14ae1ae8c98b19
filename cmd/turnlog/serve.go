package main

import (
	"context"
	"errors"
	"fmt"
	"html"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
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
		Long: `Run the server in the foreground, print the panel's link and open it.

Each setting can also stand in config.json in the data folder, under its flag's name.`,
		Example: `  turnlog serve
  turnlog serve --no-open --listen 127.0.0.1:0
  turnlog serve --workspace-root ~/src --permission-timeout 5m`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := dataDir(cmd)
			if err != nil {
				return err
			}
			if err := s.complete(flags, dir); err != nil {
				return err
			}
			return serve(cmd.Context(), s, func(link string) {
				if s.background {
					return
				}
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
	cmd.Flags().BoolVar(&s.background, "background", false, "print no link, and exit when long unused")
	_ = cmd.Flags().MarkHidden("background")
	return cmd
}

// stopSignals end a command cleanly. Listening for a hangup that nohup has set aside would bring it back.
var stopSignals = slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}, func(stop os.Signal) bool {
	return stop == syscall.SIGHUP && signal.Ignored(stop)
})

// serve runs until a signal or a client stops it. It calls ready with the panel's link.
func serve(ctx context.Context, s settings, ready func(link string)) (err error) {
	running, ignoreSignals := signal.NotifyContext(ctx, stopSignals...)
	defer ignoreSignals()
	running, stop := context.WithCancel(running)
	defer stop()

	claim, err := s.hold(running)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, claim.Release()) }()
	listener, err := bind(s.listen, s.background && s.listen == defaultListen)
	if err != nil {
		return err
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
	go shrinkWhenQuiet(running, a.log)
	// A client may come and go between two looks at their number.
	var visited atomic.Bool
	server := &http.Server{
		Handler: a.gateway, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateHijacked {
				visited.Store(true)
			}
		},
	}
	failed := make(chan error, 1)
	go func() {
		failed <- server.Serve(listener)
		stop()
	}()
	address := reachable(bound)
	announce := func() {
		if err := claim.Announce(address, s.background); err != nil {
			slog.Warn("other commands will not find this server", "error", err)
		}
	}
	announce()
	ready(panelLink(address, access.Token))

	if s.background && s.exitAfter > 0 {
		awaitDisuse(running, s.exitAfter, func() bool { return visited.Swap(false) || a.gateway.Clients()+a.host.Turns() > 0 }, claim, announce)
	} else {
		<-running.Done()
	}
	// A second signal cuts the wait for agents short.
	hurry, stopHurry := signal.NotifyContext(context.WithoutCancel(ctx), stopSignals...)
	defer stopHurry()
	err = errors.Join(claim.Withdraw(), server.Close(), a.close(hurry))
	if cause := <-failed; !errors.Is(cause, http.ErrServerClosed) {
		err = errors.Join(cause, err)
	}
	return err
}

// hold takes the folder. Someone is watching a server in the foreground, so
// that waits only briefly for a command that has the folder open.
func (s settings) hold(ctx context.Context) (*daemon.Claim, error) {
	if s.background {
		return folderAt(s.dir).Hold(ctx)
	}
	const patience = 15 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return folderAt(s.dir).Hold(ctx)
}

// bind listens on an address. With anyPort, a free port will do if that is taken.
func bind(address string, anyPort bool) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil && anyPort {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w; stop what is using it, or choose another address with --listen or in config.json", address, err)
	}
	return listener, nil
}

func panelLink(address, token string) string { return "http://" + address + "/#token=" + token }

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

const redirectPage = "open.html"

// openPanel opens a browser through a private file, which keeps the token off command lines.
func openPanel(dir, link string) error {
	path := filepath.Join(dir, redirectPage)
	page := fmt.Sprintf(`<!doctype html><meta http-equiv="refresh" content="0;url=%[1]s"><title>turnlog</title><a href="%[1]s">Open turnlog</a>`, html.EscapeString(link))
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		return err
	}
	// With pipes for its output, the call would last as long as the browser.
	browser.Stdout, browser.Stderr = nil, nil
	return browser.OpenFile(path)
}
