package bridge

import (
	"encoding/json/jsontext"
	"errors"
	"slices"
	"time"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// Server is a connection to turnlog's server.
type Server interface {
	// Go sends a request without waiting. done runs once, in order with the
	// events; its error is Options.Disconnected if the connection ended first.
	Go(method string, params any, done jsonrpc.Callback)
	// Done is closed when the connection has ended.
	Done() <-chan struct{}
	Close()
}

// redialEvery is how often a bridge with no server looks for one.
const redialEvery = 500 * time.Millisecond

var errEnded = errors.New("the editor has gone")

// link returns the connection, after making one if need be. b.linking is held.
func (b *Bridge) link(start bool) (Server, error) {
	if closed(b.ended) {
		return nil, errEnded
	}
	if b.server != nil && !closed(b.server.Done()) {
		return b.server, nil
	}
	if b.server != nil {
		b.server.Close()
		b.server = nil
		b.eachSession((*session).withdrawAll)
	}
	server, err := b.options.Connect(start)
	if err != nil {
		b.eachSession(func(s *session) {
			s.failCalls(domain.Errorf(domain.Interrupted, "turnlog's server stopped; all that was shown is saved, so send a prompt to go on"))
		})
		return nil, err
	}
	b.server = server
	b.takeUp(server)
	go b.watch(server)
	return server, nil
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// watch finds a server again when this one's connection ends. It starts none:
// that waits for the editor's next call, so `turnlog stop` has its way.
func (b *Bridge) watch(server Server) {
	<-server.Done()
	for {
		if _, err := b.connect(false); err == nil {
			return
		}
		select {
		case <-b.ended:
			return
		case <-time.After(redialEvery):
		}
	}
}

func (b *Bridge) connect(start bool) (Server, error) {
	b.linking.Lock()
	defer b.linking.Unlock()
	return b.link(start)
}

func (b *Bridge) disconnect() {
	b.linking.Lock()
	defer b.linking.Unlock()
	if b.server != nil {
		b.server.Close()
	}
}

func (b *Bridge) eachSession(visit func(*session)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.sessions {
		visit(s)
	}
}

// takeUp follows every session on a new connection, and repeats the prompts
// that have no answer. Their keys keep them from running twice.
func (b *Bridge) takeUp(server Server) {
	prompts := map[*session][]*prompt{}
	b.eachSession(func(s *session) { prompts[s] = slices.Clone(s.prompts) })
	for s, unanswered := range prompts {
		b.follow(server, s)
		for _, p := range unanswered {
			b.submit(server, s, p)
		}
	}
}

// follow asks for the events after the last one that s has had.
func (b *Bridge) follow(server Server, s *session) {
	b.mu.Lock()
	params := object{"sessionId": s.id, "lastSeq": s.seq}
	if s.at != 0 {
		params["lastAt"] = s.at
	}
	b.mu.Unlock()
	server.Go("ui/session.replay", params, func(result jsontext.Value, err error) {
		var page struct {
			Events  []domain.Record `json:"events"`
			Gap     bool            `json:"gap"`
			NextSeq int64           `json:"nextSeq"`
		}
		if err == nil {
			err = jsonrpc.Into(&page)(result)
		}
		b.mu.Lock()
		switch {
		case errors.Is(err, b.options.Disconnected) || b.sessions[s.id] != s:
			page.Events = nil
		case err != nil:
			if s.opening == nil {
				s.remark("error", "turnlog cannot follow this session", err.Error())
			}
			b.forget(s, err)
		case page.Gap:
			s.remark("warning", "turnlog's log of this session was replaced", "What is shown above may no longer be in it. Open the session again to see what is.")
			s.seq, s.at = page.NextSeq, 0
			// A handler must not write to the server, which may be waiting for it to read.
			go b.follow(server, s)
		default:
			s.openAt(page.NextSeq)
		}
		b.mu.Unlock()
		b.Events(s.id, page.Events)
	})
}

// call waits for a call to the server, which it starts if none runs. use may be
// nil; it runs in order with the events.
func (b *Bridge) call(method string, params any, use func(result jsontext.Value) error) error {
	server, err := b.connect(true)
	if err != nil {
		return err
	}
	finished := make(chan error, 1)
	server.Go(method, params, func(result jsontext.Value, err error) {
		if err == nil && use != nil {
			err = use(result)
		}
		finished <- err
	})
	return <-finished
}

// relay is call for a request whose answer says only that it was done.
func (b *Bridge) relay(request *jsonrpc.Request, method string, params any) error {
	return b.call(method, params, func(jsontext.Value) error { request.Reply(nil); return nil })
}
