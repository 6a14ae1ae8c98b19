package domain

import (
	"runtime"
	"strings"
	"testing"
)

func folded(detail Detail, events ...Event) *Fold {
	fold := NewFold(NewOverview("s"), detail)
	for i, event := range events {
		fold.Apply(Record{Seq: int64(i + 1)}, event)
	}
	return fold
}

func TestASessionIsNamedByItsStrongestName(t *testing.T) {
	asking := func(text string) Event {
		return Message{Role: User, MessageID: text, Content: []Block{{Type: "image"}, Text(text)}}
	}
	for want, events := range map[string][]Event{
		"":                      {Message{Role: Assistant, Content: []Block{Text("Unasked")}}},
		"First":                 {asking("\r\n First\r\nline"), asking("Second")},
		strings.Repeat("購", 80): {asking(strings.Repeat("購", 200))},
		"Title":                 {asking("First"), SessionRenamed{Name: "Mine"}, SessionInfo{Title: new("Title")}, SessionRenamed{}},
		"Imported":              {SessionCreated{Name: "Imported"}, asking("First"), SessionInfo{Title: new("Title")}},
	} {
		if got := folded(Outline, events...).Overview.Summary.Name; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAddingTextDoesNotCopyWhatCameBefore(t *testing.T) {
	const pieces = 5000
	piece := strings.Repeat("x", 100)
	var events []Event
	for range pieces {
		events = append(events,
			Message{MessageID: "m", Mode: Append, Content: []Block{Text(piece)}},
			ToolCall{ID: "c", Mode: Append, Content: []ToolContent{TextOutput(piece)}},
			Terminal{ToolCallID: "c", Output: TerminalOutput{Data: piece, Mode: Append}})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	items := folded(Whole, events...).Sorted()
	runtime.ReadMemStats(&after)

	size := len(items[0].Message.Content[0].Text) + len(items[1].Call.Content[0].Content.Text) + len(items[1].Call.Terminal.Output)
	if allocated := int(after.TotalAlloc - before.TotalAlloc); size != 3*pieces*len(piece) || allocated > 30*size {
		t.Errorf("folding %d bytes allocated %d", size, allocated)
	}
}

func TestUsageWithoutACostKeepsTheLastOne(t *testing.T) {
	const cost = `{"amount":1.5,"currency":"USD"}`
	got := folded(Outline, Usage{Used: 1, Cost: []byte(cost)}, Usage{Used: 2}).Overview.Usage
	if got.Used != 2 || string(got.Cost) != cost {
		t.Errorf("got %d used and the cost %s", got.Used, got.Cost)
	}
}
