package projections

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"turnlog/domain"
	"turnlog/eventstore"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// Each check opens two databases. The command line can ask for more, or for another seed.
	for name, value := range map[string]string{"rapid.checks": "12", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m)
}

// tester is what testing and rapid have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// world is a log and its views in a folder.
type world struct {
	t        tester
	ctx      context.Context
	dir      string
	log      *eventstore.Store
	views    *Views
	sessions map[string]*domain.Session
	now      domain.Time
}

func newWorld(t testing.TB) *world { return openWorld(t, t.TempDir()) }

func openWorld(t tester, dir string) *world {
	w := &world{t: t, ctx: t.Context(), dir: dir, sessions: map[string]*domain.Session{}, now: 1_700_000_000_000}
	w.openLog()
	w.openViews()
	t.Cleanup(w.close)
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) openLog() {
	var err error
	w.log, err = eventstore.Open(w.ctx, w.path("log.db"))
	w.must(err)
}

func (w *world) openViews() {
	var err error
	w.views, err = Open(w.ctx, w.path("views.db"), w.log)
	w.must(err)
}

func (w *world) close() {
	w.must(w.views.Close())
	w.must(w.log.Close())
}

// do applies commands to a session, which it creates if need be, in one commit.
func (w *world) do(id string, commands ...domain.Command) {
	w.t.Helper()
	if w.sessions[id] == nil {
		w.create(id, domain.SessionCreated{Cwd: "/work"})
	}
	w.now += 1000
	var batch domain.Batch
	for _, command := range commands {
		_, err := w.sessions[id].Apply(command, w.now, &batch)
		w.must(err)
	}
	w.must(w.log.Append(batch).Wait(w.ctx))
}

func (w *world) create(id string, created domain.SessionCreated) {
	w.sessions[id] = domain.NewSession(id)
	w.do(id, domain.Report{Event: created})
}

// turn adds a whole turn whose reply comes in these chunks.
func (w *world) turn(id, text string, chunks ...string) {
	w.t.Helper()
	commands := []domain.Command{prompt(text)}
	for _, chunk := range chunks {
		commands = append(commands, say(chunk))
	}
	w.do(id, append(commands, domain.EndTurn{})...)
}

func prompt(text string) domain.Command {
	return domain.StartTurn{Prompt: []domain.Block{domain.Text(text)}}
}

func say(text string) domain.Command {
	return domain.ReportChunk{Chunk: domain.Message{Role: domain.Assistant, Content: []domain.Block{domain.Text(text)}}}
}

func call(id string, fields domain.ToolFields) domain.ReportCall {
	return domain.ReportCall{Call: domain.ToolCall{ID: id, ToolFields: fields}}
}

func output(text string) []domain.ToolContent { return []domain.ToolContent{domain.TextOutput(text)} }

func (w *world) file() *file {
	f, err := w.views.current()
	w.must(err)
	return f
}

// settle waits until both consumers have everything.
func (w *world) settle() {
	w.t.Helper()
	w.must(w.views.use(w.ctx, func(ctx context.Context, f *file) error { return f.search.catchUp(ctx) }))
}

// stall keeps the consumers from writing until resume is called.
func (w *world) stall() (resume func()) {
	f := w.file()
	writer := <-f.writer
	return func() { f.writer <- writer }
}

// alter runs SQL on views.db behind the runner's back.
func (w *world) alter(script string) {
	w.t.Helper()
	f := w.file()
	writer := <-f.writer
	_, err := writer.ExecContext(w.ctx, script)
	f.writer <- writer
	w.must(err)
}

func (w *world) snapshot(q domain.SnapshotQuery) domain.Snapshot {
	w.t.Helper()
	snapshot, err := w.views.Snapshot(w.ctx, q)
	w.must(err)
	return snapshot
}

func (w *world) list(q domain.ListQuery) (ids []string) {
	w.t.Helper()
	summaries, err := w.views.List(w.ctx, q)
	w.must(err)
	for _, summary := range summaries {
		ids = append(ids, summary.ID)
	}
	return ids
}

// found returns each hit as "session:seq".
func (w *world) found(q domain.SearchQuery) (places []string) {
	w.t.Helper()
	hits, err := w.views.Search(w.ctx, q)
	w.must(err)
	for _, hit := range hits {
		places = append(places, fmt.Sprintf("%s:%d", hit.SessionID, hit.Seq))
	}
	return places
}

// rows returns the read models' tables as text.
func (w *world) rows() (rows []string) {
	w.t.Helper()
	w.settle()
	w.must(w.file().read(w.ctx, func(c *conn) error {
		for _, query := range []string{
			`SELECT concat_ws('|', 'offset', consumer, position) FROM offsets`,
			`SELECT concat_ws('|', 'session', stream, id, position, updated, cwd, profile, agent, imported_from, forked_from, summary, overview) FROM sessions`,
			`SELECT concat_ws('|', 'item', stream, item, is_call, id, preview) FROM items`,
			`SELECT concat_ws('|', 'span', stream, item, first, last) FROM spans`,
			`SELECT concat_ws('|', 'note', stream, seq) FROM notes`,
			`SELECT concat_ws('|', 'deletion', position, id) FROM deletions`,
			`SELECT concat_ws('|', 'unindexed', stream, item, last, waits) FROM unindexed`,
			`SELECT concat_ws('|', 'passage', stream, item, at, text) FROM passages p JOIN passage_texts USING (id)
				WHERE NOT EXISTS (SELECT 1 FROM unindexed u WHERE u.stream = p.stream AND u.item = p.item)`,
		} {
			table, err := column[string](c, query+` ORDER BY 1`)
			if err != nil {
				return err
			}
			rows = append(rows, table...)
		}
		return nil
	}))
	return rows
}

func indented(t tester, value any) string {
	t.Helper()
	text, err := json.Marshal(value, domain.Lenient, jsontext.WithIndent("  "))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text) + "\n"
}

// same compares two values as clients see them.
func same(t tester, what string, got, want any) {
	t.Helper()
	if got, want := indented(t, got), indented(t, want); got != want {
		t.Fatalf("%s (-want +got):\n%.4000s", what, cmp.Diff(want, got))
	}
}
