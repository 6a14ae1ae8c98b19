package acp

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// Listener receives what the agent sends to one session, one call at a time
// and in order. A listener that blocks makes the agent wait.
type Listener interface {
	Report(domain.Command)
	Ask(*Question)
	// Withdraw says that the agent no longer needs an answer, though it must still get one.
	Withdraw(*Question)
}

// Session is one conversation with the agent. Until Start is called, what the
// agent sends is held, so that the owner can log the session's opening first.
type Session struct {
	conn     *Conn
	id       string
	listener Listener
	// parent is set for a subagent's session, whose frames go to the parent.
	parent *Session
	// prompting and setting count the prompts and option changes in flight.
	prompting, setting atomic.Int32
	// replaying is true while content is the agent's copy of history.
	// replayed counts such updates.
	replaying atomic.Bool
	replayed  atomic.Int64
	// visits holds the ids of the URL elicitations that are not complete.
	visits sync.Map

	mu           sync.Mutex // guards the fields below
	options      configOptions
	started      bool
	backlog      []func()
	backlogBytes int
}

// ID returns the agent's id for the session.
func (s *Session) ID() string { return s.id }

func (s *Session) root() *Session {
	if s.parent != nil {
		return s.parent
	}
	return s
}

// Start hands the listener the session's options, then what was held, and from
// then on everything as it comes.
func (s *Session) Start() {
	var reported []domain.ConfigOption
	for {
		s.mu.Lock()
		options, backlog := s.options.all(), s.backlog
		changed := !reflect.DeepEqual(options, reported)
		s.backlog, s.started = nil, !changed && len(backlog) == 0
		started := s.started
		s.mu.Unlock()
		if started {
			return
		}
		if reported = options; changed {
			s.listener.Report(domain.Report{Event: domain.Config{Options: options}})
		}
		for _, deliver := range backlog {
			deliver()
		}
	}
}

// deliver runs a call to the listener, or holds it until Start. It reports
// false if it had to drop it.
func (s *Session) deliver(call func(), size int) bool {
	s.mu.Lock()
	started, fits := s.started, s.backlogBytes < heldBytes
	if !started && fits {
		s.backlog, s.backlogBytes = append(s.backlog, call), s.backlogBytes+size
	}
	s.mu.Unlock()
	if started {
		call()
	}
	return started || fits
}

func (s *Session) report(command domain.Command, size int) {
	s.deliver(func() { s.listener.Report(command) }, size)
}

// update handles one session/update.
func (s *Session) update(n *notification, params jsontext.Value) {
	kind := n.Update.Kind
	if s.parent != nil {
		s.parent.report(domain.Report{Event: domain.Unknown{SessionUpdate: kind, Data: params}}, len(params))
		return
	}
	if s.replaying.Load() && !describesPresent(kind) {
		s.replayed.Add(1)
		return
	}
	s.mu.Lock()
	command, started := n.command(&s.options), s.started
	s.mu.Unlock()
	switch c := command.(type) {
	case domain.ReportChunk:
		// Some agents confirm a change of mode in chat text, which is no part of the conversation.
		if text := c.Chunk.Content[0].Text; s.setting.Load() > 0 && s.prompting.Load() == 0 && text != "" {
			command = domain.Report{Event: domain.Notice{Severity: "info", Title: text}}
		}
	case domain.Report:
		if child, ok := c.Event.(domain.Subagent); ok {
			// An id that is taken already stays with its session.
			_ = s.conn.register(&Session{conn: s.conn, id: child.SessionID, parent: s})
		} else if _, ok := c.Event.(domain.Config); ok && !started {
			return
		}
	}
	if started {
		s.listener.Report(command)
	} else {
		s.report(command, len(params))
	}
}

// describesPresent reports whether an update of this kind is current even in a replay.
func describesPresent(kind string) bool {
	switch kind {
	case "available_commands_update", "current_mode_update", "config_option_update", "session_info_update", "usage_update":
		return true
	}
	return false
}

// changeOptions reports the options if change makes a difference.
func (s *Session) changeOptions(change func(*configOptions)) {
	s.mu.Lock()
	before := s.options.all()
	change(&s.options)
	after, started := s.options.all(), s.started
	s.mu.Unlock()
	if started && !reflect.DeepEqual(before, after) {
		s.listener.Report(domain.Report{Event: domain.Config{Options: after}})
	}
}

// Prompt sends a prompt without blocking. Unless it fails, done is called
// once, after the turn's last update.
func (s *Session) Prompt(prompt []domain.Block, done func(domain.EndTurn, error)) error {
	s.prompting.Add(1)
	_, err := s.conn.peer.Go("session/prompt", object{"sessionId": s.id, "prompt": prompt}, func(result jsontext.Value, err error) {
		s.prompting.Add(-1)
		var end struct {
			StopReason string         `json:"stopReason"`
			Usage      jsontext.Value `json:"usage"`
		}
		if err == nil {
			if err = jsonrpc.Into(&end)(result); err == nil && end.StopReason == "" {
				err = errors.New("it has no stopReason")
			}
		}
		if err == nil && (end.StopReason == domain.StopError || end.StopReason == domain.StopTimeout) {
			err = &jsonrpc.Error{Code: jsonrpc.InternalError, Message: "it stopped with the reason " + end.StopReason, Data: result}
		}
		done(domain.EndTurn{StopReason: end.StopReason, Usage: present(end.Usage)}, s.explainPrompt(err))
	})
	if err != nil {
		s.prompting.Add(-1)
	}
	return err
}

// explainPrompt also recognises a missing login that the agent reports as an
// ordinary failure: it has said it is logged out, or has no model to offer.
func (s *Session) explainPrompt(err error) error {
	c := s.conn
	if err == nil {
		// Whatever was missing before, the next failure has a cause of its own.
		c.mu.Lock()
		defer c.mu.Unlock()
		c.auth = domain.AuthUnknown
		return nil
	}
	explained := c.explain("the prompt", err)
	failure, _ := errors.AsType[*domain.Error](explained)
	if failure == nil || failure.Code != domain.AgentError {
		return explained
	}
	c.mu.Lock()
	loggedOut := c.auth == domain.AuthNeeded
	c.mu.Unlock()
	s.mu.Lock()
	noModel := len(c.capabilities.AuthMethods) > 0 && s.options.offersNoModel()
	s.mu.Unlock()
	if !loggedOut && !noModel {
		return explained
	}
	login := c.needsLogin(err.Error())
	maps.Copy(login.Details, failure.Details)
	return login
}

// Cancel asks the agent to stop the turn. It does not block.
func (s *Session) Cancel() {
	// A connection that is down ends the turn by itself.
	_ = s.conn.peer.Notify("session/cancel", object{"sessionId": s.id})
}

// Close has the agent free the session, which must then be detached.
func (s *Session) Close(ctx context.Context) error {
	if !s.conn.CanClose() {
		return s.conn.unsupported("closing a session")
	}
	return s.conn.call(ctx, "session/close", object{"sessionId": s.id}, nil)
}

// Detach stops routing frames to the session and its subagents. The agent is not told.
func (s *Session) Detach() {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	maps.DeleteFunc(s.conn.sessions, func(_ string, other *Session) bool { return other.root() == s })
}
