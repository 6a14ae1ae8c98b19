package projections

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	wsql "github.com/ThreeDotsLabs/watermill-sql/v4/pkg/sql"

	"turnlog/eventstore"
)

// transaction is what the Subscriber holds from its query to its commit. It
// makes up for what the Subscriber leaves out, so that rows and offset move
// together or not at all:
//
//   - Once anything has failed, nothing more runs, and nothing is committed.
//   - Commit rolls back unless the offset moved. The Subscriber calls it for an
//     unacknowledged message too, and then the handler may still be running.
//   - Errors of rows and of the commit reach the consumer. The Subscriber drops them.
type transaction struct {
	consumer *consumer

	mu sync.Mutex // guards the fields below, and is held while the handler runs
	// writer is nil once the transaction has ended.
	writer  *conn
	failure error
}

// attempt runs step, unless the transaction has ended or failed, and returns its failure.
func (t *transaction) attempt(step func(*conn) error) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.writer == nil {
		return sql.ErrTxDone
	}
	if t.failure != nil {
		return t.failure
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		t.failure = err
	}()
	return step(t.writer)
}

func (t *transaction) ExecContext(_ context.Context, query string, args ...any) (result wsql.Result, err error) {
	err = t.attempt(func(c *conn) (err error) {
		result, err = c.result(query, args...)
		return err
	})
	return result, err
}

// QueryContext reads the range's last position at once, so that no error is left for rows.Err.
func (t *transaction) QueryContext(_ context.Context, query string, args ...any) (wsql.Rows, error) {
	rows := &positionRows{}
	return rows, t.attempt(func(c *conn) (err error) {
		rows.unread, err = c.one(query, args, &rows.position)
		return err
	})
}

func (t *transaction) Commit() error {
	before, _ := t.consumer.reached()
	var offset int64
	err := t.attempt(func(c *conn) (err error) {
		if offset, err = offsetOf(c, t.consumer.name); err != nil || offset == before {
			return err
		}
		if err = c.exec(`COMMIT`); err == nil && (c.erased || eventstore.WALSize(t.consumer.file.path) > eventstore.MaxWAL) {
			// This is for a deletion that nobody purges, and for readers that never all leave.
			_ = c.emptyWAL()
		}
		return err
	})
	if err != nil {
		offset = before
	}
	t.end(offset == before)
	t.consumer.record(offset, err)
	return err
}

func (t *transaction) Rollback() error {
	t.end(true)
	return nil
}

func (t *transaction) end(rollback bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.writer == nil {
		return
	}
	if rollback {
		t.writer.rollback()
	}
	t.consumer.file.writer <- t.writer
	t.writer = nil
}

// positionRows is a result of one position, or none.
type positionRows struct {
	position int64
	unread   bool
}

func (r *positionRows) Next() bool {
	unread := r.unread
	r.unread = false
	return unread
}

func (r *positionRows) Scan(into ...any) error {
	position, ok := into[0].(*int64)
	if !ok {
		return errors.ErrUnsupported
	}
	*position = r.position
	return nil
}

func (*positionRows) Close() error { return nil }
