package testbed

import (
	"fmt"
	"strings"
	"testing"

	"turnlog/domain"
)

// Event is a record with its event decoded.
type Event struct {
	domain.Record
	Value domain.Event
}

// Events is part of one session's log, in order.
type Events []Event

func decodeAll(t testing.TB, records []domain.Record) (events Events) {
	for _, record := range records {
		value, err := record.Decode()
		if err != nil {
			t.Errorf("unreadable event %s: %v", record.Event, err)
			continue
		}
		record.Type = value.EventType()
		events = append(events, Event{record, value})
	}
	return events
}

// Of returns the events of one type.
func (events Events) Of[E domain.Event]() (found []E) {
	for _, event := range events {
		if value, is := event.Value.(E); is {
			found = append(found, value)
		}
	}
	return found
}

// Last returns the newest event of one type, or its zero value.
func (events Events) Last[E domain.Event]() (last E) {
	if found := events.Of[E](); len(found) > 0 {
		last = found[len(found)-1]
	}
	return last
}

// Text joins the text of one role's message events.
func (events Events) Text(role domain.Role) string {
	var text strings.Builder
	for _, message := range events.Of[domain.Message]() {
		for _, block := range message.Content {
			if message.Role == role {
				text.WriteString(block.Text)
			}
		}
	}
	return text.String()
}

// Outline names each event in a word, such as "user running assistant idle:end_turn".
func (events Events) Outline() string {
	var words []string
	for _, event := range events {
		word := event.Type
		switch e := event.Value.(type) {
		case domain.Message:
			word = string(e.Role)
		case domain.State:
			word = string(e.State) + ":" + e.StopReason
		case domain.ToolCall:
			word = "call:" + string(e.Status)
		case domain.Failure:
			word = "error:" + string(e.Error.Code)
		case domain.PermissionOutcome:
			word = "decided:" + string(e.By)
		case domain.QueuedPrompt:
			word = "queue:" + string(e.Status)
		}
		words = append(words, strings.TrimSuffix(word, ":"))
	}
	return strings.Join(words, " ")
}

// String shows the newest events, for a failure's message.
func (events Events) String() string {
	const shown = 40
	var text strings.Builder
	for _, event := range events[max(0, len(events)-shown):] {
		fmt.Fprintf(&text, "%4d %.300s\n", event.Seq, event.Event)
	}
	return text.String()
}
