package domain

import (
	"cmp"
	"encoding/json/jsontext"
	"strings"
	"unicode/utf8"
)

// StartTurn logs a prompt and opens its turn.
type StartTurn struct {
	Prompt       []Block
	Key, QueueID string
	// MessageID and Extensions are for imports, whose prompts come with their own.
	MessageID  string
	Extensions jsontext.Value
}

func (c StartTurn) decide(s *Session) ([]Event, error) {
	if s.Turn != nil {
		return nil, Busy()
	}
	prompt := Message{Role: User, MessageID: c.MessageID, Content: c.Prompt, Mode: Replace, Key: c.Key, QueueID: c.QueueID, Extensions: c.Extensions}
	if c.MessageID == "" || s.Messages.Taken[c.MessageID] {
		prompt.MessageID = freshID("msg", s.Seq+1, s.Messages.Taken)
	}
	return []Event{prompt, State{State: Running}}, nil
}

// Busy is the error for a prompt that arrives during a turn.
func Busy() *Error {
	return Errorf(TurnInProgress, "the agent is still working on the last prompt; wait for it, cancel it, or send this one with `queue: true`")
}

// CancelTurn records the user's cancel, closes every question and holds the
// queue. The turn stays open until the agent lets go.
type CancelTurn struct{}

func (CancelTurn) decide(s *Session) (events []Event, err error) {
	if s.Turn != nil && !s.Turn.Cancelled {
		events = append(events, CancelRequested{})
	}
	events = append(events, s.closeQuestions("the turn was cancelled", true)...)
	if s.Turn != nil && s.Turn.State == RequiresAction {
		events = append(events, State{State: Running})
	}
	return append(events, s.holdQueue()...), nil
}

// EndTurn closes the open turn, if there is one, for the agent's reason.
type EndTurn struct {
	StopReason string
	Usage      jsontext.Value
}

func (c EndTurn) decide(s *Session) ([]Event, error) {
	if s.Turn == nil {
		return nil, nil
	}
	idle := State{State: Idle, StopReason: cmp.Or(c.StopReason, StopEndTurn), Usage: c.Usage}
	if s.Turn.Cancelled {
		idle.StopReason, idle.AgentStopReason = StopCancelled, changed(c.StopReason, StopCancelled)
	}
	idle.Empty = idle.StopReason == StopEndTurn && !s.Turn.Heard
	if idle.StopReason == StopCancelled {
		return append(append(s.closeWork(Cancelled, "the turn was cancelled", false), s.holdQueue()...), idle), nil
	}
	return append(s.closeWork(Unfinished, "the turn ended", false), idle), nil
}

// FailTurn closes the open turn with an error, and holds the queue.
type FailTurn struct {
	Error *Error
	// AgentGone also closes the calls and questions outside the turn, and
	// applies between turns too.
	AgentGone bool
	// KeepQueue, between turns, says that the next prompt is on its way to another process.
	KeepQueue bool
}

func (c FailTurn) decide(s *Session) ([]Event, error) {
	if s.Turn == nil {
		var events []Event
		if c.AgentGone {
			events = s.closeWork(Unfinished, "the agent is gone", true)
		}
		if !c.KeepQueue {
			events = append(events, s.holdQueue()...)
		}
		return events, nil
	}
	status, idle := Unfinished, State{State: Idle, StopReason: StopError}
	if s.Turn.Cancelled {
		status = Cancelled
	}
	if c.Error.Code == Timeout {
		idle.StopReason = StopTimeout
	}
	events := append([]Event{Failure{Error: c.Error}}, s.closeWork(status, "the turn failed", c.AgentGone)...)
	return append(append(events, s.holdQueue()...), idle), nil
}

// Recover closes whatever a host that stopped or died had left open.
func Recover() FailTurn {
	return FailTurn{AgentGone: true, Error: Errorf(Interrupted, "turnlog stopped during this turn; send a prompt to go on")}
}

func (s *Session) closeWork(status Status, reason string, all bool) []Event {
	return append(s.closeQuestions(reason, all), s.closeCalls(status, all)...)
}

func (s *Session) evolveState(e State) {
	switch {
	case e.State == Idle:
		s.evolveIdle(e)
	case s.Turn == nil:
		s.Turn = &Turn{Began: s.Seq, Key: s.NextKey, State: e.State}
		s.Closed, s.NextKey = false, ""
		s.Messages.Current = openMessage{}
		clear(s.Messages.Aliases)
	default:
		s.Turn.State = e.State
	}
}

func (s *Session) evolveIdle(e State) {
	if s.Turn == nil {
		return
	}
	if s.Turn.Key != "" {
		s.Results[s.Turn.Key] = TurnResult{StopReason: e.StopReason, Error: s.Turn.Error}
	}
	// An agent that answered has read the prompt, and so the transcript in it.
	if s.Turn.Error == nil && (s.Turn.Heard || e.StopReason != StopCancelled) {
		s.NeedsContext = false
	}
	s.Turn = nil
	s.Messages.Current = openMessage{}
}

// CloseSession closes what is open outside a turn, and marks the session closed.
type CloseSession struct{}

func (CloseSession) decide(s *Session) ([]Event, error) {
	if s.Turn != nil {
		return nil, Busy()
	}
	if s.Closed {
		return nil, nil
	}
	return append(append(s.closeWork(Unfinished, "the session was closed", true), s.holdQueue()...), SessionClosed{}), nil
}

// MaxNameLength is the longest session name, in characters.
const MaxNameLength = 200

// Rename sets the session's name. An empty one goes back to the automatic name.
type Rename struct{ Name string }

func (c Rename) decide(*Session) ([]Event, error) {
	name := strings.Join(strings.Fields(c.Name), " ")
	if utf8.RuneCountInString(name) > MaxNameLength {
		return nil, Errorf(LimitExceeded, "a session's name can have %d characters; shorten it", MaxNameLength)
	}
	return []Event{SessionRenamed{Name: name}}, nil
}

// Fork ends what the copied events left open, drops their queue, and binds
// the copy to its own agent session.
type Fork struct{ Forked SessionForked }

func (c Fork) decide(s *Session) ([]Event, error) {
	events := s.closeWork(Unfinished, "the session was forked here", true)
	for _, queued := range s.Queue {
		events = append(events, QueuedPrompt{QueueID: queued.QueueID, Status: Withdrawn})
	}
	if s.Turn != nil {
		events = append(events, State{State: Idle, StopReason: "forked"})
	}
	return append(events, c.Forked), nil
}
