package bridge

import (
	"encoding/json/jsontext"
	"slices"
	"strings"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// Answerer takes the answer to one of the server's questions.
type Answerer interface {
	Decide(domain.Outcome)
	Submit(action string, content jsontext.Value)
	// Pass leaves the question open for another client.
	Pass()
}

// question is open at the server. One of permission and elicitation is set.
type question struct {
	Answerer
	permission  *domain.PermissionRequest
	elicitation *domain.ElicitationRequest
	// sent is the id of the request to the editor, or 0 while the session is being opened.
	sent int64
	// answered takes the editor's response.
	answered jsonrpc.Callback
}

// Ask puts a question to the editor. One of permission and elicitation is set.
func (b *Bridge) Ask(sessionID string, permission *domain.PermissionRequest, elicitation *domain.ElicitationRequest, answerer Answerer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.sessions[sessionID]
	if s == nil {
		go answerer.Pass()
		return
	}
	q := &question{Answerer: answerer, permission: permission, elicitation: elicitation}
	q.answered = func(result jsontext.Value, err error) {
		answer := decode[domain.Answer](result)
		usable := err == nil && q.allows(answer)
		b.mu.Lock()
		if s.removeQuestion(answerer) != nil && !usable {
			s.refer(q)
		}
		b.mu.Unlock()
		switch {
		case !usable:
			q.Pass()
		case permission != nil:
			q.Decide(answer.Outcome)
		default:
			q.Submit(answer.Action, answer.Content)
		}
	}
	if s.questions = append(s.questions, q); s.opening == nil {
		s.ask(q)
	}
}

// Withdraw takes back a question that was closed elsewhere.
func (b *Bridge) Withdraw(sessionID string, answerer Answerer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.sessions[sessionID]; s != nil {
		if q := s.removeQuestion(answerer); q != nil {
			s.withdraw(q)
		}
	}
}

func (q *question) allows(answer domain.Answer) bool {
	if q.permission == nil {
		return slices.Contains([]string{domain.Accept, domain.Decline, domain.Dismiss}, answer.Action)
	}
	return answer.Outcome.Outcome == domain.NoAnswer.Outcome ||
		slices.ContainsFunc(q.permission.Options, func(o domain.PermissionOption) bool { return answer.Outcome == domain.Selected(o.OptionID) })
}

// removeQuestion removes a question from the open ones, and returns nil if it is not among them.
func (s *session) removeQuestion(answerer Answerer) *question {
	i := slices.IndexFunc(s.questions, func(q *question) bool { return q.Answerer == answerer })
	if i < 0 {
		return nil
	}
	q := s.questions[i]
	s.questions = slices.Delete(s.questions, i, i+1)
	return q
}

func (s *session) ask(q *question) {
	s.flush()
	var method string
	var params jsontext.Value
	switch e := q.elicitation; {
	case e == nil:
		call := q.permission.ToolCall
		var t *terminal
		if c := s.calls[call.ToolCallID]; c != nil && c.announced && call.Content != nil {
			t = c.terminal
		}
		call.Status, call.Content = acpStatus(call.Status), s.contentOf(call.Content, t)
		method = "session/request_permission"
		params = extend(encode(object{"sessionId": s.id, "toolCall": call, "options": q.permission.Options}), q.permission.Extensions)
	case s.editor.Has("elicitation." + e.Mode):
		fields := decode[members](encode(e))
		delete(fields, "requestId")
		delete(fields, "extensions")
		fields["sessionId"] = encode(s.id)
		method, params = "elicitation/create", extend(encode(fields), e.Extensions)
		if e.ElicitationID != "" {
			s.visits[e.ElicitationID] = true
		}
	default:
		s.removeQuestion(q.Answerer)
		s.refer(q)
		// A handler must not write to the server, which may be waiting for it to read.
		go q.Pass()
		return
	}
	q.sent, _ = s.peer.Go(method, params, q.answered) // It only queues.
}

// refer tells the user where to answer what the editor cannot.
func (s *session) refer(q *question) {
	var about string
	if e := q.elicitation; e != nil {
		about = e.Message + " " + e.URL
	} else {
		about = q.permission.ToolCall.Title
	}
	s.remark("warning", "The agent waits for an answer in turnlog's panel", strings.TrimSpace(strings.TrimSpace(about)+"\n\nRun `turnlog open` to answer, or cancel the turn."))
}

func (s *session) withdraw(q *question) {
	if q.sent != 0 && s.peer.Forget(q.sent) {
		s.notify("$/cancel_request", object{"requestId": q.sent})
	}
}

func (s *session) withdrawAll() {
	for _, q := range s.questions {
		s.withdraw(q)
	}
	s.questions = nil
}
