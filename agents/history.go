package agents

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"turnlog/agents/acp"
	"turnlog/domain"
)

// Fork copies a session up to a seq, and gives the copy an agent session of its own.
func (h *Host) Fork(ctx context.Context, request domain.ForkRequest) (domain.Created, error) {
	var parent domain.Session
	var commit domain.Commit
	if err := h.locked(ctx, request.SessionID, func(s *session) error { parent, commit = *s.state, s.commit; return nil }); err != nil {
		return domain.Created{}, err
	}
	atSeq := cmp.Or(request.AtSeq, parent.Seq)
	if atSeq < 1 || atSeq > parent.Seq {
		return domain.Created{}, domain.Errorf(domain.InvalidParams, "the session has the events 1 to %d; fork at one of those", parent.Seq)
	}
	brought, _ := newEnvironment(request.Env) // create refuses a bad one.
	if request.ProfileID == "" {
		profile, err := h.profileOf(parent.Binding, brought)
		if err != nil {
			return domain.Created{}, err
		}
		request.ProfileID = profile.ID
	}
	profile, err := h.catalogFor(brought).Profile(request.ProfileID)
	if err != nil {
		return domain.Created{}, err
	}
	// MCP servers come with secrets, which another profile's agent was never given.
	if profile.ID == parent.Binding.ProfileID && request.MCPServers == nil {
		if request.MCPServers, err = h.catalog.MCPServers(parent.ID); err != nil {
			return domain.Created{}, err
		}
	}
	if _, err := h.checkFolder(parent.Cwd); err == nil || !parent.Imported {
		request.Cwd = cmp.Or(request.Cwd, parent.Cwd)
	}
	request.Cwd = cmp.Or(request.Cwd, h.standIn(profile, brought))
	if err := commit.Wait(ctx); err != nil {
		return domain.Created{}, err
	}
	copied := upTo(h.log.Records(ctx, parent.ID, 0), atSeq)
	_, carried, err := h.config.Transcript(copied, transcriptBytes)
	if err != nil {
		return domain.Created{}, err
	}
	created, err := h.create(ctx, request.CreateRequest, func(s *session, l *link, place acp.Place) error {
		state, err := h.copyInto(s.id, copied)
		if err == nil {
			commands := []domain.Command{domain.Fork{Forked: domain.SessionForked{Binding: l.binding(place), ForkedFrom: parent.ID, AtSeq: atSeq, Carried: carried}}}
			// No prompt is waiting, so the warning about a lost mode is enough.
			restored, _ := l.restoreOptions(ctx, state)
			s.mu.Lock()
			s.state = state
			s.mu.Unlock()
			err = s.adopt(l, append(commands, restored...)...)
		}
		if err != nil && state.Seq > 0 {
			return errors.Join(err, h.log.Delete(h.ctx, s.id))
		}
		return err
	})
	created.Carried = &carried
	return created, err
}

func upTo(records iter.Seq2[domain.Record, error], seq int64) iter.Seq2[domain.Record, error] {
	return func(yield func(domain.Record, error) bool) {
		for record, err := range records {
			if !yield(record, err) || record.Seq >= seq {
				return
			}
		}
	}
}

// copyInto appends records to a new session as a draft, and returns their fold.
func (h *Host) copyInto(sessionID string, records iter.Seq2[domain.Record, error]) (*domain.Session, error) {
	state := domain.NewSession(sessionID)
	for record, err := range records {
		if err != nil {
			return state, err
		}
		event, err := record.Decode()
		if err != nil {
			return state, err
		}
		state.Evolve(event)
		h.log.Admit(sessionID)
		h.log.Append(domain.Batch{SessionID: sessionID, Records: []domain.Record{record}, Work: domain.Draft, Inherited: true})
	}
	return state, nil
}

// Extend lets an import add to a session, or create it. build runs with the
// session locked and all its events stored; it applies commands to the state
// and returns their batch, which is stored whole.
func (h *Host) Extend(ctx context.Context, sessionID string, build func(*domain.Session) (domain.Batch, error)) (domain.Commit, error) {
	if err := h.log.Writable(); err != nil {
		return nil, err
	}
	h.log.Admit(sessionID)
	s, err := h.acquire(sessionID)
	if err != nil {
		return nil, err
	}
	defer s.done()
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	defer s.leave()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.commit.Wait(ctx); err != nil {
		return nil, err
	}
	if err := s.load(ctx); s.ended == nil && domain.CodeOf(err) == domain.SessionNotFound {
		s.state = domain.NewSession(sessionID)
	} else if err != nil {
		return nil, err
	}
	before := s.state.Seq
	batch, err := build(s.state)
	if err != nil || len(batch.Records) == 0 {
		return stored{}, errors.Join(err, s.rewind(before))
	}
	batch.SessionID = sessionID
	s.commit = h.log.Append(batch)
	h.log.Checkpoint(s.state)
	if s.link != nil {
		s.link.stale = true
	}
	return s.commit, nil
}

// rewind takes the state back to seq, the log's last. s.mu is held.
func (s *session) rewind(seq int64) error {
	if seq == 0 {
		s.state = nil
	} else if s.state.Seq != seq {
		state, err := s.host.log.Load(s.host.ctx, s.id)
		if err != nil {
			s.ended = err
			return err
		}
		s.state = state
	}
	return nil
}
