package agents

import (
	"context"
	"time"

	"turnlog/domain"
)

// Cancel stops the session's turn and holds its queue. It acts at once, and
// returns the promise of its events.
func (h *Host) Cancel(ctx context.Context, sessionID string) (commit domain.Commit, err error) {
	err = h.locked(ctx, sessionID, func(s *session) error {
		s.cancel()
		commit = urgent{h.log, s.commit}
		return nil
	})
	return commit, err
}

// urgent is a commit that nobody waits for once the disk fails, even if it is
// the first to fail. Its events are stored when space returns.
type urgent struct {
	log    Log
	commit domain.Commit
}

func (u urgent) Wait(ctx context.Context) error {
	writable, done := u.log.WhileWritable(ctx)
	defer done()
	if err := u.commit.Wait(writable); writable.Err() == nil {
		return err
	}
	return ctx.Err()
}

// cancel returns the prompt whose turn has yet to end, if any. s.mu is held.
func (s *session) cancel() *prompt {
	p := s.current
	first := s.state.Turn != nil && !s.state.Turn.Cancelled
	if p != nil && p.sent && first {
		s.link.remote.Cancel()
		p.timer.set(s.host.config.CancelGrace, func() { s.cancelIgnored(p) })
	}
	s.record(domain.CancelTurn{})
	switch {
	case p == nil || s.current != p:
	case !p.logged:
		s.finish(p, domain.TurnResult{Error: domain.Errorf(domain.CancelledByUser, "the prompt was cancelled before the agent got it")})
	case !p.sent:
		s.closeTurn(domain.EndTurn{})
	}
	return s.current
}

// cancelIgnored closes the turn of an agent that did not let go in time.
func (s *session) cancelIgnored(p *prompt) {
	s.mu.Lock()
	if s.current != p {
		s.mu.Unlock()
		return
	}
	s.owed = p
	s.closeTurn(domain.EndTurn{})
	s.mu.Unlock()
	_ = s.giveUp(p) // It has told the user.
}

// watchSilence ends p's turn when the agent has been silent for the idle
// timeout with no reason to be. It looks again after `wait`. s.mu is held.
func (s *session) watchSilence(p *prompt, wait time.Duration) {
	timeout := s.host.config.IdleTimeout
	p.timer.set(wait, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.current != p || s.state.Turn.Cancelled {
			return
		}
		if s.state.ExpectsSilence() || s.host.log.Writable() != nil {
			s.lastHeard = time.Now()
		}
		if left := timeout - time.Since(s.lastHeard); left > 0 {
			s.watchSilence(p, left)
			return
		}
		s.owed = p
		s.link.remote.Cancel()
		s.closeTurn(domain.FailTurn{Error: domain.Errorf(domain.Timeout,
			"%s sent nothing for %v, so the turn was stopped; send a prompt to go on, or raise --idle-timeout", s.link.agent.plan.profile.Name, timeout)})
		p.timer.set(s.host.config.CancelGrace, func() { _ = s.giveUp(p) })
	})
}

// giveUp stops the process that still owes p's answer, unless another session
// is working in it. Then it tells the user, and returns why p is still owed.
func (s *session) giveUp(p *prompt) error {
	s.mu.Lock()
	l, owed := s.link, s.owed == p
	s.mu.Unlock()
	if !owed || l.agent.stopUnless(working, l, domain.Errorf(domain.Interrupted, "the agent was stopped because it ignored a cancel; send a prompt to go on")) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owed != p {
		return nil
	}
	profile := l.agent.plan.profile
	if !p.ignored {
		p.ignored = true
		s.record(domain.Report{Event: domain.Notice{
			Severity: "warning", Title: profile.Name + " has not stopped", Restart: profile.ID,
			Description: "It ignored the cancel, and its process is at work for another session. Wait for that to finish, or restart the agent, which interrupts it.",
		}})
	}
	return domain.Errorf(domain.TurnInProgress, "%s has not let go of the last prompt; wait for its other sessions to finish, or run `turnlog agents restart %s`", profile.Name, s.host.wordFor(profile)).
		With("restart", profile.ID)
}

// awaitOwed returns when the agent owes no answer, or cannot be made to give it.
func (s *session) awaitOwed(ctx context.Context) error {
	s.mu.Lock()
	p := s.owed
	ignored := p != nil && p.ignored
	s.mu.Unlock()
	if p == nil {
		return nil
	}
	if !ignored {
		select {
		case <-p.answered:
		case <-time.After(s.host.config.CancelGrace):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return s.giveUp(p)
}

// settleOwed notes that no answer is awaited any more. s.mu is held.
func (s *session) settleOwed() {
	if p := s.owed; p != nil {
		s.owed = nil
		p.timer.stop()
		close(p.answered)
	}
}
