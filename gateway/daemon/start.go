package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"turnlog/gateway/client"
)

// LogPath is where a background server's output goes.
func LogPath(dir string) string { return filepath.Join(dir, "server.log") }

// DialOrStart connects to the folder's server. If there is none, it runs the
// command that newServer returns, detached from this process and its terminal.
// Of any number of callers at once, one does that.
func (f Folder) DialOrStart(ctx context.Context, handlers client.Handlers, newServer func() (*exec.Cmd, error)) (*client.Client, Holder, error) {
	starting := lockIn(f.Dir, "starting.lock")
	defer starting.Close()
	var exited <-chan error
	var failure error
	for wait := f.waiter(); ; {
		// Every step below is followed by this look, which may find another's server.
		c, server, err := f.Dial(ctx, handlers)
		switch {
		case !errors.Is(err, ErrNoServer):
			return c, server, err
		case failure != nil:
			return nil, server, failure
		case !starting.Locked():
			if err := prepare(f.Dir); err != nil {
				return nil, server, err
			}
			if _, err := starting.TryLock(); err != nil {
				return nil, server, fmt.Errorf("cannot lock the data folder: %w; choose another with --data", err)
			}
		case exited == nil:
			if exited, err = f.start(newServer); err != nil {
				return nil, server, fmt.Errorf("cannot start a server: %w; try `turnlog serve`", err)
			}
		}
		select {
		case exit := <-exited:
			failure = f.whyExited(exit)
		default:
		}
		if !wait(ctx) {
			return nil, server, ctx.Err()
		}
	}
}

func (f Folder) start(newServer func() (*exec.Cmd, error)) (<-chan error, error) {
	cmd, err := newServer()
	if err != nil {
		return nil, err
	}
	// The last server's log may say why a new one is needed.
	_ = os.Rename(LogPath(f.Dir), LogPath(f.Dir)+".old")
	log, err := os.OpenFile(LogPath(f.Dir), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

func (f Folder) whyExited(exit error) error {
	output, _ := os.ReadFile(LogPath(f.Dir))
	if _, cause, found := strings.CutLast("\n"+string(output), "\nturnlog: "); found {
		return fmt.Errorf("cannot start a server: %s", strings.TrimSpace(cause))
	}
	if exit == nil {
		return errors.New("the server was stopped as it started; try again")
	}
	return fmt.Errorf("the server ended as it started (%w); see %s", exit, LogPath(f.Dir))
}
