package main

import (
	"context"
	"encoding/json/jsontext"
	"errors"

	"github.com/spf13/cobra"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// cursor is the last event that a command has had of a session, from which it
// can go on with another server.
type cursor struct {
	sessionID string
	seq       int64
	at        domain.Time
	// handlers are for every connection, since they move the cursor.
	handlers client.Handlers
}

func newCursor(handlers client.Handlers) *cursor {
	k := &cursor{handlers: handlers}
	k.handlers.Events = func(id string, records []domain.Record) {
		if n := len(records); n > 0 {
			k.seq, k.at = records[n-1].Seq, records[n-1].At
		}
		handlers.Events(id, records)
	}
	return k
}

const awaitingServer = "The server has stopped. Waiting for the next one; Ctrl-C leaves."

// follow has the handlers get the events after the cursor, until the connection ends.
func (k *cursor) follow(ctx context.Context, c *client.Client) error {
	request := params{"sessionId": k.sessionID, "lastSeq": k.seq}
	if k.at != 0 {
		request["lastAt"] = k.at
	}
	err := c.CallThen(ctx, "ui/session.replay", request, func(result jsontext.Value) error {
		var page client.Replayed
		if err := jsonrpc.Into(&page)(result); err != nil {
			return err
		}
		if page.Gap {
			return errors.New("the log was replaced, and lacks some of what is shown above; run the command again to see what it holds")
		}
		k.handlers.Events(k.sessionID, page.Events)
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case <-c.Done():
		return client.ErrDisconnected
	case <-ctx.Done():
		return ctx.Err()
	}
}

// outlast goes on following with each next server, once a connection has ended.
// changed gets nil when a wait begins, and then the new connection.
func (k *cursor) outlast(ctx context.Context, cmd *cobra.Command, changed func(*client.Client)) error {
	folder, err := folderOf(cmd)
	for again := err == nil; again; again = errors.Is(err, client.ErrDisconnected) {
		changed(nil)
		var c *client.Client
		if c, err = folder.Await(ctx, k.handlers); err == nil {
			changed(c)
			err = k.follow(ctx, c)
			c.Close()
		}
	}
	return err
}
