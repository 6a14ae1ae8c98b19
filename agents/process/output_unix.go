//go:build linux || darwin

package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// output reads a pipe up to the exit of the spawned process. The pipe's own
// EOF can come much later, since grandchildren inherit it.
type output struct {
	mu   sync.Mutex // held while the pipe is being read
	pipe *os.File

	finished chan struct{}
	rest     bytes.Reader // what the pipe still held; set before finished is closed
}

func newOutput(pipe *os.File) *output {
	return &output{pipe: pipe, finished: make(chan struct{})}
}

func (o *output) Read(p []byte) (int, error) {
	o.mu.Lock()
	n, err := o.pipe.Read(p)
	o.mu.Unlock()
	if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, os.ErrClosed) {
		return n, err
	}
	<-o.finished
	return o.rest.Read(p)
}

// finish moves what the pipe holds into memory and closes it, whether or not
// anyone is reading.
func (o *output) finish() {
	defer close(o.finished)
	_ = o.pipe.SetReadDeadline(time.Now()) // wakes a blocked Read
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.pipe.SetReadDeadline(time.Time{})
	var held int
	control(o.pipe, func(fd int) { held, _ = unix.IoctlGetInt(fd, ioctlUnread) })
	rest := make([]byte, held)
	n, _ := io.ReadFull(o.pipe, rest)
	o.rest.Reset(rest[:n])
	_ = o.pipe.Close()
}

// control lends f's descriptor to use. File.Fd would turn deadlines off.
func control(f *os.File, use func(fd int)) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { use(int(fd)) })
	}
}
