package daemon

import (
	"context"
	"errors"
	"time"

	"turnlog/gateway/client"
)

// Await connects to the folder's server as soon as one runs. It starts none,
// so that `turnlog stop` has its way.
func (f Folder) Await(ctx context.Context, handlers client.Handlers) (*client.Client, error) {
	const pause = 250 * time.Millisecond
	for {
		// The pause comes first, since a server that is stopping still has its address out.
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		if c, _, err := f.Dial(ctx, handlers); !errors.Is(err, ErrNoServer) {
			return c, err
		}
	}
}
