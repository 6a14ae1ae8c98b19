package process

import (
	"io"
	"os"
)

// output reads a pipe to its end. That comes with the exit of the spawned
// process, because tree.wait then ends every other holder of the pipe.
type output struct {
	pipe  *os.File
	ended bool
}

func newOutput(pipe *os.File) *output { return &output{pipe: pipe} }

func (o *output) Read(p []byte) (int, error) {
	if o.ended {
		return 0, io.EOF
	}
	n, err := o.pipe.Read(p)
	if err != nil {
		o.ended = true
		_ = o.pipe.Close()
	}
	return n, err
}

func (*output) finish() {}

func enlarge(*os.File) {}
