package process

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

func TestClosingStdinIsTriedFirst(t *testing.T) {
	graces(t, time.Hour, time.Hour)
	spec := role("cat")
	spec.RecordDir = t.TempDir()
	p := start(t, spec)
	if _, err := io.WriteString(p.Stdin, "hello"); err != nil {
		t.Fatal(err)
	}
	var stops sync.WaitGroup
	for range 4 {
		stops.Go(func() { stop(t.Context(), t, p) })
	}
	stops.Wait()
	if got := readAll(t, p); got != "hello" || p.Exit() != (Exit{}) {
		t.Errorf("stdout %q, exit %+v", got, p.Exit())
	}
	if records, _ := os.ReadDir(spec.RecordDir); len(records) > 0 {
		t.Errorf("records left: %v", records)
	}
}

func TestStopReleasesABlockedWriter(t *testing.T) {
	graces(t, 0, time.Hour)
	p := start(t, role("idle"))
	failed := make(chan error)
	go func() {
		_, err := p.Stdin.Write(make([]byte, 8<<20))
		failed <- err
	}()
	stop(t.Context(), t, p)
	if <-failed == nil {
		t.Error("a write that nobody read succeeded")
	}
}

func TestStderrIsDrainedIntoABoundedTail(t *testing.T) {
	p := start(t, role("noisy"))
	if exit := p.Exit(); exit != (Exit{Code: 127}) {
		t.Errorf("exit %+v", exit)
	}
	got := p.Stderr()
	if len(got) > tailLimit || len(got) < tailLimit-4 || strings.TrimLeft(got, "€") != "\uFFFD the end" {
		t.Errorf("%d bytes, ending in %q", len(got), strings.TrimLeft(got, "€"))
	}
}

func TestNotesAreCappedLinesOfTheirOwn(t *testing.T) {
	var p Process
	_, _ = p.tail.Write([]byte("partial"))
	p.Note([]byte("Log in first\r\n"))
	p.Note(nil)
	p.Note([]byte(strings.Repeat("€", 5000)))
	want := "partial\nLog in first\n" + strings.Repeat("€", noteLimit/3) + "…\n"
	if got := p.Stderr(); got != want || !utf8.ValidString(got) {
		t.Errorf("got %q", got)
	}
}

func TestOutputEndsThoughAGrandchildHoldsThePipes(t *testing.T) {
	for size, readLate := range map[int]bool{0: false, 3000: true, 5 << 20: false} {
		p := start(t, role("leave", strconv.Itoa(size)))
		if readLate {
			<-p.Exited()
			stop(t.Context(), t, p)
		}
		got := len(readAll(t, p))
		if <-p.Exited(); got != size || p.Stderr() != "bye" {
			t.Errorf("%d of %d bytes, stderr %q", got, size, p.Stderr())
		}
	}
}

func TestNothingIsInherited(t *testing.T) {
	t.Setenv("HOST_ONLY", "1")
	spec := role("env")
	spec.Env = append(spec.Env, "GIVEN=a b")
	if got := readAll(t, start(t, spec)); strings.Contains(got, "HOST_ONLY") || !strings.Contains(got, "GIVEN=a b") {
		t.Errorf("environment %q", got)
	}
}

func TestCommandsAreFoundByTheSpecAlone(t *testing.T) {
	dir, name := filepath.Split(self())
	t.Setenv("PATH", dir)
	t.Chdir(dir)
	for label, c := range map[string]struct {
		spec  Spec
		found bool
	}{
		"in PATH":          {Spec{Cmd: name, Env: []string{"PATH=", "PATH=" + dir}}, true},
		"relative to Dir":  {Spec{Cmd: filepath.Join(filepath.Base(dir), name), Dir: filepath.Join(dir, "..")}, true},
		"in the host PATH": {Spec{Cmd: name}, false},
		"in PATH=.":        {Spec{Cmd: name, Env: []string{"PATH=."}}, false},
		"missing path":     {Spec{Cmd: filepath.Join(dir, "absent")}, false},
		"empty":            {Spec{Env: []string{"PATH=" + dir}}, false},
	} {
		_, path, err := command(c.spec)
		if c.found && path != self() || !c.found && !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: %q, %v", label, path, err)
		}
	}
}

func TestAMissingFolderIsNotAMissingCommand(t *testing.T) {
	spec := role("cat")
	spec.Dir = filepath.Join(t.TempDir(), "gone")
	if _, err := Start(spec); err == nil || errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), spec.Dir) {
		t.Errorf("got %v", err)
	}
}

func TestBatchLine(t *testing.T) {
	got, err := batchLine(`C:\Program Files\a.cmd`, []string{"", "a & b", `say "x"`, `dir\`, `\"`, "%PATH%"})
	want := `/d /e:on /v:off /s /c ""C:\Program Files\a.cmd" "" "a & b" "say ""x""" "dir\\" "\\""" "%%cd:~,%PATH%%cd:~,%""`
	if got != want || err != nil {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
	if _, err := batchLine("a.cmd", []string{"two\nlines"}); err == nil {
		t.Error("a line break was accepted")
	}
}
