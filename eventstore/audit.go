package eventstore

import (
	"context"
	"database/sql"
	"errors"

	"turnlog/domain"
)

// Stream is what the log says of a session apart from its events, beside the
// newest seq that it really holds, at one moment.
type Stream struct {
	Head, LastSeq int64
	Work          domain.Work
}

// Stream returns a session's Stream, or session_not_found.
func (s *Store) Stream(ctx context.Context, sessionID string) (stream Stream, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT head, work, (SELECT coalesce(max(seq), 0) FROM events WHERE stream = key)
		FROM streams WHERE id = ? AND deleted = 0`, sessionID).Scan(&stream.Head, &stream.Work, &stream.LastSeq)
	if errors.Is(err, sql.ErrNoRows) {
		return stream, domain.NoSuchSession(sessionID)
	}
	return stream, readFailed(err)
}

// StrayEvents counts the events that belong to no session, or to one that has been erased.
func (s *Store) StrayEvents(ctx context.Context) (count int64, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT count(*) FROM events
		WHERE seq > 0 AND stream NOT IN (SELECT key FROM streams WHERE deleted < 2)`).Scan(&count)
	return count, readFailed(err)
}
