package acp

import (
	"encoding/json/jsontext"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// Question is a request that the agent waits on. One of Permission and
// Elicitation is set, with no RequestID yet. Each must be answered once.
type Question struct {
	Permission  *domain.PermissionRequest
	Elicitation *domain.ElicitationRequest

	request *jsonrpc.Request
	session *Session
}

// Answer sends the agent the outcome that this event records.
func (q *Question) Answer(outcome domain.Event) {
	conn := q.session.conn
	conn.mu.Lock()
	if conn.questions[string(q.request.ID)] == q {
		delete(conn.questions, string(q.request.ID))
	}
	conn.mu.Unlock()
	switch e := outcome.(type) {
	case domain.PermissionOutcome:
		q.request.Reply(object{"outcome": e.Outcome})
	case domain.ElicitationOutcome:
		q.request.Reply(struct {
			Action  string         `json:"action"`
			Content jsontext.Value `json:"content,omitzero"`
		}{e.Action, e.Content})
	}
}

// Dismiss answers with no choice, for a question that nobody can be asked.
func (q *Question) Dismiss() {
	if q.Permission != nil {
		q.Answer(domain.PermissionOutcome{Outcome: domain.NoAnswer})
	} else {
		q.Answer(domain.ElicitationOutcome{Action: domain.Dismiss})
	}
}

func (r router) askPermission(request *jsonrpc.Request) {
	f, rest, ok := fields[struct {
		SessionID string                    `json:"sessionId"`
		ToolCall  domain.AskedCall          `json:"toolCall"`
		Options   []domain.PermissionOption `json:"options"`
	}](request.Params)
	if !ok || request.ID == nil {
		r.refuseMalformed(request)
		return
	}
	f.ToolCall.Locations, f.ToolCall.RawInput = present(f.ToolCall.Locations), present(f.ToolCall.RawInput)
	r.ask(f.SessionID, &Question{request: request, Permission: &domain.PermissionRequest{ToolCall: f.ToolCall, Options: f.Options, Extensions: rest}})
}

func (r router) askInput(request *jsonrpc.Request) {
	f, rest, ok := fields[struct {
		SessionID     string         `json:"sessionId"`
		ToolCallID    string         `json:"toolCallId"`
		Message       string         `json:"message"`
		Mode          string         `json:"mode"`
		Schema        jsontext.Value `json:"requestedSchema"`
		URL           string         `json:"url"`
		ElicitationID string         `json:"elicitationId"`
	}](request.Params)
	switch {
	case !ok || request.ID == nil || (f.Mode != "form" && f.Mode != "url"):
		r.refuseMalformed(request)
	case f.SessionID == "":
		r.askOutsideSession(request, domain.LoginLink{Message: f.Message, URL: f.URL})
	default:
		r.ask(f.SessionID, &Question{request: request, Elicitation: &domain.ElicitationRequest{
			Message: f.Message, Mode: f.Mode, RequestedSchema: present(f.Schema), URL: f.URL,
			ElicitationID: f.ElicitationID, ToolCallID: f.ToolCallID, Extensions: rest,
		}})
	}
}

// askOutsideSession passes a login's page to whoever is logging in. Any other
// such request has no log to go to, and is dismissed.
func (r router) askOutsideSession(request *jsonrpc.Request, link domain.LoginLink) {
	r.mu.Lock()
	show := r.showLink
	r.mu.Unlock()
	if show == nil || link.URL == "" {
		request.Reply(object{"action": domain.Dismiss})
		return
	}
	show(link)
	request.Reply(object{"action": domain.Accept})
}

func (r router) refuseMalformed(request *jsonrpc.Request) {
	r.keepUnknown(request)
	request.Fail(jsonrpc.Errorf(jsonrpc.InvalidParams, "turnlog cannot read this %s", request.Method))
}

func (r router) ask(sessionID string, q *Question) {
	s := r.sessionFor(sessionID, q.request)
	if s == nil {
		return
	}
	s = s.root()
	q.session = s
	r.mu.Lock()
	r.questions[string(q.request.ID)] = q
	r.mu.Unlock()
	if e := q.Elicitation; e != nil && e.ElicitationID != "" {
		s.visits.Store(e.ElicitationID, true)
	}
	if !s.deliver(func() { s.listener.Ask(q) }, len(q.request.Params)) {
		q.Dismiss()
	}
}

func (r router) withdraw(request *jsonrpc.Request) {
	f, _, _ := fields[struct {
		RequestID jsontext.Value `json:"requestId"`
	}](request.Params)
	r.mu.Lock()
	q := r.questions[string(f.RequestID)]
	r.mu.Unlock()
	if q != nil {
		q.session.deliver(func() { q.session.listener.Withdraw(q) }, 0)
	}
}

func (r router) completeElicitation(request *jsonrpc.Request) {
	f, _, _ := fields[domain.ElicitationCompleted](request.Params)
	for _, s := range r.allSessions() {
		if _, visiting := s.visits.LoadAndDelete(f.ElicitationID); visiting {
			s.report(domain.Report{Event: f}, 0)
		}
	}
}
