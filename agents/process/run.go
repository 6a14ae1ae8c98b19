package process

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
)

// Run runs spec with no input, and ends whatever it left running. If it fails,
// the error has the end of its output. If ctx is done first, the tree is killed.
func Run(ctx context.Context, spec Spec) error {
	p, err := Start(spec)
	if err != nil {
		return err
	}
	_ = p.Stdin.Close()
	defer context.AfterFunc(ctx, func() { _ = p.Stop(ctx) })()
	_, _ = io.Copy(&p.tail, p.Stdout)
	exit := p.Exit()
	if err := cmp.Or(p.Stop(ctx), ctx.Err()); err != nil || exit.Code == 0 {
		return err
	}
	const shown = 4 << 10
	return fmt.Errorf("%s failed (%s):\n%s", p.Path, exit, strings.TrimSpace(string(lastBytes([]byte(p.Stderr()), shown))))
}
