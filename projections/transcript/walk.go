package transcript

import (
	"cmp"
	"iter"
	"slices"

	"turnlog/domain"
)

const (
	// stretchBytes is how many bytes of events a stretch holds before it is let go.
	stretchBytes = 4 << 20
	// mostRemembered bounds the items whose later events are known for what they are.
	mostRemembered = 20000
)

// entry is an item, or an event that belongs to none.
type entry struct {
	seq   int64
	item  *domain.Item
	event domain.Event
	// continued marks an item that an earlier stretch has shown the start of.
	continued bool
}

// walker folds a session a stretch at a time: a turn, or part of a very long one.
type walker struct {
	fold   *domain.Fold
	events []entry
	held   int
	// shown has the title and status of each item in earlier stretches.
	shown map[domain.ItemKey]domain.ToolFields
	visit func(domain.Summary, []entry) error
}

// walk visits each stretch's entries in order, with the session as it then stands.
func walk(sessionID string, records iter.Seq2[domain.Record, error], visit func(domain.Summary, []entry) error) error {
	w := walker{fold: domain.NewFold(domain.NewOverview(sessionID), domain.Whole), shown: map[domain.ItemKey]domain.ToolFields{}, visit: visit}
	for record, err := range records {
		if err == nil {
			err = w.add(record)
		}
		if err != nil {
			return err
		}
	}
	return w.flush()
}

func (w *walker) add(record domain.Record) error {
	event, err := record.Decode()
	if err != nil {
		event = domain.Notice{Severity: "error", Title: "An event is damaged, and is left out", Description: err.Error()}
	}
	key, ofItem := domain.ItemOf(event)
	message, _ := event.(domain.Message)
	overview := w.fold.Overview
	nextTurn := message.Role == domain.User && overview.Prompted && overview.TurnBegan == 0 && w.fold.Items[key] == nil
	if nextTurn || w.held > stretchBytes {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if !ofItem {
		w.events = append(w.events, entry{seq: record.Seq, event: event})
	} else if fields, shown := w.shown[key]; key.Call && shown && w.fold.Items[key] == nil {
		w.fold.Items[key] = &domain.Item{Call: &domain.ToolCallView{Seq: record.Seq, At: record.At, ToolCallID: key.ID, ToolFields: fields}}
	}
	w.fold.Apply(record, event)
	w.held += len(record.Event)
	return nil
}

func (w *walker) flush() error {
	entries := w.events
	if len(w.shown) > mostRemembered {
		clear(w.shown)
	}
	for key, item := range w.fold.Items {
		_, continued := w.shown[key]
		entries = append(entries, entry{seq: item.Seq(), item: item, continued: continued})
		var fields domain.ToolFields
		if key.Call {
			fields = domain.ToolFields{Title: brief(titleOf(item.Call)), Status: item.Call.Status}
		}
		w.shown[key] = fields
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.seq, b.seq) })
	w.fold, w.events, w.held = domain.NewFold(w.fold.Overview, domain.Whole), nil, 0
	return w.visit(w.fold.Overview.Summary, entries)
}
