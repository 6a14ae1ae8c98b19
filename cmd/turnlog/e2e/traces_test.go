package e2e

import (
	"encoding/json/v2"
	"path/filepath"
	"slices"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

// TestRecordedAgentsPlayThroughTheHost has the fixture replay what real agents
// sent, while a client does what the recording's host did.
func TestRecordedAgentsPlayThroughTheHost(t *testing.T) {
	t.Parallel()
	folders, _ := filepath.Glob(filepath.Join(agentKit(t, "traces"), "*"))
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			bed, c := start(t)
			paths, _ := filepath.Glob(filepath.Join(folder, "*.ndjson"))
			if len(paths) == 0 {
				t.Error("the folder has no recordings")
			}
			for _, path := range paths {
				t.Log(filepath.Base(path))
				trace, err := fixture.ReadTrace(path)
				bed.Must(err)
				p := &player{Client: c, t: t, agent: c.Fixture(script{Trace: path}), sessions: map[string]*played{}}
				for _, frames := range trace {
					p.playProcess(frames)
				}
				p.check()
			}
		})
	}
}

type player struct {
	*testbed.Client
	t     *testing.T
	agent *testbed.Agent
	// sessions are keyed by the agent's id.
	sessions map[string]*played
	prompts  int
}

// played is a session, and what its log must hold by now.
type played struct {
	id             string
	reply, thought string
	calls          []string
	questions      int

	// prompted is true once this process has had a prompt: content before that is a replay.
	prompted  bool
	turn      *testbed.Turn
	turnID    string
	cancelled bool
}

// recorded holds the members of params and results that the player reads.
type recorded struct {
	SessionID       string         `json:"sessionId"`
	ProtocolVersion int            `json:"protocolVersion"`
	StopReason      string         `json:"stopReason"`
	ModeID          string         `json:"modeId"`
	ConfigID        string         `json:"configId"`
	Value           any            `json:"value"`
	Outcome         domain.Outcome `json:"outcome"`
	Update          struct {
		Kind       string `json:"sessionUpdate"`
		ToolCallID string `json:"toolCallId"`
		Content    any    `json:"content"`
	} `json:"update"`
}

func read(m fixture.Message) (fields recorded) {
	_ = json.Unmarshal(append(m.Params.Clone(), m.Result...), &fields)
	return fields
}

func responseTo(call fixture.Message, frames []fixture.Frame) fixture.Message {
	for _, frame := range frames {
		if m := frame.Message; frame.Dir == fixture.FromAgent && m.Method == "" && string(m.ID) == string(call.ID) {
			return m
		}
	}
	return fixture.Message{}
}

func (p *player) playProcess(frames []fixture.Frame) {
	if handshake := responseTo(frames[0].Message, frames); read(handshake).ProtocolVersion != 1 {
		code := domain.ProtocolVersionUnsupported
		if handshake.Result == nil {
			code = domain.AgentLaunchFailed
		}
		p.Refused(code, "ui/session.create", profile(p.agent))
		return
	}
	// answers holds what to do at the host's response to each of the agent's requests.
	answers := map[string]func(domain.Outcome){}
	for _, frame := range frames {
		m := frame.Message
		switch s := p.sessions[m.SessionID()]; {
		case m.Method == "session/new":
			p.create(responseTo(m, frames))
		case m.Method == "" && frame.Dir == fixture.FromAgent:
			p.awaitTurn(m)
		case m.Method == "" && answers[string(m.ID)] != nil:
			answers[string(m.ID)](read(m).Outcome)
		case s == nil:
		case m.Method == "session/update":
			s.expect(read(m))
		case m.Method == "session/request_permission":
			answers[string(m.ID)] = p.question(s)
		default:
			p.call(s, m)
		}
	}
	for _, s := range p.sessions {
		p.catchUp(s)
	}
	p.Do("ui/agents.restart", profile(p.agent))
	for _, s := range p.sessions {
		if s.turn != nil {
			s.turn.Fails(domain.Interrupted)
		}
		s.turn, s.prompted = nil, false
	}
}

func (p *player) create(response fixture.Message) {
	if response.Error != nil {
		p.Refused(domain.AuthRequired, "ui/session.create", profile(p.agent))
		return
	}
	p.sessions[read(response).SessionID] = &played{id: p.Create(p.agent)}
}

func (p *player) call(s *played, m fixture.Message) {
	switch fields := read(m); m.Method {
	case "session/prompt":
		turn := p.Send(with(session(s.id), "prompt", m.PromptText()))
		if s.turn != nil {
			turn.Fails(domain.TurnInProgress)
			// The recording goes on only when the host does.
			p.cancel(s)
			return
		}
		s.turn, s.turnID, s.cancelled, s.prompted = turn, string(m.ID), false, true
		p.prompts++
		p.agent.AwaitCalls("session/prompt", p.prompts)
	case "session/cancel":
		p.cancel(s)
	case "session/set_mode":
		// An agent that has the mode as an option too is never sent this call.
		_ = p.Try("ui/session.set_config_option", with(session(s.id), "configId", "mode", "value", fields.ModeID), nil)
	case "session/set_config_option":
		// Some recorded changes are meant to fail.
		_ = p.Try("ui/session.set_config_option", with(session(s.id), "configId", fields.ConfigID, "value", fields.Value), nil)
	}
}

func (p *player) cancel(s *played) {
	p.catchUp(s)
	p.Do("ui/session.cancel", session(s.id))
	s.cancelled = true
}

func (p *player) question(s *played) (answer func(domain.Outcome)) {
	index := s.questions
	s.questions++
	return func(outcome domain.Outcome) {
		if p.catchUp(s); outcome != domain.NoAnswer {
			request := p.Events(s.id).Of[domain.PermissionRequest]()[index]
			equal(p.t, "the answer is accepted", respond(p.Client, s.id, request.RequestID, outcome.OptionID), true)
		}
	}
}

func (p *player) awaitTurn(response fixture.Message) {
	for _, s := range p.sessions {
		if s.turn == nil || s.turnID != string(response.ID) {
			continue
		}
		switch {
		case s.cancelled:
			s.turn.Ends(domain.StopCancelled)
		case response.Error == nil:
			s.turn.Ends(read(response).StopReason)
		case p.prompts == 1:
			// Only the recordings without credentials fail their first prompt.
			s.turn.Fails(domain.AuthRequired)
		default:
			s.turn.Fails(domain.AgentError)
		}
		s.turn = nil
	}
}

func (s *played) expect(fields recorded) {
	block, _ := fields.Update.Content.(object)
	text, _ := block["text"].(string)
	switch {
	case !s.prompted:
	case fields.Update.Kind == "agent_message_chunk":
		s.reply += text
	case fields.Update.Kind == "agent_thought_chunk":
		s.thought += text
	case fields.Update.Kind == "tool_call":
		s.calls = append(s.calls, fields.Update.ToolCallID)
	}
}

// catchUp waits until the log holds all that the agent has sent so far.
func (p *player) catchUp(s *played) {
	p.Until(s.id, func(events testbed.Events) bool {
		calls := events.Of[domain.ToolCall]()
		missing := slices.ContainsFunc(s.calls, func(id string) bool {
			return !slices.ContainsFunc(calls, func(call domain.ToolCall) bool { return call.ID == id })
		})
		return !missing && len(events.Of[domain.PermissionRequest]()) >= s.questions &&
			len(events.Text(domain.Assistant)) >= len(s.reply) && len(events.Text(domain.Thought)) >= len(s.thought)
	})
}

func (p *player) check() {
	for _, s := range p.sessions {
		log := p.Replay(s.id, 0)
		equal(p.t, "the replies", log.Text(domain.Assistant), s.reply)
		equal(p.t, "the thoughts", log.Text(domain.Thought), s.thought)
		equal(p.t, "permission requests", len(log.Of[domain.PermissionRequest]()), s.questions)
		lacks(p.t, "the log", log.Outline(), "context_lost")
		for _, unknown := range log.Of[domain.Unknown]() {
			if unknown.SessionUpdate != "" && !unknown.Stray {
				p.t.Errorf("an update was not understood: %s", unknown.Data)
			}
		}
	}
}
