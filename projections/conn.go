package projections

import (
	"context"
	"database/sql"
	"encoding/json/v2"
	"errors"
	"net/url"

	"turnlog/domain"
	"turnlog/eventstore"
)

// uncancelled is the context of short statements: the driver spends a
// goroutine on each one that could be cancelled. Loops check their own context.
var uncancelled = context.Background()

// conn is one connection to views.db, with the log attached as `log`. It
// prepares each statement once, and serves one goroutine at a time.
type conn struct {
	*sql.Conn
	statements map[string]*sql.Stmt
	// erased is true while the files may hold text that this connection has deleted.
	erased bool
}

func connect(db *sql.DB, logPath, pragmas string) (*conn, error) {
	raw, err := db.Conn(uncancelled)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: raw, statements: map[string]*sql.Stmt{}}
	// Without mode=ro, BEGIN IMMEDIATE would lock the log's writer out too.
	if err = c.exec(`ATTACH ? AS log`, eventstore.FileURI(logPath, url.Values{"mode": {"ro"}})); err == nil {
		_, err = c.ExecContext(uncancelled, `PRAGMA log.cache_size = -256;`+pragmas)
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *conn) close() (err error) {
	for _, statement := range c.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.Close())
}

func (c *conn) prepared(query string) (*sql.Stmt, error) {
	if statement := c.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := c.PrepareContext(uncancelled, query)
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *conn) result(query string, args ...any) (sql.Result, error) {
	statement, err := c.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(uncancelled, args...)
}

func (c *conn) exec(query string, args ...any) error {
	_, err := c.result(query, args...)
	return err
}

// rollback ends the transaction. After some errors SQLite has done so already,
// and this fails harmlessly.
func (c *conn) rollback() { _ = c.exec(`ROLLBACK`) }

// emptyWAL folds the WAL into the file and truncates it, since until then both
// hold what was erased. It gives up soon if a reader is in the way.
func (c *conn) emptyWAL() error {
	var busy, frames, moved int
	_, err := c.one(`PRAGMA main.wal_checkpoint(TRUNCATE)`, nil, &busy, &frames, &moved)
	c.erased = busy != 0 || err != nil
	return err
}

// errEnough ends each early, without failing it.
var errEnough = errors.New("enough rows")

// each scans a query's rows into the same variables, calling visit for each.
// visit may run other queries, but not this one.
func (c *conn) each(query string, args, into []any, visit func() error) error {
	statement, err := c.prepared(query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(uncancelled, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err = rows.Scan(into...); err == nil {
			err = visit()
		}
		if errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// one scans a query's first row, if it has one.
func (c *conn) one(query string, args []any, into ...any) (found bool, err error) {
	err = c.each(query, args, into, func() error {
		found = true
		return errEnough
	})
	return found, err
}

// column returns a query's only column.
func column[T any](c *conn, query string, args ...any) (values []T, err error) {
	var value T
	err = c.each(query, args, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}

// errBadRow is a row of views.db that this package cannot have written.
var errBadRow = errors.New("a row is damaged")

// decoded returns a query's only column, which holds JSON.
func decoded[T any](c *conn, query string, args ...any) (values []T, err error) {
	var body sql.RawBytes
	err = c.each(query, args, []any{&body}, func() error {
		var value T
		if err := json.Unmarshal(body, &value, domain.Lenient); err != nil {
			return errors.Join(errBadRow, err)
		}
		values = append(values, value)
		return nil
	})
	return values, err
}

func encode(value any) ([]byte, error) {
	return json.Marshal(value, domain.Lenient, json.Deterministic(true))
}
