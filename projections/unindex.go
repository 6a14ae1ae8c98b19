package projections

import (
	"cmp"
	"context"
)

// secureDeleteCost is roughly how many bytes of views.db could have their
// share of the index written again in the time that FTS5's secure-delete takes
// for one byte of text.
const secureDeleteCost = 500

// unindex removes passages, given in ascending order, and every trace of them
// in the index.
func unindex(ctx context.Context, c *conn, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	rewrite, err := cheaperToRewrite(c, ids)
	if rewrite {
		err = c.exec(`INSERT INTO search (search, rank) VALUES ('secure-delete', 0)`)
	}
	for _, id := range ids {
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			err = removePassage(c, id)
		}
	}
	if rewrite && err == nil {
		_, err = c.ExecContext(uncancelled, `INSERT INTO search (search) VALUES ('optimize');
			INSERT INTO search (search, rank) VALUES ('secure-delete', 1)`)
	}
	return err
}

// cheaperToRewrite reports whether merging the whole index into one new
// segment, which drops what was deleted, beats erasing each term in place.
func cheaperToRewrite(c *conn, ids []int64) (bool, error) {
	var room int64
	_, err := c.one(`SELECT page_count * page_size FROM main.pragma_page_count, main.pragma_page_size`, nil, &room)
	for _, id := range ids {
		var size int64
		if err == nil && room > 0 {
			_, err = c.one(`SELECT length(text) FROM passage_texts WHERE id = ?`, []any{id}, &size)
		}
		room -= size * secureDeleteCost
	}
	return err == nil && room <= 0, err
}

func removePassage(c *conn, id int64) error {
	text, err := passageText(c, id)
	if err == nil {
		err = c.exec(`INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)`, id, termsOf(text))
	}
	if err == nil {
		err = c.exec(`DELETE FROM passage_texts WHERE id = ?`, id)
	}
	if err != nil {
		return err
	}
	return c.exec(`DELETE FROM passages WHERE id = ?`, id)
}
