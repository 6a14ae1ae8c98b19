package domain

import "slices"

// MaxQueued is how many prompts a session's queue holds.
const MaxQueued = 100

// Enqueue puts a prompt behind the open turn.
type Enqueue struct {
	QueueID string
	Prompt  []Block
	Key     string
}

func (c Enqueue) decide(s *Session) ([]Event, error) {
	if len(s.Queue) >= MaxQueued {
		return nil, Errorf(LimitExceeded, "%d prompts are queued already; withdraw one, or wait for the agent", MaxQueued)
	}
	return []Event{QueuedPrompt{QueueID: c.QueueID, Status: Waiting, Prompt: c.Prompt, Key: c.Key}}, nil
}

// MoveQueued gives a queued prompt another status.
type MoveQueued struct {
	QueueID string
	Status  QueueStatus
}

func (c MoveQueued) decide(s *Session) ([]Event, error) {
	queued, found := s.Queued(func(q QueuedPrompt) bool { return q.QueueID == c.QueueID })
	if !found {
		return nil, Errorf(InvalidParams, "no prompt %q is queued; it was sent or withdrawn already", c.QueueID)
	}
	if queued.Status == c.Status {
		return nil, nil
	}
	return []Event{QueuedPrompt{QueueID: c.QueueID, Status: c.Status}}, nil
}

// Queued returns the oldest queued prompt that matches.
func (s *Session) Queued(matches func(QueuedPrompt) bool) (QueuedPrompt, bool) {
	if i := slices.IndexFunc(s.Queue, matches); i >= 0 {
		return s.Queue[i], true
	}
	return QueuedPrompt{}, false
}

// NotSent is the error for the caller of a prompt that is held or withdrawn.
func NotSent(q QueuedPrompt) *Error {
	if q.Status == Held {
		return Errorf(CancelledByUser, "the prompt is held, because the turn before it did not finish; send it from the queue or withdraw it").
			With("queueId", q.QueueID).With("held", true)
	}
	return Errorf(CancelledByUser, "the prompt was withdrawn from the queue").With("queueId", q.QueueID)
}

func (s *Session) holdQueue() (events []Event) {
	for _, queued := range s.Queue {
		if queued.Status == Waiting {
			events = append(events, QueuedPrompt{QueueID: queued.QueueID, Status: Held})
		}
	}
	return events
}

func (s *Session) evolveQueue(e QueuedPrompt) {
	i := slices.IndexFunc(s.Queue, func(q QueuedPrompt) bool { return q.QueueID == e.QueueID })
	switch {
	case i < 0 && e.Status != Withdrawn:
		s.Queue = append(s.Queue, e)
	case i < 0:
	case e.Status == Withdrawn:
		if key := s.Queue[i].Key; key != "" {
			s.Results[key] = TurnResult{Error: NotSent(e)}
		}
		s.Queue = slices.Delete(s.Queue, i, i+1)
	default:
		s.Queue[i].Status = e.Status
	}
}
