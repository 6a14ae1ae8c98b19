package testbed

import (
	"context"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"turnlog/domain"
	"turnlog/eventstore"
	"turnlog/gateway/daemon"
)

// finish stops what the test left running, and makes the checks of doc.go.
func (b *Bed) finish() {
	b.Stop()
	b.stopBackgroundServer()
	if b.killed && !b.DamagedLog {
		// The next start is what closes turns and ends processes after a kill.
		b.Restart()
		b.Stop()
	}
	// A command's helper may be a moment behind its parent.
	if !eventually(func() bool { return len(b.Processes()) == 0 }) {
		for _, pid := range b.Processes() {
			b.T.Errorf("process %d is left: %s", pid, commandLine(pid))
			Signal(pid, syscall.SIGKILL)
		}
	}
	if !b.DamagedLog {
		b.checkLog()
	}
	for _, agent := range b.agents {
		agent.checkFrames()
	}
	stderr := b.Stderr()
	if strings.Contains(stderr, "DATA RACE") || strings.Contains(stderr, "panic") {
		b.T.Error("the server reported a race or a panic")
	}
	if b.T.Failed() && stderr != "" {
		b.T.Logf("the server's stderr:\n%s", stderr)
	}
}

// stopBackgroundServer stops a server that one of the test's commands started.
func (b *Bed) stopBackgroundServer() {
	var holder daemon.Holder
	text, _ := os.ReadFile(filepath.Join(b.Data, "server.json"))
	if json.Unmarshal(text, &holder) == nil && slices.Contains(b.Processes(), holder.PID) {
		Signal(holder.PID, syscall.SIGTERM)
	}
}

func (b *Bed) checkLog() {
	path := filepath.Join(b.Data, "log.db")
	if _, err := os.Stat(path); err != nil {
		return
	}
	ctx := context.Background()
	log, err := eventstore.Open(ctx, path)
	b.Must(err)
	defer func() { b.Must(log.Close()) }()
	ids, err := log.Sessions(ctx)
	b.Must(err)
	for _, id := range ids {
		var records []domain.Record
		for record, err := range log.Records(ctx, id, 0) {
			b.Must(err)
			records = append(records, record)
		}
		if err := domain.CheckLog(records); err != nil {
			b.T.Errorf("session %s breaks the turn rules: %v\n%s", id, err, decodeAll(b.T, records))
		}
	}
}

// Processes returns the live processes that belong to the Bed: those that run
// in a folder under Root, or name one on their command line. It needs Linux.
func (b *Bed) Processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		cwd, _ := os.Readlink(filepath.Join("/proc", entry.Name(), "cwd"))
		if strings.Contains(cwd+"/ "+commandLine(pid), b.Root+"/") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Alive reports whether one of the Bed's processes still runs.
func (b *Bed) Alive(pid int) bool { return slices.Contains(b.Processes(), pid) }

func commandLine(pid int) string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.ReplaceAll(string(text), "\x00", " ")
}

// Signal signals a process, if it still exists.
func Signal(pid int, signal os.Signal) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Signal(signal)
		_ = process.Release()
	}
}
