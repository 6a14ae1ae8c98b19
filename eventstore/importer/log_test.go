package importer_test

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	gocmp "github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"turnlog/domain"
	"turnlog/eventstore"
	"turnlog/eventstore/importer"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// testLog is an importer.Target over a real store.
type testLog struct {
	*eventstore.Store
	t testing.TB

	mu sync.Mutex
	// commits holds the last commit of the sessions most recently extended.
	commits map[string]domain.Commit
}

func newLog(t testing.TB) *testLog {
	store, err := eventstore.Open(t.Context(), filepath.Join(t.TempDir(), "log.db"))
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return &testLog{Store: store, t: t, commits: map[string]domain.Commit{}}
}

func (l *testLog) Extend(ctx context.Context, id string, build func(*domain.Session) (domain.Batch, error)) (domain.Commit, error) {
	l.Admit(id)
	l.mu.Lock()
	defer l.mu.Unlock()
	for other, commit := range l.commits {
		if other == id || len(l.commits) > 32 {
			if err := commit.Wait(ctx); err != nil {
				return nil, err
			}
			delete(l.commits, other)
		}
	}
	session := domain.NewSession(id)
	for record, err := range l.Records(ctx, id, 0) {
		if domain.CodeOf(err) == domain.SessionNotFound {
			break
		} else if err != nil {
			return nil, err
		}
		event, err := record.Decode()
		if err != nil {
			return nil, err
		}
		session.Evolve(event)
	}
	batch, err := build(session)
	if err != nil || len(batch.Records) == 0 {
		return nil, err
	}
	l.commits[id] = l.Append(batch)
	return l.commits[id], nil
}

func noEnv(string) string { return "" }

// run imports one source and returns its part of the report.
func (l *testLog) run(request domain.ImportRequest) domain.ImportedSource {
	l.t.Helper()
	report, err := importer.Run(l.t.Context(), l, request, noEnv, nil)
	check(l.t, err)
	return report.Sources[0]
}

// expect imports a path and compares what the report counts.
func (l *testLog) expect(kind, path, want string) {
	l.t.Helper()
	same(l.t, want, counts(l.run(domain.ImportRequest{Kind: kind, Path: path})))
}

// counts names what is not zero in a report, but for its events.
func counts(s domain.ImportedSource) string {
	var parts []string
	names := []string{"sessions", "turns", "unchanged", "deleted", "waiting"}
	for i, n := range []int{s.Sessions, s.Turns, s.Unchanged, s.Deleted, s.Waiting} {
		if n != 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", names[i], n))
		}
	}
	for _, problem := range s.Problems {
		parts = append(parts, "problem="+filepath.Base(problem.Path))
	}
	return strings.Join(parts, " ")
}

// apply runs commands on a session as the host would, all at one time.
func (l *testLog) apply(id, at string, commands ...domain.Command) {
	l.t.Helper()
	commit, err := l.Extend(l.t.Context(), id, func(s *domain.Session) (batch domain.Batch, err error) {
		for _, command := range commands {
			_, err := s.Apply(command, timeOf(l.t, at), &batch)
			check(l.t, err)
		}
		return batch, nil
	})
	check(l.t, err)
	check(l.t, commit.Wait(l.t.Context()))
}

func (l *testLog) ids() []string {
	ids, err := l.Sessions(l.t.Context())
	check(l.t, err)
	return ids
}

func (l *testLog) records(id string) (records []domain.Record) {
	for record, err := range l.Records(l.t.Context(), id, 0) {
		check(l.t, err)
		records = append(records, record)
	}
	return records
}

// checked returns a session's events, which must be valid JSON and keep the turn rules.
func (l *testLog) checked(id string) []domain.Record {
	l.t.Helper()
	records := l.records(id)
	check(l.t, domain.CheckLog(records))
	for _, record := range records {
		if !utf8.Valid(record.Event) || !record.Event.IsValid() {
			l.t.Fatalf("seq %d is not strict JSON: %q", record.Seq, record.Event)
		}
	}
	return records
}

// transcript writes every event of every session on a line, less the paths of sources.
func (l *testLog) transcript() string {
	l.t.Helper()
	var text strings.Builder
	for _, id := range l.ids() {
		fmt.Fprintln(&text, "#", id)
		for _, record := range l.checked(id) {
			if event, _ := record.Decode(); record.Type == "session_imported" {
				marker := event.(domain.SessionImported)
				marker.Path = ""
				record, _ = domain.NewRecord(record.Seq, record.At, marker)
			}
			fmt.Fprintf(&text, "%s %s\n", record.At, record.Event)
		}
	}
	return text.String()
}

// story tells the sessions in brief: messages, calls' statuses, notes and how turns end.
func (l *testLog) story() string {
	l.t.Helper()
	var sessions []string
	for _, id := range l.ids() {
		var parts []string
		for _, record := range l.checked(id) {
			event, _ := record.Decode()
			switch e := event.(type) {
			case domain.Message:
				parts = append(parts, fmt.Sprintf("%s:%s", e.Role, domain.PlainText(e.Content)))
			case domain.ToolCall:
				parts = append(parts, "call:"+cmp.Or(e.Title, string(e.Status)))
			case domain.Plan, domain.Notice, domain.Unknown, domain.Compaction, domain.SessionClosed:
				parts = append(parts, record.Type)
			case domain.State:
				if e.State == domain.Idle {
					parts = append(parts, "["+e.StopReason+"]")
				}
			}
		}
		sessions = append(sessions, strings.Join(parts, " "))
	}
	return strings.Join(sessions, "\n")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// timeOf reads a time of day on the fixtures' date, or a whole time.
func timeOf(t testing.TB, text string) (at domain.Time) {
	if !strings.Contains(text, "T") {
		text = "2026-03-01T" + text + "Z"
	}
	check(t, at.UnmarshalText([]byte(text)))
	return at
}

func now() string { return domain.TimeOf(time.Now()).String() }

func write(t testing.TB, path string, parts ...string) string {
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(strings.Join(parts, "")), 0o600))
	return path
}

func read(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func copyOf(t testing.TB, folder string) string {
	private := t.TempDir()
	check(t, os.CopyFS(private, os.DirFS(folder)))
	return private
}

func line(value any) string {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return string(text) + "\n"
}

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }
