package gateway

import (
	"encoding/json/jsontext"
	"maps"
	"slices"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// asked is an open question that a client was sent. client.mu guards it.
type asked struct {
	sessionID string
	// calls holds the JSON-RPC ids of the requests that are unanswered.
	calls []int64
	// passed is true once the client has answered without deciding.
	passed bool
	// again is true when the client's answer could not be stored.
	again bool
}

// syncQuestions asks the client each open question whose event it has been
// sent, and withdraws all others. With again, it repeats those asked before.
func (c *client) syncQuestions(sessionID string, sent int64, again bool) {
	c.asking.Lock()
	defer c.asking.Unlock()
	open := slices.DeleteFunc(c.Sessions.Questions(sessionID), func(q domain.Question) bool { return q.Seq > sent })
	var withdrawn []int64
	c.mu.Lock()
	maps.DeleteFunc(c.asked, func(id string, a *asked) bool {
		closed := a.sessionID == sessionID && !slices.ContainsFunc(open, func(q domain.Question) bool { return q.RequestID == id })
		if closed {
			withdrawn = append(withdrawn, a.calls...)
		}
		return closed
	})
	open = slices.DeleteFunc(open, func(q domain.Question) bool {
		a := c.asked[q.RequestID]
		return a != nil && !a.again && !again
	})
	c.mu.Unlock()
	slices.Sort(withdrawn)
	for _, id := range withdrawn {
		if c.peer.Forget(id) {
			c.notify("$/cancel_request", map[string]int64{"requestId": id})
		}
	}
	for _, q := range open {
		c.ask(sessionID, q)
	}
}

// askAllAgain repeats the questions whose answers could not be stored.
func (c *client) askAllAgain() {
	c.mu.Lock()
	sent := map[string]int64{}
	for _, a := range c.asked {
		if at := c.cursors[a.sessionID]; a.again && at != nil {
			sent[a.sessionID] = at.sent
		}
	}
	c.mu.Unlock()
	for sessionID, seq := range sent {
		c.syncQuestions(sessionID, seq, false)
	}
}

func (c *client) ask(sessionID string, q domain.Question) {
	var params any = struct {
		ofSession
		*domain.PermissionRequest
	}{ofSession{sessionID}, q.Permission}
	method := "ui/permission.request"
	if q.Elicitation != nil {
		method, params = "ui/elicitation.request", struct {
			ofSession
			*domain.ElicitationRequest
		}{ofSession{sessionID}, q.Elicitation}
	}
	c.mu.Lock()
	a := c.asked[q.RequestID]
	if a == nil {
		a = &asked{sessionID: sessionID}
		c.asked[q.RequestID] = a
	}
	a.passed, a.again = false, false
	c.mu.Unlock()
	id, err := c.peer.Go(method, params, func(result jsontext.Value, err error) {
		var answer domain.Answer
		if err != nil || jsonrpc.Into(&answer)(result) != nil {
			answer = domain.Answer{}
		}
		answer.SessionID, answer.RequestID = sessionID, q.RequestID
		c.answered(a, answer)
	})
	if err == nil {
		c.mu.Lock()
		a.calls = append(a.calls, id)
		c.mu.Unlock()
	}
}

// answered takes a client's response to a question. A response that only
// dismisses it counts when no other follower is left to answer.
func (c *client) answered(a *asked, answer domain.Answer) {
	c.mu.Lock()
	a.passed = true
	c.mu.Unlock()
	dismisses := answer.Outcome.Outcome == domain.NoAnswer.Outcome || answer.Action == domain.Dismiss
	if c.ctx.Err() != nil || (dismisses && slices.ContainsFunc(c.clients(), func(other *client) bool { return other.mayAnswer(answer) })) {
		return
	}
	if _, err := c.Sessions.Answer(c.ctx, answer); domain.CodeOf(err) == domain.StorageFailed {
		c.mu.Lock()
		a.again = true
		c.mu.Unlock()
	}
}

// mayAnswer reports whether the client has been asked the question, or is about to be, and has not passed.
func (c *client) mayAnswer(question domain.Answer) bool {
	follows := c.follows(question.SessionID)
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.asked[question.RequestID]
	return follows && (a == nil || !a.passed)
}

// respond is ui/permission.respond and ui/elicitation.respond.
func respond(c *client, request *jsonrpc.Request) (func() (any, error), error) {
	answer, err := decode[domain.Answer](request)
	if err != nil {
		return nil, err
	}
	if forInput := request.Method == "ui/elicitation.respond"; forInput != (answer.Action != "") {
		return nil, domain.Errorf(domain.InvalidParams, "ui/elicitation.respond takes an `action`, and ui/permission.respond an `outcome`")
	}
	commit, err := c.Sessions.Answer(c.ctx, answer)
	return func() (any, error) {
		if commit == nil {
			return flag("accepted", false), nil
		}
		return flag("accepted", true), commit.Wait(c.ctx)
	}, err
}
