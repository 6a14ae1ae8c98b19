package projections

import (
	"context"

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
			err = s.indexFinished(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
			err = s.indexItem(ctx, item)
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

func (s *session) indexItem(ctx context.Context, item *domain.Item) error {
	if err := unindex(s.c, `SELECT id FROM passages WHERE stream = ? AND item = ?`, s.stream, item.Seq()); err != nil {
		return err
	}
	for text := range passagesOf(textOf(item)) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		result, err := s.c.result(`INSERT INTO passages (stream, item, at) VALUES (?, ?, ?)`, s.stream, item.Seq(), int64(timeOf(item)))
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
	return s.c.exec(`DELETE FROM unindexed WHERE stream = ? AND item = ?`, s.stream, item.Seq())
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
