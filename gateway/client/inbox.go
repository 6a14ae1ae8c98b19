package client

import (
	"encoding/json/jsontext"
	"sync"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// Question is a request for permission or for input; one of the two is set.
type Question struct {
	SessionID   string
	Permission  *domain.PermissionRequest
	Elicitation *domain.ElicitationRequest

	request *jsonrpc.Request
	inbox   *inbox
}

// Decide answers a permission request. domain.NoAnswer counts only when no other client may answer.
func (q *Question) Decide(outcome domain.Outcome) { q.reply(map[string]any{"outcome": outcome}) }

// Submit answers an elicitation; content goes with domain.Accept.
func (q *Question) Submit(action string, content jsontext.Value) {
	q.reply(domain.Answer{Action: action, Content: content})
}

// Pass leaves the question open for another client.
func (q *Question) Pass() {
	q.inbox.open.Delete(string(q.request.ID))
	q.request.Fail(jsonrpc.Errorf(jsonrpc.MethodNotFound, "this client does not answer"))
}

func (q *Question) reply(answer any) {
	q.inbox.open.Delete(string(q.request.ID))
	q.request.Reply(answer)
}

// inbox sorts the server's requests and notifications to the handlers.
type inbox struct {
	Handlers
	// open maps JSON-RPC ids to unanswered questions.
	open sync.Map
}

func (in *inbox) Malformed(*jsonrpc.Request, []byte, *jsonrpc.Error) {}

func (in *inbox) Handle(request *jsonrpc.Request) {
	switch request.Method {
	case "ui/session.events":
		var params struct {
			SessionID string          `json:"sessionId"`
			Events    []domain.Record `json:"events"`
		}
		if in.Events != nil && request.Decode(&params) == nil {
			in.Events(params.SessionID, params.Events)
		}
	case "ui/permission.request":
		q := &Question{Permission: &domain.PermissionRequest{}}
		in.ask(q, request, q.Permission)
	case "ui/elicitation.request":
		q := &Question{Elicitation: &domain.ElicitationRequest{}}
		in.ask(q, request, q.Elicitation)
	case "$/cancel_request":
		var params struct {
			RequestID jsontext.Value `json:"requestId"`
		}
		_ = request.Decode(&params)
		if q, open := in.open.LoadAndDelete(string(params.RequestID)); open && in.Withdrawn != nil {
			in.Withdrawn(q.(*Question))
		}
	default:
		if in.Notification != nil {
			in.Notification(request)
		}
		request.Fail(jsonrpc.Errorf(jsonrpc.MethodNotFound, "this client has no method %s", request.Method))
	}
}

func (in *inbox) ask(q *Question, request *jsonrpc.Request, fields any) {
	var session struct {
		SessionID string `json:"sessionId"`
	}
	q.request, q.inbox = request, in
	if in.Question == nil || request.Decode(&session) != nil || request.Decode(fields) != nil {
		q.Pass()
		return
	}
	q.SessionID = session.SessionID
	in.open.Store(string(request.ID), q)
	in.Question(q)
}
