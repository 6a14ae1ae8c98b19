package projections

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"turnlog/domain"
)

func TestList(t *testing.T) {
	w := newWorld(t)
	w.create("a1", domain.SessionCreated{Cwd: "/x", ProfileID: "p"})
	w.create("a%", domain.SessionCreated{Cwd: "/x/y", ProfileID: "q"})
	w.create("b1", domain.SessionCreated{Cwd: "/x", ProfileID: "q"})
	w.turn("a1", "Hello")
	// An import's events are new to the log, but happened long ago.
	w.now = 0
	w.create("imported", domain.SessionCreated{})
	for _, c := range []struct {
		query domain.ListQuery
		want  string
	}{
		{domain.ListQuery{}, "a1 b1 a% imported"},
		{domain.ListQuery{Limit: 2}, "a1 b1"},
		{domain.ListQuery{Limit: 1, Before: "b1"}, "a%"},
		{domain.ListQuery{Cwd: "/x"}, "a1 b1"},
		{domain.ListQuery{ProfileID: "q"}, "b1 a%"},
		{domain.ListQuery{Prefix: "a"}, "a1 a%"},
		{domain.ListQuery{Prefix: "a%"}, "a%"},
		{domain.ListQuery{Prefix: "a", Cwd: "/x/y"}, "a%"},
	} {
		same(t, indented(t, c.query), strings.Join(w.list(c.query), " "), c.want)
	}
	_, err := w.views.List(w.ctx, domain.ListQuery{Before: "nothing"})
	same(t, "an unknown `before`", domain.CodeOf(err), domain.SessionNotFound)
	_, err = w.views.List(w.ctx, domain.ListQuery{Limit: -1})
	same(t, "a negative limit", domain.CodeOf(err), domain.InvalidParams)
}

func TestPagesOfSessionsUpdatedTogetherMissNone(t *testing.T) {
	w := newWorld(t)
	for _, id := range []string{"a", "b", "c"} {
		w.now = 0
		w.create(id, domain.SessionCreated{})
	}
	same(t, "pages", append(w.list(domain.ListQuery{Limit: 1}), w.list(domain.ListQuery{Before: "c"})...), []string{"c", "b", "a"})
}

func TestForksOutliveTheirParentAndDraftsAreHidden(t *testing.T) {
	w := newWorld(t)
	w.turn("parent", "Hello")
	w.do("fork", domain.Fork{Forked: domain.SessionForked{ForkedFrom: "parent"}})
	w.must(w.log.Append(domain.Batch{SessionID: "draft", Records: w.records("fork", 0), Work: domain.Draft}).Wait(w.ctx))
	w.must(w.log.Delete(w.ctx, "parent"))
	forks, err := w.views.Forks(w.ctx, "parent")
	w.must(err)
	same(t, "forks", forks, []domain.Summary{w.snapshot(everything("fork")).Session})
	same(t, "sessions", w.list(domain.ListQuery{}), []string{"fork"})
}

func TestListDoesNotWaitForABusyRunner(t *testing.T) {
	w := newWorld(t)
	w.turn("a", "Hello")
	w.turn("b", "Hello")
	w.settle()
	defer w.stall()()
	w.turn("a", "Again")
	summaries, err := w.views.List(w.ctx, domain.ListQuery{})
	w.must(err)
	same(t, "summaries", summaries, []domain.Summary{w.replayed(everything("a")).Session, w.replayed(everything("b")).Session})
}

func TestWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.turn("quiet", "Hello")
		w.turn("doomed", "Hello")
		ctx, cancel := context.WithCancel(w.ctx)
		watch := w.views.Watch(ctx)
		w.turn("early", "After the call, and before the first read")
		next, stop := iter.Pull2(watch)
		defer stop()
		expect := func(changed string, deleted ...string) {
			t.Helper()
			changes, err, _ := next()
			w.must(err)
			same(t, "changes", changes, domain.Changes{Sessions: []domain.Summary{w.snapshot(everything(changed)).Session}, Deleted: deleted})
		}
		expect("early")

		start := time.Now()
		w.do("early", domain.Rename{Name: "One"})
		w.do("early", domain.Rename{Name: "Two"})
		w.must(w.log.Delete(w.ctx, "doomed"))
		_, err := w.views.Rebuild(w.ctx, nil)
		w.must(err)
		expect("early", "doomed")
		if time.Since(start) < watchEvery {
			t.Errorf("two reports came %v apart", time.Since(start))
		}

		cancel()
		if _, err, _ := next(); !errors.Is(err, context.Canceled) {
			t.Errorf("it ended with %v", err)
		}
	})
}
