package e2e

import (
	"testing"

	"turnlog/domain"
)

func TestCancelEndsTheTurnOnceWhateverTheAgentReports(t *testing.T) {
	_, c := start(t, "--cancel-grace", "1h")
	id, agent := open(c, script{})
	for _, way := range []struct {
		afterCancel      []step
		ending, reported string
	}{
		{nil, "call:cancelled", ""},
		{[]step{{Text: "more"}, {Stop: "end_turn"}}, "assistant call:cancelled", "end_turn"},
		{[]step{revise("t", "status", "completed")}, "call:completed", ""},
		{[]step{revise("t", "status", "failed")}, "call:failed", ""},
		{fails(-32603, "aborted"), "call:cancelled", ""},
		{[]step{{Permission: "t"}}, "permission_request decided:host call:cancelled", ""},
	} {
		turn := beginUntil(c, id, []step{announce("t", "status", "in_progress")}, append([]step{{WaitCancel: true}}, way.afterCancel...)...)
		c.Do("ui/session.cancel", session(id))
		c.Do("ui/session.cancel", session(id))
		events := turn.Ends("cancelled")
		equal(t, "the turn", events.Outline(), "user running call:in_progress thought cancel_requested "+way.ending+" idle:cancelled")
		equal(t, "the agent's own reason", events.Last[domain.State]().AgentStopReason, way.reported)
	}
	c.Say(id, "Still there?")
	equal(t, "processes", len(agent.PIDs()), 1)
	equal(t, "cancels sent", len(agent.Calls("session/cancel")), 6)
}

func TestCancelAnswersAnOpenPermission(t *testing.T) {
	_, c := start(t, "--cancel-grace", "1h")
	id, agent := open(c, script{})
	// This agent ends the turn only when it has its answer.
	turn := c.Begin(id, step{IgnoreCancel: true}, step{Permission: "t"}, step{Text: "{{answer}}"})
	question := c.Question()
	c.Do("ui/session.cancel", session(id))
	equal(t, "the agent's answer", turn.Ends("cancelled").Text(domain.Assistant), "cancelled")
	equal(t, "the withdrawn question", c.Withdrawn() == question, true)
	equal(t, "a late answer", respond(c, id, question.Permission.RequestID, "allow"), false)
	equal(t, "answers sent", len(agent.Calls("")), 1)
}

func TestCancelBeforeTheAgentIsReadySendsNothing(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{On: on{"session/resume": {{WaitFile: bed.Path("go")}}}})
	c.Say(id, "one")
	c.Do("ui/agents.restart", profile(agent))
	turn := c.Send(with(session(id), "prompt", "never sent"))
	agent.AwaitCalls("session/resume", 1)
	c.Do("ui/session.cancel", session(id))
	turn.Fails(domain.CancelledByUser)
	bed.Write("go", "")
	c.Say(id, "two")
	equal(t, "the prompts logged", c.Log(id).Text(domain.User), "onetwo")
	equal(t, "calls to the agent", methods(agent), "initialize new prompt initialize resume prompt")
}

func TestIgnoredCancelStopsTheProcess(t *testing.T) {
	bed, c := start(t, "--cancel-grace", "100ms")
	id, agent := open(c, script{IgnoreCancel: true})
	turn := hang(c, id)
	c.Do("ui/session.cancel", session(id))
	turn.Ends("cancelled")
	c.Say(id, "again")
	equal(t, "calls to the agent", methods(agent), "initialize new prompt cancel initialize resume prompt")
	equal(t, "the first process lives", bed.Alive(agent.PIDs()[0]), false)
}

func TestIgnoredCancelSparesAProcessThatWorksForAnother(t *testing.T) {
	bed, c := start(t, "--cancel-grace", "100ms")
	id, agent := open(c, script{IgnoreCancel: true})
	other := c.Create(agent)
	answering(c, id, "always", askToRun("t0", "make"))
	working := hang(c, other)
	turn := beginUntil(c, id, nil, step{WaitFile: bed.Path("go")}, askToRun("t1", "make"), step{Hang: true})
	c.Do("ui/session.cancel", session(id))
	turn.Ends("cancelled")
	equal(t, "the notice's offer", c.Await[domain.Notice](id, nil).Restart, agent.Profile.ID)
	refusal := c.Send(with(session(id), "prompt", "again")).Fails(domain.TurnInProgress)
	equal(t, "the error's offer", refusal.Details["restart"], any(agent.Profile.ID))

	bed.Write("go", "")
	equal(t, "the answer to a cancelled turn, in spite of a rule", agent.AwaitCalls("", 2)[1].Answer(), "cancelled")

	c.Do("ui/agents.restart", profile(agent))
	working.Fails(domain.Interrupted)
	c.Say(id, "again")
}

func TestSilentTurnTimesOutAndTheSessionGoesOn(t *testing.T) {
	_, c := start(t, "--idle-timeout", "1s", "--cancel-grace", "200ms")
	for _, silence := range []step{{Hang: true}, {NoResponse: true}} {
		id, agent := open(c, script{})
		turn := c.Begin(id, silence)
		equal(t, "the turn", turn.Ends("timeout").Outline(), "user running error:timeout idle:timeout")
		result, _ := turn.Wait()
		equal(t, "accepted", result.Accepted, false)
		agent.AwaitCalls("session/cancel", 1)
		// An open call keeps a slow machine from timing this turn out too.
		equal(t, "the next reply", c.Run(id, announce("t"), step{Text: "back"}).Text(domain.Assistant), "back")
	}
}

func TestRunningToolAndOpenQuestionOutlastTheTimers(t *testing.T) {
	bed, c := start(t, "--idle-timeout", "1s", "--agent-idle", "100ms")
	working, worker := open(c, script{})
	asking, _ := open(c, script{})
	silent, _ := open(c, script{})
	tool := beginUntil(c, working, []step{announce("t", "status", "in_progress")}, step{WaitFile: bed.Path("go")})
	form := c.Begin(asking, askForName)
	question := c.Question()
	processes := len(worker.PIDs())
	// A turn that began later has timed out, so the timer has had its chance.
	c.Begin(silent, step{Hang: true}).Ends("timeout")
	bed.Write("go", "")
	question.Submit(domain.Decline, nil)
	tool.Ends("end_turn")
	form.Ends("end_turn")
	equal(t, "processes", len(worker.PIDs()), processes)
}
