//go:build unix

package catalog

import (
	"os/exec"
	"syscall"
)

// runWithChildren runs cmd such that cancelling it ends its install scripts too.
func runWithChildren(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}
