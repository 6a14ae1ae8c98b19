//go:build linux || darwin

package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// ways are those in which a descendant gets away from its parent. The last
// succeeds on macOS.
var ways = []string{"child", "group", "session", "session,cleared", "orphan,cleared", "orphan,session", "orphan,session,cleared"}

func init() {
	if runtime.GOOS == "darwin" {
		ways = ways[:len(ways)-1]
	}
	// stubborn prints its pid, and from then on only SIGKILL ends it.
	roles["stubborn"] = func([]string) {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute)
	}
	roles["spawn"] = func(args []string) { spawn(args[0]) }
	// family waits for a line, starts a stubborn descendant in every way, and
	// becomes stubborn itself unless it is to exit with its stdin.
	roles["family"] = func(args []string) {
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n')
		for _, way := range ways {
			if !strings.Contains(way, "orphan") {
				spawn(way)
				continue
			}
			parent := exec.Command(self(), "role", "spawn", way)
			parent.Stdout = os.Stdout
			must(parent.Run())
		}
		if len(args) == 0 {
			roles["stubborn"](nil)
		}
		fmt.Println(os.Getpid())
		roles["cat"](nil)
	}
	roles["host"] = func(args []string) {
		spec := role("family")
		spec.RecordDir = args[0]
		p, err := Start(spec)
		must(err)
		fmt.Fprintln(p.Stdin)
		_, _ = io.Copy(os.Stdout, p.Stdout)
	}
	// login runs a family interactively, until that exits or SIGINT comes.
	roles["login"] = func(args []string) {
		termGrace = 0
		ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
		defer cancel()
		exit, err := RunInteractive(ctx, role("family", args...))
		fmt.Println(exit.Code, exit.Signal, err)
	}
}

func spawn(way string) {
	child := exec.Command(self(), "role", "stubborn")
	child.Stdout = os.Stdout
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: way == "group", Setsid: strings.Contains(way, "session")}
	if strings.Contains(way, "cleared") {
		child.Env = []string{}
	}
	must(child.Start())
}

// meet reads n pids and returns who they are.
func meet(t *testing.T, stdout io.Reader, n int) []identity {
	t.Helper()
	var ids []identity
	for _, line := range readLines(t, stdout, n) {
		pid, _ := strconv.Atoi(line)
		p, err := inspect(pid)
		if err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		t.Cleanup(func() { p.signal(syscall.SIGKILL) })
		ids = append(ids, p.identity)
	}
	return ids
}

func wantRunning(t *testing.T, want bool, ids ...identity) {
	t.Helper()
	for _, id := range ids {
		if id.running() != want {
			t.Errorf("process %d: running is %v", id.Pid, !want)
		}
	}
}

// outside starts a role as a plain child, which no tree covers.
func outside(t *testing.T, name string, args ...string) (*exec.Cmd, io.WriteCloser, io.Reader) {
	spec := role(name, args...)
	cmd := exec.Command(spec.Cmd, spec.Args...)
	cmd.Env = spec.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd, stdin, stdout
}

func linuxOnly(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can trace an orphan that has neither the tree's session nor its variable")
	}
}

func startFamily(t *testing.T) (*Process, []identity) {
	p := start(t, role("family"))
	fmt.Fprintln(p.Stdin)
	return p, meet(t, p.Stdout, len(ways)+1)
}

func TestSIGTERMComesBeforeSIGKILL(t *testing.T) {
	graces(t, 0, time.Hour)
	p := start(t, role("idle"))
	stop(t.Context(), t, p)
	if exit := p.Exit(); exit != (Exit{Code: -1, Signal: "SIGTERM"}) {
		t.Errorf("exit %+v", exit)
	}
}

func TestStopEndsTheWholeTreeAndNoOther(t *testing.T) {
	graces(t, 0, time.Millisecond)
	p, family := startFamily(t)
	_, neighbours := startFamily(t)
	stop(t.Context(), t, p)
	wantRunning(t, false, family...)
	wantRunning(t, true, neighbours...)
	if exit := p.Exit(); exit.Signal != "SIGKILL" {
		t.Errorf("exit %+v", exit)
	}
}

func TestADoneContextSkipsToSIGKILL(t *testing.T) {
	graces(t, time.Hour, time.Hour)
	p, family := startFamily(t)
	var patient sync.WaitGroup
	patient.Go(func() { stop(t.Context(), t, p) })
	done, cancel := context.WithCancel(t.Context())
	cancel()
	stop(done, t, p)
	wantRunning(t, false, family...)
	patient.Wait()
}

func TestStdoutEndsWhileSurvivorsHoldIt(t *testing.T) {
	graces(t, time.Hour, time.Hour)
	p := start(t, Spec{Cmd: "/bin/sh", Args: []string{"-c", `"$0" role stubborn & read line; echo last`, self()}})
	survivor := meet(t, p.Stdout, 1)
	fmt.Fprintln(p.Stdin)
	if got := readAll(t, p); got != "last\n" {
		t.Errorf("stdout %q", got)
	}
	wantRunning(t, true, survivor...)
}

func TestATreeEndsWithItsRoot(t *testing.T) {
	linuxOnly(t)
	graces(t, time.Hour, time.Millisecond)
	p := start(t, role("family", "exit"))
	fmt.Fprintln(p.Stdin)
	family := meet(t, p.Stdout, len(ways)+1)
	must(syscall.Kill(p.Pid(), syscall.SIGKILL))
	<-p.stopped
	wantRunning(t, false, family...)
}

func TestReapEndsWhatAKilledHostLeft(t *testing.T) {
	graces(t, 0, time.Millisecond)
	dir := t.TempDir()
	host, _, stdout := outside(t, "host", dir)
	family := meet(t, stdout, len(ways)+1)
	must(Reap(dir))
	wantRunning(t, true, family...)

	must(host.Process.Kill())
	_ = host.Wait()
	wantRunning(t, true, family...)
	must(Reap(dir))
	wantRunning(t, false, family...)
	if records, _ := os.ReadDir(dir); len(records) > 0 {
		t.Errorf("records left: %v", records)
	}
}

func TestReapSparesAReusedPid(t *testing.T) {
	graces(t, 0, time.Millisecond)
	_, _, stdout := outside(t, "stubborn")
	bystander := meet(t, stdout, 1)[0]
	dir := t.TempDir()
	earlier := fmt.Sprintf(`{"pid":%d,"started":"earlier"}`, bystander.Pid)
	for _, text := range []string{earlier + "\n" + earlier, earlier + `{"pi`, ""} {
		must(os.WriteFile(filepath.Join(dir, newMark().String()+recordSuffix), []byte(text), 0o600))
	}
	must(Reap(dir))
	must(Reap(filepath.Join(dir, "absent")))
	wantRunning(t, true, bystander)
	if records, _ := os.ReadDir(dir); len(records) > 0 {
		t.Errorf("records left: %v", records)
	}
}

func TestACancelledLoginLeavesNoProcess(t *testing.T) {
	linuxOnly(t)
	login, stdin, stdout := outside(t, "login")
	fmt.Fprintln(stdin)
	family := meet(t, stdout, len(ways)+1)
	must(login.Process.Signal(os.Interrupt))
	if got := readLines(t, stdout, 1)[0]; got != "-1 SIGKILL context canceled" {
		t.Errorf("got %q", got)
	}
	wantRunning(t, false, family...)
}

func TestAFinishedLoginLeavesNoProcess(t *testing.T) {
	linuxOnly(t)
	_, stdin, stdout := outside(t, "login", "exit")
	fmt.Fprintln(stdin)
	family := meet(t, stdout, len(ways)+1)
	must(stdin.Close())
	if got := readLines(t, stdout, 1)[0]; got != "0  <nil>" {
		t.Errorf("got %q", got)
	}
	wantRunning(t, false, family...)
}

func TestFilesThatCannotRunSayWhy(t *testing.T) {
	for want, mode := range map[string]os.FileMode{"CRLF": 0o700, "not an executable": 0o600} {
		script := filepath.Join(t.TempDir(), "my agent")
		must(os.WriteFile(script, []byte("#!/bin/sh\r\nexit\r\n"), mode))
		if _, err := Start(Spec{Cmd: script}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
