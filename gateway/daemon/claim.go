package daemon

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Holder describes the process that holds a data folder. Address is empty
// until it listens, and for a command that opened the folder for itself.
type Holder struct {
	PID     int    `json:"pid"`
	Address string `json:"address,omitzero"`
	Version string `json:"version"`
	// Background marks a server that another command started.
	Background bool `json:"background,omitzero"`
}

// HeldError says that another process holds the folder.
type HeldError struct {
	Dir    string
	Holder Holder
}

func (e *HeldError) Error() string {
	who := "another turnlog"
	if e.Holder.PID != 0 {
		who += fmt.Sprintf(" (pid %d)", e.Holder.PID)
	}
	if e.Holder.Address == "" {
		return fmt.Sprintf("%s is in use by %s; try again when that has finished, or choose another folder with --data", e.Dir, who)
	}
	who += " at http://" + e.Holder.Address
	return fmt.Sprintf("%s is held by %s; use that one (`turnlog open`), stop it (`turnlog stop`), or choose another folder with --data", e.Dir, who)
}

// Claim is the hold on a data folder.
type Claim struct {
	dir           string
	holder        Holder
	lock, serving *flock.Flock
}

func lockIn(dir, name string) *flock.Flock {
	return flock.New(filepath.Join(dir, name), flock.SetPermissions(0o600))
}

func prepare(dir string) error {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.Chmod(dir, 0o700)
	}
	if err != nil {
		return fmt.Errorf("cannot use the data folder: %w; choose another with --data", err)
	}
	return nil
}

// Hold takes the folder, creating it if need be. It waits for a holder that is
// no server until ctx is done. It fails with *HeldError then, and at once for a server.
func (f Folder) Hold(ctx context.Context) (*Claim, error) {
	if err := prepare(f.Dir); err != nil {
		return nil, err
	}
	claim := &Claim{
		dir: f.Dir, holder: Holder{PID: os.Getpid(), Version: f.Version},
		lock: lockIn(f.Dir, "lock"), serving: lockIn(f.Dir, servingLock),
	}
	for wait := f.waiter(); ; {
		locked, err := claim.lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("cannot lock the data folder: %w; choose another with --data", err)
		}
		if locked {
			// A full disk must not keep the history from being read.
			_ = claim.describe()
			return claim, nil
		}
		if server, err := f.Server(); err == nil {
			return nil, &HeldError{Dir: f.Dir, Holder: server}
		}
		if !wait(ctx) {
			holder, _ := f.holder()
			return nil, &HeldError{Dir: f.Dir, Holder: Holder{PID: holder.PID}}
		}
	}
}

func holderPath(dir string) string { return filepath.Join(dir, "server.json") }

func (c *Claim) describe() error {
	data, err := json.Marshal(c.holder)
	if err != nil {
		return err
	}
	return writePrivate(holderPath(c.dir), data)
}

// Announce tells other processes where the holder takes clients.
func (c *Claim) Announce(address string, background bool) error {
	c.holder.Address, c.holder.Background = address, background
	if err := c.describe(); err != nil {
		return err
	}
	return c.serving.Lock()
}

// Withdraw takes the announcement back, so that others wait for the folder instead.
func (c *Claim) Withdraw() error { return c.serving.Unlock() }

// Release gives the folder up.
func (c *Claim) Release() error { return errors.Join(c.Withdraw(), c.forget(), c.lock.Close()) }

func (c *Claim) forget() error {
	if err := os.Remove(holderPath(c.dir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// writePrivate replaces a file at once, so that a reader never sees half of it.
func writePrivate(path string, data []byte) error {
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
