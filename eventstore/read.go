package eventstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"

	"turnlog/domain"
)

// A page ends at pageEvents, or with the event that takes it past pageBytes. Each
// follower that does not read holds one.
const (
	pageEvents = 1000
	pageBytes  = 256 << 10
)

var selectPage = fmt.Sprintf(`SELECT `+RowColumns+` FROM events
	WHERE stream = (SELECT key FROM streams WHERE id = ? AND deleted = 0) AND seq > ? ORDER BY seq LIMIT %d`, pageEvents)

// prepared returns a query's statement. Parsing one costs more than running it.
func (s *Store) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := s.statements.Load(query); ok {
		return statement.(*sql.Stmt), nil
	}
	statement, err := s.readers.PrepareContext(uncancelled, query)
	if err == nil {
		// If two callers race, closing the readers frees both statements.
		s.statements.Store(query, statement)
	}
	return statement, err
}

func (s *Store) query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := s.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

// scan reads a query's first row, or fails with sql.ErrNoRows.
func (s *Store) scan(ctx context.Context, query string, args []any, into ...any) error {
	statement, err := s.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRowContext(ctx, args...).Scan(into...)
}

// Head returns a session's newest committed seq, or session_not_found.
func (s *Store) Head(ctx context.Context, sessionID string) (head int64, err error) {
	err = s.scan(context.WithoutCancel(ctx), `SELECT head FROM streams WHERE id = ? AND deleted = 0`, []any{sessionID}, &head)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, domain.NoSuchSession(sessionID)
	}
	return head, readFailed(err)
}

// Read returns the next page of a session's events after a seq. It is empty at
// the end, and for a session that does not exist.
func (s *Store) Read(ctx context.Context, sessionID string, after int64) ([]domain.Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	rows, err := s.query(uncancelled, selectPage, sessionID, max(after, 0))
	if err != nil {
		return nil, readFailed(err)
	}
	defer rows.Close()
	var page []domain.Record
	var row Row
	into := row.Into()
	for size := 0; size < pageBytes && rows.Next(); size += len(row.data) {
		if err := rows.Scan(into...); err != nil {
			return nil, readFailed(err)
		}
		page = append(page, row.Record())
	}
	return page, readFailed(rows.Err())
}

// Records yields a session's events after a seq, up to its head at the time of
// the call. It holds no transaction while the caller works.
func (s *Store) Records(ctx context.Context, sessionID string, after int64) iter.Seq2[domain.Record, error] {
	return func(yield func(domain.Record, error) bool) {
		head, err := s.Head(ctx, sessionID)
		for seq := after; err == nil && seq < head; {
			var page []domain.Record
			if page, err = s.Read(ctx, sessionID, seq); err == nil && len(page) == 0 {
				err = domain.NoSuchSession(sessionID)
			}
			for _, record := range page {
				if seq = record.Seq; seq > head || !yield(record, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(domain.Record{}, err)
		}
	}
}

// Sessions returns the ids of all sessions, oldest first.
func (s *Store) Sessions(ctx context.Context) ([]string, error) {
	return column[string](ctx, s, `SELECT id FROM streams WHERE deleted = 0 ORDER BY key`)
}

// Unsettled returns the sessions that were left with this kind of work.
func (s *Store) Unsettled(ctx context.Context, work domain.Work) ([]string, error) {
	return column[string](ctx, s, `SELECT id FROM streams WHERE work > 0 AND work = ?`, int64(work))
}

// Origin returns the session that another program's id leads to. The id is
// empty if there is none; a deleted one counts only if no other is left.
func (s *Store) Origin(ctx context.Context, origin string) (sessionID string, deleted bool, err error) {
	err = s.scan(ctx, `SELECT id, deleted > 0 FROM origins JOIN streams ON key = stream
		WHERE digest = ? ORDER BY deleted > 0, key LIMIT 1`, []any{digest(origin)}, &sessionID, &deleted)
	if errors.Is(err, sql.ErrNoRows) {
		return "", false, nil
	}
	return sessionID, deleted, readFailed(err)
}

// Deleted reports whether a session with this id existed and was deleted.
func (s *Store) Deleted(ctx context.Context, sessionID string) (bool, error) {
	ids, err := column[string](ctx, s, `SELECT id FROM streams WHERE id = ? AND deleted > 0`, sessionID)
	return len(ids) > 0, err
}

// Rules returns the permission rules in force. Those that a fork or an import
// copied are left out.
func (s *Store) Rules(ctx context.Context) (rules domain.Rules, err error) {
	stored, err := column[[]byte](ctx, s, `SELECT data FROM events INDEXED BY events_rules JOIN streams ON key = stream
		WHERE type = 'permission_rule' AND seq > inherited AND deleted = 0 ORDER BY position`)
	for _, data := range stored {
		event, err := domain.Record{Event: data}.Decode()
		if err != nil {
			return nil, readFailed(err)
		}
		if rule, ok := event.(domain.PermissionRule); ok {
			rules = rules.With(rule)
		}
	}
	return rules, err
}

func column[T any](ctx context.Context, s *Store, query string, args ...any) (values []T, err error) {
	rows, err := s.query(ctx, query, args...)
	if err != nil {
		return nil, readFailed(err)
	}
	defer rows.Close()
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, readFailed(err)
		}
		values = append(values, value)
	}
	return values, readFailed(rows.Err())
}
