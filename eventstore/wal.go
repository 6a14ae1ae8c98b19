package eventstore

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// MaxWAL is the size in bytes past which a WAL is emptied by force. SQLite
// reuses a WAL only at a moment when nobody reads it, so readers that overlap
// would let it grow without end.
const MaxWAL = 48 << 20

// WALSize returns the size of a database's WAL, or 0 if it has none.
func WALSize(path string) int64 { return fileSize(path + "-wal") }

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// boundWAL empties an overgrown WAL between two commits. Appends wait
// meanwhile, so a reader that outlasts the wait, such as a backup, is left
// alone until the WAL has doubled.
func (w *writer) boundWAL(path string) {
	size := WALSize(path)
	if size <= MaxWAL {
		w.stuckAt = 0
	} else if size > 2*w.stuckAt {
		const patience, longest = 500 * time.Millisecond, 2 * time.Second
		// A failure only leaves the WAL as it was.
		if emptied, _ := w.emptyWAL(min(time.Duration(size/MaxWAL)*patience, longest)); !emptied {
			w.stuckAt = size
		}
	}
}

// emptyWAL syncs the WAL, folds it into the file and truncates it, if its
// readers leave in time. It waits in short spells: SQLite goes on waiting for
// a reader's slot even after a newer reader, which is not in the way, has taken it.
func (w *writer) emptyWAL(patience time.Duration) (emptied bool, err error) {
	const spell = 20 * time.Millisecond
	if err := w.waitForLocks(spell); err != nil {
		return false, err
	}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		var busy, frames, moved int
		err = w.scan(`PRAGMA wal_checkpoint(TRUNCATE)`, nil, &busy, &frames, &moved)
		if emptied = err == nil && busy == 0; emptied || err != nil || time.Since(start) >= patience {
			return emptied, errors.Join(err, w.waitForLocks(busyTimeout))
		}
	}
}

// waitForLocks is not prepared once, because SQLite applies this pragma as it compiles it.
func (w *writer) waitForLocks(longest time.Duration) error {
	_, err := w.conn.ExecContext(uncancelled, fmt.Sprint("PRAGMA busy_timeout = ", longest.Milliseconds()))
	return err
}

// syncInherited syncs the WAL that a killed process left. Its last commit may
// have been written but not synced, and is about to be shown.
func syncInherited(path string) error {
	if WALSize(path) == 0 {
		return nil
	}
	// SQLite holds no lock on this file, so closing it drops none.
	wal, err := os.OpenFile(path+"-wal", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(wal.Sync(), wal.Close())
}
