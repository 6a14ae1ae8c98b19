package process

import (
	"context"
	"errors"
	"os"

	"golang.org/x/term"
)

// RunInteractive runs spec on the caller's own stdio and terminal, and then
// ends whatever it left running. If ctx is done first, the tree is ended and
// the error is ctx's. A failing exit code is not an error.
func RunInteractive(ctx context.Context, spec Spec) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	cmd, path, err := command(spec)
	if err != nil {
		return Exit{}, err
	}
	// A program that is killed cannot take the terminal out of raw mode.
	terminal := int(os.Stdin.Fd())
	if state, err := term.GetState(terminal); err == nil {
		defer func() { _ = term.Restore(terminal, state) }()
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	tree, err := startTree(cmd, spec.RecordDir)
	if err != nil {
		return Exit{}, explain(path, err)
	}

	var exit Exit
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		exit = tree.wait(cmd)
	}()
	var cancelled error
	select {
	case <-exited:
	case <-ctx.Done():
		cancelled = ctx.Err()
	}
	if err := end(context.WithoutCancel(ctx), tree); err != nil {
		return Exit{}, errors.Join(cancelled, err)
	}
	<-exited
	return exit, cancelled
}
