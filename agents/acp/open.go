package acp

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"time"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// Some agents replay history after answering session/load, so content counts
// as replay until none has come for replayQuiet, or for replayLongest in all.
const (
	replayQuiet   = 250 * time.Millisecond
	replayLongest = 10 * time.Second
)

// Place is where an agent session works.
type Place struct {
	Cwd        string
	MCPServers []MCPServer
}

// NewSession opens a session with no history.
func (c *Conn) NewSession(ctx context.Context, place Place, listener Listener) (*Session, error) {
	if err := c.checkMCPServers(place.MCPServers); err != nil {
		return nil, err
	}
	c.mu.Lock()
	c.opening++
	c.mu.Unlock()
	defer c.endOpening()
	s := &Session{conn: c, listener: listener}
	err := c.call(ctx, "session/new", object{"cwd": place.Cwd, "mcpServers": place.MCPServers}, func(result jsontext.Value) error {
		var answer struct {
			SessionID string `json:"sessionId"`
		}
		if jsonrpc.Into(&answer)(result) != nil || answer.SessionID == "" {
			return errors.New("it has no sessionId")
		}
		s.id = answer.SessionID
		s.takeOptions(result)
		if err := c.register(s); err != nil {
			return err
		}
		for _, request := range c.takeEarly(func(f earlyFrame) bool { return f.sessionID == s.id }) {
			router{c}.Handle(request)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Continue takes up a session that the agent had before, and says whether by
// "resume" or by "load". The agent's replay is discarded. A refusal has the
// code agent_error or capability_unsupported.
func (c *Conn) Continue(ctx context.Context, id string, place Place, listener Listener) (s *Session, via string, err error) {
	if err := c.checkMCPServers(place.MCPServers); err != nil {
		return nil, "", err
	}
	err = domain.Errorf(domain.CapabilityUnsupported, "%s cannot resume sessions", c.options.ProfileName)
	for _, way := range [][2]string{{"resume", "sessionCapabilities.resume"}, {"load", "loadSession"}} {
		if !c.can.Has(way[1]) {
			continue
		}
		s = &Session{conn: c, id: id, listener: listener}
		if err = s.reopen(ctx, way[0], place); domain.CodeOf(err) != domain.AgentError {
			via = way[0]
			break
		}
	}
	if err != nil {
		return nil, "", err
	}
	return s, via, nil
}

func (s *Session) reopen(ctx context.Context, via string, place Place) error {
	s.replaying.Store(true)
	if err := s.conn.register(s); err != nil {
		return err
	}
	err := s.conn.call(ctx, "session/"+via, object{"sessionId": s.id, "cwd": place.Cwd, "mcpServers": place.MCPServers}, func(result jsontext.Value) error {
		s.takeOptions(result)
		s.replaying.Store(via == "load")
		return nil
	})
	for start, seen := time.Now(), int64(-1); err == nil && via == "load" && seen != s.replayed.Load() && time.Since(start) < replayLongest; {
		seen = s.replayed.Load()
		select {
		case <-time.After(replayQuiet):
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	s.replaying.Store(false)
	if err != nil {
		s.Detach()
	}
	return err
}

// takeOptions reads the options in the answer that opened the session.
func (s *Session) takeOptions(result jsontext.Value) {
	s.changeOptions(func(o *configOptions) {
		var given configOptions
		// Options that cannot be read are left out; the session works without them.
		if jsonrpc.Into(&given)(result) == nil && len(given.all()) > 0 {
			*o = given
		}
	})
}

func (c *Conn) register(s *Session) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions[s.id] != nil {
		return domain.Errorf(domain.AgentError, "%s uses the session id %q for two conversations; close the other one, or restart the agent", c.options.ProfileName, s.id)
	}
	c.sessions[s.id] = s
	return nil
}

func (c *Conn) takeEarly(matches func(earlyFrame) bool) (taken []*jsonrpc.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.early = slices.DeleteFunc(c.early, func(f earlyFrame) bool {
		if !matches(f) {
			return false
		}
		taken, c.earlyBytes = append(taken, f.request), c.earlyBytes-len(f.request.Params)
		return true
	})
	return taken
}

func (c *Conn) endOpening() {
	c.mu.Lock()
	c.opening--
	c.mu.Unlock()
	for _, request := range c.takeEarly(func(earlyFrame) bool { return c.opening == 0 }) {
		c.drop(request)
	}
}
