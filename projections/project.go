package projections

import (
	"context"
	"errors"
	"maps"
	"slices"

	"turnlog/domain"
	"turnlog/eventstore"
)

// foldBytes is how many bytes of events are folded before the rows are written
// and the folds let go.
const foldBytes = 4 << 20

// project folds a range of the log into the read models.
func project(ctx context.Context, c *conn, after, last int64) error {
	// A deleted session maps to nil.
	touched := map[int64]*session{}
	held := 0
	save := func() error {
		for _, stream := range slices.Sorted(maps.Keys(touched)) {
			if s := touched[stream]; s != nil {
				if err := s.save(); err != nil {
					return err
				}
			}
		}
		clear(touched)
		held = 0
		return nil
	}
	var position, stream int64
	var row eventstore.Row
	// Passages leave the index together, since many cost little more than a few.
	var erased []int64
	err := c.each(`SELECT position, stream, `+eventstore.RowColumns+` FROM log.events WHERE position > ? AND position <= ?`,
		[]any{after, last}, append([]any{&position, &stream}, row.Into()...), func() (err error) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			record := row.Record()
			if record.Type == eventstore.DeletedType && record.Seq == 0 {
				passages, err := forget(c, stream, position)
				erased = append(erased, passages...)
				return err
			}
			s, known := touched[stream]
			if !known {
				if s, err = loadStream(c, stream); err != nil {
					return err
				}
				touched[stream] = s
			}
			if s == nil {
				return nil
			}
			s.position = position
			if err := s.apply(record); err != nil {
				return err
			}
			if held += len(record.Event); held > foldBytes {
				return save()
			}
			return nil
		})
	if slices.Sort(erased); err == nil {
		err = unindex(ctx, c, erased)
	}
	if err != nil {
		return err
	}
	return save()
}

// sessionTables are those with rows for each session, apart from search's own.
var sessionTables = []string{"sessions", "items", "spans", "notes", "unindexed"}

// forget removes all that is held of a deleted session, but for its passages, which it returns.
func forget(c *conn, stream, position int64) (passages []int64, err error) {
	c.erased = true
	passages, err = column[int64](c, `SELECT id FROM passages WHERE stream = ?`, stream)
	for _, table := range sessionTables {
		if err == nil {
			err = c.exec(`DELETE FROM `+table+` WHERE stream = ?`, stream)
		}
	}
	if err != nil {
		return nil, err
	}
	return passages, c.exec(`INSERT INTO deletions SELECT ?, id FROM log.streams WHERE key = ?`, position, stream)
}

// save writes what the session has folded since it was loaded.
func (s *session) save() error {
	for _, item := range s.fold.Sorted() {
		if err := s.saveItem(item); err != nil {
			return err
		}
	}
	for _, seq := range s.fold.Notes {
		if err := s.c.exec(`INSERT INTO notes VALUES (?, ?)`, s.stream, seq); err != nil {
			return err
		}
	}
	return s.saveOverview()
}

func (s *session) saveOverview() error {
	row, err := sessionRow(s.fold.Overview)
	if err != nil {
		return err
	}
	return s.c.exec(`INSERT OR REPLACE INTO sessions (`+sessionColumns+`, stream, position) VALUES (`+sessionValues+`, ?, ?)`, append(row, s.stream, s.position)...)
}

// The columns of sessions that sessionRow returns.
const (
	sessionColumns = `id, updated, cwd, profile, agent, imported_from, forked_from, summary, overview`
	sessionValues  = `?, ?, ?, ?, ?, ?, ?, ?, ?`
)

func sessionRow(o *domain.Overview) ([]any, error) {
	s := o.Summary
	summary, summaryErr := encode(s)
	overview, overviewErr := encode(o)
	return []any{s.ID, int64(s.UpdatedAt), s.Cwd, s.ProfileID, s.AgentID, s.ImportedFrom, s.ForkedFrom, summary, overview}, errors.Join(summaryErr, overviewErr)
}

func (s *session) saveItem(item *domain.Item) error {
	preview, err := encode(item)
	if err != nil {
		return err
	}
	key, seq, spans := item.Key(), item.Seq(), item.Spans
	last := spans[len(spans)-1].Last
	if seq > s.stored {
		err = s.c.exec(`INSERT INTO items VALUES (?, ?, ?, ?, ?)`, s.stream, seq, key.Call, key.ID, preview)
	} else if err = s.c.exec(`UPDATE items SET preview = ?3 WHERE stream = ?1 AND item = ?2 AND preview != ?3`, s.stream, seq, preview); err == nil {
		// The item's newest stored span may run on into the first new one.
		_, err = s.c.one(`SELECT iif(last = ?3 - 1, first, ?3) FROM spans WHERE stream = ?1 AND item = ?2 ORDER BY first DESC LIMIT 1`,
			[]any{s.stream, seq, spans[0].First}, &spans[0].First)
	}
	for _, span := range spans {
		if err == nil {
			err = s.c.exec(`INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?)`, s.stream, seq, span.First, span.Last)
		}
	}
	if err != nil {
		return err
	}
	waits := item.Truncated() || (key.Call && !item.Call.Status.Finished())
	return s.c.exec(`INSERT OR REPLACE INTO unindexed VALUES (?, ?, ?, ?)`, s.stream, seq, last, waits)
}
