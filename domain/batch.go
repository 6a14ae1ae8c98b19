package domain

import "context"

// Work is what a session leaves for the next start if the host dies now.
type Work int

// Open work is closed by Recover. A Draft, such as a fork half copied, is deleted.
const (
	Settled Work = iota
	Open
	Draft
)

// Batch is a session's next events. They are stored together or not at all.
type Batch struct {
	SessionID string
	Records   []Record
	// Work is the session's state after the records.
	Work Work
	// Origins are other programs' ids for this session, by which an import finds it.
	Origins []string
	// Inherited marks the records as copies from elsewhere, whose rules are inert.
	Inherited bool
}

// Commit is the promise that a batch will be stored.
type Commit interface {
	// Wait returns nil once the batch, and all before it, are on disk.
	Wait(ctx context.Context) error
}

// Storage says whether the log can be written.
type Storage struct {
	OK      bool   `json:"ok"`
	Message string `json:"message,omitzero"`
}

// Apply decides a command, applies its events and adds them to the batch,
// stamped with at. It returns the events. After an error nothing has changed.
func (s *Session) Apply(c Command, at Time, batch *Batch) ([]Event, error) {
	events, err := s.Decide(c)
	if err != nil {
		return nil, err
	}
	records := batch.Records
	for i, event := range events {
		record, err := NewRecord(s.Seq+int64(i)+1, at, event)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	for _, event := range events {
		s.Evolve(event)
		if binding, ok := BindingOf(event); ok && binding.ACPSessionID != "" {
			batch.Origins = append(batch.Origins, binding.ACPSessionID)
		}
	}
	batch.SessionID, batch.Records, batch.Work = s.ID, records, Settled
	if s.HasOpenWork() {
		batch.Work = Open
	}
	return events, nil
}

// CheckpointDue reports whether enough has happened since the last checkpoint
// to pay for writing another, which takes time in proportion to the ids held.
func (s *Session) CheckpointDue() bool {
	const leastEvents = 256
	return s.Turn == nil && s.Seq-s.CheckpointSeq >= max(leastEvents, int64(len(s.Messages.Taken)+len(s.Calls.ByID))/4)
}
