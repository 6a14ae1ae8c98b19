package e2e

import (
	"encoding/json/v2"
	"testing"

	"turnlog/domain"
)

var logins = object{"authMethods": []object{
	{"id": "browser", "name": "Browser"}, {"id": "tty", "name": "Terminal", "type": "terminal", "args": []string{"login"}},
}}

func TestMissingCredentialsBecomeAuthRequired(t *testing.T) {
	_, c := start(t)
	loggedOut := step{Notify: "auth/status_update", Params: object{"state": "unauthenticated"}}
	noModels := object{"configOptions": []object{with(choose("model", "none"), "options", []object{})}}
	for name, s := range map[string]script{
		"session/new fails":        {On: on{"session/new": fails(-32000, "log in")}},
		"the prompt fails":         {On: on{"session/prompt": fails(-32000, "log in")}},
		"with an HTTP status":      {On: on{"session/prompt": fails(401, "log in")}},
		"after saying so":          {On: on{"session/prompt": append([]step{loggedOut}, fails(-32603, "log in")...)}},
		"with no model to work on": {On: on{"session/prompt": fails(-32603, "log in")}, NewSession: noModels},
	} {
		s.Initialize = logins
		agent := c.Fixture(s)
		var created domain.Created
		err := c.Try("ui/session.create", profile(agent), &created)
		if err == nil {
			_, err = c.Send(with(session(created.ID), "prompt", "Hello")).Wait()
		}
		failure := domain.AsError(err, "")
		equal(t, name, failure.Code, domain.AuthRequired)
		contains(t, name, asJSON(failure), "log in", "turnlog agents login", `"id":"browser"`, `"profileId":"`+agent.Profile.ID)
		equal(t, "logins tried unasked", len(agent.Calls("authenticate")), 0)
	}
}

func TestLoginShowsItsLinkAndServesTheNextSession(t *testing.T) {
	bed, c := start(t)
	page := step{Request: "elicitation/create", Params: object{"sessionId": nil, "mode": "url", "message": "Sign in", "url": "https://example.com/login", "elicitationId": "e"}}
	agent := c.Fixture(script{Initialize: logins, On: on{"session/new@1": fails(-32000, "log in"), "authenticate": {page}}})
	state := func() (state domain.AuthState) {
		for _, entry := range c.Call[[]domain.CatalogEntry]("ui/agents.list", nil) {
			if entry.ID == agent.Profile.ID {
				state = entry.AuthState
			}
		}
		return state
	}
	c.Refused(domain.AuthRequired, "ui/session.create", profile(agent))
	equal(t, "the state", state(), domain.AuthNeeded)
	c.Do("ui/agents.authenticate", with(profile(agent), "methodId", "browser"))
	var shown domain.LoginLink
	bed.Must(json.Unmarshal(c.Notification("ui/agents.login_link"), &shown))
	equal(t, "the link", shown.URL, "https://example.com/login")
	equal(t, "the state afterwards", state(), domain.Authenticated)
	c.Create(agent)
	contains(t, "a terminal login", c.Refused(domain.CapabilityUnsupported, "ui/agents.authenticate", with(profile(agent), "methodId", "tty")).Message,
		"turnlog agents login "+agent.Profile.Name)
	equal(t, "calls to the agent", methods(agent), "initialize new initialize authenticate new")
}

func TestLaterFailureIsNotBlamedOnAnEarlierMissingLogin(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{Initialize: can(object{})})
	c.Begin(id, fails(-32000, "log in")...).Fails(domain.AuthRequired)
	c.Say(id, "Logged in meanwhile")
	c.Begin(id, fails(-32603, "overloaded")...).Fails(domain.AgentError)
}

func TestLoginMadeElsewhereIsSeenByTheNextTry(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{On: on{"session/resume@2": fails(-32000, "log in"), "session/prompt@3": fails(-32000, "log in")}})
	c.Say(id, "one")
	c.Do("ui/agents.restart", profile(agent))
	for range 2 {
		c.Send(with(session(id), "prompt", "two")).Fails(domain.AuthRequired)
	}
	c.Say(id, "two")
	equal(t, "the way back", c.Log(id).Last[domain.SessionResumed]().Via, "resume")
}
