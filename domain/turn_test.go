package domain_test

import (
	"strings"
	"testing"

	. "turnlog/domain"
)

var running = announce("t1", ToolFields{Title: "sleep", Status: InProgress})

func TestAPromptOpensATurn(t *testing.T) {
	given(t).when(prompt).
		then(Message{Role: User, MessageID: "msg@2", Content: prompt.Prompt, Mode: Replace}, State{State: Running}).
		when(prompt).thenRefused(TurnInProgress)
}

func TestATurnEndsOnce(t *testing.T) {
	given(t, prompt, chunk(Assistant, "", "a")).
		when(EndTurn{StopReason: "end_turn"}).then(State{State: Idle, StopReason: "end_turn"}).
		when(EndTurn{StopReason: "end_turn"}).then().
		when(FailTurn{Error: Errorf(AgentError, "late")}).then()
}

func TestATurnWithNoOutputIsFlagged(t *testing.T) {
	given(t, prompt).when(EndTurn{StopReason: "end_turn"}).then(State{State: Idle, StopReason: "end_turn", Empty: true})
}

func TestOpenCallsEndWithTheirTurn(t *testing.T) {
	given(t, prompt, running).when(EndTurn{StopReason: "end_turn"}).
		then(call("t1", ToolFields{Status: Unfinished}), State{State: Idle, StopReason: "end_turn"}).
		when(update("t1", ToolFields{Status: Completed})).then(call("t1", ToolFields{Status: Completed}))
}

func TestACancelChangesNoCallUntilTheTurnEnds(t *testing.T) {
	given(t, prompt, running, announce("t2", ToolFields{Title: "other"})).
		when(CancelTurn{}).then(CancelRequested{}).
		when(CancelTurn{}).then().
		when(update("t2", ToolFields{Status: Failed})).then(call("t2", ToolFields{Status: Failed})).
		when(EndTurn{StopReason: "end_turn"}).
		then(call("t1", ToolFields{Status: Cancelled}), State{State: Idle, StopReason: "cancelled", AgentStopReason: "end_turn"})
}

func TestAFailedTurnClosesEverything(t *testing.T) {
	for code, reason := range map[Code]string{AgentCrashed: "error", Interrupted: "error", Timeout: "timeout"} {
		failure := Errorf(code, "it broke")
		given(t, prompt, running, askToRun("r", "t1", "ls"), Enqueue{QueueID: "q", Prompt: prompt.Prompt}).
			when(FailTurn{Error: failure}).
			then(Failure{Error: failure}, dismissed("r", "t1", "the turn failed"), call("t1", ToolFields{Status: Unfinished}),
				QueuedPrompt{QueueID: "q", Status: Held}, State{State: Idle, StopReason: reason})
	}
}

func TestWorkOutsideATurnChangesNoStateAndEndsWithTheAgent(t *testing.T) {
	s := given(t, running)
	s.when(ask("r", AskedCall{ToolCallID: "t1"})).
		then(PermissionRequest{RequestID: "r", ToolCall: AskedCall{ToolCallID: "t1", Title: "sleep"}, Options: options})
	s.when(prompt).when(EndTurn{StopReason: "refusal"}).then(State{State: Idle, StopReason: "refusal"})
	s.when(Recover()).then(dismissed("r", "t1", "the agent is gone"), call("t1", ToolFields{Status: Unfinished}))
	if s.session.HasOpenWork() {
		t.Error("work is still open after recovery")
	}
}

func TestAKeyKeepsItsResult(t *testing.T) {
	failure := Errorf(AgentError, "no")
	s := given(t,
		StartTurn{Prompt: prompt.Prompt, Key: "good"}, Enqueue{QueueID: "q", Key: "gone"}, MoveQueued{QueueID: "q", Status: Withdrawn}, EndTurn{StopReason: "max_tokens"},
		StartTurn{Prompt: prompt.Prompt, Key: "bad"}, FailTurn{Error: failure}, prompt, EndTurn{})
	results := s.session.Results
	if len(results) != 3 || results["good"] != (TurnResult{StopReason: "max_tokens"}) || results["bad"].Error != failure || results["gone"].Error.Code != CancelledByUser {
		t.Errorf("results: %+v", results)
	}
}

func TestTheQueue(t *testing.T) {
	s := given(t, prompt, Enqueue{QueueID: "a"}, Enqueue{QueueID: "b"})
	s.when(CancelTurn{}).then(CancelRequested{}, QueuedPrompt{QueueID: "a", Status: Held}, QueuedPrompt{QueueID: "b", Status: Held})
	s.when(EndTurn{}).when(StartTurn{Prompt: prompt.Prompt, QueueID: "b"})
	s.when(MoveQueued{QueueID: "b", Status: Withdrawn}).thenRefused(InvalidParams)
	for range MaxQueued - 1 {
		if s.when(Enqueue{QueueID: "q" + strings.Repeat("x", len(s.session.Queue))}).err != nil {
			t.Fatal(s.err)
		}
	}
	s.when(Enqueue{QueueID: "one more"}).thenRefused(LimitExceeded)
}

func TestContextIsOwedUntilAnAgentHasAnswered(t *testing.T) {
	s := given(t, prompt, EndTurn{}, Report{Event: ContextLost{}}, prompt, FailTurn{Error: Errorf(AuthRequired, "log in")}, prompt, CancelTurn{}, EndTurn{})
	if !s.session.NeedsContext {
		t.Error("the transcript is no longer owed after turns that the agent never took")
	}
	if s.when(prompt).when(EndTurn{}); s.session.NeedsContext {
		t.Error("the transcript is still owed after a finished turn")
	}
}

func TestAForkInheritsNothingLive(t *testing.T) {
	forked := SessionForked{ForkedFrom: "parent", AtSeq: 9}
	s := given(t, StartTurn{Prompt: prompt.Prompt, Key: "k"}, running, askToRun("r", "t1", "ls"), Enqueue{QueueID: "q"}).when(Fork{Forked: forked}).
		then(dismissed("r", "t1", "the session was forked here"), call("t1", ToolFields{Status: Unfinished}),
			QueuedPrompt{QueueID: "q", Status: Withdrawn}, State{State: Idle, StopReason: "forked"}, forked)
	if len(s.session.Results) > 0 || s.session.HasOpenWork() || !s.session.NeedsContext {
		t.Errorf("the fork's state: %+v", s.session)
	}
}

func TestClosingAndRenaming(t *testing.T) {
	s := given(t).when(CloseSession{}).then(SessionClosed{}).when(CloseSession{}).then()
	if s.when(prompt); s.session.Closed {
		t.Error("a prompt did not reopen the session")
	}
	s.when(Rename{Name: " two\r\nlines "}).then(SessionRenamed{Name: "two lines"})
	s.when(Rename{Name: strings.Repeat("é", MaxNameLength+1)}).thenRefused(LimitExceeded)
}
