package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
)

// Spec says what to run.
type Spec struct {
	// Cmd is a path, which may be relative to Dir, or a name to look up in
	// Env's PATH.
	Cmd string
	// Env is the whole environment, as NAME=value; nothing is inherited.
	Args, Env []string
	// Dir is the working folder. RecordDir, unless empty, holds a record of
	// the tree for Reap while it runs.
	Dir, RecordDir string
}

// Exit is how a process ended. After a signal, Code is -1 and Signal is a name
// such as "SIGKILL".
type Exit struct {
	Code   int
	Signal string
}

func (e Exit) String() string { return cmp.Or(e.Signal, fmt.Sprint("exit code ", e.Code)) }

// Process is a running tree. Its methods are safe for concurrent use.
type Process struct {
	Stdin io.WriteCloser
	// Stdout delivers all that was written before the spawned process exited,
	// also after Stop, and then io.EOF, whoever else holds the pipe.
	Stdout io.Reader
	// Path is the program that Spec.Cmd resolved to.
	Path string

	pid  int
	tree *tree
	tail tail

	exited chan struct{}
	exit   Exit // set before exited is closed

	stopOnce sync.Once
	hurry    context.Context // done once a caller of Stop will wait no longer
	hurryUp  context.CancelFunc
	stopped  chan struct{}
	stopErr  error // set before stopped is closed
}

// Start runs spec's command. The error wraps ErrNotFound if there is none.
func Start(spec Spec) (*Process, error) {
	cmd, path, err := command(spec)
	if err != nil {
		return nil, err
	}
	childIn, stdin, errIn := os.Pipe()
	stdout, childOut, errOut := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	if err := errors.Join(errIn, errOut, errErr); err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	enlarge(stdout)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	detach(cmd)
	tree, err := startTree(cmd, spec.RecordDir)
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, explain(path, err)
	}

	out := newOutput(stdout)
	p := &Process{
		Stdin: stdin, Stdout: out, Path: path,
		pid: cmd.Process.Pid, tree: tree,
		exited: make(chan struct{}), stopped: make(chan struct{}),
	}
	p.hurry, p.hurryUp = context.WithCancel(context.Background())
	go p.watch(cmd, out, newOutput(stderr))
	return p, nil
}

// watch drains stderr until the spawned process exits, then ends the tree.
func (p *Process) watch(cmd *exec.Cmd, stdout, stderr *output) {
	var draining sync.WaitGroup
	draining.Go(func() { _, _ = io.Copy(&p.tail, stderr) })
	p.exit = p.tree.wait(cmd)
	stdout.finish()
	stderr.finish()
	draining.Wait()
	close(p.exited)
	p.beginStop()
}

// Pid returns the id of the spawned process.
func (p *Process) Pid() int { return p.pid }

// Exited is closed once the spawned process has exited. Other members of the
// tree may still be ending; Stop waits for them.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Exit waits until Exited is closed and says how the spawned process ended.
func (p *Process) Exit() Exit {
	<-p.exited
	return p.exit
}

// Stderr returns the last 16 KiB of stderr and notes, as valid UTF-8. It is
// complete once Exited is closed.
func (p *Process) Stderr() string { return p.tail.String() }

// Note adds the first KiB of a stdout line that was not protocol to the tail
// that Stderr returns.
func (p *Process) Note(line []byte) { p.tail.note(line) }

// Stop closes stdin, sends SIGTERM, sends SIGKILL, and returns when the whole
// tree has exited. Each step is taken only if the one before was not enough,
// and a done ctx skips to the last. It fails if a process outlives SIGKILL.
func (p *Process) Stop(ctx context.Context) error {
	if ctx.Err() != nil {
		p.hurryUp()
	}
	defer context.AfterFunc(ctx, p.hurryUp)()
	p.beginStop()
	<-p.stopped
	return p.stopErr
}

func (p *Process) beginStop() {
	p.stopOnce.Do(func() {
		go func() {
			defer close(p.stopped)
			defer p.hurryUp()
			// Look before any parent can exit and take its links with it.
			p.tree.survey()
			_ = p.Stdin.Close()
			awaitExit(p.hurry, p.exited)
			if p.stopErr = end(p.hurry, p.tree); p.stopErr == nil {
				<-p.exited
			}
		}()
	})
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
