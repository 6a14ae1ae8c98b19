package e2e

import (
	"strings"
	"syscall"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

// busy leaves a session in a turn with text, a running call and an open question.
func busy(c *testbed.Client, id string) *testbed.Turn {
	turn := c.Begin(id, step{Text: "So far"}, announce("t", "status", "in_progress"), step{Permission: "t"})
	c.Question()
	c.Await(id, func(e domain.State) bool { return e.State == domain.RequiresAction })
	return turn
}

func TestKilledHostShowsAllItHadShownAndGoesOn(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{IgnoreEOF: true, Start: []step{{Grandchild: true}}})
	busy(c, id)
	bed.Kill()
	seen, orphans := c.Events(id), bed.Processes()
	bed.Restart()
	for _, pid := range orphans {
		equal(t, "an orphan lives after the restart", bed.Alive(pid), false)
	}
	c = bed.Dial()
	equal(t, "the rest", c.Replay(id, int64(len(seen))).Outline(), "error:interrupted decided:host call:unfinished idle:error")
	equal(t, "what had been shown", asJSON(c.Log(id)[:len(seen)]), asJSON(seen))
	equal(t, "processes before a prompt", len(agent.PIDs()), 1)
	c.Say(id, "Go on")
	equal(t, "calls to the agent", methods(agent), "initialize new prompt initialize resume prompt")
}

func TestKilledAgentEndsItsTurnsAndComesBack(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	other := c.Create(agent)
	// The grandchild holds the agent's stdout open.
	turns := []*testbed.Turn{hang(c, other, step{Grandchild: true}), busy(c, id)}
	testbed.Signal(agent.PIDs()[0], syscall.SIGKILL)
	for _, turn := range turns {
		contains(t, "the signal", asJSON(turn.Fails(domain.AgentCrashed).Details["signal"]), "KILL")
	}
	c.Withdrawn()
	contains(t, "the turn", c.Events(id).Outline(), "error:agent_crashed decided:host call:unfinished idle:error")
	c.Say(id, "Go on")
	equal(t, "the grandchild lives", bed.Alive(agent.Record().PIDs(fixture.KindGrandchild)[0]), false)
}

func TestCleanStopEndsTurnsAndStubbornProcesses(t *testing.T) {
	bed, c := start(t)
	id, stubborn := open(c, script{IgnoreEOF: true, IgnoreTerm: true, Start: []step{{Grandchild: true}}})
	turn := busy(c, id)
	c.Do("ui/server.stop", nil)
	bed.AwaitExit()
	equal(t, "processes left", bed.Processes(), nil)
	equal(t, "closings of stdin", len(stubborn.Record().PIDs(fixture.KindEOF)), 1)
	turn.Fails(domain.Interrupted)
	contains(t, "what the client saw", c.Events(id).Outline(), "error:interrupted decided:host call:unfinished idle:error")
}

// replayed is an agent's partial, reworded copy of history.
var replayed = []step{update("user_message_chunk", "content", textBlock("<context>")), {Text: "old reply"}, announce("old"), update("plan", "entries", []object{})}

func TestLoadAddsNoHistory(t *testing.T) {
	_, c := start(t)
	commands := update("available_commands_update", "availableCommands", []object{})
	burst := step{Repeat: 1500, Steps: []step{{Text: "old reply"}}}
	for name, load := range map[string][]step{
		"before the response": append([]step{commands, burst}, replayed...),
		"after the response":  {{Batch: append([]step{{Respond: true}, commands}, replayed...)}},
	} {
		id, agent := open(c, script{Initialize: can(object{"loadSession": true}), On: on{"session/load": load}})
		c.Say(id, "one")
		c.Do("ui/agents.restart", profile(agent))
		c.Say(id, "two")
		const turn = " user running assistant idle:end_turn"
		equal(t, "the log with a replay "+name, c.Log(id).Outline(), "session_created"+turn+" session_resumed commands"+turn)
		equal(t, "calls to the agent", methods(agent), "initialize new prompt initialize load prompt")
		equal(t, "the session loaded", agent.Calls("session/load")[0].SessionID(), agent.Calls("session/prompt")[0].SessionID())
	}
}

func TestAgentThatCannotResumeGetsTheTranscript(t *testing.T) {
	_, c := start(t)
	for _, s := range []script{
		{Initialize: can(object{})},
		{On: on{"session/resume": fails(-32002, "gone"), "session/load": fails(-32602, "gone")}},
		{On: on{"session/resume": fails(-32603, "gone"), "session/load": append(replayed[:2:2], fails(-32603, "gone")...)}},
	} {
		id, agent := open(c, s)
		c.Say(id, "marzipan")
		c.Do("ui/agents.restart", profile(agent))
		equal(t, "load", c.Call[map[string]bool]("ui/session.load", session(id))["supported"], false)
		c.Say(id, "two")
		c.Say(id, "three")
		log := c.Log(id)
		equal(t, "the messages carried", log.Last[domain.ContextLost]().Carried, domain.Carried{Messages: 2})
		equal(t, "the replies", log.Text(domain.Assistant), "marzipantwothree")
		sent := agent.Calls("session/prompt")
		contains(t, "the first prompt after the loss", string(sent[1].Params), "marzipan")
		lacks(t, "the second", string(sent[2].Params), "marzipan")
	}
}

func TestSessionWithNoPromptYetLosesNothing(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{})
	c.Do("ui/agents.restart", profile(agent))
	equal(t, "load", c.Call[map[string]bool]("ui/session.load", session(id))["supported"], true)
	equal(t, "the way", c.Log(id).Last[domain.SessionResumed]().Via, "new")
	equal(t, "calls to the agent", methods(agent), "initialize new initialize new")
}

func TestAgentThatDiesOnEveryResumeGetsAFreshSession(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{On: on{"session/resume": {{Exit: new(1)}}}})
	c.Say(id, "one")
	c.Do("ui/agents.restart", profile(agent))
	for range 2 {
		c.Send(with(session(id), "prompt", "two")).Fails(domain.AgentCrashed)
	}
	c.Say(id, "two")
	contains(t, "the reason", c.Log(id).Last[domain.ContextLost]().Reason, "died or hung")
}

func TestIdleProcessStopsAndComesBackUnnoticed(t *testing.T) {
	bed, c := start(t, "--agent-idle", "300ms")
	forgetful, keeper := open(c, script{Initialize: can(object{})})
	c.Say(forgetful, "one")
	id, agent := open(c, script{})
	c.Say(id, "one")
	pids := agent.PIDs()
	bed.Eventually("the idle process to stop", func() bool { return !bed.Alive(pids[len(pids)-1]) })
	c.Say(id, "two")
	equal(t, "the way back", c.Log(id).Last[domain.SessionResumed]().Via, "resume")
	lacks(t, "the log", c.Log(id).Outline(), "error", "notice", "context_lost")
	// Stopping a process that cannot resume would be noticed.
	c.Say(forgetful, "two")
	equal(t, "calls to the agent that cannot resume", strings.HasSuffix(methods(keeper), "new prompt prompt"), true)
}

func TestClientsEnvironmentServesOnlyItsOwnSessions(t *testing.T) {
	bed, c := start(t)
	agent := c.Fixture(script{})
	create := func(env any) string {
		return c.Call[domain.Created]("ui/session.create", with(profile(agent), "env", env)).ID
	}
	value := func(id string) string { return c.Run(id, step{Text: "<{{env:PROJECT}}>"}).Text(domain.Assistant) }
	first := create(object{"PROJECT": "marzipan", "SHLVL": "1"})
	create(object{"PROJECT": "marzipan", "SHLVL": "2"})
	equal(t, "processes for one environment", len(agent.PIDs()), 1)
	equal(t, "files that hold it", filesHolding(bed, bed.Data, "marzipan"), nil)
	equal(t, "the values", value(first)+value(create(object{"PROJECT": "b"}))+value(create(nil)), "<marzipan><b><>")
	bed.Restart()
	c = bed.Dial()
	equal(t, "the value after a restart", value(first), "<>")
	equal(t, "the log says so", c.Log(first).Last[domain.SessionResumed]().EnvironmentChanged, true)
}
