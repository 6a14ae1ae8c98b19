package process

import (
	"context"
	"fmt"
	"time"
)

// How long each step of a stop may take. Tests lengthen or shorten them.
var (
	stdinGrace = time.Second
	termGrace  = 2 * time.Second
	killGrace  = 10 * time.Second
)

// awaitExit gives a process time to exit because its stdin was closed.
func awaitExit(ctx context.Context, exited <-chan struct{}) {
	select {
	case <-exited:
	case <-ctx.Done():
	case <-time.After(stdinGrace):
	}
}

// end terminates the tree, kills what is left when the grace or ctx runs out,
// and releases the tree once it is empty.
func end(ctx context.Context, t *tree) error {
	polite, cancel := context.WithTimeout(ctx, termGrace)
	defer cancel()
	if polite.Err() == nil {
		t.terminate()
	}
	if !poll(polite, t.survey) {
		forced, cancel := context.WithTimeout(context.WithoutCancel(ctx), killGrace)
		defer cancel()
		// Killing on every round catches what was forked during the last.
		if !poll(forced, t.kill) {
			return fmt.Errorf("%s could not be ended: still running %s after being killed", t, killGrace)
		}
	}
	t.release()
	return nil
}

// poll reports whether empty came true before ctx was done. It must hold twice
// in a row, since a listing of processes misses one that forks and exits while
// it is being read.
func poll(ctx context.Context, empty func() bool) bool {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if first := empty(); first && empty() {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
}
