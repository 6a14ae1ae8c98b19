package acptest

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type (
	object = map[string]any
	step   = fixture.Step
	frame  = fixture.Message
)

// What two editors advertise.
const (
	plain   = `{}`
	capable = `{"session":{"compaction":{},"notices":{},"configOptions":{"boolean":{}}},"plan":{},"subagents":{},
		"auth":{"terminal":true},"elicitation":{"form":{},"url":{}},"_meta":{"terminal_output":true}}`
)

// rig is a server, a client that stands for the panel, and an agent.
type rig struct {
	*testbed.Bed
	panel *testbed.Client
	agent *testbed.Agent
}

func newRig(t testing.TB, script fixture.Script, flags ...string) *rig {
	t.Helper()
	bed := testbed.Start(t, flags...)
	panel := bed.Dial()
	return &rig{bed, panel, panel.Fixture(script)}
}

// editor is a client of `turnlog acp` that keeps every frame.
type editor struct {
	*testbed.Bed
	process *exec.Cmd
	in      io.WriteCloser
	stderr  bytes.Buffer
	ended   chan struct{}
	// methods holds the method of each request; its id is its index plus 1.
	methods []string
	hello   object
	taken   map[string]int

	mu      sync.Mutex // guards frames; holding it stops the editor from reading
	frames  []frame
	arrived chan struct{}
}

// editor starts a bridge to the rig's agent, and initializes it.
func (r *rig) editor(capabilities string) *editor {
	r.T.Helper()
	return launch(r.Bed, "--agent", r.agent.Profile.Name).initialize(capabilities)
}

func launch(bed *testbed.Bed, flags ...string) *editor {
	bed.T.Helper()
	e := &editor{Bed: bed, process: bed.Command(append([]string{"acp"}, flags...)...), ended: make(chan struct{}), arrived: make(chan struct{}, 1), taken: map[string]int{}}
	e.process.Env, e.process.Stderr = append(slices.Clone(bed.Env), "FROM_EDITOR=yes"), &e.stderr
	in, inErr := e.process.StdinPipe()
	out, outErr := e.process.StdoutPipe()
	bed.Must(errors.Join(inErr, outErr, e.process.Start()))
	e.in = in
	go e.read(bufio.NewReader(out))
	bed.T.Cleanup(func() {
		e.quit()
		checkFrames(bed.T, e.frames, func(id jsontext.Value) string { return e.methodOf(id) })
	})
	return e
}

func (e *editor) methodOf(id jsontext.Value) string {
	if n := as[int](id); n > 0 && n <= len(e.methods) {
		return e.methods[n-1]
	}
	return ""
}

func (e *editor) read(out *bufio.Reader) {
	defer close(e.ended)
	for {
		line, err := out.ReadBytes('\n')
		if err != nil {
			return
		}
		var f frame
		if json.Unmarshal(line, &f) != nil || f.JSONRPC != "2.0" {
			e.T.Errorf("stdout holds a line that is not protocol: %.300q", line)
		}
		e.mu.Lock()
		e.frames = append(e.frames, f)
		e.mu.Unlock()
		select {
		case e.arrived <- struct{}{}:
		default:
		}
	}
}

// quit closes the bridge's input, which must make it exit cleanly.
func (e *editor) quit() {
	if e.process.ProcessState != nil {
		return
	}
	_ = e.in.Close()
	defer time.AfterFunc(testbed.Patience, func() { _ = e.process.Process.Kill() }).Stop()
	<-e.ended
	if err := e.process.Wait(); err != nil {
		e.T.Errorf("the bridge ended with %v:\n%s", err, &e.stderr)
	}
}

// checkFrames validates all but updates of the kinds that these tests invent.
func checkFrames(t testing.TB, frames []frame, methodOf func(id jsontext.Value) string) {
	t.Helper()
	const mostChecked = 2000
	for _, f := range frames[:min(len(frames), mostChecked)] {
		if kind, _ := updateIn(f)["sessionUpdate"].(string); strings.HasPrefix(kind, "future_") {
			continue
		}
		if err := testbed.CheckFromAgent(f, methodOf(f.ID)); errors.Is(err, fs.ErrNotExist) {
			t.Log("frames are not validated, since ACP's schema is not installed; run `npm ci` in gateway/panel")
			return
		} else if err != nil {
			t.Errorf("the frame %.600s does not fit ACP: %.600v", text(f), err)
		}
	}
}

func (e *editor) initialize(capabilities string) *editor {
	e.T.Helper()
	e.hello = e.call("initialize", object{"protocolVersion": 1, "clientCapabilities": jsontext.Value(capabilities)})
	return e
}

func (e *editor) write(message object) {
	e.T.Helper()
	message["jsonrpc"] = "2.0"
	_, err := io.WriteString(e.in, text(message)+"\n")
	e.Must(err)
}

func (e *editor) send(method string, params any) (id int) {
	e.methods = append(e.methods, method)
	e.write(object{"id": len(e.methods), "method": method, "params": params})
	return len(e.methods)
}

func (e *editor) notify(method string, params any) {
	e.write(object{"method": method, "params": params})
}

func (e *editor) reply(request frame, result any) {
	e.write(object{"id": request.ID, "result": result})
}

func (e *editor) choose(request frame, optionID string) {
	e.reply(request, object{"outcome": object{"outcome": "selected", "optionId": optionID}})
}

func (e *editor) all() []frame {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.frames
}

// await returns the first frame from an index on that fits, and its index.
func (e *editor) await(what string, from int, fits func(frame) bool) (frame, int) {
	e.T.Helper()
	for patience := time.After(testbed.Patience); ; {
		frames := e.all()
		for ; from < len(frames); from++ {
			if fits(frames[from]) {
				return frames[from], from
			}
		}
		select {
		case <-e.arrived:
		case <-patience:
			e.T.Fatalf("gave up waiting for %s; the last frames:\n%.3000s", what, text(frames[max(0, len(frames)-8):]))
		}
	}
}

func (e *editor) response(id int) (frame, int) {
	e.T.Helper()
	return e.await("the answer to "+e.methods[id-1], 0, func(f frame) bool { return f.Method == "" && as[int](f.ID) == id })
}

func (e *editor) result(id int) object {
	e.T.Helper()
	f, _ := e.response(id)
	if f.Error != nil {
		e.T.Fatalf("%s failed: %s", e.methods[id-1], f.Error)
	}
	return as[object](f.Result)
}

func (e *editor) call(method string, params any) object {
	e.T.Helper()
	return e.result(e.send(method, params))
}

// fails waits for an error with this code, whose message holds the words.
func (e *editor) fails(id, code int, words string) fixture.Error {
	e.T.Helper()
	f, _ := e.response(id)
	failure := as[fixture.Error](f.Error)
	if failure.Code != code || !strings.Contains(failure.Message, words) {
		e.T.Errorf("%s gave %s; want the code %d and %q", e.methods[id-1], text(f), code, words)
	}
	return failure
}

// next returns the oldest request or notification of a method that it has not returned before.
func (e *editor) next(method string) frame {
	e.T.Helper()
	f, i := e.await(method, e.taken[method], func(f frame) bool { return f.Method == method })
	e.taken[method] = i + 1
	return f
}

// sees waits for an update whose JSON holds the words.
func (e *editor) sees(words string) object {
	e.T.Helper()
	f, _ := e.await("an update with "+words, 0, func(f frame) bool { return f.Method == "session/update" && strings.Contains(string(f.Params), words) })
	return updateIn(f)
}

func (e *editor) at(sessionID string) object {
	return object{"sessionId": sessionID, "cwd": e.Work, "mcpServers": []any{}}
}

func (e *editor) newSession() string {
	e.T.Helper()
	return e.call("session/new", object{"cwd": e.Work, "mcpServers": []any{}})["sessionId"].(string)
}

func (e *editor) say(sessionID, prompt string) (id int) {
	return e.send("session/prompt", object{"sessionId": sessionID, "prompt": []any{textBlock(prompt)}})
}

func (e *editor) begin(sessionID string, steps ...step) (id int) {
	return e.say(sessionID, fixture.Prompt(steps...))
}

// run returns the updates of a turn that must end with end_turn.
func (e *editor) run(sessionID string, steps ...step) []object {
	e.T.Helper()
	from := len(e.all())
	return e.ends(e.begin(sessionID, steps...), "end_turn", from)
}

// ends waits for a stop reason, and returns the updates between a frame's index and that.
func (e *editor) ends(id int, stopReason string, from int) []object {
	e.T.Helper()
	same(e.T, "the stop reason", e.result(id)["stopReason"], text(stopReason))
	_, end := e.response(id)
	return updatesIn(e.all()[from:end])
}

func updateIn(f frame) object {
	if f.Method != "session/update" {
		return nil
	}
	return as[struct {
		Update object `json:"update"`
	}](f.Params).Update
}

func updatesIn(frames []frame) (updates []object) {
	for _, f := range frames {
		if update := updateIn(f); update != nil {
			updates = append(updates, update)
		}
	}
	return updates
}

// spoken joins the text of one kind of chunk.
func spoken(updates []object, kind string) string {
	var all strings.Builder
	for _, update := range updates {
		if update["sessionUpdate"] == kind+"_chunk" {
			part, _ := update["content"].(object)["text"].(string)
			all.WriteString(part)
		}
	}
	return all.String()
}

func textBlock(words string) object { return object{"type": "text", "text": words} }

// sends makes the steps that send these updates.
func sends(updates ...string) (steps []step) {
	for _, update := range updates {
		steps = append(steps, step{Update: jsontext.Value(update)})
	}
	return steps
}

func as[T any](value jsontext.Value) (decoded T) {
	_ = json.Unmarshal(value, &decoded)
	return decoded
}

func text(value any) string {
	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

// same compares a value with JSON.
func same(t testing.TB, what string, got any, want string) {
	t.Helper()
	if !jsontext.Value(want).IsValid() {
		t.Fatalf("the test's own JSON is broken: %s", want)
	}
	if diff := cmp.Diff(as[any]([]byte(want)), as[any]([]byte(text(got)))); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func holds(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from %.2000q", part, got)
		}
	}
}
