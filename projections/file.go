package projections

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"turnlog/domain"
	"turnlog/eventstore"
)

const (
	readerCount = 4

	// A commit that a power failure takes back is made again from the log, so
	// NORMAL is enough. Temporary files would hold text that outlives a purge.
	writerPragmas = `PRAGMA main.page_size = 16384; PRAGMA main.journal_mode = WAL; PRAGMA main.synchronous = NORMAL; PRAGMA main.secure_delete = ON;
		PRAGMA main.journal_size_limit = 8388608; PRAGMA temp_store = MEMORY; PRAGMA busy_timeout = 100`
	readerPragmas = `PRAGMA main.cache_size = -512; PRAGMA temp_store = MEMORY`
)

// file is one views.db and the runner that fills it.
type file struct {
	path string
	log  *eventstore.Store
	db   *sql.DB
	// writer holds the one connection that writes, while nobody uses it.
	// readers holds the others likewise, with nil for those not yet opened.
	writer, readers chan *conn

	models, search *consumer
	// postponed counts the jobs that the consumers give way to.
	postponed atomic.Int32
	// running ends when the file is stopped. Its cause is errReplaced or errClosed.
	running context.Context
	stop    context.CancelCauseFunc
	runner  sync.WaitGroup
}

// openFile opens or creates a views.db. Nothing fills it until start.
func openFile(path string, log *eventstore.Store) (_ *file, err error) {
	// Creating the file here makes it private; SQLite gives its WAL the same mode.
	created, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = errors.Join(created.Close(), removeWAL(path))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	f := &file{path: path, log: log, writer: make(chan *conn, 1), readers: make(chan *conn, readerCount)}
	if f.db, err = sql.Open("sqlite", eventstore.FileURI(path, url.Values{"_pragma": {"busy_timeout(5000)"}})); err != nil {
		return nil, err
	}
	writer, err := connect(f.db, log.Path(), writerPragmas)
	if err != nil {
		return nil, errors.Join(err, f.db.Close())
	}
	f.writer <- writer
	for range readerCount {
		f.readers <- nil
	}
	f.running, f.stop = context.WithCancelCause(context.Background())
	if err = prepareSchema(writer); err == nil {
		err = f.addConsumers(writer)
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	// The last run may have died in the middle of a purge. If this fails, a later commit tries again.
	_ = writer.emptyWAL()
	return f, nil
}

// close stops the runner, waits for the reads under way, and closes the file.
// It must be called once only.
func (f *file) close() (err error) {
	f.stop(errClosed)
	f.runner.Wait()
	for range readerCount {
		if reader := <-f.readers; reader != nil {
			err = errors.Join(err, reader.close())
		}
	}
	// The last connection folds the WAL into the file.
	return errors.Join(err, (<-f.writer).close(), f.db.Close())
}

// take waits for a connection from f.writer or f.readers. The caller puts it back.
func (f *file) take(ctx context.Context, pool chan *conn) (*conn, error) {
	select {
	case c := <-pool:
		return c, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-f.running.Done():
		return nil, context.Cause(f.running)
	}
}

// read runs query in a transaction that sees one moment of views.db, and the
// same or a later moment of the log.
func (f *file) read(ctx context.Context, query func(*conn) error) error {
	c, err := f.take(ctx, f.readers)
	if err != nil {
		return err
	}
	defer func() { f.readers <- c }()
	if c == nil {
		if c, err = connect(f.db, f.log.Path(), readerPragmas); err != nil {
			return err
		}
	}
	if err := c.exec(`BEGIN`); err != nil {
		return err
	}
	defer c.rollback()
	// Each file's moment is that of the first read from it.
	if _, err := offsetOf(c, modelsName); err != nil {
		return err
	}
	return query(c)
}

// emptyWAL waits for readers in short spells, because the consumers wait meanwhile.
func (f *file) emptyWAL(ctx context.Context) error {
	const patience, pause = 30 * time.Second, 20 * time.Millisecond
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		c, err := f.take(ctx, f.writer)
		if err != nil {
			return err
		}
		err = c.emptyWAL()
		emptied := !c.erased
		f.writer <- c
		if err != nil || emptied {
			return err
		}
	}
	return domain.Errorf(domain.StorageFailed, "the session is deleted, but a reader of %s keeps its text in the WAL; close that program, then run `turnlog rebuild`", f.path)
}

func removeFile(path string) error { return errors.Join(removeWAL(path), remove(path)) }

func removeWAL(path string) error { return errors.Join(remove(path+"-wal"), remove(path+"-shm")) }

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// isDamage reports whether an error says that a file is not as we wrote it.
func isDamage(err error) bool { return eventstore.IsDamage(err) || errors.Is(err, errBadRow) }
