package daemon

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"turnlog/gateway/client"
)

// ErrNoServer says that no server takes clients for a folder.
var ErrNoServer = errors.New("no server is running")

const servingLock = "serving.lock"

// Folder is a data folder, as one process sees it.
type Folder struct {
	Dir string
	// Version is this process's own.
	Version string
	// Notify gets what the user should know: a long wait, or a server of another version.
	Notify func(message string)
}

func (f Folder) holder() (holder Holder, err error) {
	data, err := os.ReadFile(holderPath(f.Dir))
	if err == nil {
		err = json.Unmarshal(data, &holder)
	}
	return holder, err
}

// Server describes the folder's server, or fails with ErrNoServer.
func (f Folder) Server() (Holder, error) {
	serving := lockIn(f.Dir, servingLock)
	defer serving.Close()
	free, err := serving.TryRLock()
	if free || errors.Is(err, fs.ErrNotExist) {
		return Holder{}, ErrNoServer
	}
	if err != nil {
		return Holder{}, fmt.Errorf("cannot use the data folder: %w; choose another with --data", err)
	}
	holder, err := f.holder()
	if err != nil || holder.Address == "" {
		return Holder{}, ErrNoServer
	}
	return holder, nil
}

// Dial connects to the folder's server, or fails with ErrNoServer.
func (f Folder) Dial(ctx context.Context, handlers client.Handlers) (*client.Client, Holder, error) {
	server, err := f.Server()
	if err != nil {
		return nil, server, err
	}
	token, err := ReadToken(f.Dir)
	var c *client.Client
	if err == nil {
		const patience = 10 * time.Second
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		c, err = client.Dial(ctx, server.Address, token, handlers)
	}
	if err != nil {
		if now, _ := f.Server(); now != server {
			return nil, Holder{}, ErrNoServer
		}
		return nil, server, fmt.Errorf("%w; `turnlog stop` ends that server (pid %d)", err, server.PID)
	}
	if server.Version != f.Version {
		f.Notify(fmt.Sprintf("the server is version %s, and this command is version %s; `turnlog stop` ends the server, so that the next one matches", server.Version, f.Version))
	}
	return c, server, nil
}

// waiter returns a function that pauses between two looks at the folder, and
// is false once ctx is done. A long wait is reported once.
func (f Folder) waiter() func(ctx context.Context) bool {
	const pause, long = 5 * time.Millisecond, 3 * time.Second
	began, said := time.Now(), false
	return func(ctx context.Context) bool {
		waited := time.Since(began)
		if !said && waited > long {
			if holder, err := f.holder(); err == nil {
				said = true
				f.Notify(fmt.Sprintf("waiting for another turnlog (pid %d), which is using %s", holder.PID, f.Dir))
			}
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(pause+waited/50, 20*pause)):
			return true
		}
	}
}
