package projections

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"turnlog/domain"
)

// The tests in this file each cover one way in which watermill-sql's Subscriber,
// used plainly, would lose or repeat an event, or hold up the log.

type handler = func(ctx context.Context, c *conn, after, last int64) error

// intercept runs a second views.db whose models consumer has this handler, and
// returns it with a function that stops it.
func (w *world) intercept(handle handler) (*file, func()) {
	f, err := openFile(w.path("intercepted.db"), w.log)
	w.must(err)
	f.models.handle = handle
	w.must(f.start(func(error) {}))
	stop := sync.OnceFunc(func() { w.must(f.close()) })
	w.t.Cleanup(stop)
	return f, stop
}

// stored returns a file's offset, and how many events its rows reflect.
func (w *world) stored(f *file) (state [2]int64) {
	w.must(f.read(w.ctx, func(c *conn) (err error) {
		if state[0], err = offsetOf(c, modelsName); err == nil {
			_, err = c.one(`SELECT coalesce(sum(CAST(summary AS TEXT) ->> 'seq'), 0) FROM sessions`, nil, &state[1])
		}
		return err
	}))
	return state
}

func TestAFailedAttemptLeavesNothingBehind(t *testing.T) {
	for name, fail := range map[string]func(*conn) error{
		"an error": func(*conn) error { return errors.New("planted") },
		"a panic":  func(*conn) error { panic("planted") },
		"SQLite's own rollback": func(c *conn) error {
			c.rollback()
			return errors.New("planted")
		},
		"a commit that fails": func(c *conn) error {
			_, err := c.ExecContext(uncancelled, `CREATE TEMP TABLE planted (id INTEGER PRIMARY KEY, parent REFERENCES planted DEFERRABLE INITIALLY DEFERRED);
				INSERT INTO planted VALUES (1, 2)`)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var mended atomic.Bool
			f, _ := w.intercept(func(ctx context.Context, c *conn, after, last int64) error {
				if err := project(ctx, c, after, last); err != nil || mended.Load() {
					return err
				}
				return fail(c)
			})
			writer := <-f.writer
			w.must(writer.exec(`PRAGMA foreign_keys = ON`))
			f.writer <- writer
			w.turn("s", "Hello", "once")

			if err := f.models.catchUp(w.ctx); err == nil {
				t.Fatal("a waiting reader was not told of the failure")
			}
			same(t, "after the failure", w.stored(f), [2]int64{0, 0})
			mended.Store(true)
			w.must(f.models.catchUp(w.ctx))
			same(t, "after the retry", w.stored(f), [2]int64{5, 5})
			w.must(f.read(w.ctx, func(c *conn) error {
				previews, err := column[string](c, `SELECT preview FROM items`)
				same(t, "times the chunk was applied", strings.Count(strings.Join(previews, ""), "once"), 1)
				return err
			}))
		})
	}
}

func TestStoppingMidRangeCommitsNothingWithoutItsOffset(t *testing.T) {
	w := newWorld(t)
	w.turn("s", "Hello", "there")
	written := make(chan struct{})
	_, stop := w.intercept(func(ctx context.Context, c *conn, after, last int64) error {
		err := project(uncancelled, c, after, last)
		close(written)
		// The Subscriber has given up on the message by now, and commits.
		<-ctx.Done()
		return err
	})
	<-written
	stop()

	f, err := openFile(w.path("intercepted.db"), w.log)
	w.must(err)
	defer f.close()
	if state := w.stored(f); state[0] != state[1] {
		t.Fatalf("the offset is %d, but the rows reflect %d events", state[0], state[1])
	}
}

func TestASlowHandlerHasNoDeadlineAndHoldsUpNeitherTheLogNorSnapshots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.turn("s", "Hello", "there")
		var attempts atomic.Int32
		f, _ := w.intercept(func(ctx context.Context, c *conn, after, last int64) error {
			if attempts.Add(1) == 1 {
				time.Sleep(10 * time.Minute)
			}
			return project(ctx, c, after, last)
		})
		synctest.Wait()

		// The handler is now inside BEGIN IMMEDIATE.
		w.turn("s", "Again", "yes")
		same(t, "rows meanwhile", w.stored(f), [2]int64{0, 0})
		w.must(f.models.catchUp(w.ctx))
		same(t, "rows afterwards", w.stored(f), [2]int64{9, 9})
		same(t, "attempts", attempts.Load(), 2)
	})
}

func TestCommitsWakeTheRunnerAndNothingElseDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.turn("s", "Hello", "there")
		w.settle()
		time.Sleep(time.Minute)
		f := w.file()
		_, attempted := f.models.reached()
		time.Sleep(time.Hour)
		select {
		case <-attempted:
			t.Fatal("the runner polled an idle log")
		default:
		}

		w.turn("s", "Again", "yes")
		time.Sleep(f.models.delay)
		synctest.Wait()
		same(t, "rows after one delay, unasked", w.stored(f), [2]int64{9, 9})

		start := time.Now()
		w.turn("s", "Quickly", "yes")
		w.list(domain.ListQuery{})
		// Close releases the consumers, which are blocked on the next commit.
		w.must(w.views.Close())
		same(t, "time that List and Close waited for timers", time.Since(start).String(), "0s")
	})
}

func TestAPostponedRunnerWorksOnlyForReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		f, resume := w.file(), w.views.Postpone()
		synctest.Wait()
		w.turn("s", "Hello", "there")
		time.Sleep(time.Minute)
		same(t, "rows while postponed", w.stored(f), [2]int64{0, 0})
		same(t, "hits while postponed", w.found(domain.SearchQuery{Query: "there"}), []string{"s:4"})

		w.turn("s", "Again", "yes")
		resume()
		time.Sleep(time.Minute)
		same(t, "rows once resumed, unasked", w.stored(f), [2]int64{9, 9})
	})
}

func TestChunksAreGatheredIntoFewTransactions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.do("s", prompt("Stream"))
		var transactions atomic.Int32
		f, _ := w.intercept(func(ctx context.Context, c *conn, after, last int64) error {
			transactions.Add(1)
			return project(ctx, c, after, last)
		})
		for range 100 {
			w.do("s", say("x"))
			time.Sleep(5 * time.Millisecond)
		}
		w.must(f.models.catchUp(w.ctx))
		if count := transactions.Load(); count > 7 {
			t.Fatalf("half a second of chunks took %d transactions", count)
		}
	})
}

func TestAFailedQueryIsNotTakenForAnEmptyOne(t *testing.T) {
	w := newWorld(t)
	tx, err := subscription{w.file().models}.BeginTx(w.ctx, nil)
	w.must(err)
	defer func() { w.must(tx.Rollback()) }()
	if _, err := tx.QueryContext(w.ctx, `SELECT abs(-9223372036854775807 - 1)`); err == nil {
		t.Fatal("the error was left for rows.Err, which the Subscriber never calls")
	}
}

func TestRangesFollowEachOtherInOrder(t *testing.T) {
	w := newWorld(t)
	chunks := strings.Split("every chunk arrives once and in its own place", "")
	w.turn("gone", "Hello", chunks...)
	w.turn("s", "Hello", chunks...)
	w.must(w.log.Delete(w.ctx, "gone"))
	f, err := openFile(w.path("small.db"), w.log)
	w.must(err)
	defer f.close()
	f.models.stride, f.search.stride = 3, 2
	w.must(f.start(func(error) {}))
	w.must(f.search.catchUp(w.ctx))
	w.must(f.read(w.ctx, func(c *conn) error {
		texts, err := column[string](c, `SELECT text FROM passage_texts ORDER BY id`)
		same(t, "texts", texts, []string{"Hello", strings.Join(chunks, "")})
		return err
	}))
}

func TestADamagedEventIsPassedOver(t *testing.T) {
	w := newWorld(t)
	w.do("s", prompt("Hello"))
	w.do("s",
		domain.Report{Event: domain.Foreign{Type: "message", JSON: []byte(`{"type":"message","content":7}`)}},
		domain.Report{Event: domain.Foreign{Type: "later", JSON: []byte(`{"type":"later",`)}},
		domain.Report{Event: domain.Terminal{TerminalID: "t", ToolCallID: "never announced"}},
		say("Still here"), domain.EndTurn{})
	same(t, "hits", w.found(domain.SearchQuery{Query: "still"}), []string{"s:7"})
	snapshot := w.snapshot(domain.SnapshotQuery{SessionID: "s"})
	same(t, "seq, messages, calls and notes", []int{int(snapshot.Seq), len(snapshot.Messages), len(snapshot.ToolCalls), len(snapshot.Notes)}, []int{8, 2, 0, 1})
}
