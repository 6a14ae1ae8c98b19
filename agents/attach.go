package agents

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"

	"turnlog/agents/acp"
	"turnlog/domain"
)

// transcriptBytes bounds the context for an agent that starts afresh. At about
// 25,000 tokens it leaves any current model most of its window.
const transcriptBytes = 100_000

// attachment says why a session needs its agent.
type attachment struct {
	brought *environment
	// prompt is checked against the agent before anything is logged.
	prompt []domain.Block
	// resumeOnly gives up, with errCannotResume, where context would be lost.
	resumeOnly bool
	// withServers says that the caller has just given the MCP servers.
	withServers bool
}

var errCannotResume = errors.New("the agent cannot resume the session")

// linkFits reports whether the session's link is the one that it should have
// now, and if so claims its process. s.mu is held.
func (s *session) linkFits(brought *environment) bool {
	l, h := s.link, s.host
	if l == nil || !s.markLink() {
		return false
	}
	if s.state.Turn != nil {
		return true
	}
	brought = h.environmentOf(s.id, brought)
	profile, err := h.catalogFor(brought).Profile(l.agent.plan.profile.ID)
	if err != nil {
		profile = l.agent.plan.profile
	}
	plan, err := h.planFor(h.ctx, profile, brought, s.state.Cwd)
	return !l.stale && (err != nil || plan.key == l.agent.plan.key)
}

// attach returns the session's link, after making one if need be. The gate is held.
func (s *session) attach(ctx context.Context, want attachment) (_ *link, err error) {
	h := s.host
	s.mu.Lock()
	old, fits, ended := s.link, s.linkFits(want.brought), s.ended
	s.mu.Unlock()
	if fits || ended != nil {
		return old, ended
	}
	if old != nil {
		s.abandon(ctx, old)
	}
	s.mu.Lock()
	state, leaving := *s.state, s.leaving
	s.mu.Unlock()
	if leaving != nil {
		// Two processes must not have the agent's files for one session open.
		select {
		case <-leaving:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	brought := h.environmentOf(s.id, want.brought)
	profile, err := h.profileOf(state.Binding, brought)
	if err != nil {
		return nil, err
	}
	place, err := s.place(&state, profile, brought)
	if err != nil {
		return nil, err
	}
	// MCP servers come with secrets, which another profile's agent was never given.
	before := state.Binding.ProfileID
	withheld := len(place.MCPServers) > 0 && !want.withServers && before != "" && before != profile.ID
	if withheld {
		place.MCPServers = nil
	}
	a, err := h.agentAt(ctx, profile, brought, place)
	if err != nil {
		return nil, err
	}
	defer func() { a.doneOpening(err) }()
	if err := acp.CheckPrompt(a.conn.Capabilities(), want.prompt); err != nil {
		return nil, err
	}
	l := &link{session: s, agent: a}
	opening, err := s.reopen(ctx, l, &state, place, want.resumeOnly)
	if err != nil {
		return nil, err
	}
	commands := []domain.Command{domain.Report{Event: opening}}
	if state.Cwd != "" && place.Cwd != state.Cwd {
		commands = append(commands, warning("This session now works in "+place.Cwd, "Its own folder, "+state.Cwd+", is not on this machine."))
	}
	if withheld {
		if err := h.catalog.ForgetMCPServers(s.id); err != nil {
			l.remote.Detach()
			return nil, err
		}
		commands = append(commands, warning("This session's MCP servers were left out", "They were given to a profile that is gone, and may hold secrets."))
	}
	restored, modeLost := l.restoreOptions(ctx, &state)
	return l, cmp.Or(s.adopt(l, append(commands, restored...)...), modeLost)
}

// abandon leaves a process that no longer fits, letting it free the session if it can.
func (s *session) abandon(ctx context.Context, l *link) {
	if l.agent.conn.CanClose() {
		_ = l.remote.Close(ctx) // The session moves on either way.
	}
	cause := domain.Errorf(domain.Interrupted, "the session moved to another process of its agent")
	l.agent.stopUnless(spare, l, cause)
	l.lost(cause)
}

// adopt makes l the session's link, logs the commands that open it, and lets
// the agent's updates flow. The gate is held.
func (s *session) adopt(l *link, commands ...domain.Command) error {
	s.mu.Lock()
	err := s.setLink(l)
	if err == nil {
		for _, command := range commands {
			s.record(command)
		}
	}
	s.mu.Unlock()
	if err != nil {
		l.remote.Detach()
		return err
	}
	l.remote.Start()
	return nil
}

// reopen gives l its remote session, the old one if possible, and returns the event that says so.
func (s *session) reopen(ctx context.Context, l *link, state *domain.Session, place acp.Place, resumeOnly bool) (_ domain.Event, err error) {
	conn, profile, before := l.agent.conn, l.agent.plan.profile, state.Binding
	sameAgent := profile.ID == before.ProfileID || profile.Agent() == before.AgentID || profile.Name == before.AgentID || conn.IsAgent(before.AgentID)
	via, reason, failures := "new", "", s.host.failedResumesOf(s.id)
	switch {
	case !state.HasHistory:
	case before.ACPSessionID == "":
		reason = "this conversation began outside " + profile.Name
	case !sameAgent:
		reason = fmt.Sprintf("the session's agent, %s, is not set up here, so %s takes over", cmp.Or(before.AgentID, before.ProfileID), profile.Name)
	case failures > 1:
		reason = profile.Name + " died or hung each time it was asked to resume"
	default:
		l.remote, via, err = conn.Continue(ctx, before.ACPSessionID, place, l)
		switch domain.CodeOf(err) {
		case domain.AgentError, domain.CapabilityUnsupported:
			reason, err = err.Error(), nil
		case domain.AgentCrashed, domain.Timeout:
			s.host.setFailedResumes(s.id, failures+1)
		}
	}
	if err == nil && reason != "" && resumeOnly {
		err = errCannotResume
	}
	var carried domain.Carried
	if err == nil && reason != "" {
		_, carried, err = s.transcript(ctx)
	}
	if err == nil && l.remote == nil {
		l.remote, err = conn.NewSession(ctx, place, l)
	}
	if err != nil {
		return nil, err
	}
	s.host.setFailedResumes(s.id, 0)
	binding := l.binding(place)
	if reason != "" {
		return domain.ContextLost{Binding: binding, Reason: reason, Carried: carried}, nil
	}
	return domain.SessionResumed{Binding: binding, Via: via, EnvironmentChanged: before.Capabilities != nil && binding.Environment != before.Environment}, nil
}

func (h *Host) failedResumesOf(sessionID string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failedResumes[sessionID]
}

func (h *Host) setFailedResumes(sessionID string, count int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failedResumes[sessionID] = count; count == 0 {
		delete(h.failedResumes, sessionID)
	}
}

func (l *link) binding(place acp.Place) domain.Binding {
	plan := l.agent.plan
	return domain.Binding{
		ProfileID: plan.profile.ID, AgentID: plan.profile.Agent(), ACPSessionID: l.remote.ID(),
		Capabilities: new(l.agent.conn.Capabilities()), Cwd: place.Cwd, Environment: plan.brought.mark(),
	}
}

// place returns where the session works. An import from another machine gets a stand-in.
func (s *session) place(state *domain.Session, profile domain.Profile, brought *environment) (place acp.Place, err error) {
	h := s.host
	place.Cwd, err = h.checkFolder(cmp.Or(state.Cwd, h.standIn(profile, brought)))
	if domain.CodeOf(err) == domain.InvalidParams && (state.Imported || profile.ID != state.Binding.ProfileID) {
		place.Cwd, err = h.checkFolder(h.standIn(profile, brought))
	}
	if err != nil {
		return place, err
	}
	saved, err := h.catalog.MCPServers(s.id)
	if err == nil {
		place.MCPServers, err = acp.ParseMCPServers(saved)
	}
	return place, err
}

// agentAt returns the process for a session that works at place. The caller must call done.
func (h *Host) agentAt(ctx context.Context, profile domain.Profile, brought *environment, place acp.Place) (*agent, error) {
	plan, err := h.planFor(ctx, profile, brought, place.Cwd)
	if err != nil {
		return nil, err
	}
	a, err := h.agentFor(ctx, plan)
	if err != nil {
		return nil, err
	}
	for _, server := range place.MCPServers {
		a.secrets.addArgs(server.Args...)
		a.secrets.addArgs(server.URL)
		for _, variable := range server.Variables() {
			a.secrets.addVariable(variable.Name, variable.Value)
		}
	}
	return a, nil
}

func (s *session) transcript(ctx context.Context) (string, domain.Carried, error) {
	if err := s.stored(ctx); err != nil {
		return "", domain.Carried{}, err
	}
	return s.host.config.Transcript(s.host.log.Records(ctx, s.id, 0), transcriptBytes)
}

// restoreOptions puts the logged settings back, and returns what to log, such
// as a warning for each that it could not. Losing the mode also gives an error,
// since the default one may allow more than the user chose.
func (l *link) restoreOptions(ctx context.Context, state *domain.Session) (commands []domain.Command, modeLost error) {
	remote := l.remote
	if state.Binding.ProfileID != l.agent.plan.profile.ID {
		// Another agent's options and commands mean nothing to this one.
		return []domain.Command{domain.Report{Event: domain.Config{}}, domain.Report{Event: domain.Commands{}}}, nil
	}
	// The model goes first, because it decides which values the others can have.
	rank := func(o domain.ConfigOption) int { return map[string]int{"model": -1, "mode": 1}[o.Category] }
	for _, option := range slices.SortedStableFunc(slices.Values(state.Config), func(a, b domain.ConfigOption) int { return rank(a) - rank(b) }) {
		err := remote.RestoreOption(ctx, option)
		if err == nil {
			continue
		}
		value, _ := json.Marshal(option.CurrentValue)
		title := fmt.Sprintf("%s could not be set back to %s", cmp.Or(option.Name, option.ID), value)
		commands = append(commands, warning(title, err.Error()))
		if option.Category == "mode" {
			modeLost = domain.Errorf(domain.AgentError, "%s, so the prompt was not sent; check the mode, then send it again", title)
		}
	}
	if len(state.Config) > 0 && len(remote.Options()) == 0 {
		commands = append(commands, domain.Report{Event: domain.Config{}})
	}
	return commands, modeLost
}

func warning(title, description string) domain.Command {
	return domain.Report{Event: domain.Notice{Severity: "warning", Title: title, Description: description}}
}
