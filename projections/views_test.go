package projections

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"turnlog/domain"
)

func TestABadFileIsRebuiltUnasked(t *testing.T) {
	overwrite := func(offset int64, length int) func(*world) {
		return func(w *world) {
			w.must(w.views.Close())
			file, err := os.OpenFile(w.path("views.db"), os.O_WRONLY, 0)
			w.must(err)
			_, err = file.WriteAt(bytes.Repeat([]byte{0xee}, length), offset)
			w.must(errors.Join(err, file.Close()))
		}
	}
	for name, spoil := range map[string]func(*world){
		"missing": func(w *world) {
			w.must(w.views.Close())
			w.must(os.Remove(w.path("views.db")))
		},
		"no database":     overwrite(0, 100),
		"damaged inside":  overwrite(2*4096, 8*4096),
		"outdated":        func(w *world) { w.alter(`DELETE FROM items; PRAGMA user_version = 1`) },
		"a table is gone": func(w *world) { w.alter(`DROP TABLE items`) },
		"a damaged row":   func(w *world) { w.alter(`UPDATE items SET preview = x'7b'`) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.turn("s", "Hello", "there")
			want, rows := w.snapshot(everything("s")), w.rows()
			spoil(w)
			w.must(w.views.Close())
			w.openViews()
			same(t, "snapshot", w.snapshot(everything("s")), want)
			same(t, "rows", w.rows(), rows)
		})
	}
}

func TestTheRunnerReplacesAFileThatItFindsDamaged(t *testing.T) {
	w := newWorld(t)
	w.turn("s", "Hello", "there")
	w.settle()
	damaged := w.file()
	w.alter(`DROP TABLE spans`)
	w.turn("s", "Again", "yes")
	<-damaged.running.Done()
	same(t, "hits", w.found(domain.SearchQuery{Query: "again"}), []string{"s:6"})
}

func TestARestoredBackupIsNoticed(t *testing.T) {
	for name, laterTurns := range map[string]int{"shorter than the views": 0, "grown past them": 2} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.turn("kept", "Hello", "there")
			w.must(w.log.Backup(w.ctx, w.path("backup.db")))
			w.turn("lost", "Hello", "there")
			w.settle()
			w.close()
			w.must(os.Rename(w.path("backup.db"), w.path("log.db")))
			w.openLog()
			want := []string{"kept"}
			for i := range laterTurns {
				want = append([]string{fmt.Sprint("new", i)}, want...)
				w.turn(want[0], "Hello", "there")
			}
			w.openViews()
			same(t, "sessions", w.list(domain.ListQuery{}), want)
		})
	}
}

func TestAGoodFileIsKept(t *testing.T) {
	w := newWorld(t)
	w.turn("s", "Hello", "there")
	w.settle()
	w.close()
	w.openLog()
	f, err := openFile(w.path("views.db"), w.log)
	w.must(err)
	same(t, "stored", w.stored(f), [2]int64{5, 5})
	w.must(f.close())
}

// textIn names the files of a folder that hold a text.
func (w *world) textIn(text string) (names []string) {
	paths, _ := filepath.Glob(w.path("*"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		w.must(err)
		if bytes.Contains(bytes.ToLower(content), []byte(text)) {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

func TestPurgeLeavesNoTextInAnyFile(t *testing.T) {
	w := newWorld(t)
	var many strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&many, "zebrafish%d ", i)
	}
	w.create("doomed", domain.SessionCreated{Cwd: "/zebrafish"})
	for range 3 {
		w.turn("kept", "An ordinary question", "An ordinary answer")
		w.do("doomed", prompt("An ordinary zebrafish"), say(many.String()))
		w.settle()
		w.do("doomed", say(" more"), call("zebrafish", domain.ToolFields{Title: "zebrafish", Content: output(strings.Repeat("zebrafish ", 9000))}), domain.EndTurn{})
		w.settle()
	}
	w.do("doomed", prompt("zebrafish"), say("an open zebrafish"))
	if len(w.found(domain.SearchQuery{Query: "zebrafish2999"})) != 3 || !strings.Contains(fmt.Sprint(w.textIn("zebrafish")), "views.db") {
		t.Fatal("the text never reached views.db")
	}

	w.must(w.log.Delete(w.ctx, "doomed"))
	w.must(w.views.Purge(w.ctx))
	same(t, "files with the text", w.textIn("zebraf"), []string{})
	same(t, "hits", w.found(domain.SearchQuery{Query: "ordinary question"}), []string{"kept:10", "kept:6", "kept:2"})
	faults, err := w.views.CheckFile(w.ctx)
	w.must(err)
	same(t, "faults", faults, []string{})
	_, err = w.views.Snapshot(w.ctx, everything("doomed"))
	same(t, "code", domain.CodeOf(err), domain.SessionNotFound)
}

// A small session's terms are erased in place, and a large one's by writing the index again.
func TestPurgeLeavesNoTermInTheIndex(t *testing.T) {
	for name, padding := range map[string]int{"small": 0, "large": 5000} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, id := range []string{"before", "doomed", "after"} {
				w.turn(id, "shared", id+strings.Repeat(" pad", padding))
				w.settle()
			}
			// A term shares its first few characters with the one before it.
			term := strings.TrimSpace(termsOf("doomed"))[2:]
			if len(w.textIn(term)) == 0 {
				t.Fatal("the term never reached a file")
			}
			w.must(w.log.Delete(w.ctx, "doomed"))
			w.must(w.views.Purge(w.ctx))
			same(t, "files with the term", w.textIn(term), []string{})
			same(t, "hits", w.found(domain.SearchQuery{Query: "shared"}), []string{"after:2", "before:2"})
		})
	}
}

func TestSessionsDeletedTogetherLeaveTheIndexTogether(t *testing.T) {
	w := newWorld(t)
	for range 2 {
		for _, id := range []string{"first", "kept", "second"} {
			w.turn(id, "shared", id+"word")
			w.settle()
		}
	}
	defer w.views.Postpone()()
	w.must(w.log.Delete(w.ctx, "second"))
	w.must(w.log.Delete(w.ctx, "first"))
	w.must(w.views.Purge(w.ctx))
	same(t, "files with the text", append(w.textIn("firstword"), w.textIn("secondword")...), []string{})
	same(t, "hits", w.found(domain.SearchQuery{Query: "shared"}), []string{"kept:6", "kept:2"})
	faults, err := w.views.CheckFile(w.ctx)
	w.must(err)
	same(t, "faults", faults, []string{})
}

func TestAPurgeThatWasCutShortIsFinishedUnasked(t *testing.T) {
	w := newWorld(t)
	w.turn("doomed", "zebrafish", "zebrafish")
	w.settle()
	w.turn("kept", "Hello")
	w.settle()
	w.must(w.views.Close())
	w.must(w.log.Delete(w.ctx, "doomed"))
	w.openViews()
	w.settle()
	same(t, "files with the text", w.textIn("zebraf"), []string{})
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	w := newWorld(t)
	_, err := w.views.Rebuild(w.ctx, nil)
	w.must(err)
	w.turn("s", "Hello")
	w.settle()
	for _, name := range []string{"views.db", "views.db-wal", "views.db-shm"} {
		info, err := os.Stat(w.path(name))
		w.must(err)
		same(t, name, info.Mode().String(), "-rw-------")
	}
}

func TestRebuildRunsBesideTurnsAndReaders(t *testing.T) {
	w := newWorld(t)
	w.turn("old", "Hello", "there")
	w.settle()
	w.alter(`DELETE FROM notes`)

	busy, stop := context.WithCancel(w.ctx)
	var readers sync.WaitGroup
	readers.Go(func() {
		for busy.Err() == nil {
			_, snapshotErr := w.views.Snapshot(w.ctx, everything("old"))
			_, searchErr := w.views.Search(w.ctx, domain.SearchQuery{Query: "hello"})
			if summaries, err := w.views.List(w.ctx, domain.ListQuery{Prefix: "old"}); errors.Join(err, snapshotErr, searchErr) != nil || len(summaries) != 1 {
				t.Errorf("during the rebuild: %d sessions, %v", len(summaries), errors.Join(err, snapshotErr, searchErr))
				return
			}
		}
	})
	var last domain.Progress
	events, err := w.views.Rebuild(w.ctx, func(p domain.Progress) {
		last = p
		w.turn("live", "More", "and more")
	})
	stop()
	readers.Wait()
	w.must(err)
	same(t, "progress", last, domain.Progress{Job: "rebuild", Done: 5, Total: 5})
	if events < 5 {
		t.Errorf("it counted %d events", events)
	}
	w.settle()
	for _, id := range []string{"old", "live"} {
		same(t, id, w.snapshot(everything(id)), w.replayed(everything(id)))
	}
	leftovers, _ := filepath.Glob(w.path("*.next*"))
	same(t, "leftovers", leftovers, []string{})
}

func TestACancelledRebuildChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.turn("s", "Hello", "there")
	before := w.file()
	ctx, cancel := context.WithCancel(w.ctx)
	if _, err := w.views.Rebuild(ctx, func(domain.Progress) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	leftovers, _ := filepath.Glob(w.path("*.next*"))
	if w.file() != before || len(leftovers) > 0 {
		t.Fatalf("the file was replaced, or these are left: %v", leftovers)
	}
}

func TestCloseReleasesWaitingReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		resume := w.stall()
		w.turn("s", "Hello")
		failed := make(chan error)
		go func() {
			_, err := w.views.List(w.ctx, domain.ListQuery{})
			resume()
			failed <- err
		}()
		synctest.Wait()
		w.must(w.views.Close())
		same(t, "code", domain.CodeOf(<-failed), domain.Interrupted)
	})
}

func TestAFullDiskStopsNoReadAndIsWaitedOut(t *testing.T) {
	w := newWorld(t)
	w.turn("old", "Hello", "there")
	w.turn("deleted", "Hello", "there")
	w.settle()
	w.alter(`PRAGMA main.max_page_count = 1`)
	w.turn("new", "Hello", strings.Repeat("long ", 20000))
	w.must(w.log.Delete(w.ctx, "deleted"))

	same(t, "messages", len(w.snapshot(everything("new")).Messages), 2)
	same(t, "sessions", w.list(domain.ListQuery{}), []string{"new", "old"})
	same(t, "second page", w.list(domain.ListQuery{Before: "new"}), []string{"old"})
	_, err := w.views.Search(w.ctx, domain.SearchQuery{Query: "long"})
	same(t, "search's code", domain.CodeOf(err), domain.StorageFailed)

	w.alter(`PRAGMA main.max_page_count = 1000000`)
	same(t, "hits", w.found(domain.SearchQuery{Query: "long"}), []string{"new:4"})
	w.turn("old", "Again")
	for range readerCount {
		same(t, "sessions afterwards", w.list(domain.ListQuery{}), []string{"old", "new"})
	}
}

func TestCheckFileIsNotMisledByWhatItsConnectionSawEarlier(t *testing.T) {
	w := newWorld(t)
	w.turn("s", "Hello", "there")
	for range readerCount {
		w.found(domain.SearchQuery{Query: "hello"})
	}
	w.must(w.log.Delete(w.ctx, "s"))
	w.must(w.views.Purge(w.ctx))
	faults, err := w.views.CheckFile(w.ctx)
	w.must(err)
	same(t, "faults", faults, []string{})
}
