package acptest

import (
	"errors"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
	"turnlog/gateway/daemon"
)

func TestATurnOutlivesItsEditorAndALoadJoinsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := r.editor(plain)
	id := e.newSession()
	e.ends(e.say(id, "first"), "end_turn", 0)
	const pages = 2500
	e.begin(id, append(sends(`{"sessionUpdate":"available_commands_update","availableCommands":[{"name":"init","description":"Set up"}]}`, runningCall, output("a")),
		step{Repeat: pages, Steps: []step{{Thought: "."}}}, asks[0], sends(output("ab"))[0], asks[1])...)
	e.next("session/request_permission")
	e.quit()

	resumed := r.editor(plain)
	_, answered := resumed.response(resumed.send("session/resume", e.at(id)))
	same(t, "the history of a resume", len(updatesIn(resumed.all()[:answered])), `0`)

	e = r.editor(plain)
	_, answered = e.response(e.send("session/load", e.at(id)))
	history := updatesIn(e.all()[:answered])
	same(t, "the history", []any{view(history).Timeline[:2], len(spoken(history, "agent_thought"))}, text([]any{[]string{"user_message: first", "agent_message: first"}, pages}))
	question := e.next("session/request_permission")
	if e.taken[question.Method] <= answered {
		t.Error("the question came before the session was open")
	}
	e.choose(question, "allow")
	for _, each := range []*editor{e, resumed} {
		each.sees(`"text":"chose allow"`)
		each.sees(`"text":"ab"`)
		each.sees(`"availableCommands"`)
	}
	same(t, "the cancels that the agent got", len(r.agent.Calls("session/cancel")), `0`)
}

func TestListLoadAndResumeNeedNothingOfTheAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{Initialize: object{"agentCapabilities": object{}}})
	e := r.editor(plain)
	id := e.newSession()
	e.ends(e.say(id, "Remember 42"), "end_turn", 0)
	e.call("session/new", object{"cwd": r.Folder("elsewhere")})
	r.panel.Create(r.panel.Fixture(fixture.Script{}))
	e.quit()
	r.Restart()

	e = r.editor(plain)
	same(t, "the profile's sessions", len(e.call("session/list", object{})["sessions"].([]any)), `2`)
	listed := e.call("session/list", object{"cwd": r.Work})["sessions"].([]any)
	delete(listed[0].(object), "updatedAt")
	same(t, "the folder's sessions", listed, text([]object{{"sessionId": id, "cwd": r.Work, "title": "Remember 42"}}))
	e.call("session/load", object{"sessionId": id, "cwd": r.Path("elsewhere"), "mcpServers": []object{{"name": "new", "command": "/bin/mcp", "args": []any{}, "env": []any{}}}})
	e.sees("This session works in")
	same(t, "the history", spoken(updatesIn(e.all()), "user_message"), `"Remember 42"`)
	holds(t, spoken(e.ends(e.say(id, "Which number?"), "end_turn", 0), "agent_message"), "could not continue this session")
	holds(t, text(r.agent.Calls("session/prompt")[1]), "Remember 42", "Which number?")
	holds(t, text(r.agent.Calls("session/new")[2]), "/bin/mcp")
}

func TestAListComesInPages(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	const sessions = 105
	e := r.editor(plain)
	var requests []int
	for range sessions {
		requests = append(requests, e.send("session/new", e.at("")))
	}
	for _, request := range requests {
		e.result(request)
	}
	seen, pages := map[any]bool{}, 0
	for cursor := any(nil); pages == 0 || cursor != nil; pages++ {
		page := e.call("session/list", object{"cursor": cursor})
		for _, session := range page["sessions"].([]any) {
			seen[session.(object)["sessionId"]] = true
		}
		cursor = page["nextCursor"]
	}
	same(t, "sessions and pages", []int{len(seen), pages}, text([]int{sessions, 2}))
}

func TestTheServerRestartsUnderTheBridge(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := r.editor(plain)
	id := e.newSession()
	turn := e.begin(id, step{Text: "before "}, asks[0])
	question := e.next("session/request_permission")
	r.Kill()
	e.fails(turn, -32603, "server stopped")
	same(t, "the withdrawal", e.next("$/cancel_request").Params, text(object{"requestId": question.ID}))

	r.Restart()
	panel := r.Dial()
	panel.Say(id, "between ")
	e.sees(`"status":"failed"`)
	same(t, "the answers", spoken(e.ends(e.begin(id, step{Text: "{{env:FROM_EDITOR}}"}), "end_turn", 0), "agent_message"), `"before between yes"`)

	panel.Do("ui/session.delete", object{"sessionId": id})
	e.sees("This session was deleted")
	e.fails(e.say(id, "Hello"), -32002, "not open")
}

func TestTheBridgeStartsAServerOnlyWhenItIsCalled(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	bed.Write("data/config.json", `{"listen":"127.0.0.1:0"}`)
	e := launch(bed).initialize(plain)
	id := e.newSession()
	if output, err := bed.Command("stop").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if _, err := (daemon.Folder{Dir: bed.Data}).Server(); !errors.Is(err, daemon.ErrNoServer) {
		t.Errorf("after a stop, looking for the server gave %v", err)
	}
	e.say(id, "Hello")
	same(t, "the demo agent's first update", e.next("session/update").SessionID(), text(id))
	e.sees("_chunk")
}

func TestCallsBeforeTheEndOfInputAreAnswered(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := launch(r.Bed, "--agent", r.agent.Profile.Name)
	e.send("initialize", object{"protocolVersion": 2})
	created := e.send("session/new", e.at(""))
	e.quit()
	same(t, "the version", e.result(1)["protocolVersion"], `1`)
	same(t, "the session", r.panel.Snapshot(e.result(created)["sessionId"].(string)).Turn.State, text(domain.Idle))
}
