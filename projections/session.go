package projections

import (
	"context"
	"fmt"
	"math"

	"turnlog/domain"
	"turnlog/eventstore"
)

// session is a session's stored read models with later events folded on top,
// in memory. The runner saves those, and a reader only looks at them.
type session struct {
	c      *conn
	stream int64
	// stored is the seq that the rows have reached.
	stored int64
	// position is that of the last event folded. Only the runner sets it.
	position int64
	fold     *domain.Fold
}

// loadStream returns a session as it is stored, or nil if it has been deleted.
func loadStream(c *conn, stream int64) (*session, error) {
	var id string
	if found, err := c.one(`SELECT id FROM log.streams WHERE key = ? AND deleted = 0`, []any{stream}, &id); !found {
		return nil, err
	}
	overviews, err := decoded[domain.Overview](c, `SELECT overview FROM main.sessions WHERE stream = ?`, stream)
	if err != nil {
		return nil, err
	}
	overview := domain.NewOverview(id)
	if len(overviews) > 0 {
		overview = &overviews[0]
	}
	return &session{c: c, stream: stream, stored: overview.Summary.Seq, fold: domain.NewFold(overview, domain.Preview)}, nil
}

func loadSession(c *conn, id string) (*session, error) {
	var stream int64
	found, err := c.one(`SELECT key FROM log.streams WHERE id = ? AND deleted = 0`, []any{id}, &stream)
	if err != nil {
		return nil, err
	} else if !found {
		return nil, domain.NoSuchSession(id)
	}
	return loadStream(c, stream)
}

// readSession runs query on a session that is as new as the log.
func (v *Views) readSession(ctx context.Context, id string, query func(context.Context, *session) error) error {
	return v.use(ctx, func(ctx context.Context, f *file) error {
		return f.read(ctx, func(c *conn) error {
			s, err := loadSession(c, id)
			if err == nil {
				err = s.foldTail(ctx)
			}
			if err != nil {
				return err
			}
			return query(ctx, s)
		})
	})
}

// foldTail folds the events that the runner has yet to store.
func (s *session) foldTail(ctx context.Context) error {
	return s.events(ctx, domain.Span{First: s.stored + 1, Last: math.MaxInt64}, s.apply)
}

// events visits the session's events in a span.
func (s *session) events(ctx context.Context, span domain.Span, visit func(domain.Record) error) error {
	var row eventstore.Row
	return s.c.each(`SELECT `+eventstore.RowColumns+` FROM log.events WHERE stream = ? AND seq BETWEEN ? AND ? ORDER BY seq`,
		[]any{s.stream, span.First, span.Last}, row.Into(), func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return visit(row.Record())
		})
}

// decode returns nil for a damaged event, which the folds pass over and verify reports.
func decode(r domain.Record) domain.Event {
	event, _ := r.Decode()
	if _, foreign := event.(domain.Foreign); foreign && !r.Event.IsValid(domain.Lenient) {
		return nil
	}
	return event
}

func (s *session) apply(r domain.Record) error {
	event := decode(r)
	if key, ok := domain.ItemOf(event); ok {
		if _, err := s.item(key); err != nil {
			return err
		}
	}
	s.fold.Apply(r, event)
	return nil
}

// item returns an item's preview, or nil.
func (s *session) item(key domain.ItemKey) (*domain.Item, error) {
	if item := s.fold.Items[key]; item != nil || s.stored == 0 {
		return item, nil
	}
	items, err := s.storedItems(`is_call = ? AND id = ?`, key.Call, key.ID)
	if len(items) == 0 {
		return nil, err
	}
	if items[0].Key() != key {
		return nil, errBadRow
	}
	s.fold.Items[key] = items[0]
	return items[0], nil
}

func (s *session) storedItems(where string, args ...any) ([]*domain.Item, error) {
	items, err := decoded[*domain.Item](s.c, `SELECT preview FROM items WHERE stream = ? AND `+where, append([]any{s.stream}, args...)...)
	for _, item := range items {
		if item == nil || (item.Message == nil) == (item.Call == nil) {
			return nil, errBadRow
		}
	}
	return items, err
}

// spans returns the seqs of all of an item's events.
func (s *session) spans(item *domain.Item) ([]domain.Span, error) {
	spans, err := s.storedSpans(item.Seq())
	return append(spans, item.Spans...), err
}

func (s *session) storedSpans(item int64) (spans []domain.Span, err error) {
	var span domain.Span
	err = s.c.each(`SELECT first, last FROM spans WHERE stream = ? AND item = ? ORDER BY first`,
		[]any{s.stream, item}, []any{&span.First, &span.Last}, func() error {
			spans = append(spans, span)
			return nil
		})
	return spans, err
}

// whole returns an item with nothing cut.
func (s *session) whole(ctx context.Context, item *domain.Item) (*domain.Item, error) {
	if !item.Truncated() {
		return item, nil
	}
	spans, err := s.spans(item)
	if err != nil {
		return nil, err
	}
	return s.refold(ctx, item.Key(), spans, domain.Whole)
}

// refold folds one item from the log.
func (s *session) refold(ctx context.Context, key domain.ItemKey, spans []domain.Span, detail domain.Detail) (item *domain.Item, err error) {
	for _, span := range spans {
		if err := s.events(ctx, span, func(r domain.Record) error {
			event := decode(r)
			if of, ok := domain.ItemOf(event); !ok || of != key {
				return nil
			}
			if item == nil {
				item = domain.BeginItem(r, event)
			}
			if item != nil {
				item.Apply(r, event, detail)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	if item == nil {
		return nil, fmt.Errorf("%w: item %q has no events", errBadRow, key.ID)
	}
	return item, nil
}
