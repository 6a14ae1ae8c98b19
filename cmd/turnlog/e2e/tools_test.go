package e2e

import (
	"fmt"
	"strings"
	"testing"

	"turnlog/domain"
)

func TestReusedCallIDStartsANewCallOnlyAfterTheLastHasFinished(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	c.Run(id, announce("t1", "rawInput", object{}), announce("t1", "rawInput", object{"command": "ls"}), revise("t1", "status", "completed"),
		announce("t1", "rawInput", object{"command": "pwd"}), revise("t1", "status", "failed"))
	var got []string
	for _, call := range c.Snapshot(id).ToolCalls {
		got = append(got, fmt.Sprint(call.Raw.Input, call.Status))
	}
	equal(t, "the calls", got, []string{`{"command":"ls"}completed`, `{"command":"pwd"}failed`})
}

func TestUpdateWithoutStatusReopensNothing(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	hang(c, id, announce("t", "status", "completed"), revise("t", "content", output("late")), revise("t-heartbeat-1", "status", "in_progress"))
	snapshot := c.Snapshot(id)
	equal(t, "calls", len(snapshot.ToolCalls), 1)
	equal(t, "the status", snapshot.ToolCalls[0].Status, domain.Completed)
	equal(t, "active calls", len(snapshot.ActiveToolCalls), 0)
	equal(t, "the heartbeat is logged as a stray", c.Events(id).Last[domain.Unknown]().Stray, true)
	equal(t, "notes", len(snapshot.Notes), 0)
}

func TestOutputSentOnlyInMetaReachesTheUser(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	meta := func(name string, fields ...any) object {
		return object{name: with(object{"terminal_id": "sh"}, fields...)}
	}
	c.Run(id, announce("t", "content", []object{{"type": "terminal", "terminalId": "sh"}}, "_meta", meta("terminal_info", "cwd", "/src")),
		revise("t", "_meta", meta("terminal_output_delta", "data", "one\n")), revise("t", "_meta", meta("terminal_output", "data", "two\n")),
		revise("t", "status", "failed", "_meta", meta("terminal_exit", "exit_code", 2)))
	equal(t, "the terminal", c.Snapshot(id).ToolCalls[0].Terminal,
		&domain.TerminalView{TerminalID: "sh", Cwd: "/src", Output: "one\ntwo\n", ExitStatus: &domain.ExitStatus{ExitCode: new(2)}})
}

func TestDiffsPassThroughInEveryForm(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	diff := func(fields ...any) object {
		return with(object{"type": "diff", "path": "/f", "newText": "new"}, fields...)
	}
	diffs := []object{diff(), diff("oldText", nil), diff("oldText", ""), diff("oldText", strings.Repeat("whole file\n", 8000))}
	c.Run(id, announce("t", "kind", "edit", "content", diffs))
	snapshot := c.Call[struct {
		ToolCalls []object `json:"toolCalls"`
	}]("ui/session.snapshot", with(session(id), "full", true))
	equal(t, "the diffs", asJSON(snapshot.ToolCalls[0]["content"]), asJSON(diffs))
}

func TestResentOutputGrowsTheLogLinearly(t *testing.T) {
	_, c := start(t)
	agent := c.Fixture(script{})
	const updates = 400
	var whole strings.Builder
	for n := 1; n <= updates; n++ {
		fmt.Fprintf(&whole, "line %d\n", n)
	}
	for _, form := range []struct {
		name, status string
		fields       []any
	}{
		{"plain text", "in_progress", []any{"content", output("{{lines}}")}},
		{"in a code fence", "in_progress", []any{"content", output("```\n{{lines}}```")}},
		{"behind a progress bar", "in_progress", []any{"content", output("{{n}}%\n{{lines}}")}},
		{"as raw output", "in_progress", []any{"rawOutput", object{"output": "{{lines}}"}}},
		{"as raw input", "pending", []any{"rawInput", object{"content": "{{lines}}"}}},
		{"after the call has finished", "completed", []any{"content", output("{{lines}}"), "rawOutput", "{{lines}}"}},
	} {
		id := c.Create(agent)
		size := 0
		for _, event := range c.Run(id, announce("t", "status", form.status), step{Repeat: updates, Steps: []step{revise("t", form.fields...)}}) {
			size += len(event.Event)
		}
		// Logging each version would take 200 times the output, and an event's own fields take about 20.
		if size > 50*whole.Len() {
			t.Errorf("%s: %d bytes of output took %d in the log", form.name, whole.Len(), size)
		}
		contains(t, form.name, asJSON(c.Snapshot(id).ToolCalls[0]), strings.Trim(asJSON(whole.String()), `"`))
	}
}

func TestOutputHeldBackStaysWithItsOwnCall(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	c.Run(id, announce("t", "status", "completed"), revise("t", "rawOutput", "{{pad:600}}first"), revise("t", "rawOutput", "{{pad:600}}last"), announce("t"))
	calls := c.Snapshot(id).ToolCalls
	contains(t, "the first call's output", string(calls[0].Raw.Output), "last")
	equal(t, "the second call's output", calls[1].Raw.Output, nil)
}

func TestSubagentAsksThroughItsParent(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	child := func(fields ...any) object { return with(object{"sessionId": "child"}, fields...) }
	turn := c.Begin(id, update("subagent_update", "sessionId", "child", "title", "Search"),
		step{Notify: "session/update", Params: child("update", object{"sessionUpdate": "agent_message_chunk", "content": textBlock("aside")})},
		step{Permission: "t", Params: child()}, step{Text: "{{answer}}"})
	c.Question().Decide(domain.Selected("allow"))
	events := turn.Ends("end_turn")
	equal(t, "the parent's reply", events.Text(domain.Assistant), "allow")
	contains(t, "what the subagent said", string(events.Last[domain.Unknown]().Data), "aside")
}
