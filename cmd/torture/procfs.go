//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// markVariable holds the rig's folder in a server's environment, and so in that of all it starts.
const markVariable = "TORTURE_RIG"

func procFile(pid int, name string) []byte {
	// A process that has ended, or is another user's, reads as empty.
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return data
}

func (r *rig) owns(pid int) bool {
	return bytes.Contains(procFile(pid, "environ"), []byte(markVariable+"="+r.dir+"\x00"))
}

// processes returns the rig's servers and all that they started, as far as those still run.
func (r *rig) processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && r.owns(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// killProcess takes hold of the process before it checks the mark, so a reused pid is safe.
func (r *rig) killProcess(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		if r.owns(pid) {
			_ = process.Kill() // It may have ended meanwhile.
		}
		_ = process.Release()
	}
}

// memoryMB reads a line of the server's status: VmRSS now, or VmHWM at its peak.
func (s *server) memoryMB(field string) int {
	_, rest, _ := strings.Cut(string(procFile(s.pid(), "status")), field+":")
	var kB int
	_, err := fmt.Sscan(rest, &kB)
	s.check(err)
	return kB >> 10
}

func (s *server) descriptors() int {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.pid()))
	s.check(err)
	return len(open)
}

// cpu returns the processor time that the server has used.
func (s *server) cpu() time.Duration {
	const user, system, tick = 11, 12, 10 * time.Millisecond
	stat := procFile(s.pid(), "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= system {
		s.failf("the server has ended: %s", s.said())
	}
	inUser, _ := strconv.Atoi(fields[user])
	inSystem, _ := strconv.Atoi(fields[system])
	return time.Duration(inUser+inSystem) * tick
}
