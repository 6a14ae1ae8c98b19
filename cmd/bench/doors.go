package main

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"turnlog/agents/fixture"
)

// listPage is how many sessions each door lists. The bridge has no other size.
const listPage = 100

// door is one of turnlog's interfaces, open on a folder.
type door interface {
	create(agent string) (sessionID string)
	// turn has the agent play steps, and open reads a whole session. Both return the marks delivered.
	turn(sessionID string, steps ...fixture.Step) int
	open(sessionID string) int
	// list returns the length of the first page of sessions.
	list() int
	close()
}

var doors = []struct {
	name string
	on   func(*folder) door
}{
	{"socket", func(f *folder) door { return f.dial(nil) }},
	{"cli", func(f *folder) door { return terminal{f} }},
	{"editor", func(f *folder) door { return f.startEditor() }},
}

// terminal runs a command for each job, with its output in a pipe.
type terminal struct{ f *folder }

// create goes by the socket, since no command makes a session without a turn.
func (t terminal) create(agent string) string {
	sessionID := t.f.control.create(agent)
	t.f.control.unfollow(sessionID)
	return sessionID
}

func (t terminal) turn(sessionID string, steps ...fixture.Step) int {
	return t.marks(fixture.Prompt(steps...), "run", "--session", sessionID, "--approve", "all")
}

func (t terminal) open(sessionID string) int { return t.marks("", "show", sessionID) }

// marks counts a call once, though its title is printed again when it ends.
func (t terminal) marks(input string, args ...string) int {
	all, again := &tally{}, &tally{before: "✓ "}
	out := io.MultiWriter(all, again)
	cmd := t.f.command(nil, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), out, out
	t.f.charge(t.f.finish(cmd).usage)
	return all.take() - again.take()
}

func (t terminal) output(args ...string) []byte {
	var out bytes.Buffer
	t.f.cli(&out, args...)
	return out.Bytes()
}

func (t terminal) list() int {
	return bytes.Count(t.output("sessions", "--limit", strconv.Itoa(listPage)), []byte("\n"))
}

func (terminal) close() {}

// editor speaks ACP to `turnlog acp`, one call at a time, and allows all that it is asked.
type editor struct {
	f      *folder
	pid    int
	in     io.WriteCloser
	out    *bufio.Scanner
	exited <-chan struct{}
	seen   tally
}

func (f *folder) startEditor() *editor {
	cmd := f.command(nil, "acp", "--agent", mainAgent)
	in, err := cmd.StdinPipe()
	f.check(err)
	out, err := cmd.StdoutPipe()
	f.check(err)
	e := &editor{f: f, in: in, out: bufio.NewScanner(out), exited: f.launch(cmd), pid: cmd.Process.Pid}
	const longestFrame = 1 << 30
	e.out.Buffer(make([]byte, 64<<10), longestFrame)
	f.mu.Lock()
	f.bridges = append(f.bridges, e.pid)
	f.mu.Unlock()
	e.call("initialize", object{"protocolVersion": 1, "clientCapabilities": object{}}, new(any))
	return e
}

func (e *editor) send(frame object) {
	frame["jsonrpc"] = "2.0"
	_, err := io.WriteString(e.in, line(frame))
	e.f.check(err)
}

func (e *editor) call(method string, params, result any) {
	e.send(object{"id": 1, "method": method, "params": params})
	for e.out.Scan() {
		text := e.out.Bytes()
		// Decoding every update would measure this program.
		if bytes.Contains(text[:min(len(text), 64)], []byte(`"session/update"`)) {
			_, _ = e.seen.Write(text)
			continue
		}
		var frame struct {
			ID, Result, Error jsontext.Value
			Method            string
		}
		e.f.check(json.Unmarshal(text, &frame, json.MatchCaseInsensitiveNames(true)))
		switch {
		case frame.Error != nil:
			e.f.check(fmt.Errorf("%s: %s", method, frame.Error))
		case frame.Method == "session/request_permission":
			e.send(object{"id": frame.ID, "result": object{"outcome": object{"outcome": "selected", "optionId": "allow"}}})
		case frame.Method == "":
			e.f.check(json.Unmarshal(frame.Result, result))
			return
		}
	}
	e.f.check(fmt.Errorf("the bridge left during %s (%v)", method, e.out.Err()))
}

// create ignores the agent, which is fixed when the bridge starts.
func (e *editor) create(string) string {
	var created struct {
		SessionID string `json:"sessionId"`
	}
	e.call("session/new", object{"cwd": e.f.home, "mcpServers": []any{}}, &created)
	return created.SessionID
}

func (e *editor) turn(sessionID string, steps ...fixture.Step) int {
	e.call("session/prompt", object{"sessionId": sessionID, "prompt": []object{textBlock(fixture.Prompt(steps...))}}, new(any))
	return e.seen.take()
}

func (e *editor) open(sessionID string) int {
	e.call("session/load", object{"sessionId": sessionID, "cwd": e.f.home, "mcpServers": []any{}}, new(any))
	return e.seen.take()
}

func (e *editor) list() int {
	var page struct {
		Sessions []jsontext.Value `json:"sessions"`
	}
	e.call("session/list", object{}, &page)
	return len(page.Sessions)
}

func (e *editor) close() {
	e.f.charge(usageOf(e.pid))
	e.f.mu.Lock()
	e.f.bridges = slices.DeleteFunc(e.f.bridges, func(pid int) bool { return pid == e.pid })
	e.f.mu.Unlock()
	e.f.check(e.in.Close())
	e.f.await(e.exited)
}

// line encodes one of this program's own values, which cannot fail.
func line(value any) string {
	text, _ := json.Marshal(value, json.Deterministic(true))
	return string(text) + "\n"
}
