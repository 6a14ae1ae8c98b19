package testbed

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"sync"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// Params are a call's parameters.
type Params = map[string]any

// Client is a WebSocket client that keeps all it is sent. It leaves questions
// open until the test answers them.
type Client struct {
	Conn *client.Client
	bed  *Bed

	mu sync.Mutex // guards the fields below
	// changed is closed, and replaced, whenever something arrives.
	changed       chan struct{}
	events        map[string]Events
	asked         []*client.Question
	withdrawn     []*client.Question
	notifications map[string][]jsontext.Value
}

// Dial connects to the running server. The end of the test closes the client.
func (b *Bed) Dial() *Client {
	b.T.Helper()
	c := &Client{bed: b, changed: make(chan struct{}), events: map[string]Events{}, notifications: map[string][]jsontext.Value{}}
	var err error
	c.Conn, err = client.Dial(b.T.Context(), b.Address, b.Token, client.Handlers{
		Events:    c.receive,
		Question:  func(q *client.Question) { c.change(func() { c.asked = append(c.asked, q) }) },
		Withdrawn: func(q *client.Question) { c.change(func() { c.withdrawn = append(c.withdrawn, q) }) },
		Notification: func(r *jsonrpc.Request) {
			c.change(func() { c.notifications[r.Method] = append(c.notifications[r.Method], r.Params.Clone()) })
		},
	})
	b.Must(err)
	b.T.Cleanup(c.Conn.Close)
	return c
}

func (c *Client) receive(sessionID string, records []domain.Record) {
	events := decodeAll(c.bed.T, records)
	c.change(func() {
		for _, event := range events {
			if seen := c.events[sessionID]; len(seen) > 0 && event.Seq != seen[len(seen)-1].Seq+1 {
				c.bed.T.Errorf("a client got seq %d after seq %d", event.Seq, seen[len(seen)-1].Seq)
			}
			c.events[sessionID] = append(c.events[sessionID], event)
		}
	})
}

func (c *Client) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	close(c.changed)
	c.changed = make(chan struct{})
}

// wait reports whether a condition, which runs with c.mu held, came true in time.
func (c *Client) wait(holds func() bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for ended := false; ; {
		c.mu.Lock()
		done, changed := holds(), c.changed
		c.mu.Unlock()
		if done || ended {
			return done
		}
		select {
		case <-changed:
		case <-c.Conn.Done():
			ended = true
		case <-ctx.Done():
			ended = true
		}
	}
}

// Try makes a call and returns its error. Any goroutine may use it.
func (c *Client) Try(method string, params, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return c.Conn.Call(ctx, method, params, result)
}

// Call makes a call that must succeed, and returns its result.
func (c *Client) Call[R any](method string, params any) (result R) {
	c.bed.T.Helper()
	if err := c.Try(method, params, &result); err != nil {
		c.bed.T.Fatalf("%s: %v (%s)", method, err, domain.CodeOf(err))
	}
	return result
}

// Do is Call for a result that does not matter.
func (c *Client) Do(method string, params any) {
	c.bed.T.Helper()
	c.Call[any](method, params)
}

// Refused makes a call that must fail with this code.
func (c *Client) Refused(code domain.Code, method string, params any) domain.Error {
	c.bed.T.Helper()
	return c.bed.failure(code, method, c.Try(method, params, nil))
}

func (b *Bed) failure(code domain.Code, method string, err error) domain.Error {
	b.T.Helper()
	failure, _ := errors.AsType[*domain.Error](err)
	if failure == nil || failure.Code != code {
		b.T.Fatalf("%s: got %v (%s), want %s", method, err, domain.CodeOf(err), code)
	}
	return *failure
}

// Events returns the events that the client has received for a session since
// it last called Replay.
func (c *Client) Events(sessionID string) Events {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.events[sessionID])
}

// Until waits until the events received for a session fit, and returns them.
func (c *Client) Until(sessionID string, fit func(Events) bool) Events {
	c.bed.T.Helper()
	if !c.wait(func() bool { return fit(c.events[sessionID]) }) {
		c.bed.T.Fatalf("gave up waiting for events; got:\n%s", c.Events(sessionID))
	}
	return c.Events(sessionID)
}

// Await returns the first event of a type that fits; any does if fits is nil.
func (c *Client) Await[E domain.Event](sessionID string, fits func(E) bool) (found E) {
	c.bed.T.Helper()
	c.Until(sessionID, func(events Events) bool {
		return slices.ContainsFunc(events.Of[E](), func(e E) bool {
			found = e
			return fits == nil || fits(e)
		})
	})
	return found
}

// Question returns the oldest question that it has not returned before.
func (c *Client) Question() *client.Question {
	c.bed.T.Helper()
	return c.next("a question", func() []*client.Question { return c.asked }, func() { c.asked = c.asked[1:] })
}

// Withdrawn is Question for those that the server took back.
func (c *Client) Withdrawn() *client.Question {
	c.bed.T.Helper()
	return c.next("a withdrawal", func() []*client.Question { return c.withdrawn }, func() { c.withdrawn = c.withdrawn[1:] })
}

// Notification returns the params of the oldest notification of a method that it has not returned before.
func (c *Client) Notification(method string) jsontext.Value {
	c.bed.T.Helper()
	return c.next(method, func() []jsontext.Value { return c.notifications[method] }, func() { c.notifications[method] = c.notifications[method][1:] })
}

func (c *Client) next[T any](what string, queue func() []T, pop func()) (first T) {
	c.bed.T.Helper()
	arrived := c.wait(func() bool {
		if len(queue()) == 0 {
			return false
		}
		first = queue()[0]
		pop()
		return true
	})
	if !arrived {
		c.bed.T.Fatalf("gave up waiting for %s", what)
	}
	return first
}
