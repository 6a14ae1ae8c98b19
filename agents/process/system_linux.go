package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const ioctlUnread = unix.TIOCINQ

// enlarge lets an agent write on while the host commits. 1 MiB is the most
// that the kernel grants by default; a refusal only costs speed.
func enlarge(pipe *os.File) {
	control(pipe, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1<<20) })
}

// stamp puts m in a limit that Linux has not enforced since 2.4.25.
func stamp(pid int, m mark) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil {
		limit.Cur = uint64(m)
		_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
	}
}

// carries also reads the environment, for a child forked ahead of the stamp.
func carries(pid int, m mark) bool {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == uint64(m) {
		return true
	}
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(env, []byte(m.variable()))
}

// bootID tells start times apart, since they count from the last boot.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

func inspect(pid int) (status, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return status{}, err
	}
	// Positions after the command's name, which may itself hold ") ".
	const state, parent, session, threads, started = 0, 1, 3, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started {
		return status{}, fmt.Errorf("/proc/%d/stat is cut short", pid)
	}
	p := status{Pid: pid, Started: bootID() + "/" + fields[started]}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	// The state is the main thread's; the others can outlive it.
	p.zombie = fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1"
	return p, nil
}

func processTable() ([]status, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var table []status
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			switch p, err := inspect(pid); {
			case err == nil:
				table = append(table, p)
			case errors.Is(err, unix.EMFILE), errors.Is(err, unix.ENFILE):
				return nil, err // unlike other errors, no sign that it is gone
			}
		}
	}
	return table, nil
}
