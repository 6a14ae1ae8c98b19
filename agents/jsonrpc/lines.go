package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
)

// MaxFrame is the size in bytes of the longest frame that turnlog accepts.
const MaxFrame = 128 << 20

// ErrTooLong reports a frame that was skipped for its size.
var ErrTooLong = errors.New("a message is too long")

// Lines is a Transport with one frame to a line, as on an agent's stdio.
// Write only queues, so a peer that does not read never blocks the sender.
type Lines struct {
	in       *bufio.Reader
	limit    int
	skipping bool

	out     io.Writer
	mu      sync.Mutex // guards the fields below
	queued  []byte
	writing bool
	failed  error
	// progress is signalled each time the queue has been written.
	progress sync.Cond
}

// NewLines returns a transport that skips lines longer than limit bytes.
func NewLines(in io.Reader, out io.Writer, limit int) *Lines {
	l := &Lines{in: bufio.NewReaderSize(in, 128<<10), limit: limit, out: out}
	l.progress.L = &l.mu
	return l
}

// Read returns the next line that is not blank. It reports a long line as soon
// as that passes the limit, since its end may never come.
func (l *Lines) Read() ([]byte, error) {
	var pieces [][]byte
	size := 0
	for {
		piece, err := l.in.ReadSlice('\n')
		ended := !errors.Is(err, bufio.ErrBufferFull)
		if l.skipping {
			l.skipping, piece = !ended, nil
		}
		if size += len(piece); size > l.limit {
			l.skipping = !ended
			return nil, fmt.Errorf("%w: the limit is %d MiB", ErrTooLong, l.limit>>20)
		}
		if !ended {
			if piece != nil {
				pieces = append(pieces, bytes.Clone(piece))
			}
			continue
		}
		if pieces != nil {
			piece = bytes.Join(append(pieces, piece), nil)
		}
		if line := bytes.TrimSpace(bytes.TrimPrefix(piece, []byte("\uFEFF"))); len(line) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
		pieces, size = nil, 0
	}
}

// Write queues a frame. It never fails: once the writer has, frames are
// dropped, and the owner learns why from the reading side or from Flush.
func (l *Lines) Write(frame []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failed != nil {
		return nil
	}
	l.queued = append(append(l.queued, frame...), '\n')
	if !l.writing {
		l.writing = true
		go l.drain()
	}
	return nil
}

// drain ends when the queue is empty or the writer fails, as when it is closed.
func (l *Lines) drain() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.queued) > 0 && l.failed == nil {
		queued := l.queued
		l.queued = nil
		l.mu.Unlock()
		_, err := l.out.Write(queued)
		l.mu.Lock()
		l.failed = err
		l.progress.Broadcast()
	}
	l.queued, l.writing = nil, false
}

// Flush waits until at most `leave` bytes are queued; with 0, until all are written.
func (l *Lines) Flush(leave int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.writing && (leave == 0 || len(l.queued) > leave) {
		l.progress.Wait()
	}
	return l.failed
}
