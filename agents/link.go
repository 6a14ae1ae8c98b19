package agents

import (
	"maps"
	"slices"
	"time"

	"turnlog/agents/acp"
	"turnlog/domain"
)

// link joins a session to its counterpart in one agent process, and listens to that.
type link struct {
	session *session
	agent   *agent
	remote  *acp.Session
	// need and stale are guarded by session.mu. A stale link's agent has missed
	// turns that an import added.
	need  need
	stale bool
}

// need is how much a session depends on its process.
type need int

const (
	// A spare process can stop, and come back unnoticed.
	spare need = iota
	// A remembering one holds context that no new process could take up.
	remembering
	working
)

// The first and longest waits before tool output that was held back is logged.
const (
	firstRelease   = 500 * time.Millisecond
	longestRelease = 10 * time.Second
)

// Report implements acp.Listener.
func (l *link) Report(command domain.Command) {
	s := l.session
	s.host.log.Admit(s.id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != l {
		return
	}
	if chunk, ok := command.(domain.ReportChunk); ok && l.agent.secrets.configured.Load() != nil {
		s.passChunk(chunk.Chunk, &l.agent.secrets)
		return
	}
	if report, ok := command.(domain.Report); ok && l.agent.secrets.configured.Load() != nil {
		report.Event = s.passAside(report.Event, &l.agent.secrets)
		command = report
	}
	if update, ok := command.(domain.ReportCall); ok {
		if s.state.BeginsCall(update) {
			s.releaseText()
			s.releaseCallSeam(update.Call.ID)
			if s.thinner.Holds(update.Call.ID) {
				s.releaseCalls()
			}
		}
		if l.agent.secrets.configured.Load() != nil {
			update = s.passCall(update, &l.agent.secrets)
		}
		wasHolding := s.thinner.Holding()
		command = s.thinner.Pass(s.state, update)
		if s.thinner.Holding() && !wasHolding && s.release.timer == nil {
			s.releaseIn = min(max(2*s.releaseIn, firstRelease), longestRelease)
			s.release.set(s.releaseIn, func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.releaseCalls()
			})
		}
	}
	s.record(command)
}

// releaseOutput logs all that is being held back of the conversation. s.mu is held.
func (s *session) releaseOutput() {
	s.releaseText()
	for _, id := range slices.Sorted(maps.Keys(s.callSeams)) {
		s.releaseCallSeam(id)
	}
	s.releaseCalls()
}

// releaseCalls logs the tool output that is being held back. s.mu is held.
func (s *session) releaseCalls() {
	s.release.stop()
	for _, update := range s.thinner.Release() {
		s.record(update)
	}
}

// setLink makes l the session's link, unless its process has gone. s.mu is held.
func (s *session) setLink(l *link) error {
	if s.ended != nil {
		return s.ended
	}
	l.need = working
	if err := l.agent.mark(l, working); err != nil {
		return err
	}
	s.link = l
	s.retain()
	return nil
}

// markLink tells the process how much the session needs it, and reports
// whether that process still takes work. s.mu is held.
func (s *session) markLink() bool {
	l := s.link
	if l == nil {
		return false
	}
	need := spare
	if s.current != nil || s.state.HasOpenWork() {
		need = working
	} else if s.state.HasHistory && !s.state.Closed && !l.agent.conn.CanContinue() {
		need = remembering
	}
	if need == l.need {
		return true
	}
	if l.agent.mark(l, need) != nil {
		return false
	}
	l.need = need
	return true
}

// unlink parts the session from its process and closes, with cause, all that
// depended on that. A prompt still being prepared goes on. s.mu is held.
func (s *session) unlink(cause *domain.Error) {
	s.releaseOutput()
	s.releaseAsides()
	l := s.link
	if s.link = nil; l != nil {
		l.remote.Detach()
		s.leaving = l.agent.forget(l)
		defer s.done()
	}
	s.settleOwed()
	s.closeTurn(domain.FailTurn{Error: cause, AgentGone: true, KeepQueue: s.current != nil && !s.current.logged})
}

// lost is called when the link's process has exited or is being stopped.
func (l *link) lost(cause *domain.Error) {
	s := l.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == l {
		s.unlink(cause)
	}
}
