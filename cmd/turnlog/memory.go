package main

import (
	"context"
	"runtime/debug"
	"time"

	"turnlog/eventstore"
)

// headroom is never touched, so it takes no memory. It lets that much more
// garbage gather, where a heap as small as ours would be collected every few
// thousand events. A higher GOGC would multiply a large heap too.
var headroom = make([]byte, 8<<20) //nolint:unused // Only its size matters.

// shrinkWhenQuiet gives free memory back to the system each time the log has
// stopped growing, which the runtime would do only over minutes.
func shrinkWhenQuiet(ctx context.Context, log *eventstore.Store) {
	const quiet = 5 * time.Second
	shrink := time.AfterFunc(quiet, debug.FreeOSMemory)
	defer shrink.Stop()
	for ctx.Err() == nil {
		_, grown := log.Position()
		select {
		case <-grown:
			shrink.Reset(quiet)
			// A flood need not wake this for each commit.
			time.Sleep(quiet / 5)
		case <-ctx.Done():
		}
	}
}
