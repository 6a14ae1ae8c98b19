package projections

import (
	"cmp"
	"context"
	"slices"

	"turnlog/domain"
)

// index adds the finished items to the search index, for the sessions whose
// last event lies in a range. Any other session's turn is yet to come.
func index(ctx context.Context, c *conn, after, last int64) error {
	streams, err := column[int64](c, `SELECT stream FROM sessions WHERE position > ? AND position <= ?`, after, last)
	if err != nil {
		return err
	}
	for _, stream := range streams {
		s, err := loadStream(c, stream)
		if s != nil {
			if err = s.indexName(ctx); err == nil {
				err = s.indexFinished(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nameItem stands for a session's name in passages. Seq 1 begins no item.
const nameItem = 1

// indexName leaves out a name that is only the start of the first prompt.
func (s *session) indexName(ctx context.Context) error {
	overview := s.fold.Overview
	name := cmp.Or(overview.GivenName, overview.Title)
	if indexed, err := s.indexedAs(nameItem, name); indexed || err != nil {
		return err
	}
	return s.indexText(ctx, nameItem, overview.Summary.CreatedAt, name)
}

// indexedAs reports whether an item's passages are those of text.
func (s *session) indexedAs(item int64, text string) (bool, error) {
	want, matches := slices.Collect(passagesOf(text)), true
	var passage string
	err := s.c.each(`SELECT text FROM passages JOIN passage_texts USING (id) WHERE stream = ? AND item = ? ORDER BY id`,
		[]any{s.stream, item}, []any{&passage}, func() error {
			if matches = len(want) > 0 && passage == want[0]; !matches {
				return errEnough
			}
			want = want[1:]
			return nil
		})
	return matches && len(want) == 0, err
}

// indexFinished leaves an open turn's newest item for later, and a large item
// until its turn has ended, since each change means indexing it all again.
func (s *session) indexFinished(ctx context.Context) error {
	overview := s.fold.Overview
	finished, err := column[int64](s.c, `SELECT item FROM unindexed WHERE stream = ?1 AND
		(last < ?2 OR (NOT truncated AND (?3 OR last < (SELECT max(item) FROM items WHERE stream = ?1))))`,
		s.stream, overview.TurnEnded, overview.TurnBegan == 0)
	if err != nil {
		return err
	}
	for _, seq := range finished {
		item, err := s.wholeAt(ctx, seq)
		if err == nil {
			err = s.indexText(ctx, seq, timeOf(item), textOf(item))
		}
		if err == nil {
			err = s.c.exec(`DELETE FROM unindexed WHERE stream = ? AND item = ?`, s.stream, seq)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) storedAt(seq int64) (*domain.Item, error) {
	items, err := s.storedItems(`item = ?`, seq)
	if err != nil {
		return nil, err
	} else if len(items) == 0 {
		return nil, errBadRow
	}
	return items[0], nil
}

func (s *session) wholeAt(ctx context.Context, seq int64) (*domain.Item, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	item, err := s.storedAt(seq)
	if err != nil {
		return nil, err
	}
	return s.whole(ctx, item)
}

// indexText makes text all that search knows of an item.
func (s *session) indexText(ctx context.Context, item int64, at domain.Time, text string) error {
	if err := unindex(s.c, `SELECT id FROM passages WHERE stream = ? AND item = ?`, s.stream, item); err != nil {
		return err
	}
	for text := range passagesOf(text) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		result, err := s.c.result(`INSERT INTO passages (stream, item, at) VALUES (?, ?, ?)`, s.stream, item, int64(at))
		if err != nil {
			return err
		}
		id, err := result.LastInsertId()
		if err == nil {
			err = s.c.exec(`INSERT INTO passage_texts VALUES (?, ?)`, id, []byte(text))
		}
		if err == nil {
			err = s.c.exec(`INSERT INTO search (rowid, terms) VALUES (?, ?)`, id, termsOf(text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unindex removes the passages whose ids a query selects.
func unindex(c *conn, query string, args ...any) error {
	ids, err := column[int64](c, query+` ORDER BY id`, args...)
	if err != nil {
		return err
	}
	for _, id := range ids {
		text, err := passageText(c, id)
		if err == nil {
			err = c.exec(`INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)`, id, termsOf(text))
		}
		if err == nil {
			err = c.exec(`DELETE FROM passage_texts WHERE id = ?`, id)
		}
		if err == nil {
			err = c.exec(`DELETE FROM passages WHERE id = ?`, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func passageText(c *conn, id int64) (text string, err error) {
	found, err := c.one(`SELECT text FROM passage_texts WHERE id = ?`, []any{id}, &text)
	if err == nil && !found {
		err = errBadRow
	}
	return text, err
}
