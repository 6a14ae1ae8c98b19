package testbed

import (
	"bufio"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Patience is how long anything is waited for. Only a failing test uses it up.
var Patience = 2 * time.Minute

// Bed is one user's machine: a data folder, and at most one server on it.
type Bed struct {
	T testing.TB
	// Root holds everything. Work is the folder that programs start in.
	Root, Data, Home, Work string
	// Bin is the only folder on PATH, and starts empty.
	Bin string
	// Env is the whole environment of the programs. Later entries win.
	Env []string
	// Address and Token are those of the latest server.
	Address, Token string
	// DamagedLog leaves out the final check of the log, for a test that spoils it.
	DamagedLog bool

	flags  []string
	server *exec.Cmd
	exited chan struct{}
	killed bool
	agents []*Agent
}

// New returns a Bed with no server yet.
func New(t testing.TB) *Bed {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	b := &Bed{T: t, Root: root}
	b.Must(err)
	b.Data, b.Home, b.Work, b.Bin = b.Path("data"), b.Folder("home"), b.Folder("work"), b.Folder("bin")
	b.Env = []string{
		"HOME=" + b.Home, "USERPROFILE=" + b.Home, "PATH=" + b.Bin, "TMPDIR=" + b.Folder("tmp"),
		"TURNLOG_DATA=" + b.Data, "TURNLOG_REGISTRY_URL=off", "GORACE=atexit_sleep_ms=0",
	}
	t.Cleanup(b.finish)
	return b
}

// Start returns a Bed whose server runs with these flags.
func Start(t testing.TB, flags ...string) *Bed {
	t.Helper()
	b := New(t)
	b.Serve(flags...)
	return b
}

// Must ends the test if there is an error.
func (b *Bed) Must(err error) {
	b.T.Helper()
	if err != nil {
		b.T.Fatal(err)
	}
}

// Path returns a path under Root.
func (b *Bed) Path(name string) string { return filepath.Join(b.Root, name) }

// Folder makes a folder under Root.
func (b *Bed) Folder(name string) string {
	b.Must(os.MkdirAll(b.Path(name), 0o700))
	return b.Path(name)
}

// Write makes a file under Root, with its folders.
func (b *Bed) Write(name, text string) string {
	b.Folder(filepath.Dir(name))
	b.Must(os.WriteFile(b.Path(name), []byte(text), 0o600))
	return b.Path(name)
}

// Command returns turnlog with these arguments, in the Bed's environment.
func (b *Bed) Command(args ...string) *exec.Cmd {
	b.T.Helper()
	cmd := exec.Command(Program(b.T, "turnlog"), args...)
	cmd.Dir, cmd.Env = b.Work, b.Env
	return cmd
}

// Serve starts `turnlog serve` on a free port and waits until it listens.
func (b *Bed) Serve(flags ...string) {
	b.T.Helper()
	cmd := b.Command(append([]string{"serve", "--listen", "127.0.0.1:0", "--no-open"}, flags...)...)
	stderr, err := os.OpenFile(b.Path("server.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	b.Must(err)
	defer stderr.Close()
	cmd.Stderr = stderr
	stdout, err := cmd.StdoutPipe()
	b.Must(err)
	b.Must(cmd.Start())
	giveUp := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	giveUp.Stop()
	link, err := url.Parse(strings.TrimSpace(line))
	if err != nil || link.Host == "" {
		_ = cmd.Process.Kill()
		b.T.Fatalf("the server printed %q and ended with %v:\n%s", line, cmd.Wait(), b.Stderr())
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // Stop reads ProcessState.
	}()
	b.flags, b.server, b.exited, b.killed = flags, cmd, exited, false
	b.Address, b.Token = link.Host, strings.TrimPrefix(link.Fragment, "token=")
}

// PID returns the running server's process id.
func (b *Bed) PID() int { return b.server.Process.Pid }

// Stderr returns what the Bed's servers have logged.
func (b *Bed) Stderr() string {
	text, _ := os.ReadFile(b.Path("server.log"))
	return string(text)
}

// Kill ends the server as kill -9 does.
func (b *Bed) Kill() {
	b.T.Helper()
	b.Must(b.server.Process.Kill())
	<-b.exited
	b.server, b.killed = nil, true
}

// Stop stops the server cleanly, if it has not stopped already, and waits for it.
func (b *Bed) Stop() {
	b.T.Helper()
	if b.server == nil {
		return
	}
	_ = b.server.Process.Signal(syscall.SIGTERM)
	b.AwaitExit()
}

// AwaitExit waits for a server that has been told to stop.
func (b *Bed) AwaitExit() {
	b.T.Helper()
	server := b.server
	b.server = nil
	// SIGQUIT makes a stuck server print its goroutines.
	giveUp := time.AfterFunc(Patience, func() { _ = server.Process.Signal(syscall.SIGQUIT) })
	defer giveUp.Stop()
	<-b.exited
	if !server.ProcessState.Success() {
		b.T.Errorf("the server did not stop cleanly: %v", server.ProcessState)
	}
}

// Restart stops the server if it runs, and starts one with the same flags on a new port.
func (b *Bed) Restart() {
	b.T.Helper()
	b.Stop()
	b.Serve(b.flags...)
}

// Eventually waits for a condition that nothing announces.
func (b *Bed) Eventually(what string, holds func() bool) {
	b.T.Helper()
	if !eventually(holds) {
		b.T.Fatalf("gave up waiting for %s", what)
	}
}

func eventually(holds func() bool) bool {
	const interval = 20 * time.Millisecond
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// AwaitFile waits until a file exists.
func (b *Bed) AwaitFile(path string) {
	b.T.Helper()
	b.Eventually(fmt.Sprintf("the file %s", path), func() bool {
		_, err := os.Stat(path)
		return err == nil
	})
}
