package projections

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"turnlog/domain"
	"turnlog/eventstore"
)

var (
	errClosed = domain.Errorf(domain.Interrupted, "turnlog is stopping; try again once it has restarted")
	// errReplaced tells a reader to start again, on the file that took this one's place.
	errReplaced = errors.New("the file was replaced")
)

// Views is an open views.db. It is safe for concurrent use.
type Views struct {
	path string
	log  *eventstore.Store
	// open ends when Close begins.
	open    context.Context
	closing context.CancelCauseFunc
	repairs sync.WaitGroup
	// rebuilding is held while a second file is being filled.
	rebuilding chan struct{}

	mu sync.Mutex // guards the fields below
	// file is nil after Close, and after a replacement that failed.
	file     *file
	repaired time.Time
}

// Open opens the read models at path and starts to feed them from log, which
// must stay open until Close. It does not wait for them to catch up.
func Open(ctx context.Context, path string, log *eventstore.Store) (*Views, error) {
	v := &Views{path: path, log: log, rebuilding: make(chan struct{}, 1)}
	v.open, v.closing = context.WithCancelCause(context.WithoutCancel(ctx))
	err := removeFile(v.nextPath())
	if err == nil {
		_, err = v.current()
	}
	if err != nil {
		return nil, v.explain(err)
	}
	return v, nil
}

// Close stops the runner and closes the file. What the runner had yet to do is
// done after the next Open.
func (v *Views) Close() (err error) {
	v.closing(errClosed)
	v.rebuilding <- struct{}{}
	defer func() { <-v.rebuilding }()
	v.mu.Lock()
	if v.file != nil {
		err, v.file = v.file.close(), nil
	}
	v.mu.Unlock()
	v.repairs.Wait()
	return v.explain(err)
}

// Postpone leaves the processors to a bulk job: until resume is called, the
// runner works only while a reader waits for it. Reads are as fresh as ever.
func (v *Views) Postpone() (resume func()) {
	f, err := v.current()
	if err != nil {
		return func() {} // Without a file there is no runner.
	}
	f.postponed.Add(1)
	return func() { f.postponed.Add(-1) }
}

func (v *Views) nextPath() string { return v.path + ".next" }

// current returns the file, which it opens, or replaces, if need be.
func (v *Views) current() (*file, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.currentLocked()
}

func (v *Views) currentLocked() (*file, error) {
	if v.file != nil || v.open.Err() != nil {
		return v.file, context.Cause(v.open)
	}
	f, err := openFile(v.path, v.log)
	if isDamage(err) || errors.Is(err, errOutdated) || errors.Is(err, errOtherLog) {
		slog.Info("rebuilding the read models", "file", v.path, "because", err)
		if err = removeFile(v.path); err == nil {
			f, err = openFile(v.path, v.log)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := f.start(func(damage error) { v.repairs.Go(func() { v.repair(f, damage) }) }); err != nil {
		return nil, errors.Join(err, f.close())
	}
	v.file = f
	return f, nil
}

// replaceLocked closes the file, lets swap put another or none at its path, and opens that.
func (v *Views) replaceLocked(swap func() error) error {
	if v.file != nil {
		v.file.stop(errReplaced)
		// The file is about to go, so it no longer matters whether it closes well.
		_ = v.file.close()
		v.file = nil
	}
	if err := swap(); err != nil {
		return err
	}
	_, err := v.currentLocked()
	return err
}

// repair replaces a file that has turned out to be damaged, and reports
// whether it is gone. The damage may be the log's, so it does not do so often.
func (v *Views) repair(f *file, damage error) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.file != f {
		return true
	}
	if time.Since(v.repaired) < time.Minute {
		return false
	}
	v.repaired = time.Now()
	slog.Warn("rebuilding the read models", "file", v.path, "because", damage)
	return v.replaceLocked(func() error { return removeFile(v.path) }) == nil
}

// use runs job on the file, and again if that is replaced meanwhile or proves damaged.
func (v *Views) use(ctx context.Context, job func(context.Context, *file) error) error {
	for {
		f, err := v.current()
		if err != nil {
			return v.explain(err)
		}
		err = f.during(ctx, job)
		if !errors.Is(err, errReplaced) && (!isDamage(err) || !v.repair(f, err)) {
			return v.explain(err)
		}
	}
}

// during runs job with a context that also ends when the file is stopped.
func (f *file) during(ctx context.Context, job func(context.Context, *file) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(f.running, func() { cancel(context.Cause(f.running)) })()
	return job(ctx, f)
}

func (v *Views) explain(err error) error {
	if err == nil || domain.CodeOf(err) != "" || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if isDamage(err) {
		// Damage to views.db alone would have been mended by now.
		return domain.Errorf(domain.StorageFailed, "cannot read the history: %v; `turnlog verify` says which file is damaged", err)
	}
	return domain.Errorf(domain.StorageFailed, "cannot use %s: %v; check the disk's space and the folder's permissions, then run `turnlog rebuild`", v.path, err)
}

// Rebuild makes the read models again from the log, in a second file that then
// takes the first one's place. Until then the first goes on serving. It returns
// the number of events in the log; progress, which may be nil, counts positions.
func (v *Views) Rebuild(ctx context.Context, progress func(domain.Progress)) (events int64, err error) {
	if err := v.holdRebuilding(ctx); err != nil {
		return 0, err
	}
	defer func() { <-v.rebuilding }()
	defer func() { err = v.explain(errors.Join(err, removeFile(v.nextPath()))) }()
	next, err := openFile(v.nextPath(), v.log)
	if err != nil {
		return 0, err
	}
	defer context.AfterFunc(v.open, func() { next.stop(errClosed) })()
	if err = next.start(func(error) {}); err == nil {
		events, err = next.fill(ctx, progress)
	}
	if err = errors.Join(err, next.close()); err != nil {
		return 0, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return events, v.replaceLocked(func() error {
		if err := removeWAL(v.path); err != nil {
			return err
		}
		return os.Rename(v.nextPath(), v.path)
	})
}

// fill waits until a new file has all that the log holds now.
func (f *file) fill(ctx context.Context, progress func(domain.Progress)) (events int64, err error) {
	total, _ := f.log.Position()
	for done := int64(-1); done < total; {
		if err := f.search.await(ctx, done+1); err != nil {
			return 0, err
		}
		if done, _ = f.search.reached(); progress != nil {
			progress(domain.Progress{Job: "rebuild", Done: min(done, total), Total: total})
		}
	}
	if err := f.read(ctx, func(c *conn) error {
		_, err := c.one(`SELECT coalesce(sum(CAST(summary AS TEXT) ->> 'seq'), 0) FROM sessions`, nil, &events)
		return err
	}); err != nil {
		return 0, err
	}
	return events, nil
}

func (v *Views) holdRebuilding(ctx context.Context) error {
	select {
	case v.rebuilding <- struct{}{}:
		if v.open.Err() != nil {
			<-v.rebuilding
			return errClosed
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Purge returns once nothing of the sessions deleted so far is left in the
// file, its WAL or the search index. It waits for a rebuild that is under way.
func (v *Views) Purge(ctx context.Context) error {
	if err := v.holdRebuilding(ctx); err != nil {
		return err
	}
	defer func() { <-v.rebuilding }()
	return v.use(ctx, func(ctx context.Context, f *file) error {
		if err := f.models.catchUp(ctx); err != nil {
			return err
		}
		return f.emptyWAL(ctx)
	})
}
