package jsonrpc

import (
	"bytes"
	"io"
	"sync"
)

// PipeEnd is one end of a connection inside the process.
type PipeEnd struct {
	in, out chan []byte
	closed  chan struct{}
	once    *sync.Once
}

// Pipe returns two connected transports. A write blocks while the other end is a few frames behind.
func Pipe() (a, b *PipeEnd) {
	const frames = 4
	a = &PipeEnd{in: make(chan []byte, frames), out: make(chan []byte, frames), closed: make(chan struct{}), once: &sync.Once{}}
	return a, &PipeEnd{in: a.out, out: a.in, closed: a.closed, once: a.once}
}

// Read implements Transport.
func (p *PipeEnd) Read() ([]byte, error) {
	select {
	case frame := <-p.in:
		return frame, nil
	case <-p.closed:
		return nil, io.EOF
	}
}

// Write implements Transport.
func (p *PipeEnd) Write(frame []byte) error {
	select {
	case p.out <- bytes.Clone(frame):
		return nil
	case <-p.closed:
		return io.ErrClosedPipe
	}
}

// Close ends both directions.
func (p *PipeEnd) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}
