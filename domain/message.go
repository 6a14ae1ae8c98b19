package domain

import (
	"cmp"
	"slices"
)

// messageIDs keeps each messageId to one message of one role.
type messageIDs struct {
	Taken map[string]bool
	// Aliases maps a role and an agent's id to the logged id. It lasts until
	// the next turn starts, so chunks that trail a turn still find their message.
	Aliases map[string]string
	// Current is the message that a chunk without an id continues.
	Current openMessage
}

type openMessage struct {
	Role       Role
	ID, Source string
}

func newMessageIDs() messageIDs {
	return messageIDs{Taken: map[string]bool{}, Aliases: map[string]string{}}
}

func aliasKey(role Role, source string) string { return string(role) + " " + source }

// ReportChunk logs a piece of a message. Its MessageID is the agent's, or empty.
type ReportChunk struct{ Chunk Message }

func (c ReportChunk) decide(s *Session) ([]Event, error) {
	chunk, ids := c.Chunk, &s.Messages
	if !slices.ContainsFunc(chunk.Content, func(b Block) bool { return !b.IsText() || b.Text != "" }) {
		return nil, nil
	}
	chunk.Mode = Append
	source := chunk.MessageID
	switch {
	case ids.Current.Role == chunk.Role && (source == "" || source == ids.Current.Source):
		chunk.MessageID = ids.Current.ID
	case source == "":
		chunk.MessageID = freshID("msg", s.Seq+1, ids.Taken)
	case ids.Aliases[aliasKey(chunk.Role, source)] != "":
		chunk.MessageID = ids.Aliases[aliasKey(chunk.Role, source)]
	case ids.Taken[source]:
		chunk.MessageID, chunk.SourceID = freshID(source, s.Seq+1, ids.Taken), source
	}
	return []Event{chunk}, nil
}

func (s *Session) evolveMessage(e Message) {
	s.hear()
	ids := &s.Messages
	if e.MessageID == ids.Current.ID {
		return
	}
	source := cmp.Or(e.SourceID, e.MessageID)
	if !ids.Taken[e.MessageID] {
		ids.Taken[e.MessageID] = true
		ids.Aliases[aliasKey(e.Role, source)] = e.MessageID
	}
	ids.Current = openMessage{Role: e.Role, ID: e.MessageID, Source: source}
	s.HasHistory = true
	s.NextKey = e.Key
	if e.QueueID != "" {
		s.Queue = slices.DeleteFunc(s.Queue, func(q QueuedPrompt) bool { return q.QueueID == e.QueueID })
	}
}
