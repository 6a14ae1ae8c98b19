package eventstore

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"turnlog/domain"
)

// reading begins a read that lasts until its transaction ends.
func reading(t *testing.T, s *Store) *sql.Tx {
	tx, err := s.readers.BeginTx(t.Context(), nil)
	check(t, err)
	check(t, tx.QueryRow(`SELECT count(*) FROM streams`).Scan(new(int)))
	return tx
}

// The reader is there for each commit's own checkpoint, and leaves only after
// it, so SQLite alone would never reuse the WAL.
func TestTheWALStaysBoundedWhileReadersComeAndGo(t *testing.T) {
	s := openNew(t)
	const eventBytes = MaxWAL / 6
	text := strings.Repeat("x", eventBytes)
	const events = 8
	for seq := int64(1); seq <= events; seq++ {
		reader := reading(t, s)
		check(t, s.Append(notices("a", seq, seq, text)).Wait(t.Context()))
		check(t, reader.Rollback())
		// The writer takes a job only after it has seen to the WAL.
		check(t, s.do(func(*writer) error { return nil }).Wait(t.Context()))
		if size := WALSize(s.path); size > MaxWAL {
			t.Fatalf("the WAL has %d MB after %d events", size>>20, seq)
		}
	}
	wantNotices(t, s, "a", events, text)
}

func TestALongReaderStopsNoAppend(t *testing.T) {
	s := openNew(t)
	reader := reading(t, s)
	check(t, s.Append(notices("a", 1, 1, strings.Repeat("x", MaxWAL))).Wait(t.Context()))
	for seq := int64(2); seq <= 3; seq++ {
		check(t, s.Append(notices("a", seq, seq, "x")).Wait(t.Context()))
	}
	var stuckAt int64
	check(t, s.do(func(w *writer) error { stuckAt = w.stuckAt; return nil }).Wait(t.Context()))
	if size := WALSize(s.path); stuckAt == 0 || stuckAt >= size {
		t.Errorf("the writer must wait for this reader once only, but last did at %d of %d bytes", stuckAt, size)
	}
	check(t, reader.Rollback())
}

func TestNobodyNeedWaitForAFullDisk(t *testing.T) {
	s := openNew(t)
	check(t, s.do(func(w *writer) error { return w.exec(`PRAGMA max_page_count = 1`) }).Wait(t.Context()))
	writable, done := s.WhileWritable(t.Context())
	defer done()
	first := s.Append(notices("a", 1, 2000, "x"))
	if err := first.Wait(writable); err == nil || s.Writable() == nil {
		t.Fatalf("the wait gave %v, and the log %v", err, s.Writable())
	}
	second := s.Append(notices("a", 2001, 2001, strings.Repeat("x", queueBytes)))
	s.StopRetrying()
	s.Admit("a")
	for _, err := range []error{first.Wait(t.Context()), second.Wait(t.Context()), s.Close()} {
		if domain.CodeOf(err) != domain.StorageFailed {
			t.Errorf("got %v", err)
		}
	}
}

func TestASoundLogThatCannotBeOpenedIsNotCalledDamaged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.db")
	check(t, openAt(t, path).Close())
	// As on a full disk, SQLite cannot make its WAL.
	check(t, os.MkdirAll(filepath.Join(path+"-wal", "in the way"), 0o700))
	if _, err := Open(t.Context(), path); err == nil || strings.Contains(err.Error(), "damaged") || !strings.Contains(err.Error(), "space") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedTableIsRefusedUntouched(t *testing.T) {
	s := openNew(t)
	check(t, s.Append(notices("a", 1, 1, "x")).Wait(t.Context()))
	starts, err := column[int](t.Context(), s, `SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size
		WHERE name NOT IN ('events_rules', 'streams_erasing')`)
	check(t, errors.Join(err, s.Close()))
	sound, err := os.ReadFile(s.path)
	check(t, err)
	for _, start := range starts {
		broken := bytes.Clone(sound)
		copy(broken[start:], "not a page of SQLite's")
		check(t, os.WriteFile(s.path, broken, 0o600))
		_, err := Open(t.Context(), s.path)
		if after, _ := os.ReadFile(s.path); err == nil || !strings.Contains(err.Error(), "is damaged") || !bytes.Equal(after, broken) {
			t.Errorf("damage at byte %d gave %v", start, err)
		}
	}
}

func TestAWALWithoutItsFileIsKept(t *testing.T) {
	s := openNew(t)
	check(t, s.Append(notices("a", 1, 1, "x")).Wait(t.Context()))
	wal, err := os.ReadFile(s.path + "-wal")
	check(t, errors.Join(err, s.Close()))
	for name, lose := range map[string]func(string) error{"missing": os.Remove, "empty": func(path string) error { return os.WriteFile(path, nil, 0o600) }} {
		check(t, errors.Join(lose(s.path), os.WriteFile(s.path+"-wal", wal, 0o600)))
		if _, err := Open(t.Context(), s.path); err == nil || !strings.Contains(err.Error(), "-wal file is not") || WALSize(s.path) != int64(len(wal)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFloodLeavesRoomForAQuietSession(t *testing.T) {
	g := newGroup()
	g.runOf("loud").records, g.runOf("quiet").records = make([]domain.Record, 5000), make([]domain.Record, 2)
	for bytes, want := range map[int][3]bool{queueBytes - 1: {true, true, true}, queueBytes: {false, true, true}, 2 * queueBytes: {}} {
		g.bytes = bytes
		if got := [3]bool{g.hasRoomFor("loud"), g.hasRoomFor("quiet"), g.hasRoomFor("new")}; got != want {
			t.Errorf("at %d bytes: got %v, want %v", bytes, got, want)
		}
	}
}
