//go:build unix

package clitest

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/gateway/daemon"
)

type status struct {
	Running bool   `json:"running"`
	PID     int    `json:"pid"`
	URL     string `json:"url"`
}

func (s shell) status() status { return s.json[status]("status") }

// stored returns the content of every file in the data folder.
func (s shell) stored() string {
	var all strings.Builder
	s.Must(filepath.WalkDir(s.Data, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		all.Write(data)
		return err
	}))
	return all.String()
}

func (s shell) script(name, text string) {
	// A file that another test's fork still has open for writing cannot be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	s.Must(os.Chmod(s.Write(name, "#!/bin/sh\n"+text+"\n"), 0o700))
}

func TestTenRunsStartOneServer(t *testing.T) {
	s := newShell(t)
	agent := s.addAgent("fx", fixture.Script{})
	var jobs []*job
	for i := range 10 {
		jobs = append(jobs, s.start(s.Command("run", fmt.Sprint("run ", i))), s.start(s.Command("sessions")))
	}
	for i := range 10 {
		s.equal(jobs[2*i].exits(0), fmt.Sprint("run ", i, "\n"))
		jobs[2*i+1].exits(0)
	}
	s.equal(len(agent.PIDs()), 1)
	// Each start would have moved the log of the one before.
	s.equal(len(must(filepath.Glob(daemon.LogPath(s.Data)+"*"))), 1)
	s.lacks(string(must(os.ReadFile(daemon.LogPath(s.Data)))), strings.TrimSpace(s.ok("token")))

	server := s.status()
	s.fails(1, server.URL, "serve", "--no-open")
	s.has(s.ok("stop"), fmt.Sprint(server.PID))
	s.equal(s.status(), status{})
	s.has(s.ok("stop"), "No server")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCommandsShareAFolderWithNoServer(t *testing.T) {
	s := newShell(t)
	var jobs []*job
	for i := range 6 {
		jobs = append(jobs, s.start(s.Command("agents", "add", fmt.Sprint("agent", i), "--", "true")))
	}
	for _, j := range jobs {
		j.exits(0)
	}
	s.equal(len(s.json[[]any]("agents", "profiles")), 7)

	claim := must(daemon.Folder{Dir: s.Data}.Hold(t.Context()))
	server := s.start(s.Command("serve", "--no-open"))
	s.Eventually("the notice", func() bool { return strings.Contains(server.stderr.String(), "waiting for another turnlog") })
	s.Must(claim.Release())
	server.await("/#token=")
	s.ok("stop")
	server.exits(0)
}

func TestEachCallerBringsItsOwnWorld(t *testing.T) {
	s := newShell(t)
	agent := s.addAgent("fx", fixture.Script{})
	prompt := fixture.Prompt(step{Text: "{{env:MY_KEY}}|{{env:FROM}}"})

	// The server must not keep a pipe that its starter inherited.
	reader, writer, err := os.Pipe()
	s.Must(err)
	first := with(s.Command("run", "hi"), "MY_KEY=first-callers-secret")
	first.ExtraFiles = []*os.File{nil, nil, nil, nil, nil, writer}
	s.start(first).exits(0)
	s.Must(writer.Close())
	must(io.ReadAll(reader))
	s.lacks(s.stored(), "first-callers-secret")

	second := with(s.Command("run", prompt), "MY_KEY=second")
	second.Dir = s.Folder("second")
	s.equal(s.start(second).exits(0), "second|\n")
	s.equal(s.sessions()[0].Cwd, second.Dir)

	for _, folder := range []string{"one", "two"} {
		s.script(folder+"/gemini", fmt.Sprintf("FROM=%s exec %s", folder, agent.Profile.Cmd))
		s.equal(s.start(with(s.Command("run", "--agent", "gemini", prompt), "PATH="+s.Path(folder))).exits(0), "|"+folder+"\n")
	}

	s.Address, s.Token = strings.TrimPrefix(s.status().URL, "http://"), strings.TrimSpace(s.ok("token"))
	c := s.Dial()
	id := c.Call[map[string]any]("ui/session.create", testbed.Params{})["id"].(string)
	s.equal(c.Say(id, prompt).Text("assistant"), "|")
	s.equal(c.Snapshot(id).Session.Cwd, s.Home)
}

func TestBackgroundServerExitsWhenUnused(t *testing.T) {
	// Under nohup, children inherit an ignored SIGHUP. One that is handled here has its default in them.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	s := newShell(t)
	s.Write("data/config.json", `{"listen": "127.0.0.1:0", "exit-after": "2s"}`)
	s.addAgent("fx", fixture.Script{})
	// The turn outlasts its client and the limit.
	j := s.start(s.Command("run", fixture.Prompt(step{Text: "begun"}, step{SleepMs: 3500}, step{Text: " and done"}))).await("begun")
	s.Must(j.cmd.Process.Signal(syscall.SIGHUP))
	j.exits(-1)
	s.Eventually("the server's exit", func() bool {
		_, err := os.Stat(filepath.Join(s.Data, "server.json"))
		return err != nil
	})
	s.equal(s.sessions()[0].StopReason, "end_turn")
}

func TestAServerUnderNohupOutlivesItsTerminal(t *testing.T) {
	s := newShell(t)
	s.addAgent("fx", fixture.Script{})
	s.ok("stop")
	cmd := s.Command("serve", "--no-open")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `trap '' HUP; exec "$@"`, "sh", cmd.Path}, cmd.Args[1:]...)
	server := s.start(cmd).await("http://")
	s.Must(server.cmd.Process.Signal(syscall.SIGHUP))
	s.equal(s.ok("run", "still here"), "still here\n")
	s.equal(s.status().PID, server.cmd.Process.Pid)
	s.ok("stop")
	server.exits(0)
}

func TestAKilledServerIsReplaced(t *testing.T) {
	s := newShell(t)
	s.addAgent("fx", fixture.Script{})
	j := s.start(s.Command("run", fixture.Prompt(step{Text: "begun"}, step{Hang: true}))).await("begun")
	testbed.Signal(s.status().PID, syscall.SIGKILL)
	j.exits(1)
	s.has(j.stderr.String(), "turnlog status")
	s.Eventually("the lock's release", func() bool { _, err := (daemon.Folder{Dir: s.Data}).Server(); return err != nil })
	s.equal(s.ok("run", "--continue", "again"), "again\n")
}

func TestOpenVersionsAndToken(t *testing.T) {
	s := newShell(t)
	s.script("bin/xdg-open", `echo "$@" > `+s.Path("opened"))
	s.Must(os.Symlink("xdg-open", s.Path("bin/open")))
	said, token := s.ok("open"), strings.TrimSpace(s.ok("token"))
	opened := strings.TrimSpace(string(must(os.ReadFile(s.Path("opened")))))
	s.lacks(said+opened, token)
	page := strings.TrimPrefix(opened, "file://")
	s.has(string(must(os.ReadFile(page))), strings.TrimSpace(s.ok("open", "--print")), token)
	s.equal(must(os.Stat(page)).Mode().Perm(), 0o600)

	holder := must(daemon.Folder{Dir: s.Data}.Server())
	holder.Version = "v0.0.0-other"
	s.Write("data/server.json", string(must(json.Marshal(holder))))
	s.has(s.fails(0, "v0.0.0-other", "sessions"), strings.TrimSpace(strings.TrimPrefix(s.ok("--version"), "turnlog version")))

	s.ok("token", "--rotate")
	s.lacks(s.stored(), token)
	s.has(s.ok("open", "--print"), strings.TrimSpace(s.ok("token")))

	s.Write("data/token", "changed-under-the-running-server")
	s.fails(1, "turnlog stop", "sessions")
	s.has(s.ok("stop"), "Stopped")
}

func TestBadSettings(t *testing.T) {
	s := newShell(t)
	for config, cause := range map[string]string{
		"{\n\"trace\": true,\n}":                   "trailing commas",
		`{"idle-timeout": 600000}`:                 "with its unit",
		`{"idel-timeout": "1m"}`:                   "there is no setting",
		`{"idleTimeout": 0, "idle_timeout": "1m"}`: "twice",
		`{"listen": ""}`:                           "a host and a port",
		`{"workspace-root": "src"}`:                "an absolute path",
	} {
		s.Write("data/config.json", config)
		s.fails(1, cause, "run", "hi")
	}
	busy := must(net.Listen("tcp", "127.0.0.1:0"))
	defer busy.Close()
	s.Write("data/config.json", fmt.Sprintf("\uFEFF{\r\n\"Listen\": %q}\r\n", busy.Addr()))
	s.fails(1, busy.Addr().String(), "run", "hi")
	s.has(s.start(s.Command("doctor")).exits(1), "failed  port", `set "listen"`)
	s.fails(2, "--data is empty", "sessions", "--data", "")
}

func TestDoctor(t *testing.T) {
	s := newShell(t)
	s.has(s.ok("doctor"), "ok      data folder", "ok      port", "warning Node.js", "ok      agent demo")
	s.ok("agents", "add", "gone", "--", "no-such-program")
	s.script("bin/node", "echo v26.1.0")
	s.has(s.start(s.Command("doctor")).exits(1), "failed  agent gone", "no-such-program", "ok      Node.js")
	s.has(s.start(s.Command("doctor", "--data", s.Write("file", ""))).exits(1), "failed  data folder", "--data")
}
