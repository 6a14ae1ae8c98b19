package daemon

import (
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
	if e.Holder.Address != "" {
		who += " at http://" + e.Holder.Address
	}
	return fmt.Sprintf("%s is held by %s; use that one (`turnlog open`), stop it (`turnlog stop`), or choose another folder with --data", e.Dir, who)
}

// Claim is the hold on a data folder.
type Claim struct {
	dir  string
	lock *flock.Flock
}

// Hold takes a data folder, creating it if need be, or fails with *HeldError.
func Hold(dir string) (*Claim, error) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w; choose another with --data", err)
	}
	claim := &Claim{dir: dir, lock: flock.New(filepath.Join(dir, "lock"), flock.SetPermissions(0o600))}
	locked, err := claim.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w; choose another with --data", err)
	}
	if !locked {
		held := &HeldError{Dir: dir}
		// A holder that is only starting has not described itself yet.
		if data, err := os.ReadFile(holderPath(dir)); err == nil {
			_ = json.Unmarshal(data, &held.Holder)
		}
		return nil, held
	}
	if err := claim.forget(); err != nil {
		return nil, errors.Join(err, claim.lock.Close())
	}
	return claim, nil
}

func holderPath(dir string) string { return filepath.Join(dir, "server.json") }

// Describe tells other processes who holds the folder.
func (c *Claim) Describe(holder Holder) error {
	data, err := json.Marshal(holder)
	if err != nil {
		return err
	}
	return writePrivate(holderPath(c.dir), data)
}

// Release gives the folder up.
func (c *Claim) Release() error { return errors.Join(c.forget(), c.lock.Close()) }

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
