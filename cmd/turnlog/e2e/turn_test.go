package e2e

import (
	"fmt"
	"strings"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestFullTurnReachesEveryFollowerAndTheViews(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	other := bed.Dial()
	other.Replay(id, 0)
	events := c.Run(id, step{Thought: "Hm"}, step{Text: "Hel"}, step{Text: "lo"},
		announce("t1", "status", "in_progress"), revise("t1", "status", "completed", "content", output("done")), step{Text: "Bye"})
	equal(t, "the turn", events.Outline(), "user running thought assistant assistant call:in_progress call:completed assistant idle:end_turn")
	all := c.Events(id)
	equal(t, "the other follower's events", other.Until(id, func(e testbed.Events) bool { return len(e) == len(all) }).String(), all.String())

	snapshot := c.Snapshot(id)
	var said []string
	for _, message := range snapshot.Messages[1:] {
		said = append(said, domain.PlainText(message.Content))
	}
	equal(t, "the messages", said, []string{"Hm", "Hello", "Bye"})
	equal(t, "the call's output", asJSON(snapshot.ToolCalls[0].Content), asJSON([]domain.ToolContent{domain.TextOutput("done")}))
	equal(t, "the snapshot's seq", snapshot.Seq, int64(len(all)))
	equal(t, "the list", c.Call[[]domain.Summary]("ui/session.list", nil), []domain.Summary{snapshot.Session})
	equal(t, "calls to the agent", methods(agent), "initialize new prompt")
	contains(t, "the handshake", string(agent.Calls("initialize")[0].Params),
		`"protocolVersion":1`, `"fs":{"readTextFile":false,"writeTextFile":false}`, `"terminal":false`)
}

func TestNoProfileMeansTheDemoAgent(t *testing.T) {
	_, c := start(t)
	created := c.Call[domain.Created]("ui/session.create", nil)
	equal(t, "the agent", created.AgentID, "demo")
	turn := c.Send(with(session(created.ID), "prompt", "Hello"))
	question := c.Question()
	question.Decide(domain.Selected(question.Permission.OptionOfKind(domain.AllowOnce).OptionID))
	contains(t, "the turn", turn.Ends("end_turn").Outline(), "assistant", "plan", "call:completed", "decided:user")
}

func TestUpdatesOutsideTurnsAreKept(t *testing.T) {
	bed, c := start(t)
	commands := update("available_commands_update", "availableCommands", []object{{"name": "early", "description": ""}})
	id, _ := open(c, script{On: on{"session/new": {{Batch: []step{commands, {Respond: true}, update("session_info_update", "title", "Right after")}}}}})
	c.Await[domain.SessionInfo](id, nil)
	equal(t, "the opening", c.Events(id).Outline(), "session_created commands session_info")

	chunk := func(text string) step {
		return update("agent_message_chunk", "messageId", "m", "content", textBlock(text))
	}
	c.Run(id, chunk("ab"), step{Respond: true}, step{WaitFile: bed.Path("later")}, chunk("c"),
		announce("late"), step{Permission: "late"}, revise("late", "status", "completed", "content", output("{{answer}}")))
	bed.Write("later", "")
	question := c.Question()
	snapshot := c.Snapshot(id)
	equal(t, "the reply", domain.PlainText(snapshot.Messages[1].Content), "abc")
	equal(t, "the state", snapshot.Turn.State, domain.Idle)
	equal(t, "active calls", len(snapshot.ActiveToolCalls), 0)
	question.Decide(domain.Selected("allow"))
	late := c.Await(id, func(e domain.ToolCall) bool { return e.Status == domain.Completed })
	equal(t, "the agent's answer", late.Content[0].Content.Text, "allow")
}

func TestOneMessageIDNamesOneMessage(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	for range 2 {
		c.Run(id, update("agent_thought_chunk", "messageId", "m", "content", textBlock("think")),
			update("agent_message_chunk", "messageId", "m", "content", textBlock("say")))
	}
	var got []string
	for _, message := range c.Snapshot(id).Messages {
		if message.Role != domain.User {
			got = append(got, domain.PlainText(message.Content))
		}
	}
	equal(t, "the messages", got, []string{"think", "say", "think", "say"})
}

func TestBurstKeepsItsOrderAndWaitsForNoViewer(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	// This follower reads nothing, and the burst is more than its socket holds.
	stalled := bed.Raw()
	stalled.Request(1, "ui/session.replay", session(id))
	stalled.Read()
	const count = 2000
	var want strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&want, "%d,", n)
	}
	events := c.Run(id, step{Repeat: 8, Steps: []step{{Thought: "{{pad:1000000}}"}}},
		step{Batch: []step{{Repeat: count, Steps: []step{{Text: "{{n}},"}}}, {Respond: true}}})
	equal(t, "the text", events.Text(domain.Assistant), want.String())
	equal(t, "the last event", events[len(events)-1:].Outline(), "idle:end_turn")
}

func TestFailedPromptEndsIdleWithItsCause(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	for _, failure := range []fixture.Error{
		{Code: -32603, Message: "Internal error", Data: "out of quota"},
		{Code: -32603, Message: "Internal error", Data: object{"details": "out of quota"}},
		{Code: 400, Message: "out of quota"},
	} {
		got := c.Begin(id, announce("t", "status", "in_progress"), step{Permission: "t", NoWait: true}, step{Error: &failure}).Fails(domain.AgentError)
		contains(t, "the message", got.Message, "out of quota")
		equal(t, "the code", got.Details["code"], any(float64(failure.Code)))
		equal(t, "the data", asJSON(got.Details["data"]), asJSON(failure.Data))
		equal(t, "the turn", c.Events(id).LastTurn().Outline(),
			"user running call:in_progress permission_request requires_action error:agent_error decided:host call:unfinished idle:error")
		snapshot := c.Snapshot(id)
		equal(t, "open work", len(snapshot.ActiveToolCalls)+len(snapshot.PendingPermissions), 0)
	}
	// An agent cannot pass its own failure off as one of turnlog's outcomes.
	for _, response := range []step{{Result: object{}}, {Stop: "error"}, {Stop: "timeout"}} {
		c.Begin(id, response).Fails(domain.AgentError)
	}
	equal(t, "a silent turn is marked", c.Run(id, step{Respond: true}).Last[domain.State]().Empty, true)
	equal(t, "an ordinary one is not", c.Say(id, "Hello").Last[domain.State]().Empty, false)
	c.Begin(id, step{Stop: "max_tokens"}).Ends("max_tokens")
}

func TestSessionsNeverMix(t *testing.T) {
	_, c := start(t)
	twin := script{NewSession: object{"sessionId": "same"}}
	first, agent := open(c, twin)
	second, _ := open(c, twin)
	third, shared := open(c, script{})
	ids := []string{first, second, third, c.Create(shared)}
	var turns []*testbed.Turn
	for i, id := range ids {
		turns = append(turns, c.Begin(id, step{Repeat: 50, Steps: []step{{Text: fmt.Sprint(i)}, {SleepMs: 1}}}))
	}
	for i, turn := range turns {
		equal(t, "a session's text", turn.Ends("end_turn").Text(domain.Assistant), strings.Repeat(fmt.Sprint(i), 50))
	}
	equal(t, "processes for two sessions", len(shared.PIDs()), 1)
	contains(t, "one process reusing an id", c.Refused(domain.AgentError, "ui/session.create", profile(agent)).Message, "two conversations")
	equal(t, "the first session afterwards", c.Say(first, "mine").Text(domain.Assistant), "mine")
}

func TestCloseFreesTheSessionAndTheNextPromptReopensIt(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{On: on{"session/close#1": fails(-32603, "busy")}})
	c.Say(id, "one")
	c.Refused(domain.AgentError, "ui/session.close", session(id))
	equal(t, "the status after a failed close", c.Snapshot(id).Session.Status, "active")
	turn := hang(c, id)
	c.Do("ui/session.close", session(id))
	turn.Ends("cancelled")
	equal(t, "the status", c.Snapshot(id).Session.Status, "closed")
	c.Say(id, "two")
	equal(t, "the status after a prompt", c.Snapshot(id).Session.Status, "active")
	equal(t, "calls to the agent", methods(agent), "initialize new prompt close prompt cancel close resume prompt")

	id, agent = open(c, script{Initialize: can(object{})})
	c.Say(id, "one")
	c.Do("ui/session.close", session(id))
	c.Say(id, "two")
	equal(t, "calls to an agent without close", methods(agent), "initialize new prompt prompt")
}
