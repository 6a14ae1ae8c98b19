package agents

import (
	"context"
	"slices"

	"turnlog/domain"
)

func (h *Host) allRules() domain.Rules {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.rules
}

func (h *Host) changeRules(change func(domain.Rules) domain.Rules) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rules = change(h.rules)
}

// Rules returns the remembered answers: all of them, or those for one
// session's profile and folder.
func (h *Host) Rules(ctx context.Context, sessionID string) (rules domain.Rules, err error) {
	rules = h.allRules()
	if sessionID == "" {
		return rules, nil
	}
	err = h.locked(ctx, sessionID, func(s *session) error {
		rules = rules.Where(func(r domain.Rule) bool {
			return r.SessionID == s.id || (r.ProfileID == s.state.Binding.ProfileID && r.Cwd == s.state.Cwd)
		})
		return nil
	})
	return rules, err
}

// Revoke ends the rules with this name that apply to a session, each in the
// log of the session that made it. It reports whether the agent may still
// remember the answer itself.
func (h *Host) Revoke(ctx context.Context, sessionID, tool string) (rememberedByAgent bool, err error) {
	rules, err := h.Rules(ctx, sessionID)
	if err != nil {
		return false, err
	}
	rules = rules.Where(func(r domain.Rule) bool { return r.Tool == tool })
	switch {
	case len(rules) == 0:
		return false, domain.Errorf(domain.InvalidParams, "no rule %q applies to that session; `turnlog permissions list` shows the rules", tool)
	case !slices.ContainsFunc(rules, domain.Rule.Revocable):
		return true, domain.Errorf(domain.CapabilityUnsupported, "the agent remembers this answer itself, so turnlog cannot take it back; change it in the agent's own settings, or start a new session")
	}
	if err := h.log.Writable(); err != nil {
		return false, err
	}
	for _, rule := range rules {
		commit, err := h.command(ctx, rule.SessionID, domain.Report{Event: domain.PermissionRule{Rule: rule, Revoked: true}})
		if err == nil {
			err = commit.Wait(ctx)
		}
		if err != nil {
			return false, err
		}
		rememberedByAgent = rememberedByAgent || rule.RememberedByAgent
	}
	return rememberedByAgent, nil
}
