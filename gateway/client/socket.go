package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"nhooyr.io/websocket"
)

type socket struct{ conn *websocket.Conn }

// Dial connects to the server at an address such as 127.0.0.1:3847.
func Dial(ctx context.Context, address, token string, handlers Handlers) (*Client, error) {
	// The token must not travel through a proxy that the environment names.
	direct := &http.Transport{DisableKeepAlives: true}
	conn, response, err := websocket.Dial(ctx, "ws://"+address+"/acp", &websocket.DialOptions{
		HTTPClient: &http.Client{Transport: direct}, Subprotocols: []string{"turnlog.v1"},
		HTTPHeader: http.Header{"Authorization": {"Bearer " + token}},
	})
	if response != nil && response.StatusCode == http.StatusUnauthorized {
		return nil, fmt.Errorf("the server at %s refused the token; restart it if the token was changed", address)
	}
	if response != nil && response.StatusCode == http.StatusServiceUnavailable {
		// The library keeps the first kilobyte of a refusal.
		reason, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("the server at %s refused the connection: %q", address, bytes.TrimSpace(reason))
	}
	if err != nil {
		return nil, fmt.Errorf("connect to the server at %s: %w", address, err)
	}
	// A whole snapshot has no bound on its size.
	conn.SetReadLimit(-1)
	return New(socket{conn}, handlers), nil
}

func (s socket) Read() ([]byte, error) {
	_, frame, err := s.conn.Read(context.Background())
	return frame, err
}

func (s socket) Write(frame []byte) error {
	return s.conn.Write(context.Background(), websocket.MessageText, frame)
}

func (s socket) Close() error { return s.conn.CloseNow() }
