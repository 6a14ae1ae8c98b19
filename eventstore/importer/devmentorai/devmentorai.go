// Package devmentorai reads DevMentorAI's history: the database devmentorai.db
// in any of its schemas, and the images beside it.
package devmentorai

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"path/filepath"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

const program = "DevMentorAI"

// BeforeACP is the importedFrom of the sessions that DevMentorAI ran before it spoke ACP.
const BeforeACP = "copilot-sdk"

// Format is DevMentorAI's.
var Format = source.Format{
	Kind:   "devmentorai",
	Folder: func(home string, _ func(string) string) string { return filepath.Join(home, ".devmentorai") },
	Find: func(ctx context.Context, path string, found *source.Found) {
		if source.IsFolder(path) {
			path = filepath.Join(path, "devmentorai.db")
		}
		if !source.Exists(path) {
			return
		}
		db, err := found.Database(ctx, path)
		if err != nil {
			found.Fail(path, err)
			return
		}
		h := &history{db: db, path: path, tables: map[string]bool{}, agents: map[string]string{}}
		if err := h.list(ctx, found); err != nil {
			found.Fail(path, source.Unreadable(program, err))
		}
	},
}

type history struct {
	db     *sql.DB
	path   string
	tables map[string]bool
	// agents maps a profile's id, which is what a session names, to its agent's.
	agents map[string]string
}

func (h *history) list(ctx context.Context, found *source.Found) error {
	err := source.Rows(ctx, h.db, func(table source.Row) error {
		h.tables[table["name"]] = true
		return nil
	}, `SELECT name FROM sqlite_schema WHERE type = 'table'`)
	if err == nil && h.tables["acp_profiles"] {
		err = source.Rows(ctx, h.db, func(profile source.Row) error {
			h.agents[profile["id"]] = profile["agent_id"]
			return nil
		}, `SELECT * FROM acp_profiles`)
	}
	if err == nil {
		// This fails for another program's tables of the same names.
		_, err = h.db.ExecContext(ctx, `CREATE INDEX import_messages ON messages (session_id, timestamp, role)`)
	}
	if err != nil {
		return err
	}
	return source.Rows(ctx, h.db, func(session source.Row) error {
		found.Items = append(found.Items, source.Item{Path: h.path, Read: func(b *source.Builder) error { return h.read(ctx, session, b) }})
		return nil
	}, `SELECT * FROM sessions ORDER BY rowid`)
}

func (h *history) read(ctx context.Context, session source.Row, b *source.Builder) error {
	if session["agent_id"] == "" {
		b.From = BeforeACP
	}
	b.ID, b.Name, b.Type, b.Model, b.Closed = session["id"], session["name"], session["type"], session["model"], session["status"] == "closed"
	b.Binding = domain.Binding{AgentID: cmp.Or(h.agents[session["agent_id"]], session["agent_id"]), ACPSessionID: session["acp_session_id"], Cwd: session["cwd"]}
	b.At(source.ParseTime(session["created_at"]))
	b.Updated = max(b.Updated, domain.Time(source.ParseTime(session["updated_at"])))
	details := maps.Clone(session)
	for _, placed := range []string{"id", "name", "type", "model", "created_at", "message_count", "acp_session_id", "cwd"} {
		delete(details, placed)
	}
	b.Details = source.Encode(details)

	pages := map[string][]source.Row{}
	if h.tables["session_contexts"] {
		if err := source.Rows(ctx, h.db, func(page source.Row) error {
			pages[page["owner"]] = append(pages[page["owner"]], page)
			return nil
		}, `SELECT c.*, m.id AS owner FROM session_contexts c LEFT JOIN messages m ON m.id = c.message_id AND m.session_id = c.session_id
			WHERE c.session_id = ? ORDER BY julianday(c.extracted_at), c.rowid`, b.ID); err != nil {
			return err
		}
	}
	// A page whose message is gone takes its place by its time.
	loose := pages[""]
	placeLoose := func(due func(at source.Time) bool) {
		for ; len(loose) > 0 && due(source.ParseTime(loose[0]["extracted_at"])); loose = loose[1:] {
			b.At(source.ParseTime(loose[0]["extracted_at"]))
			b.Say(domain.System, loose[0]["id"], pageBlock(loose[0]))
		}
	}
	// Times come in two spellings, which do not sort together as text.
	err := source.Rows(ctx, h.db, func(message source.Row) error {
		placeLoose(func(at source.Time) bool { return at < source.ParseTime(message["timestamp"]) })
		h.report(b, message, pages[message["id"]])
		return b.Err()
	}, `SELECT * FROM messages WHERE session_id = ? ORDER BY julianday(timestamp), rowid`, b.ID)
	placeLoose(func(source.Time) bool { return true })
	return err
}
