package projections

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"testing"

	"turnlog/domain"
)

func TestLargePartsAreCutUnlessAskedForWhole(t *testing.T) {
	w := newWorld(t)
	large, long := strings.Repeat("é", 40_000), strings.Repeat("é", 600_000)
	image := domain.Block{Type: "image", Rest: jsontext.Value(`{"data":"` + large + `"}`)}
	shell := call("shell", domain.ToolFields{Title: "Run", Content: output(large), Raw: domain.RawIO{Input: []byte(`"ls"`), Output: []byte(`"` + large + `"`)}})
	shell.Terminal = &domain.Terminal{TerminalID: "t", Output: domain.TerminalOutput{Data: large, Mode: domain.Append}}
	w.do("s", domain.StartTurn{Prompt: []domain.Block{image, domain.Text(large)}}, shell, call("shrunk", domain.ToolFields{Content: output(large)}), say(long))
	w.settle()
	w.do("s", say("the end"), call("shrunk", domain.ToolFields{Content: output("small again")}))

	check := func() {
		preview := w.snapshot(domain.SnapshotQuery{SessionID: "s"})
		same(t, "the prompt", preview.Messages[0].Content, []domain.Block{domain.Text(large)})
		cut := preview.ToolCalls[0]
		for _, text := range []string{domain.PlainText(preview.Messages[1].Content), cut.Content[0].Content.Text, cut.Terminal.Output} {
			if text == "" || len(text) > 128<<10 || strings.Trim(text, "é") != "" || text == large {
				t.Errorf("a preview has %d bytes, or a broken character", len(text))
			}
		}
		same(t, "raw values", cut.Raw, domain.RawIO{Input: []byte(`"ls"`)})
		same(t, "marks", []bool{preview.Messages[0].Truncated, preview.Messages[1].Truncated, cut.Truncated, preview.ToolCalls[1].Truncated}, []bool{true, true, true, false})

		full := w.snapshot(everything("s"))
		same(t, "the whole prompt", full.Messages[0].Content, []domain.Block{image, domain.Text(large)})
		same(t, "the whole reply", full.Messages[1].Content, []domain.Block{domain.Text(long + "the end")})
		same(t, "the whole output", []string{full.ToolCalls[0].Content[0].Content.Text, full.ToolCalls[0].Terminal.Output}, []string{large, large})
		message, err := w.views.Item(w.ctx, domain.ItemQuery{SessionID: "s", MessageID: full.Messages[1].MessageID})
		w.must(err)
		same(t, "the message by itself", message, full.Messages[1])
		tool, err := w.views.Item(w.ctx, domain.ItemQuery{SessionID: "s", ToolCallID: "shell"})
		w.must(err)
		same(t, "the call by itself", tool, full.ToolCalls[0])
	}
	func() {
		defer w.stall()()
		check()
	}()
	w.settle()
	check()
}

func TestPagesCoverASessionOnce(t *testing.T) {
	w := newWorld(t)
	for i := range 3 {
		w.turn("s", fmt.Sprint("Question ", i), "Answer")
	}
	var pages []string
	for q := (domain.SnapshotQuery{SessionID: "s", Limit: 4}); ; {
		page := w.snapshot(q)
		var messages, notes []int64
		for _, message := range page.Messages {
			messages = append(messages, message.Seq)
		}
		for _, note := range page.Notes {
			notes = append(notes, note.Seq)
		}
		if pages = append(pages, fmt.Sprint(messages, notes, page.Seq)); !page.HasMore {
			break
		}
		q.Before = messages[0]
	}
	same(t, "pages", pages, []string{"[6 8 10 12] [9 13] 13", "[2 4] [5] 13"})
}

func TestOnlyTheNewestNotesAreGiven(t *testing.T) {
	w := newWorld(t)
	notices := make([]domain.Command, mostNotes)
	for i := range notices {
		notices[i] = domain.Report{Event: domain.Notice{Title: "Again"}}
	}
	w.do("s", notices...)
	w.settle()
	defer w.stall()()
	w.do("s", notices[:5]...)
	notes := w.snapshot(domain.SnapshotQuery{SessionID: "s"}).Notes
	same(t, "count, first and last", []int64{int64(len(notes)), notes[0].Seq, notes[len(notes)-1].Seq}, []int64{mostNotes, 7, mostNotes + 6})
}

func TestInspect(t *testing.T) {
	w := newWorld(t)
	running := call("c", domain.ToolFields{Status: domain.InProgress})
	running.Terminal = &domain.Terminal{TerminalID: "t"}
	w.do("s", prompt("Go"), call("c", domain.ToolFields{Title: "Run"}), domain.AskPermission{Request: domain.PermissionRequest{RequestID: "r", ToolCall: domain.AskedCall{ToolCallID: "c"}}})
	w.settle()
	defer w.stall()()
	w.do("s", domain.AnswerPermission{RequestID: "r", Outcome: domain.NoAnswer, By: domain.ByUser}, running)
	chunks := make([]domain.Command, pageEvents+2)
	for i := range chunks {
		chunks[i] = say("x")
	}
	w.do("s", chunks...)

	all := w.records("s", 0)
	for _, c := range []struct {
		query domain.ItemQuery
		want  domain.EventPage
	}{
		{domain.ItemQuery{ToolCallID: "c"}, domain.EventPage{Events: []domain.Record{all[3], all[4], all[6], all[8], all[9]}}},
		{domain.ItemQuery{ToolCallID: "c", After: 7}, domain.EventPage{Events: all[8:10]}},
		{domain.ItemQuery{MessageID: "msg@11"}, domain.EventPage{Events: all[10 : 10+pageEvents], HasMore: true}},
		{domain.ItemQuery{MessageID: "msg@11", After: 12}, domain.EventPage{Events: all[12:]}},
	} {
		c.query.SessionID = "s"
		page, err := w.views.Inspect(w.ctx, c.query)
		w.must(err)
		same(t, indented(t, c.query), page, c.want)
	}
}

func TestBadQueriesAreRefused(t *testing.T) {
	w := newWorld(t)
	w.turn("s", "Hello")
	for query, want := range map[domain.ItemQuery]domain.Code{
		{SessionID: "other", MessageID: "msg@2"}:             domain.SessionNotFound,
		{SessionID: "s"}:                                     domain.InvalidParams,
		{SessionID: "s", ToolCallID: "msg@2"}:                domain.InvalidParams,
		{SessionID: "s", MessageID: "msg@", ToolCallID: "2"}: domain.InvalidParams,
	} {
		_, err := w.views.Item(w.ctx, query)
		same(t, indented(t, query), domain.CodeOf(err), want)
	}
	_, err := w.views.Snapshot(w.ctx, domain.SnapshotQuery{SessionID: "s", Limit: -1})
	same(t, "a negative limit", domain.CodeOf(err), domain.InvalidParams)
}
