package projections

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill"
)

// retryAfter is how long a consumer rests after a failure, unless a reader is waiting.
const retryAfter = time.Second

// consumer is one projection's place in the log.
type consumer struct {
	name string
	file *file
	// follows is the consumer that this one stays behind, or nil for the log.
	follows *consumer
	// stride is the most positions in one transaction. delay is how long the
	// consumer lets commits gather, unless a reader is waiting.
	stride int64
	delay  time.Duration
	// handle writes the rows for the positions in (after, last].
	handle func(ctx context.Context, c *conn, after, last int64) error
	// damaged is told of a failure that no retry will mend.
	damaged func(error)
	hurry   chan struct{}
	// behind is true while a backlog is being worked off. Only the Subscriber's goroutine uses it.
	behind bool

	mu      sync.Mutex // guards the fields below
	offset  int64
	failure error // of the last attempt
	// attempted is closed, and replaced, after each attempt.
	attempted chan struct{}
}

// reached returns the committed offset, and a channel that is closed when it may have moved.
func (c *consumer) reached() (int64, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.offset, c.attempted
}

// available is to the consumer's source what reached is to the consumer.
func (c *consumer) available() (int64, <-chan struct{}) {
	if c.follows != nil {
		return c.follows.reached()
	}
	return c.file.log.Position()
}

// record notes how an attempt ended.
func (c *consumer) record(offset int64, failure error) {
	if c.file.running.Err() != nil {
		return
	}
	c.mu.Lock()
	first := c.failure == nil
	c.offset, c.failure = max(c.offset, offset), failure
	close(c.attempted)
	c.attempted = make(chan struct{})
	c.mu.Unlock()
	if failure != nil && first {
		slog.Error("cannot update the read models", "consumer", c.name, "error", failure)
	}
	if isDamage(failure) {
		c.damaged(failure)
	}
}

// catchUp waits for everything that is in the log now.
func (c *consumer) catchUp(ctx context.Context) error {
	position, _ := c.file.log.Position()
	return c.await(ctx, position)
}

// await waits until the offset has reached position, or an attempt that began
// after the call fails. The first to end may have begun before it.
func (c *consumer) await(ctx context.Context, position int64) error {
	if c.follows != nil {
		if err := c.follows.await(ctx, position); err != nil {
			return err
		}
	}
	for attempts := 0; ; attempts++ {
		c.mu.Lock()
		offset, failure, attempted := c.offset, c.failure, c.attempted
		c.mu.Unlock()
		if offset >= position {
			return nil
		}
		if attempts >= 2 && failure != nil {
			return failure
		}
		select {
		case c.hurry <- struct{}{}:
		default:
		}
		select {
		case <-attempted:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.file.running.Done():
			return context.Cause(c.file.running)
		}
	}
}

// HandleError is the Subscriber's BackoffManager. In place of polling it
// blocks until there is work, or the file is stopped.
func (c *consumer) HandleError(_ watermill.LoggerAdapter, _ bool, err error) time.Duration {
	if err != nil {
		c.record(0, err)
	}
	c.mu.Lock()
	offset, failed := c.offset, c.failure != nil
	c.mu.Unlock()
	stopped := c.file.running.Done()
	position, grown := c.available()
	for ; position <= offset; position, grown = c.available() {
		select {
		case <-grown:
		case <-stopped:
			return 0
		}
	}
	switch {
	case failed:
		c.rest(retryAfter)
	case c.file.postponed.Load() > 0:
		for c.rest(c.delay) && c.file.postponed.Load() > 0 {
		}
	case !c.behind:
		c.gather()
	}
	position, _ = c.available()
	c.behind = position-offset > c.stride
	return 0
}

// gather lets commits add up. It sits out the start of a flood, since most are
// short and the agent and its viewers need the processors more.
func (c *consumer) gather() {
	const floodEvents, longestWait = 2000, time.Second
	for waited := c.delay; ; waited += c.delay {
		before, _ := c.file.log.Position()
		rested := c.rest(c.delay)
		if after, _ := c.file.log.Position(); !rested || after-before < floodEvents || waited >= longestWait {
			return
		}
	}
}

// rest reports false if a reader, or the file's stop, cut it short.
func (c *consumer) rest(duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-c.hurry:
	case <-c.file.running.Done():
	}
	return false
}
