package eventstore

import (
	"context"
	"encoding/json/v2"
	"log/slog"

	"turnlog/domain"
)

// Load folds a session from its checkpoint and the events after it. The
// caller must have waited for its own appends to that session.
func (s *Store) Load(ctx context.Context, sessionID string) (*domain.Session, error) {
	states, err := column[[]byte](ctx, s, `SELECT state FROM checkpoints JOIN streams ON key = stream
		WHERE id = ? AND deleted = 0 AND version = ?`, sessionID, domain.CheckpointVersion)
	if err != nil {
		return nil, err
	}
	session := domain.NewSession(sessionID)
	if len(states) > 0 && json.Unmarshal(states[0], session, domain.Lenient) != nil {
		session = domain.NewSession(sessionID)
	}
	for record, err := range s.Records(ctx, sessionID, session.Seq) {
		if err != nil {
			return nil, err
		}
		event, err := record.Decode()
		if err != nil {
			return nil, readFailed(err)
		}
		session.Evolve(event)
	}
	return session, nil
}

// Checkpoint queues a copy of the session's state, if one is due, behind its
// events. A checkpoint only saves time, so nobody waits for it.
func (s *Store) Checkpoint(session *domain.Session) {
	if !session.CheckpointDue() {
		return
	}
	session.CheckpointSeq = session.Seq
	state, err := json.Marshal(session, domain.Lenient)
	if err != nil || len(state) > domain.MaxEventBytes {
		slog.Warn("cannot checkpoint", "session", session.ID, "bytes", len(state), "error", err)
		return
	}
	id, seq := session.ID, session.Seq
	s.do(func(w *writer) error {
		return w.exec(`INSERT OR REPLACE INTO checkpoints SELECT key, ?, ? FROM streams WHERE id = ? AND head >= ? AND deleted = 0`,
			domain.CheckpointVersion, state, id, seq)
	})
}
