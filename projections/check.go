package projections

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"turnlog/domain"
)

// mostFaults is how many faults one check names.
const mostFaults = 10

// examine runs a check. Unlike other reads it reports damage, as a fault, and does not mend it.
func (v *Views) examine(ctx context.Context, check func(context.Context, *conn) ([]string, error)) (faults []string, err error) {
	for err = errReplaced; errors.Is(err, errReplaced); {
		var f *file
		if f, err = v.current(); err != nil {
			break
		}
		err = f.during(ctx, func(ctx context.Context, f *file) error {
			return f.read(ctx, func(c *conn) (err error) {
				faults, err = check(ctx, c)
				return err
			})
		})
	}
	if isDamage(err) {
		return []string{fmt.Sprintf("the file is damaged (%v)", err)}, nil
	}
	return faults[:min(len(faults), mostFaults)], v.explain(err)
}

// CheckFile waits for the runner, and names what is wrong with views.db as a
// whole: its pages, rows of sessions that are gone, and the search index.
func (v *Views) CheckFile(ctx context.Context) ([]string, error) {
	// Damage is looked for first, because the runner mends what it meets.
	faults, err := v.examine(ctx, func(_ context.Context, c *conn) ([]string, error) {
		// FTS5's part of the check trusts the list of segments that the connection
		// last saw, and only a query brings that up to date.
		if _, err := c.one(`SELECT rowid FROM search WHERE search MATCH 'x'`, nil, new(int64)); err != nil {
			return nil, err
		}
		faults, err := column[string](c, `PRAGMA main.integrity_check`)
		return slices.DeleteFunc(faults, func(fault string) bool { return fault == "ok" }), err
	})
	if err == nil {
		err = v.use(ctx, func(ctx context.Context, f *file) error { return f.search.catchUp(ctx) })
	}
	if err != nil || len(faults) > 0 {
		return faults, err
	}
	return v.examine(ctx, func(ctx context.Context, c *conn) ([]string, error) {
		faults, err := strayRows(c)
		if err != nil {
			return nil, err
		}
		matches, err := indexMatches(ctx, c)
		if err == nil && !matches {
			faults = append(faults, "the search index does not match its passages")
		}
		return faults, err
	})
}

func strayRows(c *conn) (faults []string, err error) {
	// A session whose marker the runner has yet to reach is rightly still there.
	const present = `SELECT key FROM log.streams WHERE NOT EXISTS (SELECT 1 FROM log.events
		WHERE stream = key AND seq = 0 AND position <= (SELECT position FROM offsets WHERE consumer = '` + modelsName + `'))`
	for _, table := range slices.Concat(sessionTables, []string{"passages"}) {
		var count int64
		if _, err := c.one(`SELECT count(*) FROM `+table+` WHERE stream NOT IN (`+present+`)`, nil, &count); err != nil {
			return nil, err
		}
		if count > 0 {
			faults = append(faults, fmt.Sprintf("the table %s has %d rows of sessions that are not in the log", table, count))
		}
	}
	return faults, nil
}

// indexMatches compares the number of passages that have each term, by a checksum.
func indexMatches(ctx context.Context, c *conn) (bool, error) {
	seed := maphash.MakeSeed()
	var sum, count uint64
	var text string
	err := c.each(`SELECT text FROM passage_texts`, nil, []any{&text}, func() error {
		for term := range strings.FieldsSeq(termsOf(text)) {
			sum += maphash.String(seed, term)
		}
		return context.Cause(ctx)
	})
	if err == nil {
		err = c.each(`SELECT term, doc FROM search_terms`, nil, []any{&text, &count}, func() error {
			sum -= count * maphash.String(seed, text)
			return context.Cause(ctx)
		})
	}
	return sum == 0, err
}

// CheckSession names where a session's stored read models differ from a fresh
// fold of its events, as far as the runner has come.
func (v *Views) CheckSession(ctx context.Context, sessionID string) ([]string, error) {
	return v.examine(ctx, func(ctx context.Context, c *conn) ([]string, error) {
		s, err := loadSession(c, sessionID)
		if err != nil {
			return nil, err
		}
		faults, err := s.check(ctx)
		if err != nil {
			return nil, err
		}
		// The runner may rightly be behind, by the events after its offset.
		var missed int64
		_, err = c.one(`SELECT coalesce(min(seq), 0) FROM log.events WHERE stream = ? AND seq > ?
			AND position <= (SELECT position FROM offsets WHERE consumer = ?)`, []any{s.stream, s.stored, modelsName}, &missed)
		if missed > 0 {
			faults = append(faults, fmt.Sprintf("they lack the events from seq %d on", missed))
		}
		return faults, err
	})
}

// check folds the session once in outline, and then each item by itself, so
// that it never holds more than one item's content.
func (s *session) check(ctx context.Context) (faults []string, err error) {
	if s.stored == 0 {
		return nil, nil
	}
	fresh := domain.NewFold(domain.NewOverview(s.fold.Overview.Summary.ID), domain.Outline)
	if err := s.events(ctx, domain.Span{First: 1, Last: s.stored}, func(r domain.Record) error {
		fresh.Apply(r, decode(r))
		return nil
	}); err != nil {
		return nil, err
	}
	want, err := sessionRow(fresh.Overview)
	if err != nil {
		return nil, err
	}
	var rowMatches bool
	var items int
	if _, err := s.c.one(`SELECT (`+sessionColumns+`) = (`+sessionValues+`), (SELECT count(*) FROM items WHERE stream = sessions.stream)
		FROM sessions WHERE stream = ?`, append(want, s.stream), &rowMatches, &items); err != nil {
		return nil, err
	}
	if !rowMatches {
		faults = append(faults, "the summary, turn state, questions, plan or usage differ from the log's")
	}
	if items != len(fresh.Items) {
		faults = append(faults, fmt.Sprintf("they have %d messages and tool calls, and the log has %d", items, len(fresh.Items)))
	}
	notes, err := column[int64](s.c, `SELECT seq FROM notes WHERE stream = ? ORDER BY seq`, s.stream)
	if err == nil && !slices.Equal(notes, fresh.Notes) {
		faults = append(faults, "the notes differ from the log's")
	}
	for _, outline := range fresh.Sorted() {
		if err != nil || len(faults) >= mostFaults {
			break
		}
		var fault string
		if fault, err = s.checkItem(ctx, outline); fault != "" {
			faults = append(faults, fmt.Sprintf("%s (seq %d) %s", describe(outline.Key()), outline.Seq(), fault))
		}
	}
	return faults, err
}

func (s *session) checkItem(ctx context.Context, outline *domain.Item) (fault string, err error) {
	key := outline.Key()
	var stored []byte
	var unindexed bool
	if found, err := s.c.one(`SELECT preview, EXISTS (SELECT 1 FROM unindexed u WHERE u.stream = ?1 AND u.item = ?2)
		FROM items WHERE stream = ?1 AND item = ?2 AND is_call = ?3 AND id = ?4`, []any{s.stream, outline.Seq(), key.Call, key.ID}, &stored, &unindexed); !found {
		return "is missing", err
	}
	if spans, err := s.storedSpans(outline.Seq()); !slices.Equal(spans, outline.Spans) {
		return "names the wrong events", err
	}
	item, err := s.refold(ctx, key, outline.Spans, domain.Preview)
	if err != nil {
		return "", err
	}
	if preview, err := encode(item); !bytes.Equal(stored, preview) {
		return "differs from the log's", err
	}
	if unindexed {
		return "", nil
	}
	// The stored spans, which eachPassage reads, have all of its events.
	item.Spans = nil
	if indexed, err := s.isIndexed(ctx, item); !indexed {
		return "has the wrong text in search", err
	}
	return "", nil
}

func (s *session) isIndexed(ctx context.Context, item *domain.Item) (bool, error) {
	ids, err := s.passageIDs(item.Seq())
	if err != nil {
		return false, err
	}
	count, matches := 0, true
	err = s.eachPassage(ctx, item, func(want string) (err error) {
		if count++; count <= len(ids) {
			var got string
			got, err = passageText(s.c, ids[count-1])
			matches = matches && got == want
		}
		return err
	})
	return err == nil && matches && count == len(ids), err
}
