//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"turnlog/gateway/client"
)

// server is one run of `turnlog serve`.
type server struct {
	*rig
	cmd            *exec.Cmd
	stderr         string
	address, token string
	// link gets the first line of output, which is empty if the server never listens.
	link   chan string
	exited chan struct{}
}

// command returns turnlog with the rig's mark and none of the user's settings, inside a wrapper if there is one.
func (r *rig) command(wrapper []string, args ...string) *exec.Cmd {
	line := slices.Concat(wrapper, []string{r.turnlog}, args)
	cmd := exec.CommandContext(r.ctx, line[0], line[1:]...)
	cmd.Dir = r.dir
	cmd.Env = []string{markVariable + "=" + r.dir, "HOME=" + r.dir, "TURNLOG_REGISTRY_URL=off", "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// launch starts a server without waiting for it.
func (r *rig) launch(wrapper ...string) *server {
	r.check(os.MkdirAll(r.path(recordsFolder), 0o700))
	stderr, err := os.CreateTemp(r.dir, "stderr")
	r.check(err)
	defer stderr.Close()
	s := &server{rig: r, stderr: stderr.Name(), link: make(chan string, 1), exited: make(chan struct{})}
	s.cmd = r.command(wrapper, "serve", "--no-open", "--listen", "127.0.0.1:0", "--data", r.data)
	s.cmd.Stderr = stderr
	stdout, err := s.cmd.StdoutPipe()
	r.check(err)
	r.check(s.cmd.Start())
	go func() {
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		s.link <- strings.TrimSpace(line)
	}()
	r.tasks.Go(func() {
		_ = s.cmd.Wait() // ProcessState has the outcome.
		close(s.exited)
	})
	return s
}

// listens waits until the server takes clients, or has ended.
func (s *server) listens() (ok bool) {
	s.address, s.token, ok = strings.Cut(strings.TrimPrefix(receive(s.rig, "the server listens", s.link), "http://"), "/#token=")
	return ok
}

func (r *rig) start(wrapper ...string) *server {
	s := r.launch(wrapper...)
	if !s.listens() {
		r.failf("the server did not start: %s", s.said())
	}
	return s
}

// startNew starts a server on a new data folder, and gives it the profiles.
func (r *rig) startNew(wrapper ...string) *server {
	r.check(os.RemoveAll(r.data))
	r.check(os.RemoveAll(r.path(recordsFolder)))
	self, err := os.Executable()
	r.check(err)
	s := r.start(wrapper...)
	c := s.connect(client.Handlers{})
	defer c.Close()
	for _, name := range []string{polite, stubborn} {
		c.must("ui/agents.create_profile", params{"name": name, "custom": true, "cmd": self, "args": []string{name}}, nil)
	}
	return s
}

func (s *server) pid() int { return s.cmd.Process.Pid }

// agents returns the processes that this server, or one before it, has started.
func (s *server) agents() []int {
	return slices.DeleteFunc(s.processes(), func(pid int) bool { return pid == s.pid() })
}

// said returns what the server has written to stderr.
func (s *server) said() string {
	text, _ := os.ReadFile(s.stderr)
	return fmt.Sprintf("%.3000s", text)
}

// kill is kill -9. A server that had ended by itself fails the trial.
func (s *server) kill() {
	_ = s.cmd.Process.Kill()
	receive(s.rig, "the server dies", s.exited)
	if s.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL || strings.Contains(s.said(), "panic") {
		s.failf("the server failed before it was killed (%v): %s", s.cmd.ProcessState, s.said())
	}
}

// terminate asks for a clean stop, which must leave no process, and returns the exit code.
func (s *server) terminate() int {
	s.check(s.cmd.Process.Signal(syscall.SIGTERM))
	receive(s.rig, "the server stops", s.exited)
	if left := s.processes(); len(left) > 0 {
		s.failf("a clean stop left the processes %v", left)
	}
	return s.cmd.ProcessState.ExitCode()
}

func (s *server) stop() {
	if code := s.terminate(); code != 0 {
		s.failf("the server stopped with exit code %d: %s", code, s.said())
	}
}

func (s *server) dial(handlers client.Handlers) (*conn, error) {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	c, err := client.Dial(ctx, s.address, s.token, handlers)
	return &conn{c, s.rig}, err
}

func (s *server) connect(handlers client.Handlers) *conn {
	c, err := s.dial(handlers)
	s.check(err)
	return c
}

// walMB returns the size of the log's WAL.
func (s *server) walMB() int {
	info, err := os.Stat(filepath.Join(s.data, "log.db-wal"))
	s.check(err)
	return int(info.Size() >> 20)
}
