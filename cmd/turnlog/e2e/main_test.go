package e2e

import (
	"bytes"
	"encoding/json/v2"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type (
	object = map[string]any
	step   = fixture.Step
	script = fixture.Script
	on     = map[string][]step
)

// start runs the test in parallel with a server of its own.
func start(t *testing.T, flags ...string) (*testbed.Bed, *testbed.Client) {
	t.Helper()
	t.Parallel()
	bed := testbed.Start(t, flags...)
	return bed, bed.Dial()
}

// open starts a session with a new fixture agent.
func open(c *testbed.Client, s script) (sessionID string, agent *testbed.Agent) {
	agent = c.Fixture(s)
	return c.Create(agent), agent
}

func session(id string) object { return object{"sessionId": id} }

func profile(agent *testbed.Agent) object { return object{"profileId": agent.Profile.ID} }

// with returns fields plus more names and values.
func with(fields object, more ...any) object {
	for pair := range slices.Chunk(more, 2) {
		fields[pair[0].(string)] = pair[1]
	}
	return fields
}

func update(kind string, fields ...any) step {
	return step{Update: with(object{"sessionUpdate": kind}, fields...)}
}

func announce(id string, fields ...any) step {
	return update("tool_call", append([]any{"toolCallId", id, "title", "Tool"}, fields...)...)
}

func revise(id string, fields ...any) step {
	return update("tool_call_update", append([]any{"toolCallId", id}, fields...)...)
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

func output(text string) []object { return []object{{"type": "content", "content": textBlock(text)}} }

func fails(code int, message string) []step {
	return []step{{Error: &fixture.Error{Code: code, Message: message}}}
}

// can is a handshake with only these capabilities.
func can(capabilities object) object { return object{"agentCapabilities": capabilities} }

// hang begins a turn that lasts until it is cancelled, and waits until the agent is in it.
func hang(c *testbed.Client, id string, first ...step) *testbed.Turn {
	return beginUntil(c, id, first, step{Hang: true})
}

// beginUntil begins a turn, and returns once the client has seen all of the first steps.
func beginUntil(c *testbed.Client, id string, first []step, rest ...step) *testbed.Turn {
	thoughts := len(c.Events(id).Text(domain.Thought))
	turn := c.Begin(id, slices.Concat(first, []step{{Thought: "…"}}, rest)...)
	c.Until(id, func(events testbed.Events) bool { return len(events.Text(domain.Thought)) > thoughts })
	return turn
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.2000s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s holds %q: %.2000s", what, part, text)
		}
	}
}

func asJSON(value any) string {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(text)
}

// methods lists the methods that an agent was sent, oldest first.
func methods(agent *testbed.Agent) string {
	var names []string
	for _, message := range agent.Record().Messages() {
		if message.Method != "" {
			names = append(names, strings.TrimPrefix(message.Method, "session/"))
		}
	}
	return strings.Join(names, " ")
}

// filesHolding returns the files under a folder that hold a text.
func filesHolding(bed *testbed.Bed, folder, text string) (names []string) {
	bed.Must(fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(filepath.Join(folder, name)); bytes.Contains(data, []byte(text)) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// agentKit returns a path in the kit of real agents, which lies beside the repository.
func agentKit(t *testing.T, name string) string {
	t.Helper()
	path := testbed.Repo("../shared/real-agents", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the kit of real agents is absent: %v", err)
	}
	return path
}

func currentValue(options []domain.ConfigOption, category string) any {
	for _, option := range options {
		if option.Category == category {
			return option.CurrentValue
		}
	}
	return nil
}
