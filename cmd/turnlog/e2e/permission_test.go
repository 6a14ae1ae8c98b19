package e2e

import (
	"encoding/json/jsontext"
	"testing"

	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func ask(id, kind string, input object) step {
	return step{Permission: id, Params: object{"toolCall": object{"toolCallId": id, "title": "Always the same title", "kind": kind, "rawInput": input}}}
}

func askToRun(id, command string) step { return ask(id, "execute", object{"command": command}) }

var askForName = step{Request: "elicitation/create", Params: object{
	"mode": "form", "message": "Who?",
	"requestedSchema": object{"type": "object", "properties": object{"name": object{"type": "string"}}, "required": []string{"name"}},
}}

func respond(c *testbed.Client, id, requestID, optionID string, more ...any) (accepted bool) {
	params := with(with(session(id), "requestId", requestID, "outcome", domain.Selected(optionID)), more...)
	return c.Call[map[string]bool]("ui/permission.respond", params)["accepted"]
}

// answering runs a turn with one permission request, picks an option if the
// user is asked, and returns who decided what, such as "rule allow".
func answering(c *testbed.Client, id, optionID string, request step, more ...any) string {
	seen := len(c.Events(id))
	turn := c.Begin(id, request, step{Text: "{{answer}}"})
	events := c.Until(id, func(events testbed.Events) bool {
		state := events[seen:].Last[domain.State]().State
		return state == domain.RequiresAction || state == domain.Idle
	})
	if events.Last[domain.State]().State == domain.RequiresAction {
		respond(c, id, c.Question().Permission.RequestID, optionID, more...)
	}
	events = turn.Ends("end_turn")
	return string(events.Last[domain.PermissionOutcome]().By) + " " + events.Text(domain.Assistant)
}

func TestAgentGetsExactlyTheOptionThatWasPicked(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{})
	options := []object{{"optionId": "x", "name": "X", "kind": "allow_always"}, {"optionId": "y", "name": "Y", "kind": "allow_once"}, {"optionId": "z", "name": "Z", "kind": "reject_once"}}
	turn := c.Begin(id, announce("t", "kind", "execute", "status", "in_progress", "rawInput", object{"command": "ls"}),
		step{Permission: "t", Params: object{"options": options}}, step{Text: "{{answer}}"})
	question := c.Question()
	request := question.Permission
	equal(t, "the options", len(request.Options), 3)
	equal(t, "the input, from the announced call", string(request.ToolCall.RawInput), `{"command":"ls"}`)
	equal(t, "pending requests", len(c.Snapshot(id).PendingPermissions), 1)

	question.Decide(domain.Selected("allow"))
	c.Refused(domain.InvalidParams, "ui/permission.respond", with(session(id), "requestId", request.RequestID, "outcome", domain.Selected("allow")))
	c.Refused(domain.InvalidParams, "ui/permission.respond", with(session(id), "requestId", request.RequestID))
	equal(t, "answers before a valid one", len(agent.Calls("")), 0)
	equal(t, "accepted", respond(c, id, request.RequestID, "z"), true)
	events := turn.Ends("end_turn")
	equal(t, "the agent's answer", events.Text(domain.Assistant), "z")
	equal(t, "the turn", events.Outline(), "user running call:in_progress permission_request requires_action decided:user running assistant call:unfinished idle:end_turn")
}

func TestRejectionMayEndTheTurnAsCancelled(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	turn := c.Begin(id, askToRun("never announced", "ls"), step{Stop: "cancelled"})
	c.Question().Decide(domain.Selected("reject"))
	events := turn.Ends("cancelled")
	equal(t, "the turn", events.Outline(), "user running call:pending permission_request requires_action decided:user running call:cancelled idle:cancelled")
	equal(t, "the call is marked", events.Of[domain.ToolCall]()[0].Asked, true)
}

func TestParallelRequestsWithOneCallIDAreAnsweredApart(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	first, second := askToRun("shell", "ls"), askToRun("shell", "rm -r build")
	// The host's own prompt is in flight with the id 3.
	first.ID, first.NoWait, second.ID, second.NoWait = 3, true, "3", true
	turn := c.Begin(id, first, second, step{Await: 3}, step{Text: "{{answer}} "}, step{Await: "3"}, step{Text: "{{answer}}"})
	ls, rm := c.Question(), c.Question()
	rm.Decide(domain.Selected("reject"))
	ls.Decide(domain.Selected("allow"))
	equal(t, "the answers", turn.Ends("end_turn").Text(domain.Assistant), "allow reject")
	equal(t, "calls", len(c.Snapshot(id).ToolCalls), 2)
}

func TestFirstValidAnswerWins(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	second, third := bed.Dial(), bed.Dial()
	second.Replay(id, 0)
	third.Replay(id, 0)
	turn := c.Begin(id, step{Permission: "t"}, step{Text: "{{answer}}"})
	c.Question().Decide(domain.NoAnswer)
	c.Do("ui/server.info", nil)
	equal(t, "pending after a dismissal", len(c.Snapshot(id).PendingPermissions), 1)
	late := third.Question()
	second.Question().Decide(domain.Selected("reject"))
	equal(t, "the answer", turn.Ends("end_turn").Text(domain.Assistant), "reject")
	equal(t, "the withdrawn question", third.Withdrawn() == late, true)
	late.Decide(domain.Selected("allow"))
	equal(t, "a late answer", respond(third, id, late.Permission.RequestID, "allow"), false)
	equal(t, "answers sent", len(agent.Calls("")), 1)
}

func TestAgentWithdrawsItsRequest(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	turn := c.Begin(id, step{Permission: "t", ID: "q", NoWait: true}, step{WaitFile: bed.Path("go")}, step{Withdraw: "q"}, step{Await: "q"}, step{Text: "{{answer}}"})
	question := c.Question()
	bed.Write("go", "")
	equal(t, "the withdrawn question", c.Withdrawn() == question, true)
	events := turn.Ends("end_turn")
	equal(t, "the answer", events.Text(domain.Assistant), "cancelled")
	contains(t, "the reason", events.Last[domain.PermissionOutcome]().Reason, "withdrew")
}

func TestRuleAllowsExactlyOneThing(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	status := askToRun("t", "git status")
	equal(t, "at first", answering(c, id, "allow", status), "user allow")
	equal(t, "after a once-only answer", answering(c, id, "always", status), "user always")
	equal(t, "after always", answering(c, id, "reject", status), "rule allow")
	equal(t, "in another session", answering(c, c.Create(agent), "reject", status), "rule allow")

	elsewhere := c.Call[domain.Created]("ui/session.create", with(profile(agent), "cwd", bed.Folder("elsewhere"))).ID
	equal(t, "in another folder", answering(c, elsewhere, "reject", status), "user reject")
	stranger, _ := open(c, script{})
	equal(t, "for another profile", answering(c, stranger, "reject", status), "user reject")

	for _, pair := range [][2]step{
		{askToRun("t", "git log"), askToRun("t", "git log; rm -r build")},
		{askToRun("t", "ls"), ask("t", "execute", object{"command": "ls", "cwd": "/"})},
		{ask("t", "read", object{"path": "/a"}), ask("t", "delete", object{"path": "/a"})},
		{ask("t", "edit", object{"path": "/a"}), ask("t", "edit", object{"path": "/a/b"})},
		{ask("t", "execute", object{"command": "git", "args": []string{"status"}}), ask("t", "execute", object{"command": "git", "args": []string{"push"}})},
		{ask("t", "delete", object{"path": "/b", "paths": []string{"x"}}), ask("t", "delete", object{"path": "/b", "paths": []string{"x", "y"}})},
	} {
		answering(c, id, "allow", pair[0], "remember", true)
		equal(t, "the same again", answering(c, id, "reject", pair[0]), "rule allow")
		equal(t, asJSON(pair[1].Params), answering(c, id, "reject", pair[1]), "user reject")
	}
	answering(c, id, "never", askToRun("t", "git push"))
	equal(t, "after never", answering(c, id, "allow", askToRun("t", "git push")), "rule reject")
}

func TestRulesSurviveARestartUntilRevoked(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	answering(c, id, "always", askToRun("t", "make"))
	answering(c, id, "always", step{Permission: "says nothing"})
	bed.Restart()
	c = bed.Dial()
	c.Replay(id, 0)
	rules := c.Call[domain.Rules]("ui/permissions.list", session(id))
	if len(rules) != 2 || rules[0].Command != "make" || !rules[0].RememberedByAgent || !rules[1].RememberedByAgent {
		t.Fatalf("the rules are %s", asJSON(rules))
	}
	equal(t, "by the rule", answering(c, id, "reject", askToRun("t", "make")), "rule allow")
	equal(t, "a request that names nothing", answering(c, id, "reject", step{Permission: "says nothing"}), "user reject")
	c.Refused(domain.CapabilityUnsupported, "ui/permissions.revoke", with(session(id), "tool", rules[1].Tool))
	equal(t, "the revocation", c.Call[map[string]bool]("ui/permissions.revoke", with(session(id), "tool", rules[0].Tool)),
		map[string]bool{"revoked": true, "rememberedByAgent": true})
	equal(t, "afterwards", answering(c, id, "reject", askToRun("t", "make")), "user reject")
}

func TestPermissionTimeoutPicksTheRejectOption(t *testing.T) {
	_, c := start(t, "--permission-timeout", "50ms")
	id, _ := open(c, script{})
	onlyAllow := object{"options": []object{{"optionId": "yes", "name": "Yes", "kind": "allow_once"}}}
	events := c.Run(id, step{Permission: "a"}, step{Text: "{{answer}} "}, step{Permission: "b", Params: onlyAllow}, step{Text: "{{answer}}"})
	equal(t, "the answers", events.Text(domain.Assistant), "reject cancelled")
	equal(t, "who decided", events.Last[domain.PermissionOutcome]().By, domain.ByTimeout)
}

func TestElicitationByFormAndByURL(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	visit := step{Request: "elicitation/create", Params: object{"mode": "url", "message": "Visit", "url": "https://example.com/", "elicitationId": "e"}}
	turn := c.Begin(id, askForName, step{Text: "{{answer}}"}, visit, step{Text: "{{answer}}"}, step{Notify: "elicitation/complete", Params: object{"elicitationId": "e"}})
	form := c.Question()
	for _, bad := range [][]any{{}, {"action", "maybe"}, {"action", "accept"}, {"action", "accept", "content", object{"name": 7}}} {
		c.Refused(domain.InvalidParams, "ui/elicitation.respond", with(with(session(id), "requestId", form.Elicitation.RequestID), bad...))
	}
	form.Submit(domain.Accept, jsontext.Value(`{"name":"turnlog"}`))
	link := c.Question().Elicitation
	equal(t, "the URL", link.URL, "https://example.com/")
	c.Do("ui/elicitation.respond", with(session(id), "requestId", link.RequestID, "action", "accept"))
	events := turn.Ends("end_turn")
	equal(t, "the answers", events.Text(domain.Assistant), `{"action":"accept","content":{"name":"turnlog"}}{"action":"accept"}`)
	equal(t, "the completed visit", events.Last[domain.ElicitationCompleted]().ElicitationID, "e")
}
