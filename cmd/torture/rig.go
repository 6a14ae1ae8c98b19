//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
)

// patience ends a wait for something that will never happen. It judges no speed.
const patience = 2 * time.Minute

var errSkipped = errors.New("skipped")

// rig is one run of a trial. As in a test, a failure ends the goroutine that
// found it; the others end at their next wait.
type rig struct {
	options
	ctx    context.Context
	cancel context.CancelCauseFunc
	// dir holds all the trial's files, and data is the server's data folder.
	dir, data string
	print     func(line string)
	tasks     sync.WaitGroup

	mu     sync.Mutex // guards random
	random *rand.Rand
}

// runTrial returns the first failure. It leaves no process, and files only after a failure.
func runTrial(ctx context.Context, o options, run func(*rig), print func(string)) error {
	dir, err := os.MkdirTemp("", "torture")
	if err != nil {
		return err
	}
	r := &rig{options: o, dir: dir, data: filepath.Join(dir, "data"), print: print, random: rand.New(rand.NewPCG(o.seed, 0))}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	passed := errors.New("passed")
	r.tasks.Go(func() {
		run(r)
		r.cancel(passed)
	})
	<-r.ctx.Done()
	r.tasks.Wait()
	for _, pid := range r.processes() {
		r.killProcess(pid)
	}
	switch err = context.Cause(r.ctx); {
	case errors.Is(err, passed):
		return os.RemoveAll(dir)
	case errors.Is(err, errSkipped):
		return errors.Join(err, os.RemoveAll(dir))
	}
	return fmt.Errorf("%w\n(seed %d; its files are in %s)", err, o.seed, dir)
}

func (r *rig) failf(format string, args ...any) {
	r.cancel(fmt.Errorf(format, args...))
	runtime.Goexit()
}

func (r *rig) check(err error) {
	if err != nil {
		r.failf("%w", err)
	}
}

func (r *rig) notef(format string, args ...any) { r.print(fmt.Sprintf(format, args...)) }

// size picks the short form's amount or the long one's.
func (r *rig) size(short, long int) int {
	if r.short {
		return short
	}
	return long
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// touch opens a gate at which an agent waits.
func (r *rig) touch(name string) { r.check(os.WriteFile(r.path(name), nil, 0o600)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (r *rig) pick(n int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.random.IntN(n)
}

func (r *rig) upTo(longest time.Duration) time.Duration {
	return time.Duration(r.pick(int(longest) + 1))
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// until polls for something that another process does.
func (r *rig) until(what string, happened func() bool) {
	for began := time.Now(); !happened(); {
		if !pause(r.ctx, 2*time.Millisecond) || time.Since(began) > patience {
			r.failf("waited in vain until %s", what)
		}
	}
}

func receive[T any](r *rig, what string, from <-chan T) (value T) {
	select {
	case value = <-from:
		return value
	case <-r.ctx.Done():
	case <-time.After(patience):
	}
	r.failf("waited in vain until %s", what)
	return value
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began).Round(100 * time.Microsecond)
}

func median[T int | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
