// Package opencode reads opencode's history: the database opencode.db, and
// the JSON files under storage/ that releases before it wrote. Both hold the
// same messages and parts.
package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"turnlog/eventstore/importer/source"
)

const program = "opencode"

// Format is opencode's.
var Format = source.Format{
	Kind: "opencode",
	Folder: func(home string, env func(string) string) string {
		return filepath.Join(cmp.Or(env("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "opencode")
	},
	Find: find,
}

func find(ctx context.Context, place string, found *source.Found) {
	if filepath.Ext(place) == ".json" {
		found.Files(place, 0, nil, readFiles)
		return
	}
	var databases source.Found
	databases.Files(place, 0, func(file string) bool {
		// Each release channel has its own.
		return strings.HasPrefix(filepath.Base(file), "opencode") && filepath.Ext(file) == ".db"
	}, nil)
	migrated := map[string]bool{}
	for _, file := range databases.Items {
		if err := findRows(ctx, file.Path, found, migrated); err != nil {
			found.Fail(file.Path, err)
		}
	}
	for _, sessions := range []string{filepath.Join(place, "storage", "session"), filepath.Join(place, "session")} {
		if source.IsFolder(sessions) {
			first := len(found.Items)
			found.Files(sessions, 1, func(file string) bool {
				id, isJSON := strings.CutSuffix(filepath.Base(file), ".json")
				return isJSON && !migrated[id]
			}, readFiles)
			// A session's messages are other files, which change without it.
			for i, item := range found.Items[first:] {
				found.Items[first+i] = source.Item{Path: item.Path, Read: item.Read}
			}
		}
	}
}

func describe(b *source.Builder, id, directory, title string, created source.Time) {
	b.Native(id)
	b.At(created)
	if b.Cwd = directory; !strings.HasPrefix(title, "New session - 2") {
		b.Name = title
	}
}

func findRows(ctx context.Context, file string, found *source.Found, ids map[string]bool) error {
	db, err := found.Database(ctx, file)
	if err != nil {
		return err
	}
	// The copy is private, and these keep the reading linear whatever indexes it came with.
	_, err = db.ExecContext(ctx, `CREATE INDEX IF NOT EXISTS import_messages ON message (session_id, time_created, id);
		CREATE INDEX IF NOT EXISTS import_parts ON part (message_id, id)`)
	if err == nil {
		err = source.Rows(ctx, db, func(session source.Row) error {
			// A session with a parent is a subagent's, whose task and result are in the parent's call.
			if ids[session["id"]] = true; session["parent_id"] == "" {
				found.Items = append(found.Items, source.Item{
					Path: file, Version: session["id"] + " " + session["import_version"],
					Read: func(b *source.Builder) error { return readRows(ctx, db, session, b) },
				})
			}
			return nil
		}, `SELECT *, (SELECT concat_ws(' ', count(*), max(m.time_updated), max(p.time_updated), total(octet_length(m.data)), total(octet_length(p.data)))
				FROM message m LEFT JOIN part p ON p.message_id = m.id WHERE m.session_id = session.id) AS import_version
			FROM session ORDER BY time_created, id`)
	}
	if err != nil {
		return source.Unreadable(program, err)
	}
	return nil
}

func readRows(ctx context.Context, db *sql.DB, session source.Row, b *source.Builder) error {
	describe(b, session["id"], session["directory"], session["title"], timeOf(session["time_created"]))
	var current *message
	err := source.Rows(ctx, db, func(row source.Row) error {
		if current == nil || current.id != row["id"] {
			current.report(b)
			current = &message{id: row["id"], at: timeOf(row["time_created"]), text: []byte(row["data"])}
		}
		if row["part_id"] != "" {
			current.parts = append(current.parts, stored{row["part_id"], []byte(row["part"])})
		}
		return b.Err()
	}, `SELECT m.id, m.time_created, m.data, p.id AS part_id, p.data AS part
		FROM message m LEFT JOIN part p ON p.message_id = m.id WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id`, b.ID)
	if err == nil {
		current.report(b)
	}
	return err
}

func timeOf(column string) source.Time {
	millis, _ := strconv.ParseInt(column, 10, 64) // A time that is missing is zero.
	return source.Millis(millis)
}

// readFiles reads the session at storage/session/PROJECT/ID.json. Its messages
// are in storage/message/ID/, and their parts in storage/part/MESSAGE/.
func readFiles(file string, b *source.Builder) error {
	text, err := source.ReadFile(file)
	if err != nil {
		return err
	}
	var session struct {
		ID        string `json:"id"`
		ParentID  string `json:"parentID"`
		Directory string `json:"directory"`
		Title     string `json:"title"`
		Time      times  `json:"time"`
	}
	switch err := source.Decode(text, &session); {
	case err != nil:
		return source.Unreadable(program, err)
	case session.Time.Created == 0 || !fs.ValidPath(session.ID) || strings.ContainsAny(session.ID, `/\`):
		return source.Foreign(program)
	case session.ParentID != "":
		return nil
	}
	storage, err := os.OpenRoot(filepath.Join(file, "..", "..", ".."))
	if err != nil {
		return err
	}
	defer storage.Close()
	describe(b, session.ID, session.Directory, session.Title, session.Time.Created)
	files, err := filesIn(storage.FS(), path.Join("message", session.ID))
	if err != nil {
		return err
	}
	var messages []*message
	for _, f := range files {
		var head info
		source.DecodeFitting(f.text, &head) // Reporting the message names any damage.
		m := &message{id: f.id, at: head.Time.Created, text: f.text}
		if m.at == 0 && len(messages) > 0 {
			m.at = messages[len(messages)-1].at
		}
		messages = append(messages, m)
	}
	slices.SortStableFunc(messages, func(a, b *message) int { return cmp.Compare(a.at, b.at) })
	for _, m := range messages {
		if m.parts, err = filesIn(storage.FS(), path.Join("part", m.id)); err != nil || b.Err() != nil {
			return cmp.Or(err, b.Err())
		}
		m.report(b)
		m.parts = nil
	}
	return nil
}

// filesIn reads a folder's JSON files in the order of their ids. A missing folder has none.
func filesIn(storage fs.FS, folder string) (files []stored, err error) {
	entries, err := fs.ReadDir(storage, folder)
	if os.IsNotExist(err) {
		return nil, nil
	}
	for _, entry := range entries {
		if id, isJSON := strings.CutSuffix(entry.Name(), ".json"); isJSON {
			text, err := source.ReadIn(storage, path.Join(folder, entry.Name()))
			if err != nil {
				return nil, fmt.Errorf("cannot read a part of it: %w", err)
			}
			files = append(files, stored{id, text})
		}
	}
	return files, err
}
