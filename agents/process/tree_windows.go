package process

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tree is a job object that ends its processes when its last handle closes.
type tree struct {
	pid int
	mu  sync.Mutex
	job windows.Handle // 0 once released
}

// Reap has nothing to do on Windows, where a host's jobs end with it.
func Reap(recordDir string) error { return nil }

// adapt has cmd.exe run a batch file, whose quoting is not that of programs.
func adapt(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext != ".cmd" && ext != ".bat" {
		return nil
	}
	line, err := batchLine(cmd.Path, cmd.Args[1:])
	if err != nil {
		return err
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr.CmdLine = "cmd.exe " + line
	return nil
}

// detach gives cmd a hidden console, out of reach of the terminal's Ctrl-C.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW }

func startTree(cmd *exec.Cmd, _ string) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	t := &tree{job: job}
	// Suspended, it can start nothing before it is in the job.
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	if err := cmd.Start(); err != nil {
		t.release()
		return nil, err
	}
	t.pid = cmd.Process.Pid
	if err := t.adopt(cmd); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.release()
		return nil, fmt.Errorf("put the process in a job object: %w", err)
	}
	return t, nil
}

func (t *tree) adopt(cmd *exec.Cmd) error {
	var pinned runtime.Pinner
	defer pinned.Unpin()
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	pinned.Pin(limits)
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits))); err != nil {
		return err
	}
	var assignErr error
	err := cmd.Process.WithHandle(func(process uintptr) {
		assignErr = windows.AssignProcessToJobObject(t.job, windows.Handle(process))
	})
	if err := errors.Join(err, assignErr); err != nil {
		return err
	}
	return resume(uint32(t.pid))
}

// resume starts the only thread of a process that was created suspended.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(threads) }()
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	err = windows.Thread32First(threads, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(threads, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	_, err = windows.ResumeThread(thread)
	return errors.Join(err, windows.CloseHandle(thread))
}

// wait also ends the rest of the tree, so that the pipes reach their end.
func (t *tree) wait(cmd *exec.Cmd) Exit {
	_ = cmd.Wait()
	t.kill()
	return Exit{Code: cmd.ProcessState.ExitCode()}
}

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type jobAccounting struct {
	_               [4]int64
	_               [2]uint32
	activeProcesses uint32
	_               uint32
}

// survey reports whether no process is left.
func (t *tree) survey() (empty bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job == 0 {
		return true
	}
	var pinned runtime.Pinner
	defer pinned.Unpin()
	counts := &jobAccounting{}
	pinned.Pin(counts)
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(counts)), uint32(unsafe.Sizeof(*counts)), nil)
	return err == nil && counts.activeProcesses == 0
}

// terminate kills, since Windows has nothing like SIGTERM.
func (t *tree) terminate() { t.kill() }

// kill reports whether no process is left.
func (t *tree) kill() (empty bool) {
	t.mu.Lock()
	if t.job != 0 {
		_ = windows.TerminateJobObject(t.job, 1)
	}
	t.mu.Unlock()
	return t.survey()
}

func (t *tree) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = windows.CloseHandle(t.job)
	t.job = 0
}

func (t *tree) String() string { return fmt.Sprint("the processes started by ", t.pid) }
