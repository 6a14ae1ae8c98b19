package catalog

import (
	"os/exec"
	"strconv"
)

// runWithChildren runs cmd such that cancelling it ends its install scripts too.
func runWithChildren(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
