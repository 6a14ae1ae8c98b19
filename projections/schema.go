package projections

import (
	"errors"
	"fmt"

	"turnlog/domain"
)

// schemaVersion changes with the tables, or with how search splits words.
const schemaVersion = 3

// fileVersion is the user_version of a views.db that this build can go on from.
const fileVersion = schemaVersion*1000 + domain.FoldVersion

// In every table, stream is the log's key for a session, and item the seq of
// an item's first event.
const schema = `
	CREATE TABLE offsets (
		consumer TEXT PRIMARY KEY,
		position INTEGER NOT NULL DEFAULT 0,
		event    TEXT NOT NULL DEFAULT '' -- identifies the event at that position
	) STRICT, WITHOUT ROWID;
	INSERT INTO offsets (consumer) VALUES ('` + modelsName + `'), ('` + searchName + `');

	CREATE TABLE sessions (
		stream        INTEGER PRIMARY KEY,
		id            TEXT NOT NULL UNIQUE,
		position      INTEGER NOT NULL, -- of its last event
		updated       INTEGER NOT NULL,
		cwd           TEXT NOT NULL,
		profile       TEXT NOT NULL,
		agent         TEXT NOT NULL,
		imported_from TEXT NOT NULL,
		forked_from   TEXT NOT NULL,
		summary       BLOB NOT NULL, -- domain.Summary
		overview      BLOB NOT NULL  -- domain.Overview
	) STRICT;
	CREATE INDEX sessions_by_position ON sessions (position);
	CREATE INDEX sessions_by_update ON sessions (updated, position);
	CREATE INDEX sessions_by_cwd ON sessions (cwd, updated, position);
	CREATE INDEX sessions_by_parent ON sessions (forked_from);

	CREATE TABLE deletions (position INTEGER PRIMARY KEY, id TEXT NOT NULL) STRICT;

	-- Messages and tool calls.
	CREATE TABLE items (
		stream  INTEGER NOT NULL,
		item    INTEGER NOT NULL,
		is_call INTEGER NOT NULL,
		id      TEXT NOT NULL,
		preview BLOB NOT NULL, -- domain.Item
		UNIQUE (stream, item),
		UNIQUE (stream, is_call, id)
	) STRICT;

	-- The seqs of each item's events, in runs.
	CREATE TABLE spans (
		stream INTEGER NOT NULL,
		item   INTEGER NOT NULL,
		first  INTEGER NOT NULL,
		last   INTEGER NOT NULL,
		PRIMARY KEY (stream, item, first)
	) STRICT, WITHOUT ROWID;

	CREATE TABLE notes (
		stream INTEGER NOT NULL,
		seq    INTEGER NOT NULL,
		PRIMARY KEY (stream, seq)
	) STRICT, WITHOUT ROWID;

	-- The items that have changed since search read them, or that it never has.
	CREATE TABLE unindexed (
		stream INTEGER NOT NULL,
		item   INTEGER NOT NULL,
		last   INTEGER NOT NULL, -- the seq of its last event
		waits  INTEGER NOT NULL, -- until its turn has ended
		PRIMARY KEY (stream, item)
	) STRICT, WITHOUT ROWID;

	CREATE TABLE passages (
		id     INTEGER PRIMARY KEY,
		stream INTEGER NOT NULL,
		item   INTEGER NOT NULL,
		at     INTEGER NOT NULL
	) STRICT;
	CREATE INDEX passages_by_item ON passages (stream, item);
	CREATE INDEX passages_by_time ON passages (at);
	-- Apart from passages, so that sorting many candidates reads few pages.
	CREATE TABLE passage_texts (id INTEGER PRIMARY KEY, text BLOB NOT NULL) STRICT;

	CREATE VIRTUAL TABLE search USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = ascii);
	INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
	-- New terms are sorted before they are written, much sooner if they fit the processor's cache.
	INSERT INTO search (search, rank) VALUES ('hashsize', 262144);
	CREATE VIRTUAL TABLE search_terms USING fts5vocab (search, row);
`

// eventIdentity tells the event at position ?1 from the one that another log
// has there, as after a backup was restored and appended to.
const eventIdentity = `coalesce((SELECT concat_ws(' ', id, seq, at, type, octet_length(data))
	FROM log.events JOIN log.streams ON key = stream WHERE position = ?1), '')`

var (
	errOutdated = errors.New("it is from another version of turnlog")
	errOtherLog = errors.New("it does not match the log")
)

// prepareSchema creates the tables in an empty file, and checks any other.
func prepareSchema(c *conn) error {
	var version, tables int
	if _, err := c.one(`SELECT user_version, (SELECT count(*) FROM main.sqlite_schema) FROM main.pragma_user_version`, nil, &version, &tables); err != nil {
		return err
	}
	if tables == 0 {
		_, err := c.ExecContext(uncancelled, fmt.Sprintf(`BEGIN IMMEDIATE; %s; PRAGMA user_version = %d; COMMIT`, schema, fileVersion))
		return err
	}
	if version != fileVersion {
		return errOutdated
	}
	position, err := offsetOf(c, modelsName)
	if err != nil {
		return err
	}
	matches, err := c.one(`SELECT 1 FROM offsets WHERE consumer = ?2 AND event = `+eventIdentity, []any{position, modelsName}, new(int))
	if err == nil && !matches {
		return errOtherLog
	}
	return err
}

func offsetOf(c *conn, consumer string) (position int64, err error) {
	found, err := c.one(`SELECT position FROM offsets WHERE consumer = ?`, []any{consumer}, &position)
	if err == nil && !found {
		err = errBadRow
	}
	return position, err
}
