package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// quietPeriod is how long a turn with no end must have been silent before it
// is taken to be over.
const quietPeriod = 15 * time.Minute

// errLeft stops the reading of a session that is not to be imported.
var errLeft = errors.New("the session is left alone")

// logError is a failure of the log, which ends the run. Any other error is a
// problem of one file.
type logError struct{ error }

// run is the state of one import.
type run struct {
	target  Target
	request domain.ImportRequest
	tally   *tally
	// created maps source ids to this run's sessions, which Origin may not know yet.
	created map[string]string
	// pending are the commits not yet waited for, oldest first.
	pending      []pendingCommit
	pendingBytes int
}

type pendingCommit struct {
	domain.Commit
	bytes int
}

// item imports one item, and returns an error only if the run must end.
func (r *run) item(ctx context.Context, item source.Item) error {
	if ctx.Err() != nil || (!item.Modified.IsZero() && domain.TimeOf(item.Modified) < r.request.Since) {
		return ctx.Err()
	}
	var err error
	if r.tally.Kind == exportFormat.Kind && item.Version != "" {
		err = r.export(ctx, item)
	} else {
		err = r.history(ctx, item)
	}
	if failure, ok := errors.AsType[logError](err); ok {
		return failure.error
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == item.Path {
		err = fmt.Errorf("it cannot be read: %w", cause.Err)
	}
	if err != nil && !errors.Is(err, errLeft) && ctx.Err() == nil {
		r.tally.problem(item.Path, err.Error())
	}
	return ctx.Err()
}

// selects reports whether the request's filters let a session through. While
// more of it is to be read, its last activity is unknown, and the file's time
// has to do.
func (r *run) selects(cwd string, updated domain.Time, more bool) bool {
	if r.request.Cwd != "" {
		if below, err := filepath.Rel(r.request.Cwd, cwd); err != nil || cwd == "" || !filepath.IsLocal(below) {
			return false
		}
	}
	return more || updated >= r.request.Since
}

// mayBeRunning reports whether a turn with no end, last heard of at last, could go on.
func mayBeRunning(item source.Item, last domain.Time, torn bool) bool {
	recent := func(t time.Time) bool { return time.Since(t) < quietPeriod }
	return (item.Modified.IsZero() || recent(item.Modified)) && (torn || recent(last.Std()))
}

// extend stores the batch that build makes, and counts it.
func (r *run) extend(ctx context.Context, sessionID string, build func(*domain.Session) (batch domain.Batch, turns int, err error)) error {
	var batch domain.Batch
	var turns int
	var refusal error
	commit, err := r.target.Extend(ctx, sessionID, func(s *domain.Session) (domain.Batch, error) {
		batch, turns, refusal = build(s)
		return batch, refusal
	})
	switch {
	case refusal != nil:
		return refusal
	case domain.CodeOf(err) == domain.SessionNotFound:
		r.tally.note(sessionID, deleted)
		return errLeft
	case err != nil:
		return logError{err}
	case len(batch.Records) == 0:
		return nil
	}
	r.tally.note(sessionID, added)
	r.tally.Turns += turns
	r.tally.Events += len(batch.Records)
	pending := pendingCommit{Commit: commit}
	for _, record := range batch.Records {
		pending.bytes += len(record.Event)
	}
	r.pending, r.pendingBytes = append(r.pending, pending), r.pendingBytes+pending.bytes
	// A commit holds on to its records, so only so many can be outstanding.
	if err := r.settle(ctx, source.PartBytes); err != nil {
		return logError{err}
	}
	return nil
}

// settle waits for the oldest commits until at most limit bytes are pending.
func (r *run) settle(ctx context.Context, limit int) error {
	for r.pendingBytes > limit {
		oldest := r.pending[0]
		r.pending[0] = pendingCommit{}
		r.pending, r.pendingBytes = r.pending[1:], r.pendingBytes-oldest.bytes
		// A session that the user deleted meanwhile stays deleted, as it should.
		if err := oldest.Wait(ctx); err != nil && domain.CodeOf(err) != domain.SessionNotFound {
			return err
		}
	}
	return nil
}

// each calls visit for a session's events from after+1 to through, until it returns false.
func (r *run) each(ctx context.Context, sessionID string, after, through int64, visit func(domain.Record) (bool, error)) error {
	if after >= through {
		return nil
	}
	for record, err := range r.target.Records(ctx, sessionID, after) {
		if domain.CodeOf(err) == domain.SessionNotFound {
			// It was deleted just now, or exists in a dry run only.
			return nil
		} else if err != nil {
			return logError{err}
		}
		if more, err := visit(record); err != nil || !more || record.Seq == through {
			return err
		}
	}
	return nil
}
