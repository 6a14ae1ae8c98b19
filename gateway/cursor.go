package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// cursor is a client's place in one session.
type cursor struct {
	sessionID string
	stop      context.CancelFunc
	done      chan struct{}
	// sent and ended are guarded by client.mu.
	sent  int64
	ended bool
}

// follow starts a cursor after a seq, in place of any other. c.moving is held.
func (c *client) follow(sessionID string, after int64) {
	ctx, stop := context.WithCancel(c.ctx)
	at := &cursor{sessionID: sessionID, stop: stop, done: make(chan struct{}), sent: after}
	c.mu.Lock()
	c.cursors[sessionID] = at
	c.delivered.Broadcast()
	c.mu.Unlock()
	c.tasks.Go(func() {
		defer close(at.done)
		defer stop()
		err := c.deliver(ctx, at, after)
		// A cursor that was stopped is about to be replaced or removed.
		if ctx.Err() != nil && c.ctx.Err() == nil {
			return
		}
		c.mu.Lock()
		at.ended = true
		c.delivered.Broadcast()
		c.mu.Unlock()
		switch domain.CodeOf(err) {
		case domain.SessionNotFound:
			c.syncQuestions(sessionID, 0, false)
			c.notify("ui/session.deleted", ofSession{sessionID})
		case domain.StorageFailed:
			// A client that stayed would wait for ever; one that reconnects gets the error.
			slog.Error("cannot deliver events", "session", sessionID, "error", err)
			_ = c.transport.Close()
		}
	})
}

// followFrom makes the client a follower, unless it is one.
func (c *client) followFrom(sessionID string, after int64) {
	c.moving.Lock()
	defer c.moving.Unlock()
	if !c.follows(sessionID) {
		c.follow(sessionID, after)
	}
}

func (c *client) follows(sessionID string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.cursors[sessionID]
	return at != nil && !at.ended
}

// halt stops a session's cursor, if there is one, and leaves it in place. c.moving is held.
func (c *client) halt(sessionID string) {
	c.mu.Lock()
	at := c.cursors[sessionID]
	c.mu.Unlock()
	if at != nil {
		at.stop()
		<-at.done
	}
}

// unfollow removes a session's cursor and withdraws its questions. c.moving is held.
func (c *client) unfollow(sessionID string) {
	c.halt(sessionID)
	c.mu.Lock()
	delete(c.cursors, sessionID)
	c.delivered.Broadcast()
	c.mu.Unlock()
	c.syncQuestions(sessionID, 0, false)
}

func (c *client) deliver(ctx context.Context, at *cursor, after int64) error {
	c.syncQuestions(at.sessionID, after, true)
	frames := newFramer(at.sessionID)
	for page, err := range c.Log.Follow(ctx, at.sessionID, after) {
		if err == nil {
			err = frames.send(c.transport, page, c.batched)
		}
		if err != nil {
			return err
		}
		sent := page[len(page)-1].Seq
		if slices.ContainsFunc(page, opensOrClosesQuestion) {
			c.syncQuestions(at.sessionID, sent, false)
		}
		c.mu.Lock()
		at.sent = sent
		c.delivered.Broadcast()
		c.mu.Unlock()
	}
	return nil
}

func opensOrClosesQuestion(r domain.Record) bool {
	return strings.HasPrefix(r.Type, "permission_") || strings.HasPrefix(r.Type, "elicitation_")
}

// awaitDelivery returns once the client has been sent a session's events up to
// seq, or no longer follows it.
func (c *client) awaitDelivery(sessionID string, seq int64) {
	defer context.AfterFunc(c.ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.delivered.Broadcast()
	})()
	c.mu.Lock()
	defer c.mu.Unlock()
	for at := c.cursors[sessionID]; at != nil && !at.ended && at.sent < seq && c.ctx.Err() == nil; at = c.cursors[sessionID] {
		c.delivered.Wait()
	}
}

// framer wraps stored events in notifications, without decoding them.
type framer struct {
	batch, single string
	records       domain.RecordWriter
	buffer        []byte
}

func newFramer(sessionID string) *framer {
	const head = `{"jsonrpc":"2.0","method":"ui/session.%s","params":{"sessionId":%s,`
	id := encode(sessionID)
	return &framer{batch: fmt.Sprintf(head, "events", id) + `"events":`, single: fmt.Sprintf(head, "event", id)}
}

func (f *framer) send(transport Transport, page []domain.Record, batched bool) error {
	defer func() {
		const mostKept = 256 << 10
		if cap(f.buffer) > mostKept {
			f.buffer = nil
		}
	}()
	if batched {
		f.buffer = append(f.records.AppendList(append(f.buffer[:0], f.batch...), page), "}}"...)
		return transport.Write(f.buffer)
	}
	writeEach := func() error {
		for _, record := range page {
			f.buffer = append(f.records.AppendFields(append(f.buffer[:0], f.single...), record), "}}"...)
			if err := transport.Write(f.buffer); err != nil {
				return err
			}
		}
		return nil
	}
	if socket, ok := transport.(*socket); ok {
		return socket.Together(writeEach)
	}
	return writeEach()
}

type replayParams struct {
	SessionID string       `json:"sessionId"`
	LastSeq   int64        `json:"lastSeq"`
	LastAt    *domain.Time `json:"lastAt"`
}

type replayResult struct {
	Events  []domain.Record `json:"events"`
	Gap     bool            `json:"gap"`
	NextSeq int64           `json:"nextSeq"`
}

// replay answers in order, so that nothing from the old cursor follows the
// response and nothing from the new one comes before it.
func replay(c *client, request *jsonrpc.Request) (func() (any, error), error) {
	params, err := decode[replayParams](request)
	if err != nil {
		return nil, err
	}
	if params.LastSeq < 0 {
		return nil, domain.Errorf(domain.InvalidParams, "lastSeq cannot be negative; 0 replays everything")
	}
	c.moving.Lock()
	defer c.moving.Unlock()
	result, err := c.firstPage(params)
	if err != nil {
		return nil, err
	}
	c.halt(params.SessionID)
	request.Reply(result)
	if result.Gap {
		c.unfollow(params.SessionID)
	} else {
		c.follow(params.SessionID, params.LastSeq+int64(len(result.Events)))
	}
	return func() (any, error) { return replied{}, nil }, nil
}

func (c *client) firstPage(params replayParams) (result replayResult, err error) {
	if result.NextSeq, err = c.Log.Head(c.ctx, params.SessionID); err != nil {
		return result, err
	}
	result.Gap = params.LastSeq > result.NextSeq
	if !result.Gap && params.LastAt != nil && params.LastSeq > 0 {
		last, err := c.Log.Read(c.ctx, params.SessionID, params.LastSeq-1)
		if err != nil {
			return result, err
		}
		result.Gap = len(last) == 0 || last[0].At != *params.LastAt
	}
	if !result.Gap {
		result.Events, err = c.Log.Read(c.ctx, params.SessionID, params.LastSeq)
		result.Events = result.Events[:min(int64(len(result.Events)), result.NextSeq-params.LastSeq)]
	}
	return result, err
}
