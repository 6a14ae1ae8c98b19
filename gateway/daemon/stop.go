package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"turnlog/gateway/client"
)

// Stop ends the folder's server, and returns once that has let the folder go.
// It fails with ErrNoServer if none runs.
func (f Folder) Stop(ctx context.Context) (Holder, error) {
	f.Notify = func(string) {}
	c, server, err := f.Dial(ctx, client.Handlers{})
	switch {
	case err == nil:
		err = c.Call(ctx, "ui/server.stop", nil, nil)
		c.Close()
		if errors.Is(err, client.ErrDisconnected) {
			err = nil
		}
	case server.PID > 0 && ctx.Err() == nil:
		// It cannot be reached, as when the token was changed under it.
		var process *os.Process
		if process, err = os.FindProcess(server.PID); err == nil {
			err = process.Signal(syscall.SIGTERM)
		}
	default:
		return server, err
	}
	for wait := f.waiter(); err == nil && f.heldBy(server.PID); {
		if !wait(ctx) {
			err = ctx.Err()
		}
	}
	if err != nil {
		return server, fmt.Errorf("the server has not stopped: %w; end its process (pid %d) yourself", err, server.PID)
	}
	return server, nil
}

func (f Folder) heldBy(pid int) bool {
	lock := lockIn(f.Dir, "lock")
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return false
	}
	// With no description, the holder is just leaving or just arriving.
	holder, err := f.holder()
	return err != nil || holder.PID == pid
}
