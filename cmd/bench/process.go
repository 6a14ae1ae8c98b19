package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// usage is what processes cost: their processor time, and the largest one's memory in bytes.
type usage struct {
	cpu  time.Duration
	peak int64
}

func (u usage) plus(other usage) usage { return usage{u.cpu + other.cpu, max(u.peak, other.peak)} }

func (u usage) since(before usage) usage { return usage{u.cpu - before.cpu, u.peak} }

// usageOf describes a running process, without its children.
func usageOf(pid int) usage {
	u := usage{peak: peakOf(pid)}
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var ran time.Duration
		text, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(text), &ran) // A thread that has just ended adds nothing.
		u.cpu += ran
	}
	return u
}

// peakOf is 0 once the process has ended. Its rusage would not do, since that
// starts from the size of the parent.
func peakOf(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}

func resetPeak(pid int) error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0)
}

// command returns a process that is ended when the scenario is.
func (b *bench) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 20 * time.Second
	return cmd
}

// finish runs a process to its end.
func (b *bench) finish(cmd *exec.Cmd) *row {
	var complaints bytes.Buffer
	if cmd.Stderr == nil {
		cmd.Stderr = &complaints
	}
	began := time.Now()
	b.check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	r := &row{}
	for looks := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-looks:
			r.peak = max(r.peak, peakOf(cmd.Process.Pid))
		case err := <-ended:
			if r.wall = time.Since(began); err != nil {
				b.check(fmt.Errorf("%.200s: %w: %s", cmd, err, &complaints))
			}
			r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			return r
		}
	}
}

// launch starts a process that outlives the call. The channel is closed when it has ended.
func (b *bench) launch(cmd *exec.Cmd) <-chan struct{} {
	cmd.Stderr = os.Stderr
	b.check(cmd.Start())
	return b.spawn(func() { b.check(cmd.Wait()) })
}
