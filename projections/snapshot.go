package projections

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"turnlog/domain"
)

const (
	defaultItems = 200
	mostNotes    = 1000
	// A page of events ends at pageEvents, or with the one that takes it past pageBytes.
	pageEvents = 1000
	pageBytes  = 1 << 20
)

// Snapshot returns a page of a session's read models, as new as the log.
func (v *Views) Snapshot(ctx context.Context, q domain.SnapshotQuery) (snapshot domain.Snapshot, err error) {
	if q.Limit < 0 || q.Before < 0 {
		return snapshot, domain.Errorf(domain.InvalidParams, "`limit` and `before` cannot be negative; leave them out for the newest %d items", defaultItems)
	}
	limit, before := min(cmp.Or(q.Limit, defaultItems), math.MaxInt32-1), cmp.Or(q.Before, math.MaxInt64)
	err = v.readSession(ctx, q.SessionID, func(ctx context.Context, s *session) error {
		items, hasMore, err := s.page(limit, before)
		for i := 0; q.Full && err == nil && i < len(items); i++ {
			items[i], err = s.whole(ctx, items[i])
		}
		if err != nil {
			return err
		}
		snapshot = s.fold.Overview.Snapshot(items)
		from := int64(1)
		if snapshot.HasMore = hasMore; hasMore {
			from = items[0].Seq()
		}
		snapshot.Notes, err = s.notes(ctx, from, before)
		return err
	})
	return snapshot, err
}

// page returns the newest items that began before a seq, oldest first.
func (s *session) page(limit int, before int64) (items []*domain.Item, hasMore bool, err error) {
	if items, err = s.storedItems(`item < ? ORDER BY item DESC LIMIT ?`, before, limit+1); err != nil {
		return nil, false, err
	}
	slices.Reverse(items)
	for i, item := range items {
		items[i] = cmp.Or(s.fold.Items[item.Key()], item)
	}
	for _, item := range s.fold.Sorted() {
		if item.Seq() > s.stored && item.Seq() < before {
			items = append(items, item)
		}
	}
	return newest(items, limit), len(items) > limit, nil
}

func (s *session) notes(ctx context.Context, from, before int64) (notes []domain.Record, err error) {
	seqs, err := column[int64](s.c, `SELECT seq FROM notes WHERE stream = ? AND seq >= ? AND seq < ? ORDER BY seq DESC LIMIT ?`, s.stream, from, before, mostNotes)
	slices.Reverse(seqs)
	for _, seq := range s.fold.Notes {
		if seq >= from && seq < before {
			seqs = append(seqs, seq)
		}
	}
	for _, seq := range newest(seqs, mostNotes) {
		if err == nil {
			err = s.events(ctx, domain.Span{First: seq, Last: seq}, func(r domain.Record) error {
				notes = append(notes, keep(r))
				return nil
			})
		}
	}
	return notes, err
}

func newest[T any](list []T, count int) []T { return list[max(0, len(list)-count):] }

func keep(r domain.Record) domain.Record {
	r.Event = r.Event.Clone()
	return r
}

// Item returns a whole domain.MessageView or domain.ToolCallView.
func (v *Views) Item(ctx context.Context, q domain.ItemQuery) (view any, err error) {
	err = v.readItem(ctx, q, func(ctx context.Context, s *session, item *domain.Item) (err error) {
		if item, err = s.whole(ctx, item); err == nil {
			view = item.View()
		}
		return err
	})
	return view, err
}

// Inspect returns a page of the events behind an item. A tool call's include
// its terminal output, its permission requests and their outcomes.
func (v *Views) Inspect(ctx context.Context, q domain.ItemQuery) (page domain.EventPage, err error) {
	err = v.readItem(ctx, q, func(ctx context.Context, s *session, item *domain.Item) error {
		page = domain.EventPage{}
		size := 0
		spans, err := s.spans(item)
		for _, span := range spans {
			if err != nil || page.HasMore || span.Last <= q.After {
				continue
			}
			span.First = max(span.First, q.After+1)
			err = s.events(ctx, span, func(r domain.Record) error {
				if page.HasMore = len(page.Events) == pageEvents || size >= pageBytes; page.HasMore {
					return errEnough
				}
				page.Events, size = append(page.Events, keep(r)), size+len(r.Event)
				return nil
			})
		}
		return err
	})
	return page, err
}

func (v *Views) readItem(ctx context.Context, q domain.ItemQuery, query func(context.Context, *session, *domain.Item) error) error {
	if (q.MessageID == "") == (q.ToolCallID == "") {
		return domain.Errorf(domain.InvalidParams, "give either `messageId` or `toolCallId`")
	}
	key := domain.ItemKey{Call: q.ToolCallID != "", ID: q.MessageID + q.ToolCallID}
	return v.readSession(ctx, q.SessionID, func(ctx context.Context, s *session) error {
		item, err := s.item(key)
		if err != nil {
			return err
		} else if item == nil {
			return domain.Errorf(domain.InvalidParams, "session %s has no %s; its snapshot has the ids", q.SessionID, describe(key))
		}
		return query(ctx, s, item)
	})
}

func describe(key domain.ItemKey) string {
	if key.Call {
		return "tool call " + strconv.Quote(key.ID)
	}
	return "message " + strconv.Quote(key.ID)
}
