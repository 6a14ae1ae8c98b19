package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"time"
)

// bench is one scenario being played. As in a test, a failed check ends the
// goroutine that made it, and with it the scenario.
type bench struct {
	options
	name string
	rows []*row
	// dir is removed at the end, and the processes are killed when ctx ends.
	dir     string
	ctx     context.Context
	fail    context.CancelCauseFunc
	workers sync.WaitGroup
}

// stopped is the panic of a failed check.
type stopped struct{}

func (b *bench) play(ctx context.Context, play func(*bench)) (err error) {
	if b.dir, err = os.MkdirTemp("", "turnlog-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.ctx, b.fail = context.WithCancelCause(ctx)
	<-b.spawn(func() { play(b) })
	err = context.Cause(b.ctx)
	b.fail(nil)
	b.workers.Wait()
	return err
}

// spawn runs work beside the caller. The channel is closed when it has ended.
func (b *bench) spawn(work func()) <-chan struct{} {
	done := make(chan struct{})
	b.workers.Go(func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil && cause != (stopped{}) {
				panic(cause)
			}
		}()
		work()
	})
	return done
}

func (b *bench) await(done <-chan struct{}) {
	select {
	case <-done:
	case <-b.ctx.Done():
	}
	b.check(b.ctx.Err())
}

// together runs work for each number below n, all at once.
func (b *bench) together(n int, work func(int)) {
	var running []<-chan struct{}
	for i := range n {
		running = append(running, b.spawn(func() { work(i) }))
	}
	for _, done := range running {
		b.await(done)
	}
}

func (b *bench) check(err error) {
	if err != nil {
		b.fail(err)
		panic(stopped{})
	}
}

func (b *bench) expect(what string, got, want int) {
	if got != want {
		b.check(fmt.Errorf("got %d %s, want %d", got, what, want))
	}
}

// scaled returns a full size at the run's scale.
func (b *bench) scaled(full int) int { return max(1, int(math.Round(float64(full)*b.scale))) }

func (b *bench) tempDir() string {
	dir, err := os.MkdirTemp(b.dir, "")
	b.check(err)
	return dir
}

func (b *bench) add(name string, r *row) *row {
	r.name = b.name + "/" + name
	b.rows = append(b.rows, r)
	return r
}

// timed measures work, and what it cost in a folder's processes.
func timed(f *folder, work func()) *row {
	before := f.resetUsage()
	began := time.Now()
	work()
	r := &row{wall: time.Since(began)}
	r.usage = f.usage().since(before)
	return r
}

// settled is timed, but the cost includes bringing the read models and search up to date.
func settled(f *folder, work func()) *row {
	var wall time.Duration
	r := timed(f, func() {
		began := time.Now()
		work()
		wall = time.Since(began)
		f.settle()
	})
	r.wall = wall
	return r
}

// rounds is how many samples a median is taken from. Only a tiny scale has fewer than 15.
func (b *bench) rounds() int { return min(15, b.scaled(150)) }

// medians takes turns between the sides, so that a busy moment hits them
// alike, and returns each side's median. measure gets a round from 0 up.
func medians[S any](b *bench, sides []S, measure func(side S, round int) *row) []*row {
	samples := make([][]*row, len(sides))
	for round := range b.rounds() {
		for i, side := range sides {
			samples[i] = append(samples[i], measure(side, round))
		}
	}
	var middles []*row
	for _, rows := range samples {
		slices.SortFunc(rows, func(x, y *row) int { return int(x.wall - y.wall) })
		middles = append(middles, rows[len(rows)/2])
	}
	return middles
}

// mostGrowth is how much more a job may cost, for each unit of it, when it or the log is larger.
const mostGrowth = 1.5

// addFlat adds a job that should take as long in a large setting as in a small one.
func (b *bench) addFlat(name string, rows []*row) {
	b.add(name+"/small", rows[0])
	b.add(name+"/large", rows[1]).atMost(mostGrowth, ratio(rows[1].wall, rows[0].wall), "× small")
}

// addLinear adds a job whose time should grow no faster than its size.
func (b *bench) addLinear(name string, rows []*row) {
	b.add(name+"/small", rows[0])
	b.add(name+"/large", rows[1]).atMost(mostGrowth, rows[0].rate()/rows[1].rate(), "× linear")
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

// each measures every side once.
func each[S any](sides []S, measure func(S) *row) (rows []*row) {
	for _, side := range sides {
		rows = append(rows, measure(side))
	}
	return rows
}
