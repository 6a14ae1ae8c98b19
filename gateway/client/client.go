package client

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"io"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// ErrDisconnected fails the calls that were waiting when the connection ended.
var ErrDisconnected = domain.Errorf(domain.Interrupted, "the connection to the server ended; `turnlog status` says whether it runs")

// Transport is a connection to a server.
type Transport interface {
	jsonrpc.Transport
	io.Closer
}

// Notification is a message from the server that needs no answer.
type Notification = jsonrpc.Request

// Handlers receive what the server sends unasked. Any may be nil.
type Handlers struct {
	// Events gets the events of followed sessions, in order.
	Events func(sessionID string, records []domain.Record)
	// Question gets each open question. With no handler the client passes, and leaves it to others.
	Question func(*Question)
	// Withdrawn gets a question that was closed without this client's answer.
	Withdrawn func(*Question)
	// Notification gets every other notification.
	Notification func(*Notification)
}

// Client is a connection to a server. It is safe for concurrent use.
type Client struct {
	peer      *jsonrpc.Peer
	transport Transport
	inbox     *inbox
	done      chan struct{}
}

// New returns a client on a connection that takes events in batches.
func New(transport Transport, handlers Handlers) *Client {
	c := &Client{peer: jsonrpc.NewPeer(transport), transport: transport, inbox: &inbox{Handlers: handlers}, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		_ = c.peer.Serve(c.inbox) // Every way to end means the same to a caller.
		c.peer.Close(ErrDisconnected)
	}()
	return c
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.done }

// Close ends the connection, which cancels no turn, and waits for the handlers.
func (c *Client) Close() {
	_ = c.transport.Close()
	<-c.done
}

// Call makes a request and decodes its result into result, unless that is nil.
// The server's own failures come back as *domain.Error.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	if result == nil {
		return c.CallThen(ctx, method, params, nil)
	}
	return c.CallThen(ctx, method, params, jsonrpc.Into(result))
}

// CallThen is Call with a function that takes the result in order with the handlers.
func (c *Client) CallThen(ctx context.Context, method string, params any, use func(result jsontext.Value) error) error {
	return explain(c.peer.Call(ctx, method, params, use))
}

// Go is Call without the wait, so that requests keep their order. done runs
// once: in order with the handlers, or at once if nothing could be sent.
func (c *Client) Go(method string, params any, done jsonrpc.Callback) {
	if _, err := c.peer.Go(method, params, func(result jsontext.Value, err error) { done(result, explain(err)) }); err != nil {
		_ = c.transport.Close() // Half a connection is no use.
		done(nil, ErrDisconnected)
	}
}

// explain returns the server's own failures as *domain.Error.
func explain(err error) error {
	if failure, ok := errors.AsType[*jsonrpc.Error](err); ok {
		var known domain.Error
		if jsonrpc.Into(&known)(failure.Data) == nil && known.Code != "" {
			return &known
		}
	}
	return err
}

// Replayed is the result of a replay.
type Replayed struct {
	Events  []domain.Record `json:"events"`
	Gap     bool            `json:"gap"`
	NextSeq int64           `json:"nextSeq"`
}

// Replay follows a session from after lastSeq. The first page goes to the
// Events handler too, before Replay returns.
func (c *Client) Replay(ctx context.Context, sessionID string, lastSeq int64) (replayed Replayed, err error) {
	err = c.CallThen(ctx, "ui/session.replay", map[string]any{"sessionId": sessionID, "lastSeq": lastSeq}, func(result jsontext.Value) error {
		err := jsonrpc.Into(&replayed)(result)
		if err == nil && len(replayed.Events) > 0 && c.inbox.Events != nil {
			c.inbox.Events(sessionID, replayed.Events)
		}
		return err
	})
	return replayed, err
}
