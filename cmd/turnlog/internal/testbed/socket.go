package testbed

import (
	"context"
	"encoding/json/v2"
	"net/http"

	"nhooyr.io/websocket"

	"turnlog/agents/fixture"
)

// Raw is a WebSocket with no subprotocol, on which a test writes its own frames.
// Nothing is read until the test asks.
type Raw struct {
	bed  *Bed
	conn *websocket.Conn
}

// Raw connects to the running server with the token.
func (b *Bed) Raw() *Raw {
	b.T.Helper()
	raw, status := b.Upgrade(http.Header{"Authorization": {"Bearer " + b.Token}})
	if raw == nil {
		b.T.Fatalf("the server refused a WebSocket with status %d", status)
	}
	return raw
}

// Upgrade asks for a WebSocket with these headers. It returns nil if that is refused.
func (b *Bed) Upgrade(header http.Header, subprotocols ...string) (raw *Raw, status int) {
	b.T.Helper()
	conn, response, err := websocket.Dial(b.T.Context(), "ws://"+b.Address+"/acp", &websocket.DialOptions{HTTPHeader: header, Subprotocols: subprotocols})
	if response == nil {
		b.T.Fatal(err)
	}
	if err == nil {
		conn.SetReadLimit(-1)
		raw = &Raw{b, conn}
		b.T.Cleanup(raw.Close)
	}
	return raw, response.StatusCode
}

// Close drops the connection.
func (r *Raw) Close() { _ = r.conn.CloseNow() }

// Write sends one text frame.
func (r *Raw) Write(frame string) {
	r.bed.T.Helper()
	r.bed.Must(r.conn.Write(r.bed.T.Context(), websocket.MessageText, []byte(frame)))
}

// Request sends a request without waiting for its response.
func (r *Raw) Request(id any, method string, params any) {
	r.bed.T.Helper()
	frame, err := json.Marshal(Params{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	r.bed.Must(err)
	r.Write(string(frame))
}

// Read returns the next frame, which must be strictly valid JSON.
func (r *Raw) Read() (message fixture.Message) {
	r.bed.T.Helper()
	ctx, cancel := context.WithTimeout(r.bed.T.Context(), Patience)
	defer cancel()
	_, frame, err := r.conn.Read(ctx)
	r.bed.Must(err)
	r.bed.Must(json.Unmarshal(frame, &message))
	return message
}
