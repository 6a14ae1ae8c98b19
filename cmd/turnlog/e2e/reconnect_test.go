package e2e

import (
	"encoding/json/v2"
	"testing"

	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
	"turnlog/gateway/client"
)

func isIdle(events testbed.Events) bool { return events.Last[domain.State]().State == domain.Idle }

func TestReconnectingMidTurnGivesExactlyTheRest(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	c.Begin(id, step{Repeat: -1, Rate: 400, Steps: []step{{Text: "{{n}},"}}})
	var seen testbed.Events
	for range 8 {
		c.Until(id, func(events testbed.Events) bool { return len(events) > 10 })
		c.Conn.Close()
		seen = append(seen, c.Events(id)...)
		c = bed.Dial()
		c.Replay(id, seen[len(seen)-1].Seq)
	}
	equal(t, "calls to the agent", methods(agent), "initialize new prompt")
	c.Do("ui/session.cancel", session(id))
	seen = append(seen, c.Until(id, isIdle)...)
	equal(t, "what was seen", asJSON(seen), asJSON(c.Log(id)))
}

func TestOpenPermissionGoesToWhoeverAttachesNext(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	c.Begin(id, step{Permission: "t"}, step{Text: "{{answer}}"})
	asked := c.Question().Permission
	c.Conn.Close()

	c = bed.Dial()
	snapshot := c.Snapshot(id)
	equal(t, "the state", snapshot.Turn.State, domain.RequiresAction)
	c.Replay(id, snapshot.Seq)
	question := c.Question()
	equal(t, "the question", question.Permission, asked)
	question.Decide(domain.Selected("allow"))
	equal(t, "the rest", c.Until(id, isIdle).Outline(), "decided:user running assistant call:unfinished idle:end_turn")
}

func TestCursorFromAnotherLogIsAGap(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	c.Say(id, "Hello")
	snapshot := c.Snapshot(id)
	for _, cursor := range []struct {
		seq int64
		at  domain.Time
		gap bool
	}{{snapshot.Seq, snapshot.At, false}, {snapshot.Seq + 1, snapshot.At, true}, {snapshot.Seq, snapshot.At + 1, true}} {
		got := c.Call[client.Replayed]("ui/session.replay", with(session(id), "lastSeq", cursor.seq, "lastAt", cursor.at))
		equal(t, "the replay", got, client.Replayed{Events: []domain.Record{}, Gap: cursor.gap, NextSeq: snapshot.Seq})
	}
}

func TestLongSessionOpensAtItsTailAndReplaysInPages(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	c.Run(id, step{Repeat: 600, Steps: []step{{Thought: "{{n}}"}, {Text: "{{n}}"}}}, announce("t", "content", output("{{pad:100000}}")))
	tail := c.Call[domain.Snapshot]("ui/session.snapshot", with(session(id), "limit", 3))
	equal(t, "the newest message", domain.PlainText(tail.Messages[1].Content), "600")
	equal(t, "more, and a cut output", []bool{tail.HasMore, tail.ToolCalls[0].Truncated}, []bool{true, true})
	older := c.Call[domain.Snapshot]("ui/session.snapshot", with(session(id), "limit", 1, "before", tail.Messages[0].Seq))
	equal(t, "the message before", domain.PlainText(older.Messages[0].Content), "599")
	equal(t, "the whole output", len(c.Call[domain.ToolCallView]("ui/session.item", with(session(id), "toolCallId", "t")).Content[0].Content.Text), 100000)
	equal(t, "the events behind it", len(c.Call[domain.EventPage]("ui/session.inspect", with(session(id), "toolCallId", "t")).Events), 2)
	equal(t, "events replayed", int64(len(c.Replay(id, 0))), tail.Seq)
}

func TestPlainFramingSendsOneEventAFrameAndThenTheResponse(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	raw := bed.Raw()
	raw.Request("p", "ui/session.prompt", with(session(id), "prompt", "Hello"))
	var records []domain.Record
	frame := raw.Read()
	for ; frame.Method != ""; frame = raw.Read() {
		equal(t, "a frame", frame.Method+" "+frame.SessionID(), "ui/session.event "+id)
		var record domain.Record
		bed.Must(json.Unmarshal(frame.Params, &record))
		records = append(records, record)
	}
	equal(t, "the response", string(frame.ID)+string(frame.Result), `"p"{"accepted":true,"stopReason":"end_turn"}`)
	equal(t, "the events", records, c.Call[client.Replayed]("ui/session.replay", with(session(id), "lastSeq", 1)).Events)
}

func TestWatchReportsSessionsThatAreNotFollowed(t *testing.T) {
	bed, c := start(t)
	watcher := bed.Dial()
	watcher.Do("ui/session.watch", nil)
	id, _ := open(c, script{})
	c.Do("ui/session.rename", with(session(id), "name", " A\nname "))
	for changes := (domain.Changes{}); len(changes.Sessions) == 0 || changes.Sessions[0].Name != "A name"; {
		bed.Must(json.Unmarshal(watcher.Notification("ui/session.changed"), &changes))
	}
	equal(t, "events sent to the watcher", len(watcher.Events(id)), 0)
}
