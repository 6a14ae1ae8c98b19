package agents

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// wire is an agent's stdio, with secrets cut out of what comes in, and its nesting bounded.
type wire struct {
	*jsonrpc.Lines
	agent *agent
	pid   int
}

func (w *wire) Read() ([]byte, error) {
	frame, err := w.Lines.Read()
	if err != nil {
		return nil, err
	}
	if !w.agent.heard.Load() {
		w.agent.heard.Store(true)
	}
	frame = w.agent.secrets.respell(frame)
	w.trace("in", frame)
	frame, _ = domain.Shallow(w.agent.secrets.frame(frame))
	return frame, nil
}

func (w *wire) Write(frame []byte) error {
	w.trace("out", frame)
	return w.Lines.Write(frame)
}

// namedValue matches an MCP server's variable or header as turnlog sends it.
var namedValue = regexp.MustCompile(`(\{"name":"(?:[^"\\]|\\.)*","value":)"(?:[^"\\]|\\.)*"`)

func (w *wire) trace(direction string, frame []byte) {
	t := w.agent.host.tracer
	if !t.on {
		return
	}
	text := w.agent.secrets.text(string(frame))
	if direction == "out" {
		text = namedValue.ReplaceAllString(text, `$1"`+redacted+`"`)
	}
	line := traceLine{At: domain.TimeOf(time.Now()), Profile: w.agent.plan.profile.ID, PID: w.pid, Direction: direction, Message: jsontext.Value(text)}
	if !line.Message.IsValid(domain.Lenient) {
		line.Message, line.Text = nil, text
	}
	t.write(line)
}

type traceLine struct {
	At        domain.Time    `json:"at"`
	Profile   string         `json:"profile"`
	PID       int            `json:"pid"`
	Direction string         `json:"dir"`
	Message   jsontext.Value `json:"msg,omitzero"`
	Text      string         `json:"text,omitzero"`
}

// tracer writes agents' raw frames to one file.
type tracer struct {
	path string
	on   bool

	mu     sync.Mutex // guards the fields below
	file   *os.File
	warned bool
	// deleted holds, as JSON, the agents' ids for sessions that were deleted.
	deleted [][]byte
}

func (t *tracer) write(line traceLine) {
	data, err := json.Marshal(line, domain.Lenient)
	t.mu.Lock()
	defer t.mu.Unlock()
	if slices.ContainsFunc(t.deleted, func(id []byte) bool { return bytes.Contains(data, id) }) {
		return
	}
	if err == nil && t.file == nil {
		t.file, err = os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	if err == nil {
		_, err = t.file.Write(append(data, '\n'))
	}
	if err != nil && !t.warned {
		t.warned = true
		slog.Warn("cannot write the trace", "error", err)
	}
}

// purge removes the trace, which mixes all sessions' text, whether or not
// tracing is on. It leaves out what an agent still says of the deleted session.
func (t *tracer) purge(acpSessionID string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.on && acpSessionID != "" {
		id, _ := jsontext.AppendQuote(nil, acpSessionID)
		t.deleted = append(t.deleted, id)
	}
	t.closeFile()
	if err := os.Remove(t.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (t *tracer) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closeFile()
}

func (t *tracer) closeFile() {
	if t.file != nil {
		_ = t.file.Close() // Each write has reported its own failure.
		t.file = nil
	}
}
