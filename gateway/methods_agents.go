package gateway

import (
	"turnlog/domain"
)

// inEnv is the client's environment, whose PATH decides which agents are found.
type inEnv struct {
	Env map[string]string `json:"env"`
}

// inCallerEnv is inEnv where `env` is a profile's own.
type inCallerEnv struct {
	CallerEnv map[string]string `json:"callerEnv"`
}

type ofAgent struct {
	inEnv
	AgentID string `json:"agentId"`
}

// ofProfile names a profile by either of the fields that the methods use for it.
type ofProfile struct {
	ID        string `json:"id"`
	ProfileID string `json:"profileId"`
}

// launchParams is for the methods that may start a profile's process.
type launchParams struct {
	inEnv
	ProfileID string `json:"profileId"`
	Keep      bool   `json:"keep"`
	MethodID  string `json:"methodId"`
	OnlyIdle  bool   `json:"onlyIdle"`
}

// public keeps a profile's secrets from the client.
func public(profile domain.Profile, err error) (any, error) { return encode(profile.Public()), err }

var agentMethods = map[string]method{
	"ui/agents.list": call(func(c *client, p struct {
		inEnv
		Refresh bool `json:"refresh"`
	}) (any, error) {
		return c.Agents.Entries(c.ctx, p.Refresh, p.Env)
	}),
	"ui/agents.install": call(func(c *client, p ofAgent) (any, error) {
		return c.Agents.Install(c.ctx, p.AgentID, p.Env, func(progress domain.InstallProgress) { c.notify("ui/agents.progress", progress) })
	}),
	"ui/agents.uninstall": call(func(c *client, p ofAgent) (any, error) {
		return c.Catalog.SettingsIn(p.Env).Uninstall(c.ctx, p.AgentID)
	}),

	"ui/agents.profiles.list": call(func(c *client, p inEnv) (any, error) {
		var profiles []domain.Profile
		for _, profile := range c.Catalog.SettingsIn(p.Env).Profiles() {
			profiles = append(profiles, profile.Public())
		}
		return encode(profiles), nil
	}),
	"ui/agents.create_profile": call(func(c *client, p struct {
		inCallerEnv
		domain.Profile
	}) (any, error) {
		return public(c.Catalog.SettingsIn(p.CallerEnv).CreateProfile(p.Profile))
	}),
	"ui/agents.update_profile": call(func(c *client, p struct {
		ofProfile
		inCallerEnv
		domain.ProfilePatch
	}) (any, error) {
		id, err := p.required()
		if err != nil {
			return nil, err
		}
		return public(c.Catalog.SettingsIn(p.CallerEnv).UpdateProfile(id, p.ProfilePatch))
	}),
	"ui/agents.delete_profile": call(func(c *client, p struct {
		ofProfile
		inEnv
	}) (any, error) {
		id, err := p.required()
		if err != nil {
			return nil, err
		}
		return flag("deleted", true), c.Catalog.SettingsIn(p.Env).DeleteProfile(id)
	}),
	"ui/agents.set_default": call(func(c *client, p struct {
		ofProfile
		inEnv
	}) (any, error) {
		id, err := p.required()
		if err != nil {
			return nil, err
		}
		return public(c.Catalog.SettingsIn(p.Env).SetDefault(id))
	}),

	"ui/agents.resolve_launch": call(func(c *client, p launchParams) (any, error) { return c.Agents.ResolveLaunch(c.ctx, p.ProfileID, p.Env) }),
	"ui/agents.probe":          call(func(c *client, p launchParams) (any, error) { return c.Agents.Probe(c.ctx, p.ProfileID, p.Env, p.Keep) }),
	"ui/agents.stderr":         call(func(c *client, p launchParams) (any, error) { return c.Agents.Stderr(p.ProfileID, p.Env) }),
	"ui/session.agent_list":    call(func(c *client, p launchParams) (any, error) { return c.Agents.AgentSessions(c.ctx, p.ProfileID) }),
	"ui/agents.restart": call(func(c *client, p launchParams) (any, error) {
		return flag("restarted", true), c.Agents.Restart(c.ctx, p.ProfileID, p.Env, p.OnlyIdle)
	}),
	"ui/agents.logout": call(func(c *client, p launchParams) (any, error) {
		return flag("loggedOut", true), c.Agents.Logout(c.ctx, p.ProfileID, p.Env)
	}),
	"ui/agents.authenticate": call(func(c *client, p launchParams) (any, error) {
		return flag("authenticated", true), c.Agents.Authenticate(c.ctx, p.ProfileID, p.MethodID, p.Env, func(link domain.LoginLink) {
			c.notify("ui/agents.login_link", link)
		})
	}),
}

// required keeps a change from falling on the default profile when none was named.
func (p ofProfile) required() (string, error) {
	if p.ID != "" {
		return p.ID, nil
	}
	if p.ProfileID != "" {
		return p.ProfileID, nil
	}
	return "", domain.Errorf(domain.InvalidParams, "name the profile, by `id` or `profileId`")
}
