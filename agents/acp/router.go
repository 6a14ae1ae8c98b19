package acp

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// heldBytes bounds what is kept for sessions that cannot take it yet.
const heldBytes = 16 << 20

// router sends each of the agent's frames to its session.
type router struct{ *Conn }

type earlyFrame struct {
	sessionID string
	request   *jsonrpc.Request
}

// Take reads a chunk for an open session together with its envelope, which
// saves a pass over nearly every frame. Anything else it leaves to Handle.
func (r router) Take(frame []byte) bool {
	const usuallyNamedWithin = 256
	if !bytes.Contains(frame[:min(len(frame), usuallyNamedWithin)], []byte(`_chunk"`)) {
		return false
	}
	m := &r.taken
	*m = updateFrame{}
	if json.Unmarshal(frame, m, domain.Lenient) != nil || m.Version != "2.0" || m.Method != "session/update" || m.ID != nil || !m.Params.isChunk() {
		return false
	}
	r.mu.Lock()
	s := r.sessions[m.Params.SessionID]
	r.mu.Unlock()
	if s == nil || s.parent != nil {
		return false
	}
	s.update(&m.Params, frame)
	*m = updateFrame{}
	return true
}

type updateFrame struct {
	Version string         `json:"jsonrpc"`
	Method  string         `json:"method"`
	ID      jsontext.Value `json:"id"`
	Params  notification   `json:"params"`
}

func (r router) Handle(request *jsonrpc.Request) {
	switch request.Method {
	case "session/update":
		n := parseNotification(request.Params)
		if s := r.sessionFor(n.SessionID, request); s != nil {
			s.update(n, request.Params)
			request.Reply(nil)
		}
	case "session/request_permission":
		r.askPermission(request)
	case "elicitation/create":
		r.askInput(request)
	case "elicitation/complete":
		r.completeElicitation(request)
	case "$/cancel_request":
		r.withdraw(request)
	case "auth/status_update":
		r.noteAuth(request.Params)
	default:
		r.keepUnknown(request)
		request.Fail(jsonrpc.Errorf(jsonrpc.MethodNotFound, "turnlog does not offer %s", request.Method))
	}
}

// Malformed keeps noise as diagnostics, and never answers it: an answer could
// be taken for a person's input.
func (r router) Malformed(_ *jsonrpc.Request, frame []byte, fault *jsonrpc.Error) {
	if frame != nil {
		r.options.Noise(frame)
		return
	}
	r.options.Noise([]byte("turnlog skipped a line: " + fault.Message))
	// The line could have been for any session with a prompt open.
	for _, s := range r.allSessions() {
		if s.prompting.Load() > 0 {
			s.report(domain.Report{Event: domain.Notice{
				Severity: "error", Title: "Some of the agent's output was lost",
				Description: fault.Message + ". If the turn does not go on, stop it and send the prompt again.",
			}}, 0)
		}
	}
}

func (c *Conn) allSessions() []*Session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(c.sessions)), func(s *Session) bool { return s.parent != nil })
}

// sessionFor returns the session with this id. If there is none it takes the
// frame over: it holds it while a new session could claim it, or else drops it.
func (c *Conn) sessionFor(id string, request *jsonrpc.Request) *Session {
	c.mu.Lock()
	s := c.sessions[id]
	hold := s == nil && c.opening > 0 && c.earlyBytes < heldBytes
	if hold {
		c.early, c.earlyBytes = append(c.early, earlyFrame{id, request}), c.earlyBytes+len(request.Params)
	}
	c.mu.Unlock()
	if s == nil && !hold {
		c.drop(request)
	}
	return s
}

func (c *Conn) drop(request *jsonrpc.Request) {
	c.options.Noise([]byte("turnlog dropped a " + request.Method + " for a session that is not open"))
	request.Fail(jsonrpc.Errorf(jsonrpc.InvalidParams, "that session is not open"))
}

// keepUnknown logs a call that names a session, since it may hold work, such
// as a plan, that would otherwise be lost.
func (r router) keepUnknown(request *jsonrpc.Request) {
	if strings.HasPrefix(request.Method, "fs/") || strings.HasPrefix(request.Method, "terminal/") {
		return
	}
	var params struct {
		SessionID string `json:"sessionId"`
	}
	_ = json.Unmarshal(request.Params, &params, domain.Lenient)
	r.mu.Lock()
	s := r.sessions[params.SessionID]
	r.mu.Unlock()
	if s == nil && request.ID != nil && params.SessionID == "" {
		if all := r.allSessions(); len(all) == 1 && all[0].prompting.Load() > 0 {
			s = all[0]
		}
	}
	if s != nil {
		data := encodeObject(struct {
			Call   string         `json:"call"`
			Params jsontext.Value `json:"params,omitzero"`
		}{request.Method, request.Params})
		s.root().report(domain.Report{Event: domain.Unknown{Data: data}}, len(data))
	}
}
