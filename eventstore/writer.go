package eventstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"

	wsql "github.com/ThreeDotsLabs/watermill-sql/v4/pkg/sql"

	"turnlog/domain"
)

// writer owns the one connection that writes. Only Store.write uses it.
type writer struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	events     *eventPublisher
	// stuckAt is the WAL's size when a reader last kept it from being emptied.
	stuckAt int64
}

// uncancelled is the context of the log's own statements. They are short, and
// the driver spends a goroutine on each statement that could be cancelled.
var uncancelled = context.Background()

func newWriter(ctx context.Context, path string, format int) (*writer, error) {
	db, err := openWriter(path)
	if err != nil {
		return nil, err
	}
	w := &writer{db: db, statements: map[string]*sql.Stmt{}}
	if w.conn, err = db.Conn(ctx); err != nil {
		return nil, errors.Join(cannotOpen(path, err), db.Close())
	}
	if w.events, err = newEventPublisher(w); err == nil {
		err = migrate(ctx, w.conn, format)
	}
	if err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *writer) close() error {
	var errs []error
	for _, statement := range w.statements {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, w.conn.Close(), w.db.Close())...)
}

func (w *writer) prepared(query string) (*sql.Stmt, error) {
	if statement := w.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := w.conn.PrepareContext(uncancelled, query)
	if err == nil {
		w.statements[query] = statement
	}
	return statement, err
}

// ExecContext makes the writer watermill-sql's executor, with each statement prepared once.
func (w *writer) ExecContext(_ context.Context, query string, args ...any) (wsql.Result, error) {
	statement, err := w.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(uncancelled, args...)
}

// QueryContext completes watermill-sql's executor.
func (w *writer) QueryContext(ctx context.Context, query string, args ...any) (wsql.Rows, error) {
	return w.conn.QueryContext(ctx, query, args...) //nolint:rowserrcheck // The caller owns the rows.
}

func (w *writer) exec(query string, args ...any) error {
	_, err := w.ExecContext(uncancelled, query, args...)
	return err
}

func (w *writer) scan(query string, args []any, into ...any) error {
	statement, err := w.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRowContext(uncancelled, args...).Scan(into...)
}

func (w *writer) position() (position int64, err error) {
	return position, w.scan(`SELECT coalesce(max(position), 0) FROM events`, nil, &position)
}

// commit stores a group in one transaction and returns the newest position.
func (w *writer) commit(g *group) (position int64, err error) {
	if err := w.exec(`BEGIN IMMEDIATE`); err != nil {
		return 0, err
	}
	defer func() {
		if err != nil {
			// After some errors SQLite has rolled back already, and this fails harmlessly.
			_ = w.exec(`ROLLBACK`)
		}
	}()
	for _, r := range g.runs {
		if err := w.store(r); err != nil {
			return 0, err
		}
	}
	for _, job := range g.jobs {
		if err := job(w); err != nil {
			return 0, err
		}
	}
	if position, err = w.position(); err != nil {
		return 0, err
	}
	return position, w.exec(`COMMIT`)
}

// store writes one run. A run that does not fit its session is refused alone,
// so that it cannot hold up the others.
func (w *writer) store(r *run) error {
	var key, head, deleted int64
	err := w.scan(`SELECT key, head, deleted FROM streams WHERE id = ?`, []any{r.sessionID}, &key, &head, &deleted)
	isNew := errors.Is(err, sql.ErrNoRows)
	r.refused = nil
	switch {
	case err != nil && !isNew:
		return err
	case deleted > 0 || (isNew && len(r.records) == 0):
		r.refused = domain.NoSuchSession(r.sessionID)
		return nil
	case len(r.records) > 0 && r.records[0].Seq != head+1:
		r.refused = outOfOrder(r.sessionID, r.records[0].Seq, head)
		return nil
	case isNew:
		if err := w.scan(`INSERT INTO streams (id) VALUES (?) RETURNING key`, []any{r.sessionID}, &key); err != nil {
			return err
		}
	}
	if err := w.events.publish(key, r.records); err != nil {
		return err
	}
	for _, origin := range r.origins {
		if err := w.exec(`INSERT OR IGNORE INTO origins VALUES (?, ?)`, digest(origin), key); err != nil {
			return err
		}
	}
	if r.deleted {
		return w.markDeleted(key)
	}
	return w.exec(`UPDATE streams SET head = head + ?, work = ?, inherited = max(inherited, ?) WHERE key = ?`, len(r.records), int64(r.work), r.inherited, key)
}

func digest(origin string) []byte {
	sum := sha256.Sum256([]byte(origin))
	return sum[:16]
}
