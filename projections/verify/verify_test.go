package verify_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"turnlog/domain"
	"turnlog/eventstore"
	"turnlog/projections"
	"turnlog/projections/verify"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	goleak.VerifyTestMain(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type folder struct {
	dir   string
	log   *eventstore.Store
	views *projections.Views
}

func open(t *testing.T, dir string) *folder {
	log, err := eventstore.Open(t.Context(), filepath.Join(dir, "log.db"))
	must(t, err)
	views, err := projections.Open(t.Context(), filepath.Join(dir, "views.db"), log)
	must(t, err)
	return &folder{dir, log, views}
}

func (f *folder) close(t *testing.T) { must(t, errors.Join(f.views.Close(), f.log.Close())) }

// turn is seqs 2 to 8 of a new session.
var turn = []domain.Command{
	domain.StartTurn{Prompt: []domain.Block{domain.Text("Hello")}},
	domain.ReportChunk{Chunk: domain.Message{Role: domain.Assistant, Content: []domain.Block{domain.Text("one ")}}},
	domain.ReportChunk{Chunk: domain.Message{Role: domain.Assistant, Content: []domain.Block{domain.Text("two")}}},
	domain.ReportCall{Call: domain.ToolCall{ID: "c", Title: "Run"}},
	domain.EndTurn{},
}

// add makes a session, a commit to each command.
func (f *folder) add(id string, commands []domain.Command) error {
	session := domain.NewSession(id)
	for _, command := range append([]domain.Command{domain.Report{Event: domain.SessionCreated{}}}, commands...) {
		var batch domain.Batch
		_, err := session.Apply(command, 1, &batch)
		if err = errors.Join(err, f.log.Append(batch).Wait(context.Background())); err != nil {
			return err
		}
	}
	return nil
}

func TestASoundFolderHasNoFaults(t *testing.T) {
	f := open(t, t.TempDir())
	defer f.close(t)
	must(t, errors.Join(f.add("ended", turn), f.add("open", turn[:4]), f.add("deleted", turn), f.log.Delete(t.Context(), "deleted")))
	var last domain.Progress
	verdict, err := verify.Run(t.Context(), f.log, f.views, func(p domain.Progress) { last = p })
	if err != nil || verdict.Sessions != 2 || verdict.Events != 14 || len(verdict.Faults) > 0 || last != (domain.Progress{Job: "verify", Done: 2, Total: 2}) {
		t.Errorf("got %+v, %+v, %v", verdict, last, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	if _, err := verify.Run(ctx, f.log, f.views, func(domain.Progress) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run: got %v", err)
	}
}

func TestItFindsNoFaultBesideTurnsDeletionsAndRebuilds(t *testing.T) {
	f := open(t, t.TempDir())
	defer f.close(t)
	working, done := context.WithCancel(t.Context())
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() {
		defer done()
		for i := range 12 {
			err := f.add(fmt.Sprint(i), turn)
			switch i % 4 {
			case 1:
				err = errors.Join(err, f.log.Delete(t.Context(), fmt.Sprint(i-1)), f.views.Purge(t.Context()))
			case 3:
				_, rebuildErr := f.views.Rebuild(t.Context(), nil)
				err = errors.Join(err, rebuildErr)
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	for ran := false; !ran || working.Err() == nil; ran = true {
		if verdict, err := verify.Run(t.Context(), f.log, f.views, nil); err != nil || len(verdict.Faults) > 0 {
			t.Fatalf("got %+v, %v", verdict, err)
		}
	}
}

// misdefine makes an index disagree with its table, which only SQLite's own check sees.
func misdefine(index, definition string) string {
	return fmt.Sprintf(`PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE INDEX %s ON %s' WHERE name = '%[1]s'`, index, definition)
}

func TestItNamesAPlantedFault(t *testing.T) {
	for _, c := range []struct{ name, file, script, session, says string }{
		{"a damaged log", "log.db", misdefine("events_rules", "events (position) WHERE seq = 2"), "", "log.db: "},
		{"a hole", "log.db", `DELETE FROM events WHERE stream = 1 AND seq = 4`, "s", "seq 5 (message): it follows seq 3"},
		{"a wrong head", "log.db", `UPDATE streams SET head = 7 WHERE key = 1`, "s", "the head is seq 7"},
		{"a lost end", "log.db", `DELETE FROM events WHERE stream = 1 AND seq = 8; UPDATE streams SET head = 7 WHERE key = 1`, "s", "has not ended"},
		{"a call left open", "log.db", `UPDATE events SET data = replace(data, 'unfinished', 'pending') WHERE stream = 1`, "s", "still open"},
		{"a damaged event", "log.db", `UPDATE events SET data = '{' WHERE stream = 1 AND seq = 4`, "s", "decode event 4"},
		{"a damaged event of a later type", "log.db", `UPDATE events SET type = 'later', data = '{' WHERE stream = 1 AND seq = 4`, "s", "is not JSON"},
		{"a changed event", "log.db", `UPDATE events SET data = replace(data, 'two', 'owt') WHERE stream = 1`, "s", `message "msg@4" (seq 4) differs`},
		{"events of no session", "log.db", `DELETE FROM streams WHERE key = 1`, "", "8 events belong to no session"},
		{"damaged views", "views.db", misdefine("sessions_by_parent", "sessions (id)"), "", "read models: "},
		{"a wrong summary", "views.db", `UPDATE sessions SET summary = CAST(replace(summary, 'Hello', 'Howdy') AS BLOB) WHERE stream = 1`, "s", "the summary"},
		{"a wrong folder", "views.db", `UPDATE sessions SET cwd = '/' WHERE stream = 1`, "s", "the summary"},
		{"a missing session", "views.db", `DELETE FROM sessions WHERE stream = 1`, "s", "lack the events from seq 1"},
		{"a missing call", "views.db", `DELETE FROM items WHERE stream = 1 AND is_call`, "s", `tool call "c" (seq 6) is missing`},
		{"an extra message", "views.db", `INSERT INTO items SELECT 1, 99, 0, 'x', preview FROM items LIMIT 1`, "s", "they have 4 messages"},
		{"a doubled chunk", "views.db", `UPDATE items SET preview = CAST(replace(preview, 'two', 'twotwo') AS BLOB) WHERE stream = 1`, "s", "(seq 4) differs"},
		{"wrong events", "views.db", `UPDATE spans SET last = first WHERE stream = 1`, "s", "wrong events"},
		{"a missing note", "views.db", `DELETE FROM notes WHERE stream = 1`, "s", "notes differ"},
		{"a missing passage", "views.db", `DELETE FROM passages WHERE stream = 1 AND item = 2`, "s", "wrong text in search"},
		{"an empty index", "views.db", `INSERT INTO search (search) VALUES ('delete-all')`, "", "search index"},
		{"rows of no session", "views.db", `INSERT INTO notes VALUES (99, 1)`, "", "notes has 1 rows"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := open(t, t.TempDir())
			must(t, errors.Join(f.add("s", turn), f.add("sound", turn)))
			_, err := f.views.Search(t.Context(), domain.SearchQuery{Query: "hello"})
			must(t, err)
			f.close(t)
			db, err := sql.Open("sqlite", eventstore.FileURI(filepath.Join(f.dir, c.file), nil))
			must(t, err)
			_, err = db.Exec(c.script)
			must(t, errors.Join(err, db.Close()))

			f = open(t, f.dir)
			defer f.close(t)
			verdict, err := verify.Run(t.Context(), f.log, f.views, nil)
			must(t, err)
			if !slices.ContainsFunc(verdict.Faults, func(f domain.Fault) bool { return f.SessionID == c.session && strings.Contains(f.Message, c.says) }) ||
				slices.ContainsFunc(verdict.Faults, func(f domain.Fault) bool { return f.SessionID == "sound" }) {
				t.Errorf("want %q for session %q only, got %+v", c.says, c.session, verdict.Faults)
			}
		})
	}
}
