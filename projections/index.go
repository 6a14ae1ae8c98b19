package projections

import (
	"cmp"
	"context"

	"turnlog/domain"
)

// nameItem stands for a session's name in passages. Seq 1 begins no item.
const nameItem = 1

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

// indexName leaves out a name that is only the start of the first prompt.
func (s *session) indexName(ctx context.Context) error {
	overview := s.fold.Overview
	name := domain.Clip(cmp.Or(overview.GivenName, overview.Title), passageBytes)
	indexed, err := s.passageIDs(nameItem)
	var before string
	if len(indexed) > 0 {
		before, err = passageText(s.c, indexed[0])
	}
	if err != nil || name == before {
		return err
	}
	if err := unindex(ctx, s.c, indexed); err != nil || name == "" {
		return err
	}
	return s.addPassage(nameItem, overview.Summary.CreatedAt, name)
}

// indexFinished leaves an open turn's newest item for later, and a large item or
// a running call until its turn has ended, since each change means erasing it
// from the index and adding it all again.
func (s *session) indexFinished(ctx context.Context) error {
	overview := s.fold.Overview
	finished, err := column[int64](s.c, `SELECT item FROM unindexed WHERE stream = ?1 AND
		(last < ?2 OR (NOT waits AND (?3 OR last < (SELECT max(item) FROM items WHERE stream = ?1))))`,
		s.stream, overview.TurnEnded, overview.TurnBegan == 0)
	for _, seq := range finished {
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			err = s.indexItem(ctx, seq)
		}
	}
	return err
}

func (s *session) indexItem(ctx context.Context, seq int64) error {
	item, err := s.storedAt(seq)
	if err != nil {
		return err
	}
	indexed, err := s.passageIDs(seq)
	if err == nil {
		err = unindex(ctx, s.c, indexed)
	}
	if err == nil {
		err = s.eachPassage(ctx, item, func(text string) error { return s.addPassage(seq, timeOf(item), text) })
	}
	if err != nil {
		return err
	}
	return s.c.exec(`DELETE FROM unindexed WHERE stream = ? AND item = ?`, s.stream, seq)
}

func (s *session) storedAt(seq int64) (*domain.Item, error) {
	items, err := s.storedItems(`item = ?`, seq)
	if len(items) == 0 {
		return nil, cmp.Or(err, errBadRow)
	}
	return items[0], err
}

func (s *session) passageIDs(item int64) ([]int64, error) {
	return column[int64](s.c, `SELECT id FROM passages WHERE stream = ? AND item = ? ORDER BY id`, s.stream, item)
}

func (s *session) addPassage(item int64, at domain.Time, text string) error {
	result, err := s.c.result(`INSERT INTO passages (stream, item, at) VALUES (?, ?, ?)`, s.stream, item, int64(at))
	if err != nil {
		return err
	}
	id, err := result.LastInsertId()
	if err == nil {
		err = s.c.exec(`INSERT INTO passage_texts VALUES (?, ?)`, id, []byte(text))
	}
	if err != nil {
		return err
	}
	return s.c.exec(`INSERT INTO search (rowid, terms) VALUES (?, ?)`, id, termsOf(text))
}

func passageText(c *conn, id int64) (text string, err error) {
	found, err := c.one(`SELECT text FROM passage_texts WHERE id = ?`, []any{id}, &text)
	if err == nil && !found {
		err = errBadRow
	}
	return text, err
}
