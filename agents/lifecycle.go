package agents

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"uuid"

	"turnlog/agents/acp"
	"turnlog/domain"
)

// Create opens a session with an agent. Nothing is logged unless the agent accepts it.
func (h *Host) Create(ctx context.Context, request domain.CreateRequest) (domain.Created, error) {
	return h.create(ctx, request, func(s *session, l *link, place acp.Place) error {
		created := domain.SessionCreated{Binding: l.binding(place)}
		for _, server := range place.MCPServers {
			created.MCPServers = append(created.MCPServers, server.Name)
		}
		return s.adopt(l, domain.Report{Event: created})
	})
}

// create opens an agent session, and has begin write the start of its log and adopt it.
func (h *Host) create(ctx context.Context, request domain.CreateRequest, begin func(*session, *link, acp.Place) error) (created domain.Created, err error) {
	brought, envErr := newEnvironment(request.Env)
	profile, profileErr := h.catalogFor(brought).Profile(request.ProfileID)
	servers, serversErr := acp.ParseMCPServers(request.MCPServers)
	cwd, cwdErr := h.checkFolder(cmp.Or(request.Cwd, h.defaultFolder(profile)))
	if err := cmp.Or(h.log.Writable(), profileErr, envErr, serversErr, cwdErr); err != nil {
		return created, err
	}
	place := acp.Place{Cwd: cwd, MCPServers: servers}
	s, err := h.acquire(uuid.NewV7().String())
	if err != nil {
		return created, err
	}
	defer s.done()
	// Nobody else knows the id yet, so the gate is free.
	s.gate <- struct{}{}
	defer s.leave()
	s.mu.Lock()
	s.state = domain.NewSession(s.id)
	s.mu.Unlock()

	a, err := h.agentAt(ctx, profile, brought, place)
	if err != nil {
		return created, err
	}
	l := &link{session: s, agent: a}
	if l.remote, err = a.conn.NewSession(ctx, place, l); err == nil && len(servers) > 0 {
		err = h.catalog.SaveMCPServers(s.id, request.MCPServers)
	}
	if err == nil {
		h.environmentOf(s.id, brought)
		err = begin(s, l, place)
	}
	a.doneOpening(err)
	if err != nil {
		if l.remote != nil {
			l.remote.Detach()
		}
		return created, errors.Join(err, h.forgetSettings(s.id))
	}
	binding := l.binding(place)
	return domain.Created{
		ID: s.id, AgentID: binding.AgentID, ProfileID: binding.ProfileID, ACPSessionID: binding.ACPSessionID, Cwd: cwd,
		ProtocolVersion: acp.ProtocolVersion, Capabilities: *binding.Capabilities, ConfigOptions: l.remote.Options(),
	}, s.stored(ctx)
}

func (h *Host) forgetSettings(sessionID string) error {
	h.mu.Lock()
	delete(h.environments, sessionID)
	delete(h.failedResumes, sessionID)
	h.mu.Unlock()
	return h.catalog.ForgetMCPServers(sessionID)
}

// Load reconnects a session to its agent, and reports whether that kept its context.
func (h *Host) Load(ctx context.Context, request domain.LoadRequest) (supported bool, err error) {
	brought, envErr := newEnvironment(request.Env)
	servers, serversErr := acp.ParseMCPServers(request.MCPServers)
	if err := cmp.Or(h.log.Writable(), envErr, serversErr); err != nil {
		return false, err
	}
	err = h.gated(ctx, request.SessionID, func(s *session) error {
		if len(servers) > 0 {
			if err := h.catalog.SaveMCPServers(s.id, request.MCPServers); err != nil {
				return err
			}
		}
		if _, err := s.attach(h.ctx, attachment{brought: brought, resumeOnly: true, withServers: len(servers) > 0}); err != nil {
			return err
		}
		return s.stored(ctx)
	})
	if errors.Is(err, errCannotResume) {
		return false, nil
	}
	return err == nil, err
}

// SetOption changes one of the session's options and returns them all.
func (h *Host) SetOption(ctx context.Context, sessionID, optionID string, value any) (options []domain.ConfigOption, err error) {
	if err := h.log.Writable(); err != nil {
		return nil, err
	}
	err = h.gated(ctx, sessionID, func(s *session) error {
		l, err := s.attach(h.ctx, attachment{})
		if l == nil {
			return err
		}
		if err := l.remote.SetOption(h.ctx, optionID, value); err != nil {
			return err
		}
		options = l.remote.Options()
		return s.stored(ctx)
	})
	return options, err
}

// Rename sets the session's name.
func (h *Host) Rename(ctx context.Context, sessionID, name string) (domain.Commit, error) {
	if err := h.log.Writable(); err != nil {
		return nil, err
	}
	return h.command(ctx, sessionID, domain.Rename{Name: name})
}

// CloseSession cancels the session's turn and has the agent free it. If the
// agent fails that, the session stays open and usable.
func (h *Host) CloseSession(ctx context.Context, sessionID string) error {
	// Cancelling first frees the gate sooner, if a prompt is being prepared.
	if _, err := h.Cancel(ctx, sessionID); err != nil {
		return err
	}
	return h.gated(ctx, sessionID, func(s *session) error {
		l := s.endTurn()
		// An agent without `close` keeps the session, and so the link stays for the next prompt.
		if l != nil && l.agent.conn.CanClose() {
			if err := l.remote.Close(h.ctx); err != nil {
				return err
			}
			l.lost(domain.Errorf(domain.CancelledByUser, "the session was closed"))
		}
		s.mu.Lock()
		_, err := s.apply(domain.CloseSession{})
		s.mu.Unlock()
		if err != nil {
			return err
		}
		return s.stored(ctx)
	})
}

// endTurn cancels the turn, waits for its end, which the cancel's grace bounds,
// and returns the session's link if it has one.
func (s *session) endTurn() *link {
	s.mu.Lock()
	p := s.cancel()
	s.mu.Unlock()
	if p != nil {
		<-p.done
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link
}

// Delete ends a session and erases it from the log, with its settings and rules.
func (h *Host) Delete(ctx context.Context, sessionID string) error {
	if _, err := h.Cancel(ctx, sessionID); cmp.Or(err, h.log.Writable()) != nil {
		return cmp.Or(err, h.log.Writable())
	}
	return h.gated(ctx, sessionID, func(s *session) error {
		if l := s.endTurn(); l != nil && l.agent.conn.CanClose() {
			_ = l.remote.Close(h.ctx) // The user's record goes, whatever the agent does.
		}
		s.mu.Lock()
		s.end(domain.Errorf(domain.CancelledByUser, "the session was deleted"), domain.NoSuchSession(s.id))
		acpSessionID := s.state.Binding.ACPSessionID
		s.mu.Unlock()
		h.changeRules(func(rules domain.Rules) domain.Rules {
			return slices.DeleteFunc(slices.Clone(rules), func(r domain.Rule) bool { return r.SessionID == s.id })
		})
		return errors.Join(h.forgetSettings(s.id), h.tracer.purge(acpSessionID), h.log.Delete(h.ctx, s.id))
	})
}
