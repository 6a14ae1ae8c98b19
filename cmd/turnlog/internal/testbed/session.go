package testbed

import (
	"turnlog/agents/fixture"
	"turnlog/domain"
)

// Add saves an agent's profile.
func (c *Client) Add(agent *Agent) *Agent {
	c.bed.T.Helper()
	agent.Profile.ID = c.Call[domain.Profile]("ui/agents.create_profile", agent.Profile).ID
	return agent
}

// Fixture adds an agent that plays a script.
func (c *Client) Fixture(script fixture.Script) *Agent {
	c.bed.T.Helper()
	return c.Add(c.bed.Agent(script))
}

// Create opens a session, which the client then follows, and returns its id.
func (c *Client) Create(agent *Agent) string {
	c.bed.T.Helper()
	return c.Call[domain.Created]("ui/session.create", Params{"profileId": agent.Profile.Name}).ID
}

// Replay follows a session from after lastSeq. It returns the events up to the
// log's present end, and forgets those received before.
func (c *Client) Replay(sessionID string, lastSeq int64) Events {
	c.bed.T.Helper()
	c.Do("ui/session.unfollow", Params{"sessionId": sessionID})
	c.change(func() { delete(c.events, sessionID) })
	replayed, err := c.Conn.Replay(c.bed.T.Context(), sessionID, lastSeq)
	c.bed.Must(err)
	missing := int(replayed.NextSeq - lastSeq)
	return c.Until(sessionID, func(events Events) bool { return len(events) >= missing })[:missing]
}

// Log returns a session's whole log.
func (c *Client) Log(sessionID string) Events {
	c.bed.T.Helper()
	reader := c.bed.Dial()
	defer reader.Conn.Close()
	return reader.Replay(sessionID, 0)
}

// Snapshot returns a session's snapshot, with nothing cut short.
func (c *Client) Snapshot(sessionID string) domain.Snapshot {
	c.bed.T.Helper()
	return c.Call[domain.Snapshot]("ui/session.snapshot", Params{"sessionId": sessionID, "full": true})
}

// Turn is a prompt whose response may be yet to come.
type Turn struct {
	client    *Client
	sessionID string
	done      chan struct{}
	result    domain.PromptResult
	err       error
}

// Send sends `ui/session.prompt` with these params, which include sessionId.
// Wait for one of its events before a call that must come after it.
func (c *Client) Send(params Params) *Turn {
	turn := &Turn{client: c, sessionID: params["sessionId"].(string), done: make(chan struct{})}
	go func() {
		defer close(turn.done)
		turn.err = c.Try("ui/session.prompt", params, &turn.result)
	}()
	return turn
}

// Begin sends a prompt that makes a fixture agent run steps.
func (c *Client) Begin(sessionID string, steps ...fixture.Step) *Turn {
	return c.Send(Params{"sessionId": sessionID, "prompt": fixture.Prompt(steps...)})
}

// Run is Begin for a turn that must end with end_turn. It returns the turn's events.
func (c *Client) Run(sessionID string, steps ...fixture.Step) Events {
	c.bed.T.Helper()
	return c.Begin(sessionID, steps...).Ends(domain.StopEndTurn)
}

// Say is Run with a text prompt.
func (c *Client) Say(sessionID, text string) Events {
	c.bed.T.Helper()
	return c.Send(Params{"sessionId": sessionID, "prompt": text}).Ends(domain.StopEndTurn)
}

// Wait returns the prompt's response.
func (t *Turn) Wait() (domain.PromptResult, error) {
	<-t.done
	return t.result, t.err
}

// Ends waits for a response with this stop reason, and returns the events
// received from the session's latest prompt on.
func (t *Turn) Ends(stopReason string) Events {
	t.client.bed.T.Helper()
	result, err := t.Wait()
	events := t.client.Events(t.sessionID)
	if err != nil || result.StopReason != stopReason {
		t.client.bed.T.Fatalf("the prompt gave %+v, %v (%s); want %s\n%s", result, err, domain.CodeOf(err), stopReason, events)
	}
	return events.LastTurn()
}

// Fails waits for an error with this code.
func (t *Turn) Fails(code domain.Code) domain.Error {
	t.client.bed.T.Helper()
	_, err := t.Wait()
	return t.client.bed.failure(code, "ui/session.prompt", err)
}

// LastTurn returns the events from the last turn's prompt on.
func (events Events) LastTurn() Events {
	for i := len(events) - 2; i >= 0; i-- {
		prompt, _ := events[i].Value.(domain.Message)
		if state, _ := events[i+1].Value.(domain.State); prompt.Role == domain.User && state.State == domain.Running {
			return events[i:]
		}
	}
	return events
}
