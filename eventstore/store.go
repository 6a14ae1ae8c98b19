package eventstore

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"turnlog/domain"
)

// Store is an open log. It is safe for concurrent use.
type Store struct {
	path    string
	readers *sql.DB
	// statements maps each query that readers has run to its *sql.Stmt.
	statements sync.Map
	writer     *writer
	stopped    chan struct{} // closed when the writer has ended

	mu               sync.Mutex // guards the fields below
	queue            *group
	closing, lastTry bool
	// queued wakes the writer, and room wakes Admit.
	queued, room sync.Cond
	position     int64
	tails        map[string]*tail
	storage      domain.Storage
	// committed and storageChanged are closed, and replaced, on each change.
	committed, storageChanged chan struct{}
}

// Open opens the log at path, creating or migrating it as needed. It refuses,
// untouched, a file that is damaged, foreign or newer.
func Open(ctx context.Context, path string) (_ *Store, err error) {
	format, err := formatOf(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := syncInherited(path); err != nil {
		return nil, cannotOpen(path, err)
	}
	s := &Store{
		path: path, stopped: make(chan struct{}), queue: newGroup(), tails: map[string]*tail{},
		storage: domain.Storage{OK: true}, committed: make(chan struct{}), storageChanged: make(chan struct{}),
	}
	s.queued.L, s.room.L = &s.mu, &s.mu
	if s.writer, err = newWriter(ctx, path, format); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(cannotOpen(path, err), s.closeFiles())
		}
	}()
	if s.readers, err = openReaders(path); err != nil {
		return nil, err
	}
	const readers = 4
	s.readers.SetMaxOpenConns(readers)
	s.readers.SetMaxIdleConns(readers)
	if _, err = s.prepared(selectPage); err != nil {
		return nil, err
	}
	if s.position, err = s.writer.position(); err != nil {
		return nil, err
	}
	go s.write()
	return s, nil
}

// StopRetrying makes a commit that fails from now on fail for good, with all
// after it. Call it as a stop begins, so that nothing waits for a full disk.
func (s *Store) StopRetrying() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastTry = true
}

// Close commits what is queued, with one last try if the disk is failing, and
// closes the file. It reports events that could not be stored.
func (s *Store) Close() error {
	s.mu.Lock()
	s.closing, s.lastTry = true, true
	s.queued.Signal()
	s.room.Broadcast()
	s.mu.Unlock()
	<-s.stopped
	return errors.Join(s.Writable(), s.closeFiles())
}

func (s *Store) closeFiles() (err error) {
	// The writer goes last, because the last connection folds the WAL into the file.
	if s.readers != nil {
		err = s.readers.Close()
	}
	return errors.Join(err, s.writer.close())
}

// Path returns the log's file name.
func (s *Store) Path() string { return s.path }

// Position returns the newest committed position, and a channel that is closed
// by the next commit.
func (s *Store) Position() (int64, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.position, s.committed
}

// Storage says whether the last commit worked, and returns a channel that is
// closed when that changes.
func (s *Store) Storage() (domain.Storage, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.storage, s.storageChanged
}

// Writable returns storage_failed while commits fail.
func (s *Store) Writable() error {
	if storage, _ := s.Storage(); !storage.OK {
		return domain.Errorf(domain.StorageFailed, "%s", storage.Message)
	}
	return nil
}

// WhileWritable returns a context that also ends as soon as commits fail, for a
// caller that must not wait for space. What it has queued is still stored later.
func (s *Store) WhileWritable(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		// The storage was fine, so any change is a failure.
		if storage, changed := s.Storage(); storage.OK {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

func announce(changed *chan struct{}) {
	close(*changed)
	*changed = make(chan struct{})
}

var errClosed = domain.Errorf(domain.Interrupted, "turnlog is stopping; try again once it has restarted")

func readFailed(err error) error {
	if err == nil || domain.CodeOf(err) != "" || errors.Is(err, context.Canceled) {
		return err
	}
	return domain.Errorf(domain.StorageFailed, "cannot read the log: %v; `turnlog verify` checks it", err)
}
