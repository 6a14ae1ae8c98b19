package agents

import (
	"context"
	"slices"
	"time"
	"uuid"

	"turnlog/agents/acp"
	"turnlog/domain"
)

// question is the agent's side of an open question.
type question struct {
	remote  *acp.Question
	timeout alarm
}

// Ask implements acp.Listener.
func (l *link) Ask(remote *acp.Question) {
	s, h := l.session, l.session.host
	h.log.Admit(s.id)
	s.mu.Lock()
	defer s.mu.Unlock()
	// A prompt that is owed has been cancelled, and must not get on by a rule.
	if s.link != l || s.owed != nil {
		remote.Dismiss()
		return
	}
	s.releaseOutput()
	id, q := uuid.NewV7().String(), &question{remote: remote}
	var command domain.Command
	if remote.Permission != nil {
		remote.Permission.RequestID = id
		command = domain.AskPermission{Request: *remote.Permission, Rules: h.allRules()}
		q.timeout.set(h.config.PermissionTimeout, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.record(domain.AnswerPermission{RequestID: id, Outcome: remote.Permission.Refusal(), By: domain.ByTimeout})
		})
	} else {
		remote.Elicitation.RequestID = id
		command = domain.AskInput{Request: *remote.Elicitation}
	}
	s.questions[id] = q
	if len(s.record(command)) == 0 {
		q.timeout.stop()
		delete(s.questions, id)
		remote.Dismiss()
	}
}

// Withdraw implements acp.Listener.
func (l *link) Withdraw(remote *acp.Question) {
	s := l.session
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, q := range s.questions {
		if q.remote == remote {
			s.record(domain.WithdrawQuestion{RequestID: id})
		}
	}
}

// answerAgent sends an outcome once it is stored. One that only cancels goes
// at once when the disk is failing, so that a turn can always be stopped. s.mu is held.
func (s *session) answerAgent(requestID string, outcome domain.Event, cancels bool) {
	q, h, commit := s.questions[requestID], s.host, s.commit
	if q == nil {
		return
	}
	q.timeout.stop()
	delete(s.questions, requestID)
	if cancels {
		commit = urgent{h.log, commit}
	}
	h.spawn(func() {
		if commit.Wait(h.ctx) == nil {
			q.remote.Answer(outcome)
		}
	})
}

// Answer closes a question. It returns the promise of the outcome's event, or
// nil if the question was closed already.
func (h *Host) Answer(ctx context.Context, answer domain.Answer) (commit domain.Commit, err error) {
	if err := h.log.Writable(); err != nil {
		return nil, err
	}
	var command domain.Command = domain.AnswerInput{RequestID: answer.RequestID, Action: answer.Action, Content: answer.Content}
	if answer.Action == "" {
		command = domain.AnswerPermission{RequestID: answer.RequestID, Outcome: answer.Outcome, Remember: answer.Remember, By: domain.ByUser, At: domain.TimeOf(time.Now())}
	}
	err = h.locked(ctx, answer.SessionID, func(s *session) error {
		events, err := s.apply(command)
		if len(events) > 0 {
			commit = s.commit
		}
		return err
	})
	return commit, err
}

// Questions returns the session's open questions. Their events may not be stored yet.
func (h *Host) Questions(sessionID string) []domain.Question {
	h.mu.Lock()
	s := h.sessions[sessionID]
	h.mu.Unlock()
	// A session with a question open has an agent, and so is in memory.
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == nil {
		return nil
	}
	return slices.Clone(s.state.Questions)
}
