package projections

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"turnlog/domain"
)

const (
	defaultHits  = 50
	mostHits     = 1000
	longestQuery = 1000
)

// Search returns the messages and tool calls that hold every word of a query,
// newest first. A session that matches by its name alone is a hit at seq 1. A
// query without a letter or digit finds nothing.
func (v *Views) Search(ctx context.Context, q domain.SearchQuery) (hits []domain.Hit, err error) {
	switch {
	case q.Limit < 0:
		return nil, domain.Errorf(domain.InvalidParams, "`limit` cannot be negative; leave it out for the newest %d hits", defaultHits)
	case len(q.Query) > longestQuery:
		return nil, domain.Errorf(domain.LimitExceeded, "a query can have %d bytes; search for a few of its words", longestQuery)
	}
	q.Limit = min(cmp.Or(q.Limit, defaultHits), mostHits)
	words := parseQuery(q.Query)
	if len(words.phrases) == 0 {
		return nil, nil
	}
	err = v.use(ctx, func(ctx context.Context, f *file) error {
		if err := f.search.catchUp(ctx); err != nil {
			return err
		}
		return f.read(ctx, func(c *conn) error {
			s := &search{c: c, SearchQuery: q, words: words, sessions: map[int64]*session{}, found: map[place]bool{}}
			err := s.scanUnindexed(ctx)
			if err == nil {
				err = s.scanIndex(ctx)
			}
			hits = s.hits
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(hits, func(a, b domain.Hit) int {
		return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.SessionID, a.SessionID), cmp.Compare(b.Seq, a.Seq))
	})
	return hits[:min(len(hits), q.Limit)], nil
}

type place struct{ stream, item int64 }

// search is one query under way.
type search struct {
	domain.SearchQuery
	c        *conn
	words    query
	sessions map[int64]*session
	found    map[place]bool
	hits     []domain.Hit
}

// scope selects the rows of the sessions that the query covers.
func (s *search) scope() filter {
	where := filter{sql: listed}
	where.and(s.SessionID != "", `sessions.id = ?`, s.SessionID)
	where.and(s.Agent != "", `? IN (agent, profile, imported_from)`, s.Agent)
	folder := strings.TrimSuffix(filepath.Clean(s.Cwd), string(filepath.Separator))
	under := folder + string(filepath.Separator)
	where.and(s.Cwd != "", `(cwd = ? AND cwd != '') OR (cwd >= ? AND cwd < ?)`, folder, under, afterAll(under))
	return where
}

func (s *search) inPeriod(at domain.Time) bool {
	return (s.Since == 0 || at >= s.Since) && (s.Until == 0 || at <= s.Until)
}

// recentPassages is how many of the newest passages are searched first, which
// spares sorting all that hold a common word. Tests lower it.
var recentPassages = 2000

func (s *search) scanIndex(ctx context.Context) error {
	var recentAfter, firstID int64
	if _, err := s.c.one(`SELECT coalesce(min(at), 0), coalesce(min(id), 0) FROM (SELECT at, id FROM passages ORDER BY at DESC LIMIT ?)`,
		[]any{recentPassages}, &recentAfter, &firstID); err != nil {
		return err
	}
	enough := len(s.hits) + s.Limit
	recent, earlier := s.scope(), s.scope()
	recent.and(true, `search.rowid >= ? AND at > ?`, firstID, recentAfter)
	earlier.and(true, `at <= ?`, recentAfter)
	if err := s.scanPassages(ctx, recent, enough); err != nil || len(s.hits) == enough {
		return err
	}
	return s.scanPassages(ctx, earlier, enough)
}

func (s *search) scanPassages(ctx context.Context, where filter, enough int) error {
	where.and(true, `search MATCH ?`, s.words.match)
	var id int64
	var at domain.Time
	var p place
	return s.c.each(`SELECT passages.id, stream, item, at FROM search
		CROSS JOIN passages ON passages.id = search.rowid CROSS JOIN sessions USING (stream)
		WHERE NOT EXISTS (SELECT 1 FROM unindexed u WHERE u.stream = passages.stream AND u.item = passages.item) AND `+where.sql+`
		ORDER BY at DESC, sessions.id DESC, item DESC, passages.id`, where.args, []any{&id, &p.stream, &p.item, (*int64)(&at)}, func() error {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case len(s.hits) == enough:
			return errEnough
		case s.found[p] || !s.inPeriod(at):
			return nil
		}
		text, err := passageText(s.c, id)
		if err != nil {
			return err
		}
		return s.try(p, at, text)
	})
}

// scanUnindexed reads the few items that are still open.
func (s *search) scanUnindexed(ctx context.Context) error {
	where := s.scope()
	var p place
	return s.c.each(`SELECT stream, item FROM unindexed CROSS JOIN sessions USING (stream) WHERE `+where.sql, where.args, []any{&p.stream, &p.item}, func() error {
		session, err := s.session(p.stream)
		if session == nil {
			return err
		}
		item, err := session.storedAt(p.item)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil || !s.inPeriod(timeOf(item)) {
			return err
		}
		return session.eachPassage(ctx, item, func(text string) error { return s.try(p, timeOf(item), text) })
	})
}

// session returns nil for one that has just been deleted.
func (s *search) session(stream int64) (_ *session, err error) {
	if s.sessions[stream] == nil {
		s.sessions[stream], err = loadStream(s.c, stream)
	}
	return s.sessions[stream], err
}

// try adds a hit if a passage is its item's first to match.
func (s *search) try(p place, at domain.Time, text string) error {
	if s.found[p] {
		return nil
	}
	snippet, matches := s.words.find(text)
	if !matches {
		return nil
	}
	session, err := s.session(p.stream)
	if session == nil {
		return err
	}
	summary := session.fold.Overview.Summary
	hit := domain.Hit{SessionID: summary.ID, Seq: p.item, At: at, Snippet: snippet, SessionName: summary.Name, AgentID: summary.AgentID, Cwd: summary.Cwd}
	_, err = s.c.one(`SELECT iif(is_call, '', id), iif(is_call, id, '') FROM items WHERE stream = ? AND item = ?`, []any{p.stream, p.item}, &hit.MessageID, &hit.ToolCallID)
	// A session's name, which comes last, is a hit only where nothing else is.
	s.found[p], s.found[place{p.stream, nameItem}], s.hits = true, true, append(s.hits, hit)
	return err
}
