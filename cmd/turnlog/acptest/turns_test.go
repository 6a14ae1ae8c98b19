package acptest

import (
	"strings"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/domain"
)

func idle(state domain.State) bool { return state.State == domain.Idle }

var asks = []step{{Permission: "t1"}, {Text: "chose {{answer}}"}}

func TestHowTurnsEnd(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := r.editor(plain)
	id := e.newSession()
	same(t, "a refusal", e.result(e.begin(id, step{Result: object{"stopReason": "refusal", "usage": object{"totalTokens": 3}}})), `{"stopReason":"refusal","usage":{"totalTokens":3}}`)
	same(t, "a reason that ACP lacks", e.result(e.begin(id, step{Stop: "tired"})), `{"stopReason":"end_turn","_meta":{"turnlog":{"stopReason":"tired"}}}`)
	failure := e.fails(e.begin(id, step{Error: &fixture.Error{Code: 429, Message: "Too many", Data: object{"retry": 5}}}), 429, "Too many")
	same(t, "the agent's data", failure.Data, `{"retry":5}`)
	e.fails(e.begin(id, step{Error: &fixture.Error{Code: -32000, Message: "Expired"}}), -32000, "login")
	same(t, "updates for failures that the responses told", len(updatesIn(e.all())), `0`)

	turn := e.begin(id, sends(runningCall)[0], step{Hang: true})
	e.sees("Build")
	e.notify("session/cancel", object{"sessionId": id})
	same(t, "the cancelled call", e.ends(turn, "cancelled", 0)[1], `{"sessionUpdate":"tool_call_update","toolCallId":"t1","status":"failed","_meta":{"turnlog":{"status":"cancelled"}}}`)
	for _, cancel := range []func(){
		func() { e.notify("session/cancel", object{"sessionId": id}) },
		func() { e.notify("$/cancel_request", object{"requestId": turn}) },
	} {
		turn = e.begin(id, step{Hang: true})
		cancel()
		e.ends(turn, "cancelled", 0)
	}
	turn = e.begin(id, step{Hang: true})
	e.call("session/close", object{"sessionId": id})
	e.ends(turn, "cancelled", 0)
	e.fails(e.say(id, "Hello"), -32002, "not open")
	e.fails(e.begin(e.newSession(), step{Stderr: "out of memory\n"}, step{Exit: new(3)}), -32603, "3")
}

func TestASilentAgentFailsThePrompt(t *testing.T) {
	t.Parallel()
	e := newRig(t, fixture.Script{}, "--idle-timeout", "100ms").editor(plain)
	e.fails(e.begin(e.newSession(), step{Hang: true}), -32603, "--idle-timeout")
}

func TestTurnsFromThePanelAreShownAndPromptsWaitForThem(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := r.editor(plain)
	id := e.newSession()
	r.panel.Begin(id, step{Text: "theirs "}, step{WaitFile: r.Path("go")})
	e.sees(`"text":"theirs "`)
	turn := e.say(id, "mine")
	r.panel.Await[domain.QueuedPrompt](id, nil)
	r.Write("go", "")
	updates := e.ends(turn, "end_turn", 0)
	same(t, "the answers", spoken(updates, "agent_message"), `"theirs mine"`)
	if prompts := spoken(updates, "user_message"); !strings.Contains(prompts, "waitFile") || strings.HasSuffix(prompts, "mine") {
		t.Errorf("the editor should see the panel's prompt and not its own: %q", prompts)
	}

	_ = r.panel.Begin(id, step{Error: &fixture.Error{Code: 1, Message: "Out of luck"}}).Fails(domain.AgentError)
	holds(t, text(e.sees("The turn failed")), "Out of luck")

	r.panel.Begin(id, step{Text: "endless"}, step{Hang: true})
	e.sees(`"text":"endless"`)
	turn = e.say(id, "never sent")
	e.notify("session/cancel", object{"sessionId": id})
	e.ends(turn, "cancelled", 0)
	r.panel.Await(id, func(q domain.QueuedPrompt) bool { return q.Status == domain.Withdrawn })
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := r.editor(plain)
	id := e.newSession()
	turn := e.begin(id, step{Permission: "t0", Params: object{"_meta": object{"why": "because"}}}, asks[1])
	question := e.next("session/request_permission")
	same(t, "the request", []any{question.SessionID(), as[object](question.Params)["_meta"]}, text([]any{id, object{"why": "because"}}))
	e.choose(question, "reject")
	same(t, "the answer", spoken(e.ends(turn, "end_turn", 0), "agent_message"), `"chose reject"`)

	r.panel.Replay(id, 0)
	from := len(e.all())
	turn = e.begin(id, asks...)
	question = e.next("session/request_permission")
	r.panel.Question().Decide(domain.Selected("allow"))
	same(t, "the withdrawal", e.next("$/cancel_request").Params, text(object{"requestId": question.ID}))
	e.choose(question, "reject")
	same(t, "the panel's answer", spoken(e.ends(turn, "end_turn", from), "agent_message"), `"chose allow"`)

	turn = e.begin(id, asks...)
	e.choose(e.next("session/request_permission"), "not offered")
	e.sees("turnlog open")
	r.panel.Question().Decide(domain.Selected("reject"))
	e.ends(turn, "end_turn", 0)
}

func TestElicitations(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	form := object{"mode": "form", "message": "Which name?", "requestedSchema": object{"type": "object", "properties": object{"name": object{"type": "string"}}}}
	steps := []step{{Request: "elicitation/create", Params: form}, {Text: "{{answer}}"}}
	e := r.editor(capable)
	id := e.newSession()
	turn := e.begin(id, steps...)
	question := e.next("elicitation/create")
	same(t, "the form", question.Params, text(object{"sessionId": id, "mode": "form", "message": form["message"], "requestedSchema": form["requestedSchema"]}))
	e.reply(question, object{"action": "accept", "content": object{"name": "x"}})
	same(t, "the answer", spoken(e.ends(turn, "end_turn", 0), "agent_message"), text(`{"action":"accept","content":{"name":"x"}}`))

	turn = e.begin(id, step{Request: "elicitation/create", Params: object{"mode": "url", "message": "Visit", "elicitationId": "v", "url": "http://127.0.0.1:1/"}},
		step{Notify: "elicitation/complete", Params: object{"elicitationId": "v"}})
	e.reply(e.next("elicitation/create"), object{"action": "accept"})
	same(t, "the visit's end", e.next("elicitation/complete").Params, `{"elicitationId":"v"}`)
	e.ends(turn, "end_turn", 0)

	e = r.editor(plain)
	id = e.newSession()
	turn = e.begin(id, steps...)
	holds(t, text(e.sees("turnlog open")), "Which name?")
	r.panel.Replay(id, 0)
	r.panel.Question().Submit(domain.Decline, nil)
	holds(t, spoken(e.ends(turn, "end_turn", 0), "agent_message"), `{"action":"decline"}`)
}
