//go:build linux || darwin

package process

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// markVariable carries a tree's mark in its members' environments.
const markVariable = "TURNLOG_PROCESS_TREE"

// mark is a random number that a tree's members inherit.
type mark uint64

// newMark is too large to limit anything, and is never RLIM_INFINITY.
func newMark() mark { return mark(1<<62 | rand.Uint64N(1<<61)) }

func (m mark) variable() string { return markVariable + "=" + m.String() }
func (m mark) String() string   { return strconv.FormatUint(uint64(m), 10) }

// identity names one process for good, which a pid alone does not.
type identity struct {
	Pid     int    `json:"pid"`
	Started string `json:"started"`
}

// status is a row of the system's process table.
type status struct {
	identity
	parent, session int
	zombie          bool
}

func (id identity) running() bool {
	now, err := inspect(id.Pid)
	return err == nil && now.identity == id && !now.zombie
}

func (id identity) signal(sig syscall.Signal) {
	// On Linux the handle pins the process, so the check cannot go stale.
	handle, err := os.FindProcess(id.Pid)
	if err != nil {
		return
	}
	if id.running() {
		_ = handle.Signal(sig)
	}
	_ = handle.Release()
}

// tree finds and signals the descendants of one process. Apart from wait, its
// methods are for one goroutine at a time.
type tree struct {
	mark mark
	// members are those that ran at the last survey.
	members map[identity]bool
	// sessions were begun by members. One is dropped as soon as it is empty,
	// which is when its number can be reused.
	sessions map[int]bool
	record   string
}

// detach gives cmd its own session, out of reach of the terminal's Ctrl-C.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func adapt(*exec.Cmd) error { return nil }

func startTree(cmd *exec.Cmd, recordDir string) (*tree, error) {
	t := &tree{mark: newMark()}
	cmd.Env = append(cmd.Env, t.mark.variable())
	// The record comes first, so that no moment has a process without one.
	if err := t.createRecord(recordDir); err != nil {
		t.release()
		return nil, fmt.Errorf("cannot record the process in %s: %w", recordDir, err)
	}
	if err := cmd.Start(); err != nil {
		t.release()
		return nil, err
	}
	pid := cmd.Process.Pid
	stamp(pid, t.mark)
	t.sessions = map[int]bool{pid: true}
	if root, err := inspect(pid); err == nil {
		t.members = map[identity]bool{root.identity: true}
		t.recordRoot(root.identity)
	}
	return t, nil
}

func (*tree) wait(cmd *exec.Cmd) Exit {
	_ = cmd.Wait()
	if cmd.ProcessState != nil {
		if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return Exit{Code: -1, Signal: unix.SignalName(status.Signal())}
		}
	}
	return Exit{Code: cmd.ProcessState.ExitCode()}
}

// survey updates the members and reports whether none is left.
func (t *tree) survey() (empty bool) {
	table, err := processTable()
	if err != nil {
		return false // the next round looks again
	}
	var found []status
	dependants := map[int][]status{} // by the pid of their parent or session leader
	self := os.Getpid()
	for _, p := range table {
		if p.zombie || p.Pid == self {
			continue
		}
		dependants[p.parent] = append(dependants[p.parent], p)
		dependants[p.session] = append(dependants[p.session], p)
		if t.members[p.identity] || t.sessions[p.session] || carries(p.Pid, t.mark) {
			found = append(found, p)
		}
	}
	members, sessions := map[identity]bool{}, map[int]bool{}
	for i := 0; i < len(found); i++ {
		p := found[i]
		if members[p.identity] {
			continue
		}
		members[p.identity] = true
		if p.session == p.Pid || t.sessions[p.session] {
			sessions[p.session] = true
		}
		found = append(found, dependants[p.Pid]...)
	}
	t.members, t.sessions = members, sessions
	return len(members) == 0
}

func (t *tree) terminate() {
	t.survey()
	for member := range t.members {
		member.signal(syscall.SIGTERM)
		member.signal(syscall.SIGCONT) // a stopped process handles nothing
	}
}

// kill reports whether there was nothing left to kill.
func (t *tree) kill() (empty bool) {
	empty = t.survey()
	for member := range t.members {
		member.signal(syscall.SIGKILL)
	}
	return empty
}

func (t *tree) release() {
	if t.record != "" {
		_ = os.Remove(t.record)
	}
}

func (t *tree) String() string {
	var pids []int
	for member := range t.members {
		pids = append(pids, member.Pid)
	}
	return fmt.Sprint("processes ", pids)
}
