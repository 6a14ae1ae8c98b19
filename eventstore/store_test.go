package eventstore

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"turnlog/domain"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() {
		select {
		case <-s.stopped:
		default:
			check(t, s.Close())
		}
	})
	return s
}

// openNew uses a name with the characters that a URI must escape.
func openNew(t testing.TB) *Store { return openAt(t, filepath.Join(t.TempDir(), "a b#%é.db")) }

// notices returns the batch of a session's seqs from to to, each holding text and its seq.
func notices(id string, from, to int64, text string) domain.Batch {
	batch := domain.Batch{SessionID: id}
	for seq := from; seq <= to; seq++ {
		record, _ := domain.NewRecord(seq, domain.Time(seq), domain.Notice{Title: fmt.Sprint(text, seq)})
		batch.Records = append(batch.Records, record)
	}
	return batch
}

func wantNotices(t *testing.T, s *Store, id string, count int64, text string) {
	t.Helper()
	want := notices(id, 1, count, text).Records
	for record, err := range s.Records(t.Context(), id, 0) {
		check(t, err)
		if len(want) == 0 || fmt.Sprint(record) != fmt.Sprint(want[0]) {
			t.Fatalf("unexpected %v, with %d to go", record, len(want))
		}
		want = want[1:]
	}
	if len(want) > 0 {
		t.Fatalf("%d events are missing", len(want))
	}
}

func TestEventsSurviveReopening(t *testing.T) {
	s := openNew(t)
	s.Append(notices("a", 1, 1203, "x"))
	s.Append(notices("b", 1, 1, "y"))
	check(t, s.Close())
	s = openAt(t, s.Path())
	wantNotices(t, s, "a", 1203, "x")
	wantNotices(t, s, "b", 1, "y")
	var synchronous int
	check(t, s.do(func(w *writer) error { return w.scan(`PRAGMA synchronous`, nil, &synchronous) }).Wait(t.Context()))
	if position, _ := s.Position(); position != 1204 || synchronous != 2 {
		t.Errorf("position %d, synchronous %d", position, synchronous)
	}
	if info, _ := os.Stat(s.Path()); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestABatchThatLeavesAHoleIsRefusedAlone(t *testing.T) {
	s := openNew(t)
	check(t, s.Append(notices("a", 1, 2, "x")).Wait(t.Context()))
	for _, batch := range []domain.Batch{notices("a", 4, 4, "x"), notices("a", 2, 3, "x"), notices("new", 2, 2, "x")} {
		if err := s.Append(batch).Wait(t.Context()); err == nil || !strings.Contains(err.Error(), "does not follow") {
			t.Errorf("got %v", err)
		}
	}
	check(t, s.Append(notices("a", 3, 3, "x")).Wait(t.Context()))
	wantNotices(t, s, "a", 3, "x")
	if _, err := s.Head(t.Context(), "new"); domain.CodeOf(err) != domain.SessionNotFound {
		t.Errorf("the refused session: %v", err)
	}
}

func TestFollowersGetEachEventOnceWheneverTheyJoin(t *testing.T) {
	const total = 3000
	s := openNew(t)
	var followers sync.WaitGroup
	for seq := int64(1); seq <= total; seq += 50 {
		s.Admit("a")
		// The text is long enough for a follower to fall out of the tail.
		commit := s.Append(notices("a", seq, seq+49, strings.Repeat("x", 1000)))
		if seq%500 != 1 {
			continue
		}
		check(t, commit.Wait(t.Context()))
		followers.Go(func() {
			last := seq / 2
			for page, err := range s.Follow(t.Context(), "a", last) {
				if head, _ := s.Head(t.Context(), "a"); err != nil || page[0].Seq != last+1 || page[len(page)-1].Seq > head || page[len(page)-1].Seq != last+int64(len(page)) {
					t.Errorf("after %d, with the head at %d: %d events, %v", last, head, len(page), err)
					return
				}
				if last += int64(len(page)); last == total {
					return
				}
			}
		})
	}
	followers.Wait()
	if len(s.tails) != 0 {
		t.Error("a tail outlived its followers")
	}
}

func TestAFailedCommitIsRetriedAndShowsNothingMeanwhile(t *testing.T) {
	s := openNew(t)
	check(t, s.Append(notices("a", 1, 1, "x")).Wait(t.Context()))
	// SQLite reports this limit as a full disk.
	check(t, s.do(func(w *writer) error { return w.exec(`PRAGMA max_page_count = 1`) }).Wait(t.Context()))
	_, failing := s.Storage()
	commit := s.Append(notices("a", 2, 2000, "x"))
	<-failing
	if head, _ := s.Head(t.Context(), "a"); head != 1 || domain.CodeOf(s.Writable()) != domain.StorageFailed {
		t.Fatalf("head %d, writable: %v", head, s.Writable())
	}
	later := s.Append(notices("a", 2001, 2001, "x"))
	_, err := s.writer.conn.ExecContext(t.Context(), `PRAGMA max_page_count = 1000000`)
	check(t, err)
	check(t, commit.Wait(t.Context()))
	check(t, later.Wait(t.Context()))
	check(t, s.Writable())
	wantNotices(t, s, "a", 2001, "x")
}

func TestCloseReportsWhatCouldNotBeStored(t *testing.T) {
	s := openNew(t)
	check(t, s.do(func(w *writer) error { return w.exec(`PRAGMA max_page_count = 1`) }).Wait(t.Context()))
	commit := s.Append(notices("a", 1, 2000, "x"))
	if closed, stored := s.Close(), commit.Wait(t.Context()); domain.CodeOf(closed) != domain.StorageFailed || stored == nil {
		t.Errorf("close: %v, commit: %v", closed, stored)
	}
}

func TestAFileThatIsNotOursIsRefusedUntouched(t *testing.T) {
	database := func(script string) func(string) {
		return func(path string) {
			db, err := sql.Open("sqlite", path)
			check(t, err)
			_, err = db.Exec(script)
			check(t, err)
			check(t, db.Close())
		}
	}
	for want, write := range map[string]func(path string){
		"restore a backup":  func(path string) { check(t, os.WriteFile(path, bytes.Repeat([]byte("not a database "), 500), 0o600)) },
		"another program's": database(`CREATE TABLE notes (text)`),
		"upgrade turnlog":   database(fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d; CREATE TABLE events (x)`, applicationID, FormatVersion+1)),
	} {
		path := filepath.Join(t.TempDir(), "log.db")
		write(path)
		before, _ := os.ReadFile(path)
		_, err := Open(t.Context(), path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(before, after) {
			t.Errorf("got %v, want %q and an unchanged file", err, want)
		}
	}
}

func TestDeleteErasesTheTextAndKeepsTheOrigin(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	s.Append(notices("kept", 1, 5, "stays"))
	doomed := notices("doomed", 1, 6000, "needle")
	doomed.Origins = []string{"needle-native-id"}
	check(t, s.Append(doomed).Wait(ctx))
	before, _ := s.Position()
	ended := make(chan error)
	go func() {
		for _, err := range s.Follow(ctx, "doomed", 6000) {
			ended <- err
		}
	}()
	check(t, s.Delete(ctx, "doomed"))
	for _, err := range []error{<-ended, s.Delete(ctx, "doomed"), s.Delete(ctx, "never"), s.Append(notices("doomed", 1, 1, "x")).Wait(ctx)} {
		if domain.CodeOf(err) != domain.SessionNotFound {
			t.Errorf("got %v", err)
		}
	}
	files, _ := os.ReadDir(filepath.Dir(s.Path()))
	for _, file := range files {
		if data, _ := os.ReadFile(filepath.Join(filepath.Dir(s.Path()), file.Name())); bytes.Contains(data, []byte("needle")) {
			t.Errorf("%s still holds the text", file.Name())
		}
	}
	if id, deleted, err := s.Origin(ctx, "needle-native-id"); id != "doomed" || !deleted || err != nil {
		t.Errorf("origin: %q, %v, %v", id, deleted, err)
	}
	check(t, s.Append(notices("kept", 6, 6, "stays")).Wait(ctx))
	wantNotices(t, s, "kept", 6, "stays")
	if after, _ := s.Position(); after != before+2 {
		t.Errorf("the position went from %d to %d", before, after)
	}
}

func apply(t *testing.T, s *Store, session *domain.Session, inherited bool, commands ...domain.Command) {
	t.Helper()
	batch := domain.Batch{Inherited: inherited}
	for _, command := range commands {
		_, err := session.Apply(command, 1, &batch)
		check(t, err)
	}
	check(t, s.Append(batch).Wait(t.Context()))
}

func TestLoadStartsFromADisposableCheckpoint(t *testing.T) {
	s, session := openNew(t), domain.NewSession("a")
	commands := []domain.Command{domain.Report{Event: domain.SessionCreated{}}}
	for i := range 100 {
		commands = append(commands, domain.StartTurn{Key: fmt.Sprint(i)}, domain.EndTurn{})
	}
	apply(t, s, session, false, commands...)
	s.Checkpoint(session)
	apply(t, s, session, false, domain.StartTurn{})
	if open, _ := s.Unsettled(t.Context(), domain.Open); len(open) != 1 {
		t.Errorf("sessions with open work: %v", open)
	}
	for _, wantFrom := range []int64{301, 0} {
		loaded, err := s.Load(t.Context(), "a")
		check(t, err)
		if loaded.CheckpointSeq != wantFrom || loaded.Seq != session.Seq || loaded.Turn == nil || len(loaded.Results) != 100 {
			t.Errorf("loaded from %d: %+v", wantFrom, loaded)
		}
		check(t, s.do(func(w *writer) error { return w.exec(`UPDATE checkpoints SET state = x'00'`) }).Wait(t.Context()))
	}
}

func TestCopiedRulesAreInert(t *testing.T) {
	s, session := openNew(t), domain.NewSession("a")
	rule := func(tool string, revoked bool) domain.Command {
		return domain.Report{Event: domain.PermissionRule{Rule: domain.Rule{SessionID: "a", Tool: tool}, Revoked: revoked}}
	}
	apply(t, s, session, true, rule("copied", false))
	apply(t, s, session, false, rule("own", false), rule("revoked", false), rule("revoked", true))
	if rules, err := s.Rules(t.Context()); err != nil || len(rules) != 1 || rules[0].Tool != "own" {
		t.Errorf("got %+v, %v", rules, err)
	}
}

func TestABackupDuringAppendsIsALog(t *testing.T) {
	s := openNew(t)
	check(t, s.Append(notices("a", 1, 100, "x")).Wait(t.Context()))
	ctx, stop := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	writing.Go(func() {
		for seq := int64(101); s.Append(notices("a", seq, seq, "x")).Wait(ctx) == nil; seq++ {
		}
	})
	path := filepath.Join(t.TempDir(), "copy #1.db")
	err := s.Backup(t.Context(), path)
	stop()
	writing.Wait()
	check(t, err)
	if err := s.Backup(t.Context(), path); domain.CodeOf(err) != domain.InvalidParams {
		t.Errorf("overwriting gave %v", err)
	}
	restored := openAt(t, path)
	head, err := restored.Head(t.Context(), "a")
	check(t, err)
	wantNotices(t, restored, "a", max(head, 100), "x")
	if faults, err := restored.Integrity(t.Context()); len(faults) > 0 || err != nil {
		t.Errorf("%v, %v", faults, err)
	}
}
