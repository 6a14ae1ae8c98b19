package gateway

import (
	"context"
	"path/filepath"
	"time"
	"unicode/utf8"

	"turnlog/domain"
)

var historyMethods = map[string]method{
	"ui/session.delete": call(func(c *client, p ofSession) (any, error) {
		// An erasure that has begun finishes, whether or not the client stays.
		return flag("deleted", true), c.History.Delete(context.WithoutCancel(c.ctx), p.SessionID)
	}),
	"ui/history.delete": call(func(c *client, p domain.DeleteRequest) (any, error) {
		deleted, err := c.History.DeleteMany(c.ctx, p, c.progress())
		return map[string]int{"deleted": deleted}, err
	}),
	"ui/session.export": call(func(c *client, p struct {
		ofSession
		Format string `json:"format"`
	}) (any, error) {
		out := &exportWriter{client: c, sessionID: p.SessionID}
		if err := c.History.Export(c.ctx, p.SessionID, p.Format, out); err != nil {
			return nil, err
		}
		err := out.send(len(out.pending))
		return map[string]int64{"bytes": out.sent}, err
	}),
	"ui/history.import": call(func(c *client, p struct {
		domain.ImportRequest
		Env map[string]string `json:"env"`
	}) (any, error) {
		return c.History.Import(c.ctx, p.ImportRequest, p.Env, c.progress())
	}),
	"ui/history.rebuild": call(func(c *client, _ none) (any, error) {
		events, err := c.Views.Rebuild(c.ctx, c.progress())
		return map[string]int64{"events": events}, err
	}),
	"ui/history.verify": call(func(c *client, _ none) (any, error) { return c.History.Verify(c.ctx, c.progress()) }),
	"ui/history.backup": call(func(c *client, p struct {
		Path string `json:"path"`
	}) (any, error) {
		if !filepath.IsAbs(p.Path) {
			return nil, domain.Errorf(domain.InvalidParams, "the backup's `path` must be absolute")
		}
		return p, c.Log.Backup(c.ctx, p.Path)
	}),
}

// progress returns a reporter for one job, which sends ten reports a second at most, and the last.
func (c *client) progress() func(domain.Progress) {
	const every = 100 * time.Millisecond
	var last time.Time
	return func(progress domain.Progress) {
		c.mu.Lock()
		due := time.Since(last) >= every || progress.Done == progress.Total
		if due {
			last = time.Now()
		}
		c.mu.Unlock()
		if due {
			c.notify("ui/history.progress", progress)
		}
	}
}

// exportWriter sends an export as notifications, cut between characters.
type exportWriter struct {
	client    *client
	sessionID string
	pending   []byte
	sent      int64
}

func (w *exportWriter) Write(text []byte) (int, error) {
	const pieceBytes = 256 << 10
	w.pending = append(w.pending, text...)
	for len(w.pending) > pieceBytes {
		end := pieceBytes
		for end > pieceBytes-utf8.UTFMax && !utf8.RuneStart(w.pending[end]) {
			end--
		}
		if err := w.send(end); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}

func (w *exportWriter) send(size int) error {
	text := string(w.pending[:size])
	w.pending, w.sent = w.pending[size:], w.sent+int64(size)
	return w.client.peer.Notify("ui/session.exported", map[string]string{"sessionId": w.sessionID, "text": text})
}
