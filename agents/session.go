package agents

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"turnlog/domain"
)

// linger is how long an unused session's state stays in memory.
const linger = 5 * time.Second

// session is one session's state while something uses it.
type session struct {
	host *Host
	id   string
	// gate is held for slow work on the agent's side of the session.
	gate chan struct{}
	// users and eviction are guarded by Host.mu.
	users    int
	eviction alarm

	mu sync.Mutex // guards the fields below
	// state is nil until it is loaded.
	state *domain.Session
	// commit is done when everything applied so far is stored.
	commit domain.Commit
	batch  domain.Batch
	// ended refuses all further work, after a delete or the host's stop.
	ended error

	link *link
	// leaving is closed when the session's last process has exited.
	leaving <-chan struct{}

	// current is the prompt that is being prepared or answered.
	current *prompt
	// owed is a prompt whose turn was closed before the agent answered it.
	owed *prompt
	// queued holds the callers of the queue's waiting prompts, by queue id.
	queued    map[string]*prompt
	questions map[string]*question

	lastHeard time.Time
	thinner   domain.Thinner
	release   alarm
	releaseIn time.Duration
	// seam is the end of a message's text, while it could be the start of a secret.
	seam *domain.Message
	// callSeams is the same for tools' output, by the agent's id for the call.
	callSeams map[string]domain.ReportCall
	// asideSeams is the same for text beside the conversation, by speaker.
	asideSeams map[string]aside
}

type stored struct{}

func (stored) Wait(context.Context) error { return nil }

// acquire returns a session, loaded or not, that stays in memory until done is called.
func (h *Host) acquire(id string) (*session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errStopping
	}
	s := h.sessions[id]
	if s == nil {
		s = &session{
			host: h, id: id, gate: make(chan struct{}, 1), commit: stored{},
			queued: map[string]*prompt{}, questions: map[string]*question{},
			callSeams: map[string]domain.ReportCall{}, asideSeams: map[string]aside{},
		}
		h.sessions[id] = s
	}
	s.users++
	s.eviction.stop()
	return s, nil
}

// retain adds a user to a session that has one already.
func (s *session) retain() {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	s.users++
}

func (s *session) done() {
	h := s.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.users--; s.users == 0 && !h.closed {
		s.eviction.set(linger, s.evict)
	}
}

// evict drops an unused session, once the log has all that a reload needs.
func (s *session) evict() {
	h := s.host
	s.mu.Lock()
	commit := s.commit
	s.mu.Unlock()
	_ = commit.Wait(h.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.users == 0 && commit == s.commit && h.sessions[s.id] == s {
		delete(h.sessions, s.id)
	}
}

// locked runs work with the session loaded and locked.
func (h *Host) locked(ctx context.Context, id string, work func(*session) error) error {
	s, err := h.acquire(id)
	if err != nil {
		return err
	}
	defer s.done()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(ctx); err != nil {
		return err
	}
	return work(s)
}

// gated runs work with the session loaded and its gate held, but not its lock.
func (h *Host) gated(ctx context.Context, id string, work func(*session) error) error {
	s, err := h.acquire(id)
	if err != nil {
		return err
	}
	defer s.done()
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	s.mu.Lock()
	err = s.load(ctx)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return work(s)
}

func (s *session) load(ctx context.Context) (err error) {
	if s.state == nil && s.ended == nil {
		s.state, err = s.host.log.Load(ctx, s.id)
		return err
	}
	return s.ended
}

// command applies one command to a session, and returns the promise of its events.
func (h *Host) command(ctx context.Context, id string, c domain.Command) (commit domain.Commit, err error) {
	err = h.locked(ctx, id, func(s *session) error {
		_, err := s.apply(c)
		commit = s.commit
		return err
	})
	return commit, err
}

// apply decides a command, queues its events for the log, and sets in motion
// what follows from them. s.mu is held.
func (s *session) apply(command domain.Command) ([]domain.Event, error) {
	if s.ended != nil {
		return nil, s.ended
	}
	s.lastHeard = time.Now()
	s.batch = domain.Batch{Records: s.batch.Records[:0]}
	events, err := s.state.Apply(command, domain.TimeOf(s.lastHeard), &s.batch)
	if len(events) == 0 {
		return nil, err
	}
	s.commit = s.host.log.Append(s.batch)
	clear(s.batch.Records)
	for _, event := range events {
		s.react(event)
	}
	s.markLink()
	return events, nil
}

// record applies a command that comes from the agent or the host itself, and
// so has no caller to refuse. s.mu is held.
func (s *session) record(command domain.Command) []domain.Event {
	events, err := s.apply(command)
	if err != nil && s.ended == nil {
		slog.Error("cannot log an event", "session", s.id, "error", err)
	}
	return events
}

func (s *session) react(event domain.Event) {
	switch e := event.(type) {
	case domain.PermissionOutcome:
		s.answerAgent(e.RequestID, e, e.Outcome == domain.NoAnswer)
	case domain.ElicitationOutcome:
		s.answerAgent(e.RequestID, e, e.Action == domain.Dismiss)
	case domain.PermissionRule:
		s.host.changeRules(func(rules domain.Rules) domain.Rules { return rules.With(e) })
	case domain.QueuedPrompt:
		if p := s.queued[e.QueueID]; p != nil && e.Status != domain.Waiting {
			s.finish(p, domain.TurnResult{Error: domain.NotSent(e)})
		}
	}
}

// stored waits until everything applied so far is in the log. s.mu is not held.
func (s *session) stored(ctx context.Context) error {
	s.mu.Lock()
	commit := s.commit
	s.mu.Unlock()
	return commit.Wait(ctx)
}

// enter waits for the gate. The caller must leave.
func (s *session) enter(ctx context.Context) error {
	select {
	case s.gate <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *session) leave() { <-s.gate }

// shutDown logs the end of whatever is open, and refuses anything more.
func (s *session) shutDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(domain.Recover().Error, errStopping)
}

// end fails the session's work with cause, and later work with refusal. s.mu is held.
func (s *session) end(cause *domain.Error, refusal error) {
	if s.state != nil && s.state.Seq > 0 && s.ended == nil {
		if p := s.current; p != nil && !p.logged {
			s.finish(p, domain.TurnResult{Error: cause})
		}
		s.unlink(cause)
	}
	s.ended = refusal
}
