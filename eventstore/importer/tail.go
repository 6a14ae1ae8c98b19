package importer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// logged is what the log holds of one imported turn, by the source's ids.
type logged struct {
	// sourceIDs maps the ids that the log gave to messages and calls back to the source's.
	sourceIDs map[string]string
	texts     map[string]string
	calls     map[string]domain.Status
	// others counts the remaining events by their JSON.
	others map[string]int
}

// tail returns the steps that a turn has gained since it was imported. It goes
// by content, since a database changes a turn's rows in place.
func (m *merger) tail(ctx context.Context, sessionID string, known *importedTurn, turn *source.Turn) (tail []source.Step, err error) {
	have := logged{map[string]string{}, map[string]string{}, map[string]domain.Status{}, map[string]int{}}
	for _, s := range known.spans {
		if err := m.each(ctx, sessionID, s.after, s.through, have.read); err != nil {
			return nil, err
		}
	}
	for _, step := range turn.Steps {
		// A live command such as /compact leaves no prompt in the source, so its steps look like a tail.
		live := func(o *otherTurn) bool { return o.during(step.At) }
		if step.Event = have.missing(step.Event); step.Event != nil && !slices.ContainsFunc(m.ledger.others, live) {
			tail = append(tail, step)
		}
	}
	return tail, nil
}

func (l logged) read(record domain.Record) (bool, error) {
	event, err := record.Decode()
	switch e := event.(type) {
	case domain.Message:
		if e.Mode == domain.Append {
			l.texts[l.sourceID(e.MessageID, e.SourceID)] += domain.PlainText(e.Content)
		}
	case domain.ToolCall:
		id := l.sourceID(e.ID, e.SourceID)
		l.calls[id] = cmp.Or(e.Status, l.calls[id], domain.Pending)
	default:
		l.others[string(record.Event)]++
	}
	return true, err
}

func (l logged) sourceID(id, given string) string {
	l.sourceIDs[id] = cmp.Or(given, l.sourceIDs[id], id)
	return l.sourceIDs[id]
}

// missing returns the part of a step's event that the log lacks, or nil.
func (l logged) missing(event domain.Event) domain.Event {
	switch e := event.(type) {
	case domain.Message:
		before, known := l.texts[e.MessageID]
		if !known {
			return e
		}
		if rest, grown := strings.CutPrefix(domain.PlainText(e.Content), before); grown && rest != "" {
			return domain.Message{Role: e.Role, MessageID: e.MessageID, Content: []domain.Block{domain.Text(rest)}}
		}
	case domain.ToolCall:
		if status, known := l.calls[e.ID]; !known || (e.Status.Finished() && status == domain.Unfinished) {
			return e
		}
	default:
		// An event that cannot be encoded is refused when it is applied.
		record, _ := domain.NewRecord(0, 0, e)
		if l.others[string(record.Event)]--; l.others[string(record.Event)] < 0 {
			return e
		}
	}
	return nil
}
