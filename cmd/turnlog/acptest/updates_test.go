package acptest

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"testing"

	"turnlog/agents/fixture"
)

var everyKind = []string{
	`{"sessionUpdate":"agent_thought_chunk","messageId":"m1","content":{"type":"text","text":"\"so\"\n\\ \u0001 é 🙂"}}`,
	`{"sessionUpdate":"agent_message_chunk","messageId":"m2","content":{"type":"text","text":"Hi","annotations":{"priority":1}},"_meta":{"a":1},"novel":true}`,
	`{"sessionUpdate":"agent_message_chunk","messageId":"m2","content":{"type":"image","data":"AA==","mimeType":"image/png"}}`,
	`{"sessionUpdate":"user_message_chunk","messageId":"m3","content":{"type":"text","text":"steered"}}`,
	`{"sessionUpdate":"tool_call","toolCallId":"t1","title":"Edit","name":"edit","kind":"edit","status":"pending","locations":[{"path":"/a","line":2}],"rawInput":{"p":1},"_meta":{"b":2}}`,
	`{"sessionUpdate":"tool_call_update","toolCallId":"t1","status":"completed","content":[{"type":"diff","path":"/a","oldText":null,"newText":"x"}],"rawOutput":"ok"}`,
	`{"sessionUpdate":"tool_call_update","toolCallId":"never-announced","status":"failed"}`,
	`{"sessionUpdate":"plan","entries":[{"content":"One","priority":"high","status":"pending","_meta":{"c":3}}],"_meta":{"d":4}}`,
	`{"sessionUpdate":"plan_update","plan":{"type":"items","planId":"p1","entries":[{"content":"Two","priority":"low","status":"completed"}],"_meta":{"e":5}},"_meta":{"f":6}}`,
	`{"sessionUpdate":"plan_update","plan":{"type":"markdown","planId":"p2","content":"# The plan","path":"/plan.md"}}`,
	`{"sessionUpdate":"plan_removed","planId":"p1"}`,
	`{"sessionUpdate":"available_commands_update","availableCommands":[{"name":"init","description":"Set up","input":{"hint":"where"}}]}`,
	`{"sessionUpdate":"config_option_update","configOptions":[{"id":"fast","name":"Fast","type":"boolean","currentValue":true}],"_meta":{"g":7}}`,
	`{"sessionUpdate":"session_info_update","title":"Named","updatedAt":"2027-01-01T00:00:00Z"}`,
	`{"sessionUpdate":"session_info_update","title":null}`,
	`{"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"amount":0.5,"currency":"EUR"},"_meta":{"h":8}}`,
	`{"sessionUpdate":"notice","severity":"warning","title":"Quota is low","description":"Slow down"}`,
	`{"sessionUpdate":"compaction_update","compactionId":"c1","status":"in_progress"}`,
	`{"sessionUpdate":"compaction_summary_chunk","compactionId":"c1","content":{"type":"text","text":"So far"}}`,
	`{"sessionUpdate":"compaction_update","compactionId":"c1","status":"completed"}`,
	`{"sessionUpdate":"subagent_update","sessionId":"child","title":"Helper","state":{"state":"running"}}`,
	`{"sessionUpdate":"session_message","messageId":"s1","recipientSessionId":"child","content":[{"type":"text","text":"Go"}]}`,
	`{"sessionUpdate":"session_message_chunk","messageId":"s1","content":{"type":"text","text":" on"}}`,
	`{"sessionUpdate":"future_weather","sky":[1,{"blue":null}]}`,
}

func TestEveryKindOfUpdateArrivesAsItWasSent(t *testing.T) {
	t.Parallel()
	e := newRig(t, fixture.Script{}).editor(capable)
	id := e.newSession()
	same(t, "the updates", e.run(id, sends(everyKind...)...), "["+strings.Join(everyKind, ",")+"]")

	child := `{"sessionId":"child","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"from below"}}}`
	e.run(id, step{Notify: "session/update", Params: as[object]([]byte(child))}, step{Notify: "_vendor/ping", Params: object{"sessionId": "{{session}}", "n": 1}})
	f, _ := e.await("the subagent's update", 0, func(f frame) bool { return f.SessionID() == "child" })
	same(t, "the subagent's update", f.Params, child)
	same(t, "the extension's params", e.next("_vendor/ping").Params, text(object{"sessionId": id, "n": 1}))
}

func TestAPlainEditorGetsOnlyWhatItKnows(t *testing.T) {
	t.Parallel()
	e := newRig(t, fixture.Script{}).editor(plain)
	updates := e.run(e.newSession(), sends(everyKind[7:]...)...)
	var kinds []any
	for _, update := range updates {
		kinds = append(kinds, update["sessionUpdate"])
	}
	same(t, "the kinds", kinds, `["plan","plan","agent_message_chunk","plan","available_commands_update","config_option_update",
		"session_info_update","session_info_update","usage_update","agent_message_chunk","agent_message_chunk","future_weather"]`)
	holds(t, spoken(updates, "agent_message"), "# The plan", "Quota is low", "Slow down", "compacted")
	same(t, "the removed plan", updates[3]["entries"], `[]`)
	same(t, "the switch", updates[5]["configOptions"],
		`[{"id":"fast","name":"Fast","type":"select","currentValue":"true","options":[{"value":"true","name":"On"},{"value":"false","name":"Off"}]}]`)
}

const runningCall = `{"sessionUpdate":"tool_call","toolCallId":"t1","title":"Build","status":"in_progress"}`

func output(words string) string {
	return `{"sessionUpdate":"tool_call_update","toolCallId":"t1","content":[{"type":"content","content":` + text(textBlock(words)) + `}]}`
}

func TestToolOutputIsCumulative(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := r.editor(plain)
	id := e.newSession()
	const lines = 300
	var want string
	for n := 1; n <= lines; n++ {
		want += fmt.Sprintf("line %d\n", n)
	}
	updates := e.run(id, sends(runningCall)[0], step{Repeat: lines, Steps: sends(output("{{lines}}"))})
	var got string
	for _, update := range updates[1:] {
		if content, has := update["content"].([]any); has {
			if got = content[0].(object)["content"].(object)["text"].(string); len(content) != 1 || !strings.HasPrefix(want, got) {
				t.Fatalf("an update's content is not the output so far: %.200s", text(content))
			}
		}
	}
	same(t, "the last output", got, text(want))
	last := updates[len(updates)-1]
	same(t, "the call that the turn left open", []any{last["status"], last["_meta"]}, `["failed",{"turnlog":{"status":"unfinished"}}]`)

	again := r.editor(plain)
	again.call("session/load", again.at(id))
	if replayed := updatesIn(again.all()); len(replayed) > 5 {
		t.Errorf("a load repeats the output in %d updates", len(replayed))
	}
	again.sees(fmt.Sprintf(`line %d\n`, lines))
}

var shellCall = sends(
	`{"sessionUpdate":"tool_call","toolCallId":"t1","title":"make","content":[{"type":"terminal","terminalId":"x"}],"_meta":{"terminal_info":{"terminal_id":"x","cwd":"/w"},"mine":1}}`,
	`{"sessionUpdate":"tool_call_update","toolCallId":"t1","_meta":{"terminal_output_delta":{"terminal_id":"x","data":"one\n"}}}`,
	`{"sessionUpdate":"tool_call_update","toolCallId":"t1","_meta":{"terminal_output":{"terminal_id":"x","data":"`+"```"+`two\n"}}}`,
	`{"sessionUpdate":"tool_call_update","toolCallId":"t1","status":"failed","_meta":{"terminal_exit":{"terminal_id":"x","exit_code":2}}}`,
)

func TestTerminalOutputReachesBothKindsOfEditor(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := r.editor(plain)
	updates := e.run(e.newSession(), shellCall...)
	same(t, "the output as text", view(updates).Calls["t1"]["content"], text([]any{object{"type": "content", "content": textBlock("``````\none\n```two\n``````\n\nExit code 2.")}}))
	if strings.Contains(text(updates), "terminal") {
		t.Errorf("a plain editor was told of a terminal: %s", text(updates))
	}

	e = r.editor(capable)
	same(t, "the call", view(e.run(e.newSession(), shellCall...)).Calls["t1"], text(object{
		"toolCallId": "t1", "title": "make", "status": "failed", "content": jsontext.Value(`[{"type":"terminal","terminalId":"x"}]`),
		"mine": 1, "terminal_info": object{"terminal_id": "x", "cwd": "/w"}, "output": "one\n```two\n", "terminal_exit": object{"terminal_id": "x", "exit_code": 2, "signal": nil},
	}))
	same(t, "the update that makes the terminal", e.sees("terminal_info")["sessionUpdate"], `"tool_call"`)
}

func TestAnEditorThatFallsBehindHoldsUpNobodyAndMissesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := r.editor(plain)
	id := e.newSession()
	r.panel.Replay(id, 0)
	const chunks = 8000
	e.mu.Lock()
	turn := e.begin(id, step{Repeat: chunks, Steps: []step{{Text: "{{n}} {{pad:200}}"}}})
	r.panel.Await(id, idle)
	e.mu.Unlock()
	updates := e.ends(turn, "end_turn", 0)
	for i, update := range updates {
		if got := spoken(updates[i:i+1], "agent_message"); !strings.HasPrefix(got, fmt.Sprint(i+1, " x")) {
			t.Fatalf("update %d is %.100s", i+1, text(update))
		}
	}
	same(t, "the number of updates", len(updates), text(chunks))
}
