package eventstore

import (
	"context"
	"errors"
	"time"

	"turnlog/domain"
)

// Delete removes a session for good: it appends a marker with no content, and
// then erases the rows. Its id and origins stay, so that no import brings it back.
func (s *Store) Delete(ctx context.Context, sessionID string) error {
	s.mu.Lock()
	var marked domain.Commit = refusal{errClosed}
	if !s.closing {
		r := s.queue.runOf(sessionID)
		r.deleted, marked = true, r
		s.queued.Signal()
	}
	s.mu.Unlock()
	if err := marked.Wait(ctx); err != nil {
		return err
	}
	return s.Erase(ctx)
}

// markDeleted appends the marker. Being the newest row, it also keeps SQLite
// from handing out the erased rows' positions again.
func (w *writer) markDeleted(key int64) error {
	marker := domain.Record{At: domain.TimeOf(time.Now()), Type: DeletedType, Event: []byte(`{"type":"` + DeletedType + `"}`)}
	if err := w.events.publish(key, []domain.Record{marker}); err != nil {
		return err
	}
	if err := w.exec(`DELETE FROM checkpoints WHERE stream = ?`, key); err != nil {
		return err
	}
	return w.exec(`UPDATE streams SET deleted = 1, work = 0, head = 0 WHERE key = ?`, key)
}

// Erase overwrites the rows of deleted sessions, a few thousand to a commit so
// that live turns go on. Call it at start, for a Delete that was cut short.
func (s *Store) Erase(ctx context.Context) error {
	keys, err := column[int64](ctx, s, `SELECT key FROM streams WHERE deleted = 1`)
	if err != nil || len(keys) == 0 {
		return err
	}
	for _, key := range keys {
		for erased := int64(1); erased > 0; {
			if err := s.do(func(w *writer) error {
				result, err := w.ExecContext(uncancelled, `DELETE FROM events WHERE position IN
					(SELECT position FROM events WHERE stream = ? AND seq > 0 LIMIT 5000)`, key)
				if err == nil {
					erased, err = result.RowsAffected()
				}
				return err
			}).Wait(ctx); err != nil {
				return err
			}
		}
	}
	if err := s.emptyWAL(ctx); err != nil {
		return err
	}
	return s.do(func(w *writer) (err error) {
		for _, key := range keys {
			err = errors.Join(err, w.exec(`UPDATE streams SET deleted = 2 WHERE key = ?`, key))
		}
		return err
	}).Wait(ctx)
}

// emptyWAL gets rid of the old frames that still hold what was erased. It waits
// for readers in short spells, because appends wait meanwhile.
func (s *Store) emptyWAL(ctx context.Context) error {
	const patience, spell, pause = 30 * time.Second, 100 * time.Millisecond, 20 * time.Millisecond
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		var emptied bool
		var failure error
		if err := s.enqueue(func(g *group) {
			g.afterwards = append(g.afterwards, func(w *writer) { emptied, failure = w.emptyWAL(spell) })
		}).Wait(ctx); err != nil {
			return err
		}
		if emptied || failure != nil {
			return readFailed(failure)
		}
	}
	return domain.Errorf(domain.StorageFailed, "the session is deleted, but a reader of %s keeps its text in the WAL; close that program, and the next start erases it", s.path)
}
