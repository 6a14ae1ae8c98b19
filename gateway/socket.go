package gateway

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"nhooyr.io/websocket"

	"turnlog/agents/jsonrpc"
)

// socket is a WebSocket as a Transport.
type socket struct {
	conn *websocket.Conn
	raw  *corkedConn
}

// acceptSocket upgrades a request whose access has been checked. It returns
// nil when it has answered with an error instead.
func acceptSocket(w http.ResponseWriter, r *http.Request) (s *socket, batched bool) {
	raw := &corkedConn{}
	conn, err := websocket.Accept(corkingWriter{w, raw}, r, &websocket.AcceptOptions{
		Subprotocols: []string{batchedProtocol},
		// Access has checked the Origin, and more strictly.
		InsecureSkipVerify: true,
	})
	if err != nil {
		return nil, false
	}
	conn.SetReadLimit(jsonrpc.MaxFrame)
	return &socket{conn: conn, raw: raw}, conn.Subprotocol() == batchedProtocol
}

// Read and Write take no context: the library closes the connection when one
// ends, and Close does that.
func (s *socket) Read() ([]byte, error) {
	_, frame, err := s.conn.Read(context.Background())
	return frame, err
}

func (s *socket) Write(frame []byte) error {
	return s.conn.Write(context.Background(), websocket.MessageText, frame)
}

// Together sends the frames that write writes in as few system calls as possible.
func (s *socket) Together(write func() error) error {
	s.raw.cork()
	defer s.raw.uncork()
	return write()
}

// Close says goodbye, without waiting long for a client that does not read.
func (s *socket) Close() error {
	const patience = 250 * time.Millisecond
	_ = s.raw.SetDeadline(time.Now().Add(patience))
	_ = s.conn.Close(websocket.StatusGoingAway, "")
	return s.conn.CloseNow()
}

// corkedConn gathers writes while it is corked. The library flushes after each
// message, which would cost a system call for each event of an unbatched client.
type corkedConn struct {
	net.Conn
	mu      sync.Mutex // guards the fields below
	corks   int
	pending []byte
}

const corkBytes = 64 << 10

func (c *corkedConn) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.corks > 0 && len(c.pending)+len(data) <= corkBytes {
		c.pending = append(c.pending, data...)
		return len(data), nil
	}
	if err := c.flush(); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

func (c *corkedConn) cork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.corks++
}

func (c *corkedConn) uncork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.corks--
	// A connection that failed here fails its next read too.
	_ = c.flush()
}

func (c *corkedConn) flush() (err error) {
	if len(c.pending) > 0 {
		_, err = c.Conn.Write(c.pending)
		c.pending = c.pending[:0]
	}
	return err
}

// corkingWriter hands the library a corkedConn when it takes over the connection.
type corkingWriter struct {
	http.ResponseWriter
	conn *corkedConn
}

func (w corkingWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	w.conn.Conn = conn
	return w.conn, bufio.NewReadWriter(buffers.Reader, bufio.NewWriter(w.conn)), buffers.Flush()
}
