package projections

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"turnlog/domain"
)

const (
	// watchEvery is the least time between two of a watcher's reports.
	watchEvery = 250 * time.Millisecond
	// listPatience is how long a list waits for the runner to store a few events.
	listPatience = 200 * time.Millisecond
)

// listed leaves out the drafts, such as a fork that is still being copied.
var listed = fmt.Sprintf(`stream NOT IN (SELECT key FROM log.streams WHERE work > 0 AND work = %d)`, domain.Draft)

// readSessions runs query once the sessions table has all that the log holds
// now. While a few events cannot be stored, because the disk is full or search
// is at work on a huge item, query gets a stand-in.
func (v *Views) readSessions(ctx context.Context, query func(*conn) error) error {
	return v.use(ctx, func(ctx context.Context, f *file) error {
		position, _ := f.log.Position()
		waiting := ctx
		if offset, _ := f.models.reached(); position-offset <= f.models.stride {
			var cancel context.CancelFunc
			waiting, cancel = context.WithTimeout(ctx, listPatience)
			defer cancel()
		}
		err := f.models.await(waiting, position)
		if err == nil {
			return f.read(ctx, query)
		} else if isDamage(err) || ctx.Err() != nil || f.running.Err() != nil {
			return cmp.Or(context.Cause(ctx), context.Cause(f.running), err)
		}
		return f.read(ctx, func(c *conn) error {
			if err := standInForSessions(ctx, c); err != nil {
				return err
			}
			return query(c)
		})
	})
}

// standInForSessions hides the sessions table, until the transaction ends,
// behind a copy in memory that has the newer events folded in.
func standInForSessions(ctx context.Context, c *conn) error {
	offset, err := offsetOf(c, modelsName)
	if err != nil {
		return err
	}
	if _, err := c.ExecContext(uncancelled, `CREATE TEMP TABLE sessions AS
		SELECT stream, position, id, updated, cwd, profile, agent, imported_from, forked_from, summary, x'' AS overview FROM main.sessions`); err != nil {
		return err
	}
	var stream, position int64
	return c.each(`SELECT stream, max(position) FROM log.events NOT INDEXED WHERE position > ? GROUP BY stream`, []any{offset}, []any{&stream, &position}, func() error {
		if err := c.exec(`DELETE FROM temp.sessions WHERE stream = ?`, stream); err != nil {
			return err
		}
		s, err := loadStream(c, stream)
		if s == nil {
			return err
		}
		if err := s.foldTail(ctx); err != nil {
			return err
		}
		s.position = position
		return s.saveOverview()
	})
}

// List returns summaries, last updated first.
func (v *Views) List(ctx context.Context, q domain.ListQuery) (summaries []domain.Summary, err error) {
	if q.Limit < 0 {
		return nil, domain.Errorf(domain.InvalidParams, "`limit` cannot be negative; leave it out for every session")
	}
	err = v.readSessions(ctx, func(c *conn) (err error) {
		where := filter{sql: listed}
		if q.Before != "" {
			var updated, position int64
			if found, err := c.one(`SELECT updated, position FROM sessions WHERE id = ?`, []any{q.Before}, &updated, &position); !found {
				return cmp.Or[error](err, domain.NoSuchSession(q.Before))
			}
			where.and(true, `(updated, position) < (?, ?)`, updated, position)
		}
		where.and(q.Cwd != "", `cwd = ?`, q.Cwd)
		where.and(q.ProfileID != "", `profile = ?`, q.ProfileID)
		where.and(q.Prefix != "", `id >= ? AND id < ?`, q.Prefix, afterAll(q.Prefix))
		summaries, err = decoded[domain.Summary](c, `SELECT summary FROM sessions WHERE `+where.sql+` ORDER BY updated DESC, position DESC LIMIT ?`,
			append(where.args, cmp.Or(q.Limit, -1))...)
		return err
	})
	return summaries, err
}

// Forks returns the summaries of the sessions forked from one, last updated
// first. They outlive it, so it need not exist.
func (v *Views) Forks(ctx context.Context, sessionID string) (summaries []domain.Summary, err error) {
	err = v.readSessions(ctx, func(c *conn) (err error) {
		summaries, err = decoded[domain.Summary](c, `SELECT summary FROM sessions WHERE forked_from = ? AND forked_from != '' AND `+listed+`
			ORDER BY updated DESC, position DESC`, sessionID)
		return err
	})
	return summaries, err
}

// Watch yields the sessions that change or are deleted after the call, a few
// times a second at most. It ends with an error when ctx is done or v closes,
// but waits out a disk that is full.
func (v *Views) Watch(ctx context.Context) iter.Seq2[domain.Changes, error] {
	seen, _ := v.log.Position()
	return func(yield func(domain.Changes, error) bool) {
		for {
			position, committed := v.log.Position()
			var rested <-chan time.Time
			if position > seen {
				changes, reached, err := v.changesAfter(ctx, seen)
				if err == nil {
					if seen = reached; len(changes.Sessions)+len(changes.Deleted) > 0 && !yield(changes, nil) {
						return
					}
				}
				committed, rested = nil, time.After(watchEvery)
			}
			select {
			case <-committed:
			case <-rested:
			case <-ctx.Done():
				yield(domain.Changes{}, ctx.Err())
				return
			case <-v.open.Done():
				yield(domain.Changes{}, errClosed)
				return
			}
		}
	}
}

func (v *Views) changesAfter(ctx context.Context, seen int64) (changes domain.Changes, reached int64, err error) {
	query := func(c *conn) (err error) {
		if changes.Sessions, err = decoded[domain.Summary](c, `SELECT summary FROM sessions WHERE position > ? AND `+listed+` ORDER BY position DESC`, seen); err != nil {
			return err
		}
		if changes.Deleted, err = column[string](c, `SELECT id FROM deletions WHERE position > ?`, seen); err != nil {
			return err
		}
		reached, err = offsetOf(c, modelsName)
		return err
	}
	err = v.use(ctx, func(ctx context.Context, f *file) error {
		if err := f.models.catchUp(ctx); err != nil {
			return err
		}
		return f.read(ctx, query)
	})
	return changes, reached, err
}

// filter is a WHERE clause being built.
type filter struct {
	sql  string
	args []any
}

func (f *filter) and(applies bool, condition string, args ...any) {
	if applies {
		f.sql, f.args = f.sql+` AND (`+condition+`)`, append(f.args, args...)
	}
}

// afterAll sorts after every text that starts with prefix.
func afterAll(prefix string) string { return prefix + "\U0010FFFF" }
