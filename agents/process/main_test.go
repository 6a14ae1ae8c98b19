package process

import (
	"bufio"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// roles are the programs that this test binary can stand in for.
var roles = map[string]func(args []string){
	"cat":  func([]string) { _, _ = io.Copy(os.Stdout, os.Stdin) },
	"args": func(args []string) { _ = json.MarshalWrite(os.Stdout, args) },
	"env":  func([]string) { fmt.Print(strings.Join(os.Environ(), "\n")) },
	"idle": func([]string) { time.Sleep(time.Minute) },
	"noisy": func([]string) {
		fmt.Fprint(os.Stderr, strings.Repeat("€", 100_000), "\xff the end")
		os.Exit(127)
	},
	// leave writes args[0] bytes and exits, while a child holds its pipes.
	"leave": func(args []string) {
		child := exec.Command(self(), "role", "idle")
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		must(child.Start())
		size, _ := strconv.Atoi(args[0])
		fmt.Print(strings.Repeat("x", size))
		fmt.Fprint(os.Stderr, "bye")
	},
}

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "role" {
		roles[os.Args[2]](os.Args[3:])
		return
	}
	goleak.VerifyTestMain(m)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func self() string {
	path, err := os.Executable()
	must(err)
	return path
}

func role(name string, args ...string) Spec {
	return Spec{Cmd: self(), Args: append([]string{"role", name}, args...), Env: []string{"GORACE=atexit_sleep_ms=0"}}
}

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop(t.Context(), t, p) })
	return p
}

func stop(ctx context.Context, t *testing.T, p *Process) {
	t.Helper()
	if err := p.Stop(ctx); err != nil {
		t.Error(err)
	}
}

func readAll(t *testing.T, p *Process) string {
	t.Helper()
	out, err := io.ReadAll(p.Stdout)
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func readLines(t *testing.T, r io.Reader, n int) []string {
	t.Helper()
	var lines []string
	for scanner := bufio.NewScanner(r); len(lines) < n; lines = append(lines, scanner.Text()) {
		if !scanner.Scan() {
			t.Fatalf("output ended after %q", lines)
		}
	}
	return lines
}

// graces sets how long a stop waits. A step that must be enough gets an hour,
// and one that must be passed gets no time.
func graces(t *testing.T, stdin, term time.Duration) {
	oldStdin, oldTerm := stdinGrace, termGrace
	stdinGrace, termGrace = stdin, term
	t.Cleanup(func() { stdinGrace, termGrace = oldStdin, oldTerm })
}
