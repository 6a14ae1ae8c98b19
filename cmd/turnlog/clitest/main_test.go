//go:build unix

package clitest

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type (
	step   = fixture.Step
	object = fixture.Object
)

// shell runs commands on a bed whose background servers take a free port.
type shell struct{ *testbed.Bed }

func newShell(t *testing.T) shell {
	t.Parallel()
	s := shell{testbed.New(t)}
	s.Write("data/config.json", `{"listen": "127.0.0.1:0"}`)
	t.Cleanup(func() { _ = s.Command("stop").Run() })
	return s
}

// served is newShell with a server, and a default agent named "fx".
func served(t *testing.T, script fixture.Script) (shell, *testbed.Client, *testbed.Agent) {
	t.Parallel()
	s := shell{testbed.Start(t)}
	c, agent := s.Dial(), s.Agent(script)
	agent.Profile.Name = "fx"
	return s, c, c.Add(agent)
}

func (s shell) addAgent(name string, script fixture.Script) *testbed.Agent {
	agent := s.Agent(script)
	s.ok(append([]string{"agents", "add", name, "--", agent.Profile.Cmd}, agent.Profile.Args...)...)
	return agent
}

// output gathers a stream while it is being written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// job is a command that has been started. On a terminal, stdout holds the whole screen.
type job struct {
	shell
	cmd            *exec.Cmd
	stdout, stderr output
	terminal       *os.File
	drained        chan struct{}
}

func (s shell) start(cmd *exec.Cmd) *job {
	j := &job{shell: s, cmd: cmd}
	if cmd.Stderr = &j.stderr; cmd.Stdout == nil {
		cmd.Stdout = &j.stdout
	}
	s.Must(cmd.Start())
	s.T.Cleanup(func() { _ = cmd.Process.Kill() })
	return j
}

func (s shell) onTerminal(cmd *exec.Cmd) *job {
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 120})
	s.Must(err)
	j := &job{shell: s, cmd: cmd, terminal: terminal, drained: make(chan struct{})}
	go func() {
		defer close(j.drained)
		_, _ = terminal.WriteTo(&j.stdout)
	}()
	s.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = terminal.Close()
		if s.T.Failed() {
			s.T.Logf("the screen of %v:\n%s", cmd.Args[1:], &j.stdout)
		}
	})
	return j
}

func (j *job) await(text string) *job {
	j.T.Helper()
	j.Eventually(text, func() bool { return strings.Contains(j.stdout.String(), text) })
	return j
}

func (j *job) press(keys string) *job {
	_, err := j.terminal.WriteString(keys)
	j.Must(err)
	return j
}

// exits waits for this exit status, and returns stdout.
func (j *job) exits(status int) string {
	j.T.Helper()
	giveUp := time.AfterFunc(testbed.Patience, func() { _ = j.cmd.Process.Kill() })
	defer giveUp.Stop()
	if _ = j.cmd.Wait(); j.drained != nil {
		<-j.drained
	}
	if j.cmd.ProcessState.ExitCode() != status {
		j.T.Fatalf("%q ended with %v, want status %d\nstdout: %s\nstderr: %s", j.cmd.Args[1:], j.cmd.ProcessState, status, &j.stdout, &j.stderr)
	}
	return j.stdout.String()
}

func (s shell) ok(args ...string) string {
	s.T.Helper()
	return s.start(s.Command(args...)).exits(0)
}

// fails expects a status and a cause, and returns stderr.
func (s shell) fails(status int, cause string, args ...string) string {
	s.T.Helper()
	j := s.start(s.Command(args...))
	j.exits(status)
	s.has(j.stderr.String(), cause)
	return j.stderr.String()
}

// with returns a command that has more variables.
func with(cmd *exec.Cmd, variables ...string) *exec.Cmd {
	cmd.Env = append(cmd.Environ(), variables...)
	return cmd
}

func (s shell) json[T any](args ...string) (value T) {
	s.T.Helper()
	s.Must(json.Unmarshal([]byte(s.ok(append(args, "--json")...)), &value))
	return value
}

func (s shell) sessions() []domain.Summary { return s.json[[]domain.Summary]("sessions") }

func (s shell) has(text string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.T.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s shell) lacks(text string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.T.Errorf("%q should not be in:\n%q", part, text)
		}
	}
}

func (s shell) equal[T comparable](got, want T) {
	s.T.Helper()
	if got != want {
		s.T.Errorf("got %#v, want %#v", got, want)
	}
}

// asks is a permission request for a call of a kind.
func asks(id, kind string, input object) step {
	return step{Permission: id, Params: object{"toolCall": object{"toolCallId": id, "title": "Call " + id, "kind": kind, "rawInput": input}}}
}
