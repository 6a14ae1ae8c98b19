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
	"strings"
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
	// begun holds, by stream and field, the start of a secret with which the
	// last traced string ended. Only the reader uses it.
	begun map[[2]string]string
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
		text = namedValue.ReplaceAllString(text, `$1"`+domain.Redacted+`"`)
	} else if w.agent.secrets.configured.Load() != nil {
		text = w.cutPieces(text)
	}
	line := traceLine{At: domain.TimeOf(time.Now()), Profile: w.agent.plan.profile.ID, PID: w.pid, Direction: direction, Message: jsontext.Value(text)}
	if !line.Message.IsValid(domain.Lenient) {
		line.Message, line.Text = nil, text
	}
	t.write(line)
}

var (
	// stringField matches a name, its string, and the end of that with any closing code fence.
	stringField = regexp.MustCompile(`("\w+"\s*:\s*")((?:[^"\\]|\\.)*?)((?:\\n\x60+(?:\\n)?)?")`)
	streamField = regexp.MustCompile(`"(?:sessionId|sessionUpdate|toolCallId)"\s*:\s*"[^"]*"`)
)

// cutPieces cuts out a secret that comes spread over frames, but for its first
// few characters. A trace holds nothing back, so a piece goes on suspicion.
func (w *wire) cutPieces(frame string) string {
	stream, secrets := strings.Join(streamField.FindAllString(frame, -1), ""), &w.agent.secrets
	return stringField.ReplaceAllStringFunc(frame, func(field string) string {
		parts := stringField.FindStringSubmatch(field)
		key, text := [2]string{stream, parts[1]}, parts[2]
		before := w.begun[key]
		start := secrets.unfinished(before + text)
		if w.begun[key] = start; start == "" {
			delete(w.begun, key)
		}
		from, to := secrets.continued(before, text), len(text)
		if len(start) >= tellingStart {
			to -= min(len(start), len(text))
		}
		kept := text[from:max(from, to)]
		if from > 0 {
			kept = domain.Redacted + kept
		}
		if to < len(text) {
			kept += domain.Redacted
		}
		return parts[1] + kept + parts[3]
	})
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
