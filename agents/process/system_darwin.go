package process

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	ioctlUnread = 0x4004667f // FIONREAD
	stateZombie = 5          // SZOMB
)

// enlarge does nothing: macOS sizes pipes itself.
func enlarge(*os.File) {}

// stamp does nothing: macOS cannot read another process's limits.
func stamp(int, mark) {}

func carries(pid int, m mark) bool {
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnv, []byte("\x00"+m.variable()+"\x00"))
}

func inspect(pid int) (status, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return status{}, err
	}
	return statusOf(info), nil
}

func processTable() ([]status, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	table := make([]status, len(infos))
	for i := range infos {
		table[i] = statusOf(&infos[i])
	}
	return table, nil
}

func statusOf(info *unix.KinfoProc) status {
	pid, started := int(info.Proc.P_pid), info.Proc.P_starttime
	session := -1
	if pid != 0 { // to getsid, 0 means the caller
		session, _ = unix.Getsid(pid)
	}
	return status{
		Pid:     pid,
		Started: fmt.Sprintf("%d.%06d", started.Sec, started.Usec),
		parent:  int(info.Eproc.Ppid),
		session: session,
		zombie:  info.Proc.P_stat == stateZombie,
	}
}
