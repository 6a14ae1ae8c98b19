package agents

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"turnlog/agents/acp"
	"turnlog/domain"
)

// profileState is what a profile's processes have shown in this run.
type profileState struct {
	auth    domain.AuthState
	methods []domain.AuthMethod
	latest  *agent
}

func (h *Host) noteProfile(id string, change func(*profileState)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.known[id] == nil {
		h.known[id] = &profileState{auth: domain.AuthUnknown}
	}
	change(h.known[id])
}

func (h *Host) stateOf(id string) (state profileState) {
	h.noteProfile(id, func(known *profileState) { state = *known })
	return state
}

// profileOf returns a session's own profile. Where that is gone, or the
// session is an import, it is one for the same agent, or else the default.
func (h *Host) profileOf(binding domain.Binding, brought *environment) (domain.Profile, error) {
	profiles := h.catalogFor(brought).Profiles()
	for _, fits := range []func(domain.Profile) bool{
		func(p domain.Profile) bool { return p.ID == binding.ProfileID },
		func(p domain.Profile) bool { return p.Agent() == binding.AgentID && p.Default },
		func(p domain.Profile) bool { return p.Agent() == binding.AgentID || p.Name == binding.AgentID },
	} {
		if i := slices.IndexFunc(profiles, fits); i >= 0 {
			return profiles[i], nil
		}
	}
	return h.catalogFor(brought).Profile("")
}

var plainWord = regexp.MustCompile(`^\w[\w.-]*$`)

// wordFor returns what a user types for a profile: its name if that finds it
// and needs no quotes, or else its id.
func (h *Host) wordFor(profile domain.Profile) string {
	if found, err := h.catalog.Profile(profile.Name); err == nil && found.ID == profile.ID && plainWord.MatchString(profile.Name) {
		return profile.Name
	}
	return profile.ID
}

// Entries returns the catalogue, with what is known of each agent's login.
func (h *Host) Entries(ctx context.Context, refresh bool, env map[string]string) ([]domain.CatalogEntry, error) {
	entries, err := h.catalog.In(env).Entries(ctx, refresh)
	for _, profile := range h.catalog.In(env).Profiles() {
		state := h.stateOf(profile.ID)
		if i := slices.IndexFunc(entries, func(e domain.CatalogEntry) bool { return e.ID == profile.Agent() }); i >= 0 && state.latest != nil {
			entries[i].AuthState, entries[i].AuthMethods = state.auth, state.methods
		}
	}
	return entries, err
}

// ResolveLaunch returns the command that a profile runs, without its secrets.
func (h *Host) ResolveLaunch(ctx context.Context, profileID string, env map[string]string) (domain.Launch, error) {
	profile, err := h.catalog.In(env).Profile(profileID)
	if err != nil {
		return domain.Launch{}, err
	}
	launch, err := h.catalog.In(env).Resolve(ctx, profile)
	launch.Args, _ = domain.HideSecrets(launch.Args)
	launch.Env, launch.Cwd = domain.NamesOnly(launch.Env), h.defaultFolder(profile)
	return launch, err
}

// withAgent runs work on a profile's process. With keep false, a process that
// no session uses is stopped, and has exited when withAgent returns.
func (h *Host) withAgent(ctx context.Context, profileID string, env map[string]string, keep bool, work func(*agent) error) error {
	brought, envErr := newEnvironment(env)
	profile, profileErr := h.catalogFor(brought).Profile(profileID)
	if err := cmp.Or(profileErr, envErr); err != nil {
		return err
	}
	a, err := h.agentAt(ctx, profile, brought, acp.Place{})
	if err != nil {
		return err
	}
	err = work(a)
	a.done()
	if (!keep || err != nil) && a.stopUnless(spare, nil, errIdle) {
		<-a.gone
	}
	return err
}

// Probe runs only the handshake, since opening a session can start a login.
// With keep, the process stays for the session that the caller is about to open.
func (h *Host) Probe(ctx context.Context, profileID string, env map[string]string, keep bool) (probed domain.Probed, err error) {
	err = h.withAgent(ctx, profileID, env, keep, func(a *agent) error {
		a.conn.CheckAuth(ctx)
		probed = domain.Probed{Capabilities: a.conn.Capabilities(), AuthState: h.stateOf(a.plan.profile.ID).auth}
		probed.ProfileID, probed.AgentID = a.plan.profile.ID, a.plan.profile.Agent()
		return nil
	})
	return probed, err
}

// Authenticate logs a profile's agent in. Its process stays, as any idle one
// does, because some agents hold the login only in memory.
func (h *Host) Authenticate(ctx context.Context, profileID, methodID string, env map[string]string, show func(domain.LoginLink)) error {
	return h.withAgent(ctx, profileID, env, true, func(a *agent) error { return a.conn.Authenticate(ctx, methodID, show) })
}

// Logout logs a profile's agent out.
func (h *Host) Logout(ctx context.Context, profileID string, env map[string]string) error {
	return h.withAgent(ctx, profileID, env, true, func(a *agent) error { return a.conn.Logout(ctx) })
}

// AgentSessions returns the sessions that a profile's agent keeps itself.
func (h *Host) AgentSessions(ctx context.Context, profileID string) (summaries []domain.Summary, err error) {
	err = h.withAgent(ctx, profileID, nil, true, func(a *agent) error {
		listed, err := a.conn.ListSessions(ctx)
		for _, session := range listed {
			summary := domain.Summary{
				ID: session.SessionID, Name: session.Title, Type: "general", Status: "active", State: domain.Idle, Cwd: session.Cwd,
				AgentID: a.plan.profile.Agent(), ProfileID: a.plan.profile.ID, ReplaySupported: a.conn.CanContinue(),
			}
			// A time that is absent or unreadable stays at zero.
			_ = summary.UpdatedAt.UnmarshalText([]byte(session.UpdatedAt))
			summary.CreatedAt = summary.UpdatedAt
			summaries = append(summaries, summary)
		}
		return err
	})
	return summaries, err
}

// Restart stops a profile's processes and waits for their exit; the next call
// starts a new one. Their open turns end as interrupted, unless onlyIdle spares those.
func (h *Host) Restart(ctx context.Context, profileID string, env map[string]string, onlyIdle bool) error {
	profile, err := h.catalog.In(env).Profile(profileID)
	if err != nil {
		return err
	}
	h.mu.Lock()
	running := slices.Collect(maps.Keys(h.running))
	h.mu.Unlock()
	cause := domain.Errorf(domain.Interrupted, "%s was restarted; send a prompt to go on", profile.Name)
	running = slices.DeleteFunc(running, func(a *agent) bool {
		if a.plan.profile.ID != profile.ID {
			return true
		}
		if onlyIdle {
			return !a.stopUnless(remembering, nil, cause)
		}
		a.stop(cause)
		return false
	})
	h.noteProfile(profile.ID, func(known *profileState) { known.auth = domain.AuthUnknown })
	for _, a := range running {
		select {
		case <-a.gone:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Stderr returns the end of what a profile's latest process wrote there.
func (h *Host) Stderr(profileID string, env map[string]string) (domain.Diagnostics, error) {
	profile, err := h.catalog.In(env).Profile(profileID)
	if err != nil {
		return domain.Diagnostics{}, err
	}
	a := h.stateOf(profile.ID).latest
	if a == nil {
		return domain.Diagnostics{}, nil
	}
	return domain.Diagnostics{Running: a.stopping.Err() == nil, Stderr: a.secrets.text(a.process.Stderr())}, nil
}
