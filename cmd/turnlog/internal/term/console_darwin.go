package term

import (
	"os"

	"golang.org/x/sys/unix"
)

func enableColour(*os.File) bool { return true }

func discardInput(file *os.File) error {
	return unix.IoctlSetPointerInt(int(file.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
