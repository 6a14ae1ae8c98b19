package gateway

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// maxCalls is how many of one client's calls may be unanswered.
const maxCalls = 1024

// client is one connection.
type client struct {
	*Server
	transport Transport
	peer      *jsonrpc.Peer
	batched   bool
	// ctx is done when the connection has closed.
	ctx        context.Context
	disconnect context.CancelFunc
	calls      *semaphore.Weighted
	tasks      sync.WaitGroup
	watch      sync.Once

	// moving is held while a cursor is started or stopped, and asking while
	// questions are sent or withdrawn. Both come before mu.
	moving, asking sync.Mutex

	mu      sync.Mutex // guards the fields below, and each cursor's sent
	cursors map[string]*cursor
	// delivered is signalled when a cursor moves or ends.
	delivered sync.Cond
	// asked holds the open questions that the client was sent, by requestId.
	asked map[string]*asked
}

func newClient(server *Server, transport Transport, batched bool) *client {
	c := &client{
		Server: server, transport: transport, peer: jsonrpc.NewPeer(transport), batched: batched,
		calls: semaphore.NewWeighted(maxCalls), cursors: map[string]*cursor{}, asked: map[string]*asked{},
	}
	c.delivered.L = &c.mu
	c.ctx, c.disconnect = context.WithCancel(context.Background())
	return c
}

// serve returns when the connection has closed and its goroutines have ended.
// It calls gone in between.
func (c *client) serve(gone func()) {
	c.tasks.Go(c.reportStorage)
	err := c.peer.Serve(c)
	gone()
	c.disconnect()
	c.peer.Close(err)
	_ = c.transport.Close()
	c.tasks.Wait()
}

// Malformed implements jsonrpc.Handler.
func (c *client) Malformed(request *jsonrpc.Request, _ []byte, fault *jsonrpc.Error) {
	request.Fail(fault)
}

// method does a call's ordered part, and returns the part that may wait. That
// gives the result, or `replied` if it has answered by itself.
type method func(c *client, request *jsonrpc.Request) (finish func() (any, error), err error)

type replied struct{}

// Handle implements jsonrpc.Handler.
func (c *client) Handle(request *jsonrpc.Request) {
	run, found := methods[request.Method]
	if !found {
		request.Fail(jsonrpc.Errorf(jsonrpc.MethodNotFound, "there is no method %.100q; docs/protocol.md lists them", request.Method))
		return
	}
	if _, tooDeep := domain.Shallow(request.Params); tooDeep {
		request.Fail(failure(domain.Errorf(domain.LimitExceeded, "the params nest more than %d levels deep; send the inner part as a string", domain.MaxDepth)))
		return
	}
	if !c.calls.TryAcquire(1) {
		request.Fail(failure(domain.Errorf(domain.LimitExceeded, "%d calls are unanswered on this connection; wait for some", maxCalls)))
		return
	}
	finish, err := run(c, request)
	c.tasks.Go(func() {
		defer c.calls.Release(1)
		defer failOnPanic(request)
		var result any
		if err == nil {
			result, err = finish()
		}
		if err != nil {
			request.Fail(failure(err))
		} else if _, done := result.(replied); !done {
			request.Reply(result)
		}
	})
}

// failOnPanic keeps a fault in one read or job from ending every agent's turn.
func failOnPanic(request *jsonrpc.Request) {
	if cause := recover(); cause != nil {
		slog.Error("a call panicked", "method", request.Method, "cause", cause, "stack", string(debug.Stack()))
		request.Fail(jsonrpc.Errorf(jsonrpc.InternalError, "%s failed inside turnlog; its log has the details", request.Method))
	}
}

// call makes a method that runs beside the client's other calls.
func call[P any](run func(c *client, params P) (any, error)) method {
	return func(c *client, request *jsonrpc.Request) (func() (any, error), error) {
		params, err := decode[P](request)
		return func() (any, error) { return run(c, params) }, err
	}
}

// command makes a method that takes effect in order, and answers once that is stored.
func command[P any](result any, run func(c *client, params P) (domain.Commit, error)) method {
	return func(c *client, request *jsonrpc.Request) (func() (any, error), error) {
		params, err := decode[P](request)
		if err != nil {
			return nil, err
		}
		commit, err := run(c, params)
		return func() (any, error) { return result, commit.Wait(c.ctx) }, err
	}
}

// decode reads a call's params. Its error names the field but never the value, which may be a secret.
func decode[P any](request *jsonrpc.Request) (params P, err error) {
	if err := request.Decode(&params); err != nil {
		what := "its params must be an object"
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
			what = fmt.Sprintf("`%s` has the wrong type or form", strings.TrimPrefix(string(semantic.JSONPointer), "/"))
		}
		return params, domain.Errorf(domain.InvalidParams, "%s: %s; docs/protocol.md describes the method", request.Method, what)
	}
	if needsSession(request.Method) {
		var named ofSession
		if _ = request.Decode(&named); named.SessionID == "" {
			return params, domain.Errorf(domain.InvalidParams, "%s needs a `sessionId`", request.Method)
		}
	}
	return params, nil
}

// encode is for values that hold only decoded JSON and plain types, and so always encode.
func encode(value any) jsontext.Value {
	encoded, _ := json.Marshal(value, domain.Lenient, json.Deterministic(true))
	return encoded
}

// notify ignores a failure, since the connection's reader then ends too.
func (c *client) notify(method string, params any) { _ = c.peer.Notify(method, params) }

// reportStorage tells the client when the log stops or starts being writable.
func (c *client) reportStorage() {
	for told := true; ; {
		storage, changed := c.Log.Storage()
		if storage.OK != told {
			told = storage.OK
			c.notify("ui/server.storage", storage)
			c.askAllAgain()
		}
		select {
		case <-changed:
		case <-c.ctx.Done():
			return
		}
	}
}
