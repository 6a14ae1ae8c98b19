package gateway

import (
	"turnlog/domain"
)

type ofAgent struct {
	AgentID string `json:"agentId"`
}

// ofProfile names a profile by either of the fields that the methods use for it.
type ofProfile struct {
	ID        string `json:"id"`
	ProfileID string `json:"profileId"`
}

// launchParams is for the methods that may start a profile's process.
type launchParams struct {
	ProfileID string            `json:"profileId"`
	Env       map[string]string `json:"env"`
	Keep      bool              `json:"keep"`
	MethodID  string            `json:"methodId"`
	OnlyIdle  bool              `json:"onlyIdle"`
}

// public keeps a profile's secrets from the client.
func public(profile domain.Profile, err error) (any, error) { return profile.Public(), err }

var agentMethods = map[string]method{
	"ui/agents.list": call(func(c *client, p struct {
		Refresh bool `json:"refresh"`
	}) (any, error) {
		return c.Agents.Entries(c.ctx, p.Refresh)
	}),
	"ui/agents.install": call(func(c *client, p ofAgent) (any, error) {
		return c.Catalog.Install(c.ctx, p.AgentID, func(progress domain.InstallProgress) { c.notify("ui/agents.progress", progress) })
	}),
	"ui/agents.uninstall": call(func(c *client, p ofAgent) (any, error) { return c.Catalog.Uninstall(c.ctx, p.AgentID) }),

	"ui/agents.profiles.list": call(func(c *client, _ none) (any, error) {
		var profiles []domain.Profile
		for _, profile := range c.Catalog.Profiles() {
			profiles = append(profiles, profile.Public())
		}
		return profiles, nil
	}),
	"ui/agents.create_profile": call(func(c *client, p domain.Profile) (any, error) { return public(c.Catalog.CreateProfile(p)) }),
	"ui/agents.update_profile": call(func(c *client, p struct {
		ofProfile
		domain.ProfilePatch
	}) (any, error) {
		id, err := p.required()
		if err != nil {
			return nil, err
		}
		return public(c.Catalog.UpdateProfile(id, p.ProfilePatch))
	}),
	"ui/agents.delete_profile": call(func(c *client, p ofProfile) (any, error) {
		id, err := p.required()
		if err != nil {
			return nil, err
		}
		return flag("deleted", true), c.Catalog.DeleteProfile(id)
	}),
	"ui/agents.set_default": call(func(c *client, p ofProfile) (any, error) {
		id, err := p.required()
		if err != nil {
			return nil, err
		}
		return public(c.Catalog.SetDefault(id))
	}),

	"ui/agents.resolve_launch": call(func(c *client, p launchParams) (any, error) { return c.Agents.ResolveLaunch(c.ctx, p.ProfileID) }),
	"ui/agents.probe":          call(func(c *client, p launchParams) (any, error) { return c.Agents.Probe(c.ctx, p.ProfileID, p.Env, p.Keep) }),
	"ui/agents.stderr":         call(func(c *client, p launchParams) (any, error) { return c.Agents.Stderr(p.ProfileID) }),
	"ui/session.agent_list":    call(func(c *client, p launchParams) (any, error) { return c.Agents.AgentSessions(c.ctx, p.ProfileID) }),
	"ui/agents.restart": call(func(c *client, p launchParams) (any, error) {
		return flag("restarted", true), c.Agents.Restart(c.ctx, p.ProfileID, p.OnlyIdle)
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
