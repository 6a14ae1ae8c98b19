package agents

import (
	"context"
	"slices"
	"strings"
	"uuid"

	"turnlog/agents/acp"
	"turnlog/domain"
)

// maxKeyLength bounds a prompt's key, in bytes, since every key stays in memory.
const maxKeyLength = 256

// prompt is one prompt on its way through the host. session.mu guards it.
type prompt struct {
	start   domain.StartTurn
	brought *environment
	// after is a seq from before the turn.
	after int64
	// logged and sent say that its turn is open, and that the agent has it.
	logged, sent bool
	// timer is the idle timeout, and after a cancel, the agent's grace.
	timer alarm
	// answered is closed when an abandoned prompt is no longer owed.
	answered chan struct{}
	// ignored is true once the user has been told that the agent will not let go.
	ignored bool

	// done is closed when the fields below are set.
	done   chan struct{}
	result domain.TurnResult
	seq    int64
	commit domain.Commit
}

func (s *session) newPrompt(start domain.StartTurn, brought *environment) *prompt {
	s.retain()
	return &prompt{start: start, brought: brought, after: s.state.Seq, done: make(chan struct{}), answered: make(chan struct{})}
}

func (p *prompt) submitted() domain.Submitted {
	return domain.Submitted{After: p.after, Wait: func(ctx context.Context) (domain.TurnResult, int64) {
		select {
		case <-p.done:
			return awaitResult(ctx, p.result, p.seq, p.commit)
		case <-ctx.Done():
			return domain.TurnResult{Error: domain.AsError(ctx.Err(), domain.Interrupted)}, 0
		}
	}}
}

func awaitResult(ctx context.Context, result domain.TurnResult, seq int64, commit domain.Commit) (domain.TurnResult, int64) {
	if err := commit.Wait(ctx); err != nil {
		return domain.TurnResult{Error: domain.AsError(err, domain.Interrupted)}, 0
	}
	return result, seq
}

// Submit takes on a prompt without waiting for the agent, so that a client's
// prompts and cancels take effect in the order it sent them.
func (h *Host) Submit(ctx context.Context, request domain.PromptRequest) (submitted domain.Submitted, err error) {
	if !slices.ContainsFunc(request.Prompt, func(b domain.Block) bool { return !b.IsText() || strings.TrimSpace(b.Text) != "" }) {
		return submitted, domain.Errorf(domain.InvalidParams, "the prompt is empty; give some text or content blocks")
	}
	if len(request.Key) > maxKeyLength {
		return submitted, domain.Errorf(domain.LimitExceeded, "a prompt's key can have %d bytes; use a shorter one, such as a UUID", maxKeyLength)
	}
	brought, err := newEnvironment(request.Env)
	if err != nil {
		return submitted, err
	}
	err = h.locked(ctx, request.SessionID, func(s *session) (err error) {
		var seen bool
		if submitted, seen = s.byKey(request.Key); !seen {
			submitted, err = s.submit(request, brought)
		}
		return err
	})
	return submitted, err
}

// byKey finds the earlier prompt with this key.
func (s *session) byKey(key string) (domain.Submitted, bool) {
	if key == "" {
		return domain.Submitted{}, false
	}
	if p := s.current; p != nil && p.start.Key == key {
		return p.submitted(), true
	}
	result, seen := s.state.Results[key]
	if queued, found := s.state.Queued(func(q domain.QueuedPrompt) bool { return q.Key == key }); found {
		if p := s.queued[queued.QueueID]; p != nil {
			return p.submitted(), true
		}
		result, seen = domain.TurnResult{Error: domain.NotSent(queued)}, true
	}
	seq, commit := s.state.Seq, s.commit
	return domain.Submitted{After: seq, Wait: func(ctx context.Context) (domain.TurnResult, int64) { return awaitResult(ctx, result, seq, commit) }}, seen
}

func (s *session) submit(request domain.PromptRequest, brought *environment) (domain.Submitted, error) {
	if err := s.host.log.Writable(); err != nil {
		return domain.Submitted{}, err
	}
	if s.current != nil && !request.Queue {
		return domain.Submitted{}, domain.Busy()
	}
	// Without a process, the check waits for the handshake: the agent may have changed.
	if s.link != nil {
		if err := acp.CheckPrompt(s.link.agent.conn.Capabilities(), request.Prompt); err != nil {
			return domain.Submitted{}, err
		}
	}
	p := s.newPrompt(domain.StartTurn{Prompt: request.Prompt, Key: request.Key}, brought)
	if s.current == nil {
		s.begin(p)
		return p.submitted(), nil
	}
	p.start.QueueID = uuid.NewV7().String()
	if _, err := s.apply(domain.Enqueue{QueueID: p.start.QueueID, Prompt: request.Prompt, Key: request.Key}); err != nil {
		s.done()
		return domain.Submitted{}, err
	}
	s.queued[p.start.QueueID] = p
	return p.submitted(), nil
}

// begin makes p the current prompt. With an agent at hand its turn opens at
// once, so that a cancel right behind it finds the turn. s.mu is held.
func (s *session) begin(p *prompt) {
	s.current = p
	s.host.turns.Add(1)
	if len(s.gate) == 0 && s.owed == nil && !s.state.NeedsContext && s.linkFits(p.brought) {
		s.openTurn(p, nil)
		return
	}
	s.retain()
	s.host.spawn(func() {
		defer s.done()
		s.prepare(p)
	})
}

// prepare gets the agent ready for p, and then opens its turn.
func (s *session) prepare(p *prompt) {
	ctx := s.host.ctx
	var preface []domain.Block
	err := s.awaitOwed(ctx)
	if err == nil {
		if err = s.enter(ctx); err == nil {
			defer s.leave()
			preface, err = s.readyFor(ctx, p)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.current != p:
	case err != nil:
		s.refuse(p, err)
	case !s.markLink():
		s.refuse(p, domain.Errorf(domain.AgentCrashed, "the agent ended before it got the prompt; send it again"))
	default:
		s.openTurn(p, preface)
	}
}

// readyFor attaches the session and returns the blocks that must go before the prompt.
func (s *session) readyFor(ctx context.Context, p *prompt) ([]domain.Block, error) {
	select {
	case <-p.done:
		return nil, nil
	default:
	}
	if _, err := s.attach(ctx, attachment{brought: p.brought, prompt: p.start.Prompt}); err != nil {
		return nil, err
	}
	s.mu.Lock()
	needsContext := s.state.NeedsContext
	s.mu.Unlock()
	if !needsContext {
		return nil, nil
	}
	text, _, err := s.transcript(ctx)
	if text == "" {
		return nil, err
	}
	return []domain.Block{domain.Text(text)}, err
}

// refuse fails a prompt that never got a turn, and holds those behind it. s.mu is held.
func (s *session) refuse(p *prompt, err error) {
	failure := domain.AsError(err, domain.Interrupted)
	s.finish(p, domain.TurnResult{Error: failure})
	s.record(domain.FailTurn{Error: failure})
}

// openTurn logs the prompt, and sends it once that is stored. s.mu is held.
func (s *session) openTurn(p *prompt, preface []domain.Block) {
	l := s.link
	err := acp.CheckPrompt(l.agent.conn.Capabilities(), p.start.Prompt)
	if err == nil {
		s.releaseOutput()
		_, err = s.apply(p.start)
	}
	if err != nil {
		s.refuse(p, err)
		return
	}
	p.logged = true
	commit := s.commit
	s.host.spawn(func() {
		err := commit.Wait(s.host.ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.current != p {
			return
		}
		if err == nil {
			err = l.remote.Prompt(append(preface, p.start.Prompt...), func(end domain.EndTurn, err error) { l.answered(p, end, err) })
		}
		if err != nil {
			s.closeTurn(domain.FailTurn{Error: domain.AsError(err, domain.Interrupted)})
			return
		}
		p.sent = true
		s.watchSilence(p, s.host.config.IdleTimeout)
	})
}

// answered takes the agent's response to a prompt.
func (l *link) answered(p *prompt, end domain.EndTurn, err error) {
	if domain.CodeOf(err) == domain.AuthRequired && l.agent.conn.CanContinue() {
		// A fresh process sees a login made meanwhile. Stopping fails the turn with err.
		l.agent.stopUnless(remembering, l, domain.AsError(err, domain.AuthRequired))
	}
	s := l.session
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.owed == p:
		s.settleOwed()
	case s.current != p:
	case err == nil:
		if s.state.Turn.Heard {
			l.agent.setAuth(domain.Authenticated)
		}
		s.closeTurn(end)
	case s.state.Turn.Cancelled && domain.CodeOf(err) == domain.AgentError:
		// Many agents report the abort that a cancel caused as an error.
		s.closeTurn(domain.EndTurn{StopReason: domain.StopCancelled, Usage: end.Usage})
	default:
		s.closeTurn(domain.FailTurn{Error: domain.AsError(err, domain.AgentError)})
	}
}

// closeTurn applies an EndTurn or a FailTurn, answers the turn's caller, and
// starts the next prompt that is waiting. s.mu is held.
func (s *session) closeTurn(command domain.Command) {
	s.releaseOutput()
	s.releaseAsides()
	s.releaseIn = 0
	var result domain.TurnResult
	for _, event := range s.record(command) {
		switch e := event.(type) {
		case domain.Failure:
			result.Error = e.Error
		case domain.State:
			result.StopReason = e.StopReason
		}
	}
	if p := s.current; p != nil && p.logged {
		s.finish(p, result)
	}
	s.host.log.Checkpoint(s.state)
	s.sendNext()
}

// finish gives a prompt's caller its result. s.mu is held.
func (s *session) finish(p *prompt, result domain.TurnResult) {
	p.timer.stop()
	p.result, p.seq, p.commit = result, s.state.Seq, s.commit
	close(p.done)
	delete(s.queued, p.start.QueueID)
	if s.current == p {
		s.current = nil
		s.host.turns.Add(-1)
		s.markLink()
	}
	s.done()
}

// sendNext begins the oldest waiting prompt, if the session is free. s.mu is held.
func (s *session) sendNext() {
	next, found := s.state.Queued(func(q domain.QueuedPrompt) bool { return q.Status == domain.Waiting })
	if !found || s.current != nil || s.ended != nil {
		return
	}
	if s.queued[next.QueueID] == nil {
		s.queued[next.QueueID] = s.newPrompt(domain.StartTurn{Prompt: next.Prompt, Key: next.Key, QueueID: next.QueueID}, nil)
	}
	s.begin(s.queued[next.QueueID])
}

// MoveQueued sends a held prompt, with the status Waiting, or withdraws one.
func (h *Host) MoveQueued(ctx context.Context, sessionID, queueID string, status domain.QueueStatus) (commit domain.Commit, err error) {
	err = h.locked(ctx, sessionID, func(s *session) error {
		if err := h.log.Writable(); err != nil {
			return err
		}
		if _, err := s.apply(domain.MoveQueued{QueueID: queueID, Status: status}); err != nil {
			return err
		}
		s.sendNext()
		commit = s.commit
		return nil
	})
	return commit, err
}
