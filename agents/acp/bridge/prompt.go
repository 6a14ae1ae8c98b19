package bridge

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"uuid"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// stopReasons are the ones that ACP has.
var stopReasons = []string{domain.StopEndTurn, domain.StopCancelled, "max_tokens", "max_turn_requests", "refusal"}

// prompt is a session/prompt that has no answer yet. Bridge.mu guards it.
type prompt struct {
	request *jsonrpc.Request
	params  domain.PromptRequest
	// cancelled is true once the editor has cancelled it.
	cancelled bool
	// usage and failure come from its turn's events.
	usage   jsontext.Value
	failure *domain.Error
}

func (s *session) promptWith(key string) *prompt {
	if i := slices.IndexFunc(s.prompts, func(p *prompt) bool { return p.params.Key == key }); i >= 0 {
		return s.prompts[i]
	}
	return nil
}

// prompt queues behind a turn that is running, since the editor cannot know of one that began elsewhere.
func (b *Bridge) prompt(request *jsonrpc.Request, params struct {
	ofSession
	Prompt []domain.Block `json:"prompt"`
}) error {
	b.linking.Lock()
	defer b.linking.Unlock()
	server, err := b.link(true)
	if err != nil {
		return err
	}
	p := &prompt{request: request, params: domain.PromptRequest{
		SessionID: params.SessionID, Prompt: params.Prompt, Key: uuid.New().String(), Queue: true, Env: b.options.Env,
	}}
	b.mu.Lock()
	s, err := b.open(params.SessionID)
	if err == nil {
		s.prompts = append(s.prompts, p)
	}
	b.mu.Unlock()
	if err == nil {
		b.submit(server, s, p)
	}
	return err
}

func (b *Bridge) submit(server Server, s *session, p *prompt) {
	server.Go("ui/session.prompt", p.params, func(result jsontext.Value, err error) {
		if errors.Is(err, b.options.Disconnected) {
			// The next connection repeats it, or the lack of one fails it.
			return
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if held, ok := errors.AsType[*domain.Error](err); ok && held.Details["held"] == true {
			if p.cancelled {
				withdrawQueued(server, s.id, held.Details["queueId"])
			} else {
				s.remark("warning", "Your prompt was not sent", "The turn before it did not finish. It waits in turnlog's panel; send it from there, or again from here.")
			}
		}
		s.finish(p, decode[domain.PromptResult](result).StopReason, err)
	})
}

// withdrawQueued removes a prompt that was cancelled while it waited. If that
// fails it stays held, and is never sent unasked.
func withdrawQueued(server Server, sessionID string, queueID any) {
	// A handler must not write to the server, which may be waiting for it to read.
	go server.Go("ui/session.queue.withdraw", object{"sessionId": sessionID, "queueId": queueID}, func(jsontext.Value, error) {})
}

// finish answers a prompt, unless that has been done.
func (s *session) finish(p *prompt, stopReason string, err error) {
	i := slices.Index(s.prompts, p)
	if i < 0 {
		return
	}
	s.prompts = slices.Delete(s.prompts, i, i+1)
	switch {
	case domain.CodeOf(err) == domain.CancelledByUser || (p.cancelled && err != nil):
		stopReason, err = domain.StopCancelled, nil
	case stopReason == domain.StopTimeout:
		err = cmp.Or(p.failure, domain.Errorf(domain.Timeout, "the agent was silent for too long; send a prompt to go on"))
	}
	if err != nil {
		p.request.Fail(failure(err))
		return
	}
	var extensions jsontext.Value
	if !slices.Contains(stopReasons, stopReason) {
		stopReason, extensions = domain.StopEndTurn, ownMeta("stopReason", stopReason)
	}
	p.request.Reply(extend(encode(struct {
		StopReason string         `json:"stopReason"`
		Usage      jsontext.Value `json:"usage,omitzero"`
	}{stopReason, p.usage}), extensions))
}

// cancel stops the session's turn, wherever that began.
func (b *Bridge) cancel(request *jsonrpc.Request, params ofSession) error {
	b.mu.Lock()
	s, err := b.open(params.SessionID)
	if err == nil {
		for _, p := range s.prompts {
			p.cancelled = true
		}
	}
	b.mu.Unlock()
	if err != nil {
		return err
	}
	// With no server there is no turn.
	if server, err := b.connect(false); err == nil {
		server.Go("ui/session.cancel", params, func(jsontext.Value, error) {})
	}
	request.Reply(nil)
	return nil
}

// cancelRequest cancels a prompt by its request. Other calls run to their end, as ACP allows.
func (b *Bridge) cancelRequest(request *jsonrpc.Request, params struct {
	RequestID jsontext.Value `json:"requestId"`
}) error {
	var sessionID string
	b.eachSession(func(s *session) {
		if slices.ContainsFunc(s.prompts, func(p *prompt) bool { return bytes.Equal(p.request.ID, params.RequestID) }) {
			sessionID = s.id
		}
	})
	if sessionID == "" {
		return nil
	}
	return b.cancel(request, ofSession{sessionID})
}
