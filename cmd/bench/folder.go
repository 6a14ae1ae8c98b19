package main

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"turnlog/domain"
)

// The profiles of every folder. Each has an agent process of its own.
const (
	mainAgent  = "main"
	otherAgent = "other"
)

// folder is a data folder, and its server while one runs.
type folder struct {
	*bench
	home, data string
	// pid is 0, and the fields below it are stale, while no server runs.
	pid            int
	address, token string
	control        *socket
	exited         <-chan struct{}

	mu sync.Mutex // guards the fields below
	// commands is the cost of those that have ended, and bridges has the pids of those that run.
	commands usage
	bridges  []int
}

// newFolder returns an empty folder, with no server.
func (b *bench) newFolder() *folder {
	f := &folder{bench: b, home: b.tempDir(), data: b.tempDir()}
	// In case a command starts a server of its own.
	b.check(os.WriteFile(filepath.Join(f.data, "config.json"), []byte(`{"listen":"127.0.0.1:0","exit-after":"5s"}`), 0o600))
	self, err := os.Executable()
	b.check(err)
	for _, name := range []string{mainAgent, otherAgent} {
		f.cli(nil, "agents", "add", name, "--", self, agentArgument)
	}
	return f
}

// command returns a turnlog command that sees nothing of the user's own files.
// A wrapper is a program, with its arguments, that runs it.
func (f *folder) command(wrapper []string, args ...string) *exec.Cmd {
	line := slices.Concat(wrapper, []string{f.turnlog}, args)
	cmd := f.bench.command(line[0], line[1:]...)
	cmd.Dir, cmd.Env = f.home, []string{"HOME=" + f.home, "TURNLOG_DATA=" + f.data, "TURNLOG_REGISTRY_URL=off"}
	return cmd
}

// cli runs a command to its end. out may be nil.
func (f *folder) cli(out io.Writer, args ...string) {
	cmd := f.command(nil, args...)
	cmd.Stdout = out
	f.charge(f.finish(cmd).usage)
}

func (f *folder) charge(cost usage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.commands = f.commands.plus(cost)
}

// serve starts the server, and returns once it has answered a call.
func (f *folder) serve(wrapper ...string) *folder {
	cmd := f.command(wrapper, "serve", "--no-open", "--listen", "127.0.0.1:0")
	out, err := cmd.StdoutPipe()
	f.check(err)
	f.exited = f.launch(cmd)
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		f.check(fmt.Errorf("the server printed no link: %w", err))
	}
	link, err := url.Parse(strings.TrimSpace(line))
	f.check(err)
	f.address, f.token = link.Host, strings.TrimPrefix(link.Fragment, "token=")
	f.control = f.dial(nil)
	var info domain.ServerInfo
	f.control.call("ui/server.info", object{}, &info)
	f.pid = info.PID
	return f
}

func (f *folder) stop() {
	f.charge(usageOf(f.pid))
	server, err := os.FindProcess(f.pid)
	f.check(err)
	f.pid = 0
	f.check(server.Signal(os.Interrupt))
	f.await(f.exited)
}

// settle waits until the read models and search have all of the log.
func (f *folder) settle() { f.control.search("absentword") }

// running returns the pids of the server and the bridges. f.mu is held.
func (f *folder) running() []int {
	if f.pid == 0 {
		return f.bridges
	}
	return append([]int{f.pid}, f.bridges...)
}

// usage is the cost of turnlog's own processes so far. It leaves out the agents.
func (f *folder) usage() usage {
	f.mu.Lock()
	defer f.mu.Unlock()
	total := f.commands
	for _, pid := range f.running() {
		total = total.plus(usageOf(pid))
	}
	return total
}

// resetUsage makes the peak start again, and returns the usage.
func (f *folder) resetUsage() usage {
	before := f.usage()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.commands.peak = 0
	for _, pid := range f.running() {
		f.check(resetPeak(pid))
	}
	return before
}

// noteDisk adds the sizes of the two databases, for a folder with no server.
func (f *folder) noteDisk(r *row) {
	for _, name := range []string{"log.db", "views.db"} {
		info, err := os.Stat(filepath.Join(f.data, name))
		f.check(err)
		r.note("%s %.1f MB", name, megabytes(info.Size()))
	}
}
