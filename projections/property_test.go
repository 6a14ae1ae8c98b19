package projections

import (
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"turnlog/domain"
)

// anyText is mostly short, and sometimes past the limit of a preview.
var anyText = rapid.Custom(func(t *rapid.T) string {
	text := rapid.SampledFrom([]string{"", "a", "word ", "é購", "two\nlines ", `"<\>`}).Draw(t, "text")
	return strings.Repeat(text, rapid.SampledFrom([]int{1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 9000}).Draw(t, "times"))
})

func pick[T any](t *rapid.T, options ...T) T { return rapid.SampledFrom(options).Draw(t, "pick") }

func anyValue(t *rapid.T) jsontext.Value {
	if pick(t, true, false) {
		return nil
	}
	return jsontext.Value(indented(t, map[string]string{"command": anyText.Draw(t, "value")}))
}

func anyBlock(t *rapid.T) domain.Block {
	if pick(t, false, false, false, true) {
		return domain.Block{Type: "image", Rest: anyValue(t)}
	}
	return domain.Text(anyText.Draw(t, "block"))
}

func anyCall(t *rapid.T) domain.Command {
	c := call(pick(t, "c1", "c2", "c3", ""), domain.ToolFields{
		Title: pick(t, "", "Run"), Status: pick(t, "", domain.InProgress, domain.Completed, domain.Failed),
		Raw: domain.RawIO{Input: anyValue(t), Output: anyValue(t)},
	})
	c.Announced = pick(t, true, false)
	switch pick(t, 0, 1, 2, 3) {
	case 1:
		c.Call.Content = output("start " + anyText.Draw(t, "output"))
	case 2:
		c.Call.Content = append(output("start "), domain.ToolContent{Type: "content", Content: anyBlock(t)})
	case 3:
		c.Terminal = &domain.Terminal{TerminalID: "t", Output: domain.TerminalOutput{Data: anyText.Draw(t, "data"), Mode: pick(t, domain.Append, "snapshot")}}
	}
	return c
}

// anyCommand may return one that the session refuses.
func anyCommand(t *rapid.T, s *domain.Session) domain.Command {
	fresh, open := fmt.Sprint("id", s.Seq), ""
	if len(s.Questions) > 0 {
		open = pick(t, s.Questions...).RequestID
	}
	switch rapid.IntRange(0, 19).Draw(t, "command") {
	case 0, 1, 2, 3:
		return domain.ReportChunk{Chunk: domain.Message{Role: pick(t, domain.Assistant, domain.Thought), MessageID: pick(t, "", "m1", "c1"), Content: []domain.Block{anyBlock(t)}}}
	case 4, 5, 6, 7:
		return anyCall(t)
	case 8, 9:
		start := domain.StartTurn{Prompt: []domain.Block{anyBlock(t), anyBlock(t)}}
		if len(s.Queue) > 0 {
			start.QueueID = s.Queue[0].QueueID
		}
		return start
	case 10:
		return pick[domain.Command](t, domain.EndTurn{}, domain.Recover(), domain.CancelTurn{}, domain.CloseSession{})
	case 11:
		return domain.AskPermission{Request: domain.PermissionRequest{
			RequestID: fresh, ToolCall: domain.AskedCall{ToolCallID: pick(t, "c1", "c9"), RawInput: anyValue(t)},
			Options: []domain.PermissionOption{{OptionID: "yes", Name: "Yes", Kind: domain.AllowAlways}},
		}}
	case 12:
		return domain.AnswerPermission{RequestID: open, Outcome: pick(t, domain.Selected("yes"), domain.NoAnswer), By: domain.ByUser}
	case 13:
		return domain.AskInput{Request: domain.ElicitationRequest{RequestID: fresh, Message: "Which?", Mode: "form"}}
	case 14:
		return domain.AnswerInput{RequestID: open, Action: domain.Decline}
	case 15:
		return domain.Enqueue{QueueID: fresh, Prompt: []domain.Block{anyBlock(t)}}
	case 16:
		return domain.Rename{Name: pick(t, "", "Named")}
	case 17:
		return domain.Fork{Forked: domain.SessionForked{ForkedFrom: "elsewhere"}}
	}
	return domain.Report{Event: pick[domain.Event](t,
		domain.Plan{PlanID: "p", Entries: []domain.PlanEntry{{Content: fresh}}}, domain.Plan{PlanID: "p", Removed: true}, domain.Usage{Used: s.Seq},
		domain.SessionInfo{Title: &fresh}, domain.Notice{Severity: "info", Title: fresh}, domain.Commands{Commands: []jsontext.Value{[]byte(`{"name":"x"}`)}},
		domain.Config{Options: []domain.ConfigOption{{ID: "model", Category: "model", CurrentValue: fresh}}},
	)}
}

// act appends a few random commands to a session.
func (w *world) act(t *rapid.T, id string) {
	if w.sessions[id] == nil {
		w.do(id, prompt("Begin"))
	}
	var batch domain.Batch
	for range rapid.IntRange(1, 12).Draw(t, "commands") {
		w.now++
		// A refused command adds nothing.
		_, _ = w.sessions[id].Apply(anyCommand(t, w.sessions[id]), w.now, &batch)
	}
	if len(batch.Records) > 0 {
		w.must(w.log.Append(batch).Wait(w.ctx))
	}
}

func (w *world) records(id string, after int64) (records []domain.Record) {
	for record, err := range w.log.Records(w.ctx, id, after) {
		w.must(err)
		records = append(records, record)
	}
	return records
}

// replayed folds a whole session in memory, and cuts a page out of it.
func (w *world) replayed(q domain.SnapshotQuery) domain.Snapshot {
	fold := domain.NewFold(domain.NewOverview(q.SessionID), domain.Preview)
	if q.Full {
		fold.Detail = domain.Whole
	}
	records := w.records(q.SessionID, 0)
	for _, record := range records {
		fold.Apply(record, decode(record))
	}
	items := slices.DeleteFunc(fold.Sorted(), func(item *domain.Item) bool { return item.Seq() >= q.Before })
	page := newest(items, q.Limit)
	snapshot := fold.Overview.Snapshot(page)
	snapshot.HasMore = len(page) < len(items)
	for _, seq := range fold.Notes {
		if seq < q.Before && (!snapshot.HasMore || seq > page[0].Seq()) {
			snapshot.Notes = append(snapshot.Notes, records[seq-1])
		}
	}
	return snapshot
}

func everything(id string) domain.SnapshotQuery {
	return domain.SnapshotQuery{SessionID: id, Limit: math.MaxInt32, Before: math.MaxInt64, Full: true}
}

// forAll checks a property in a fresh folder each time. A failure names the seed that repeats it.
func forAll(t *testing.T, property func(*rapid.T, *world)) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		if err != nil {
			t.Fatal(err)
		}
		property(t, openWorld(t, dir))
	})
}

func TestLiveAndRebuiltReadModelsAreEqual(t *testing.T) {
	forAll(t, func(t *rapid.T, w *world) {
		names := []string{"a", "b"}
		for step := range rapid.IntRange(1, 12).Draw(t, "steps") {
			slot := pick(t, 0, 1)
			id := names[slot]
			// The snapshot then has a tail to fold.
			func() {
				defer w.stall()()
				w.act(t, id)
				q := domain.SnapshotQuery{SessionID: id, Limit: pick(t, 1, 3, 200), Before: pick(t, math.MaxInt64, w.sessions[id].Seq/2+1), Full: pick(t, true, false)}
				same(t, "snapshot", w.snapshot(q), w.replayed(q))
			}()
			switch rapid.IntRange(0, 9).Draw(t, "then") {
			case 0, 1, 2, 3, 4:
				w.settle()
			case 8:
				w.must(w.views.Close())
				w.openViews()
			case 9:
				w.must(w.log.Delete(w.ctx, id))
				delete(w.sessions, id)
				names[slot] = fmt.Sprint(id, step)
			}
		}
		live := w.rows()
		faults, err := w.views.CheckFile(w.ctx)
		w.must(err)
		for id := range maps.Keys(w.sessions) {
			more, err := w.views.CheckSession(w.ctx, id)
			w.must(err)
			faults = append(faults, more...)
		}
		same(t, "faults", faults, []string{})
		_, err = w.views.Rebuild(w.ctx, nil)
		w.must(err)
		same(t, "rebuilt rows", w.rows(), live)
	})
}

// A client has only the snapshot, and none of the overview's own bookkeeping.
func TestSnapshotAndReplayEqualAFullReplay(t *testing.T) {
	forAll(t, func(t *rapid.T, w *world) {
		for range pick(t, 1, 3) {
			w.act(t, "s")
			if pick(t, true, false) {
				w.settle()
			}
		}
		early := w.snapshot(everything("s"))
		w.act(t, "s")
		w.act(t, "s")

		fold := domain.NewFold(&domain.Overview{
			Summary: early.Session, Permissions: early.PendingPermissions, Elicitations: early.PendingElicitations, Queue: early.Queue,
			Plan: early.Plan, Usage: early.Usage, Commands: early.Commands, Config: early.ConfigOptions, Active: map[string]int64{},
		}, domain.Whole)
		for _, message := range early.Messages {
			fold.Items[domain.ItemKey{ID: message.MessageID}] = &domain.Item{Message: &message}
			if message.Role == domain.User && early.Turn.State != domain.Idle {
				fold.Overview.TurnBegan = message.Seq
			}
		}
		for _, call := range early.ToolCalls {
			fold.Items[domain.ItemKey{Call: true, ID: call.ToolCallID}] = &domain.Item{Call: &call}
			if slices.Contains(early.ActiveToolCalls, call.ToolCallID) {
				fold.Overview.Active[call.ToolCallID] = call.Seq
			}
		}
		notes := early.Notes
		for _, record := range w.records("s", early.Seq) {
			if fold.Apply(record, decode(record)); domain.IsNote(decode(record)) {
				notes = append(notes, record)
			}
		}
		got, want := fold.Overview.Snapshot(fold.Sorted()), w.replayed(everything("s"))
		// Clients take the name from summaries.
		got.Notes, got.Session.Name = notes, want.Session.Name
		same(t, "snapshot and replay", got, want)
		same(t, "later snapshot", w.snapshot(everything("s")), want)
	})
}
