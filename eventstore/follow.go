package eventstore

import (
	"context"
	"iter"

	"turnlog/domain"
)

// tailBytes bounds the committed events that a followed session keeps in
// memory for followers that are a little behind.
const tailBytes = 2 << 20

// tail is what a session's followers share. Store.mu guards it.
type tail struct {
	followers int
	// waiting counts the followers that have had everything.
	waiting int
	recent  [][]domain.Record
	sizes   []int
	bytes   int
	// head is the newest committed seq, or 0 until a commit has shown it.
	head    int64
	deleted bool
	grown   chan struct{}
}

// Follow yields a session's events after a seq, a page at a time: first those
// stored, then each as it is committed. It ends with an error when ctx is done
// or the session is deleted. Pages are shared and must not be changed.
func (s *Store) Follow(ctx context.Context, sessionID string, after int64) iter.Seq2[[]domain.Record, error] {
	return func(yield func([]domain.Record, error) bool) {
		t := s.join(sessionID)
		defer s.leave(sessionID, t)
		_, err := s.Head(ctx, sessionID)
		for seq := after; err == nil; {
			var page []domain.Record
			if page, err = s.next(ctx, sessionID, t, seq); len(page) > 0 {
				if seq = page[len(page)-1].Seq; !yield(page, nil) {
					return
				}
			}
		}
		yield(nil, err)
	}
}

// next returns the page after seq, or waits for a commit and returns none.
func (s *Store) next(ctx context.Context, sessionID string, t *tail, seq int64) ([]domain.Record, error) {
	s.mu.Lock()
	page, head, deleted, grown := t.pageAfter(seq), t.head, t.deleted, t.grown
	s.mu.Unlock()
	switch {
	case deleted:
		return nil, domain.NoSuchSession(sessionID)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case page != nil:
		return page, nil
	case head == 0 || seq < head:
		if page, err := s.Read(ctx, sessionID, seq); len(page) > 0 || err != nil {
			return page, err
		}
	}
	s.mu.Lock()
	if grown == t.grown {
		if t.waiting++; t.waiting >= t.followers {
			t.recent, t.sizes, t.bytes = nil, nil, 0
		}
	}
	s.mu.Unlock()
	select {
	case <-grown:
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.stopped:
		return nil, errClosed
	}
}

func (t *tail) pageAfter(seq int64) []domain.Record {
	for _, records := range t.recent {
		if skip := seq + 1 - records[0].Seq; skip >= 0 && skip < int64(len(records)) {
			records = records[skip:]
			count := 0
			for size := 0; count < min(len(records), pageEvents) && size < pageBytes; count++ {
				size += len(records[count].Event)
			}
			return records[:count:count]
		}
	}
	return nil
}

func (s *Store) join(sessionID string) *tail {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tails[sessionID]
	if t == nil {
		t = &tail{grown: make(chan struct{})}
		s.tails[sessionID] = t
	}
	t.followers++
	return t
}

func (s *Store) leave(sessionID string, t *tail) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.followers--; t.followers == 0 {
		delete(s.tails, sessionID)
	}
}

// publish hands a committed group to its sessions' followers. s.mu is held.
func (s *Store) publish(g *group) {
	for _, r := range g.runs {
		t := s.tails[r.sessionID]
		if t == nil || r.refused != nil {
			continue
		}
		t.deleted = r.deleted
		if len(r.records) > 0 {
			t.add(r.records)
		}
		t.waiting = 0
		announce(&t.grown)
	}
	// A caller may keep its Commit for long, and that must not keep the events.
	for _, r := range g.runs {
		r.records = nil
	}
	g.runs, g.bySession, g.jobs = nil, nil, nil
}

func (t *tail) add(records []domain.Record) {
	size := 0
	for _, record := range records {
		size += len(record.Event)
	}
	t.head = records[len(records)-1].Seq
	t.recent, t.sizes, t.bytes = append(t.recent, records), append(t.sizes, size), t.bytes+size
	const mostRuns = 64
	for t.bytes > tailBytes || len(t.recent) > mostRuns {
		t.bytes -= t.sizes[0]
		t.recent[0] = nil
		t.recent, t.sizes = t.recent[1:], t.sizes[1:]
	}
}
