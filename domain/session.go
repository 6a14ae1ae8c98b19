package domain

import (
	"cmp"
	"slices"
	"strconv"
)

// CheckpointVersion changes whenever Session's fields or Evolve do, so that
// stored checkpoints are folded again.
const CheckpointVersion = 1

// Session is what commands are decided from: a fold of one session's events.
// Its JSON form is the checkpoint. It is not safe for concurrent use.
type Session struct {
	ID  string
	Seq int64
	// CheckpointSeq is the seq of the last checkpoint written.
	CheckpointSeq int64
	Binding       Binding
	Cwd           string
	Closed        bool
	Imported      bool
	// HasHistory is true once there is a message that an agent should know of.
	HasHistory bool
	// NeedsContext is true while the bound agent session has yet to get the transcript.
	NeedsContext bool
	Config       []ConfigOption

	// Turn is nil between turns.
	Turn      *Turn
	Questions []Question
	Queue     []QueuedPrompt
	// Results holds the result of each prompt that had a key.
	Results map[string]TurnResult
	// NextKey is the key of a prompt whose turn is about to open.
	NextKey string

	Messages messageIDs
	Calls    callBook
}

// Turn is an open turn.
type Turn struct {
	// Began is the seq of the `running` that opened the turn.
	Began     int64
	Key       string
	State     TurnState
	Cancelled bool
	// Heard is true once the agent has said or done something.
	Heard bool
	Error *Error
}

// TurnResult is how a prompt ended. Error is nil unless it failed.
type TurnResult struct {
	StopReason string
	Error      *Error
}

// NewSession returns the state of a session before its first event.
func NewSession(id string) *Session {
	return &Session{ID: id, Results: map[string]TurnResult{}, Messages: newMessageIDs(), Calls: newCallBook()}
}

// Command is something that may happen to a session.
type Command interface {
	decide(s *Session) ([]Event, error)
}

// Decide returns the events that a command leads to, possibly none, or
// refuses it. The caller must Evolve them, in order, before deciding again.
func (s *Session) Decide(c Command) ([]Event, error) { return c.decide(s) }

// Evolve applies the session's next event.
func (s *Session) Evolve(event Event) {
	s.Seq++
	switch e := event.(type) {
	case Message:
		s.evolveMessage(e)
	case ToolCall:
		s.evolveCall(e)
	case State:
		s.evolveState(e)
	case CancelRequested:
		if s.Turn != nil {
			s.Turn.Cancelled = true
		}
	case Failure:
		if s.Turn != nil {
			s.Turn.Error = e.Error
		}
	case Plan, Notice, Compaction:
		s.hear()
	case Config:
		s.Config = e.Options
	case QueuedPrompt:
		s.evolveQueue(e)
	case PermissionRequest:
		s.openQuestion(Question{RequestID: e.RequestID, Permission: &e})
	case ElicitationRequest:
		s.openQuestion(Question{RequestID: e.RequestID, Elicitation: &e})
	case PermissionOutcome:
		s.closeQuestion(e.RequestID)
	case ElicitationOutcome:
		s.closeQuestion(e.RequestID)
	case SessionCreated:
		s.Imported = e.ImportedFrom != ""
		s.bind(e.Binding)
	case SessionResumed:
		s.bind(e.Binding)
	case ContextLost:
		s.bind(e.Binding)
		s.NeedsContext = true
	case SessionForked:
		s.bind(e.Binding)
		s.NeedsContext = s.HasHistory
		clear(s.Results)
	case SessionClosed:
		s.Closed = true
	}
}

// HasOpenWork reports whether anything would need closing if the host died now.
func (s *Session) HasOpenWork() bool {
	return s.Turn != nil || len(s.Questions) > 0 || len(s.Calls.Open) > 0 ||
		slices.ContainsFunc(s.Queue, func(q QueuedPrompt) bool { return q.Status == Waiting })
}

// ExpectsSilence reports whether the agent has a reason to say nothing: a
// tool of this turn is running, or a question is open.
func (s *Session) ExpectsSilence() bool {
	for id := range s.Calls.Open {
		if s.Calls.ByID[id].Active {
			return true
		}
	}
	return len(s.Questions) > 0
}

func (s *Session) bind(b Binding) {
	b.ProfileID = cmp.Or(b.ProfileID, s.Binding.ProfileID)
	b.AgentID = cmp.Or(b.AgentID, s.Binding.AgentID)
	s.Binding, s.Cwd, s.Closed = b, cmp.Or(b.Cwd, s.Cwd), false
}

func (s *Session) hear() {
	if s.Turn != nil {
		s.Turn.Heard = true
	}
}

// freshID makes an id that taken does not hold, from a stem and the seq of
// the event that will first carry it.
func freshID[V any](stem string, seq int64, taken map[string]V) string {
	id := stem + "@" + strconv.FormatInt(seq, 10)
	for {
		if _, used := taken[id]; !used {
			return id
		}
		id += "'"
	}
}

// Report logs an event that needs no judgement.
type Report struct{ Event Event }

func (c Report) decide(*Session) ([]Event, error) { return []Event{c.Event}, nil }
