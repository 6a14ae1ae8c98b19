package jsonrpc

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
)

// Transport carries whole frames.
type Transport interface {
	// Read returns the next frame, which is valid until the next Read. It may
	// return ErrTooLong and go on.
	Read() ([]byte, error)
	// Write sends one frame and does not keep it. It is safe for concurrent use.
	Write(frame []byte) error
}

// Handler receives what the other side starts.
type Handler interface {
	// Handle gets each request and notification.
	Handle(request *Request)
	// Malformed gets each frame that is no JSON-RPC message; frame is nil if it
	// was too long. A server calls request.Fail(fault).
	Malformed(request *Request, frame []byte, fault *Error)
}

// Taker is a Handler that reads some frames by itself.
type Taker interface {
	// Take sees each frame first, and reports whether it has dealt with it. It must not keep the frame.
	Take(frame []byte) bool
}

// Request is an incoming request or, when ID is nil, a notification. It may be
// kept, and answered from any goroutine.
type Request struct {
	ID     jsontext.Value
	Method string
	Params jsontext.Value
	peer   *Peer
}

// Decode reads the params into value. Absent params leave it as it is.
func (r *Request) Decode(value any) error {
	if r.Params == nil {
		return nil
	}
	return json.Unmarshal(r.Params, value, lenient)
}

// Reply sends a result. A notification gets no answer. Neither Reply nor Fail
// reports a broken transport, since Serve ends with that.
func (r *Request) Reply(result any) {
	if r.ID == nil {
		return
	}
	if result == nil {
		result = struct{}{}
	}
	frame, err := encode(outgoing{ID: r.ID, Result: result})
	if err != nil {
		r.Fail(Errorf(InternalError, "cannot encode the result of %s: %v", r.Method, err))
		return
	}
	_ = r.peer.transport.Write(frame)
}

// Fail sends an error.
func (r *Request) Fail(failure *Error) {
	if r.ID != nil {
		_ = r.peer.send(outgoing{ID: r.ID, Error: failure})
	}
}

// Callback receives a call's result or error, once.
type Callback func(result jsontext.Value, err error)

// Peer is one end of a connection. It is safe for concurrent use.
type Peer struct {
	transport Transport

	mu      sync.Mutex // guards the fields below
	lastID  int64
	waiting map[int64]Callback
	closed  error
}

// NewPeer returns a peer that reads nothing until Serve is called.
func NewPeer(transport Transport) *Peer {
	return &Peer{transport: transport, waiting: map[int64]Callback{}}
}

// Serve dispatches frames until the transport fails, and returns its error.
// The owner then calls Close.
func (p *Peer) Serve(handler Handler) error {
	null := jsontext.Value("null")
	taker, _ := handler.(Taker)
	for {
		frame, err := p.transport.Read()
		if errors.Is(err, ErrTooLong) {
			handler.Malformed(&Request{ID: null, peer: p}, nil, Errorf(InvalidRequest, "%v", err))
			continue
		} else if err != nil {
			return err
		} else if taker != nil && taker.Take(frame) {
			continue
		}
		switch m, fault := parse(frame); {
		case fault != nil:
			if m.ID == nil {
				m.ID = null
			}
			handler.Malformed(&Request{ID: m.ID, peer: p}, frame, fault)
		case m.Method != "":
			handler.Handle(&Request{ID: m.ID, Method: m.Method, Params: m.Params, peer: p})
		default:
			// Some peers echo a numeric id as a string. No call has the id 0.
			id, _ := strconv.ParseInt(string(bytes.Trim(m.ID, `"`)), 10, 64)
			if done := p.take(id); done != nil {
				done(m.Result, m.failure())
			}
		}
	}
}

// Close fails the calls that are waiting, and all later ones, with reason.
func (p *Peer) Close(reason error) {
	p.mu.Lock()
	waiting := p.waiting
	p.waiting = nil
	if p.closed == nil {
		p.closed = reason
	}
	p.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(waiting)) {
		waiting[id](nil, reason)
	}
}

// Go sends a request and returns its id. Unless Go fails or the call is
// forgotten, done runs later: in Serve, or in Close.
func (p *Peer) Go(method string, params any, done Callback) (int64, error) {
	p.mu.Lock()
	if p.closed != nil {
		defer p.mu.Unlock()
		return 0, p.closed
	}
	p.lastID++
	id := p.lastID
	p.waiting[id] = done
	p.mu.Unlock()
	err := p.send(outgoing{ID: strconv.AppendInt(nil, id, 10), Method: method, Params: params})
	if err != nil && p.Forget(id) {
		return 0, err
	}
	return id, nil
}

// Forget gives up on a call. It reports false if the callback has begun.
func (p *Peer) Forget(id int64) bool { return p.take(id) != nil }

func (p *Peer) take(id int64) Callback {
	p.mu.Lock()
	defer p.mu.Unlock()
	done := p.waiting[id]
	delete(p.waiting, id)
	return done
}

// Call sends a request and waits for use, which gets the result in Serve,
// before the next frame is read. Never call it from a handler.
func (p *Peer) Call(ctx context.Context, method string, params any, use func(result jsontext.Value) error) error {
	finished := make(chan error, 1)
	id, err := p.Go(method, params, func(result jsontext.Value, err error) {
		if err == nil && use != nil {
			err = use(result)
		}
		finished <- err
	})
	if err != nil {
		return err
	}
	select {
	case err := <-finished:
		return err
	case <-ctx.Done():
		if p.Forget(id) {
			return context.Cause(ctx)
		}
		return <-finished
	}
}

// Into returns a `use` for Call that decodes the result into value.
func Into(value any) func(jsontext.Value) error {
	return func(result jsontext.Value) error { return json.Unmarshal(result, value, lenient) }
}

// Notify sends a notification.
func (p *Peer) Notify(method string, params any) error {
	return p.send(outgoing{Method: method, Params: params})
}

func (p *Peer) send(m outgoing) error {
	frame, err := encode(m)
	if err != nil {
		return err
	}
	return p.transport.Write(frame)
}

func encode(m outgoing) ([]byte, error) {
	m.Version = "2.0"
	return json.Marshal(m, lenient)
}
