package eventstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"turnlog/domain"
)

// FormatVersion is the version of log.db that this build writes.
const FormatVersion = 1

// applicationID is "tlog", and tells a log from any other SQLite file.
const applicationID = 0x746c6f67

// DeletedType is the type of the marker that a deleted session leaves at seq 0.
const DeletedType = "session_deleted"

// migrations[n] takes a file from format n to n+1.
var migrations = [FormatVersion]string{`
	CREATE TABLE streams (
		key       INTEGER PRIMARY KEY,
		id        TEXT NOT NULL UNIQUE,
		head      INTEGER NOT NULL DEFAULT 0,
		work      INTEGER NOT NULL DEFAULT 0, -- domain.Work
		inherited INTEGER NOT NULL DEFAULT 0, -- rules up to this seq are inert
		deleted   INTEGER NOT NULL DEFAULT 0  -- 1 while its rows are being erased, then 2
	) STRICT;
	CREATE INDEX streams_unsettled ON streams (work) WHERE work > 0;
	CREATE INDEX streams_erasing ON streams (deleted) WHERE deleted = 1;

	CREATE TABLE events (
		position INTEGER PRIMARY KEY,
		stream   INTEGER NOT NULL,
		seq      INTEGER NOT NULL,
		at       INTEGER NOT NULL, -- Unix milliseconds
		type     TEXT NOT NULL,
		version  INTEGER NOT NULL,
		data     TEXT NOT NULL
	) STRICT;
	CREATE UNIQUE INDEX events_by_seq ON events (stream, seq);
	CREATE INDEX events_rules ON events (position) WHERE type = 'permission_rule';

	CREATE TABLE checkpoints (
		stream  INTEGER PRIMARY KEY,
		version INTEGER NOT NULL,
		state   BLOB NOT NULL
	) STRICT;

	-- Digests, so that a deleted session leaves no text and still stays deleted.
	CREATE TABLE origins (
		digest BLOB NOT NULL,
		stream INTEGER NOT NULL,
		PRIMARY KEY (digest, stream)
	) STRICT, WITHOUT ROWID;
`}

// FileURI returns the URI by which SQLite opens path, whatever characters it holds.
func FileURI(path string, query url.Values) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	// A Windows path starts with its drive, and needs the slash added.
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	return uri.String()
}

// busyTimeout is how long a statement waits for another connection's lock.
const busyTimeout = 5 * time.Second

var busyPragma = fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds())

func openReaders(path string) (*sql.DB, error) {
	return sql.Open("sqlite", FileURI(path, url.Values{"mode": {"ro"}, "_pragma": {busyPragma, "cache_size(-512)"}}))
}

func openWriter(path string) (*sql.DB, error) {
	// As durable as fsync, without a journal write for the file's times. Where there is no such call, the usual one stays.
	_, _ = sqlite.Fdatasync(true)
	// The driver sorts the pragmas, and sets _journal_mode after them, which fixes a new file's page size.
	return sql.Open("sqlite", FileURI(path, url.Values{"_journal_mode": {"WAL"}, "_pragma": {
		busyPragma, "page_size(8192)", "synchronous(FULL)", "fullfsync(ON)", "secure_delete(ON)",
		"temp_store(MEMORY)", "wal_autocheckpoint(2000)", "journal_size_limit(33554432)",
	}}))
}

// formatOf returns the file's format version, 0 for a new file. It only reads,
// so a file that it refuses stays as it was.
func formatOf(ctx context.Context, path string) (int, error) {
	// SQLite would delete such a WAL, which may be all that is left of the newest events.
	if fileSize(path) == 0 && WALSize(path) > 0 {
		return 0, damaged(path, "it is missing or empty, and its -wal file is not")
	}
	// Creating the file here makes it private; SQLite gives its WAL the same mode.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return 0, domain.Errorf(domain.StorageFailed, "cannot open the log: %v; check the folder's permissions, or choose another with --data", err)
	}
	info, err := file.Stat()
	if err = errors.Join(err, file.Close()); err != nil || info.Size() == 0 {
		return 0, err
	}
	db, err := openReaders(path)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var application, version, tables int
	err = db.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return 0, cannotOpen(path, err)
	case application == 0 && tables == 0:
		return 0, nil
	case application != applicationID:
		return 0, domain.Errorf(domain.StorageFailed, "%s is another program's database; move it away, or choose another folder with --data", path)
	case version > FormatVersion:
		return 0, domain.Errorf(domain.StorageFailed, "%s has format %d, and this turnlog reads up to %d; upgrade turnlog", path, version, FormatVersion)
	case version == FormatVersion:
		if _, err := db.ExecContext(ctx, readNewestPages); err != nil {
			return 0, cannotOpen(path, err)
		}
	}
	return version, nil
}

// readNewestPages goes down each table and index that an append changes, at a
// cost that does not grow with the log. Damage elsewhere shows when it is read.
const readNewestPages = `SELECT (SELECT max(key) FROM streams), (SELECT max(id) FROM streams),
	(SELECT max(work) FROM streams WHERE work > 0), (SELECT max(position) FROM events), (SELECT max(stream) FROM events),
	(SELECT max(stream) FROM checkpoints), (SELECT max(digest) FROM origins)`

// cannotOpen blames the file only where SQLite does: on a full disk a sound log
// fails to open too, and must not be replaced by a backup.
func cannotOpen(path string, cause error) error {
	if IsDamage(cause) {
		return damaged(path, cause)
	}
	return domain.Errorf(domain.StorageFailed, "cannot open %s: %v; check the disk's space and the folder's permissions", path, cause)
}

func damaged(path string, sign any) error {
	return domain.Errorf(domain.StorageFailed, "%s is damaged or is no turnlog log (%v); with turnlog stopped, move it away with its -wal and -shm files, then restore a backup in its place or start with an empty one", path, sign)
}

// IsDamage reports whether SQLite says that a file is not as we wrote it.
func IsDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		// A missing table is a plain SQLITE_ERROR.
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_ERROR:
			return true
		}
	}
	return false
}

func migrate(ctx context.Context, conn *sql.Conn, from int) error {
	for version := from; version < FormatVersion; version++ {
		script := fmt.Sprintf("BEGIN IMMEDIATE; %s; PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", migrations[version], applicationID, version+1)
		if _, err := conn.ExecContext(ctx, script); err != nil {
			return domain.Errorf(domain.StorageFailed, "cannot bring the log to format %d: %v; check that the disk has space", version+1, err)
		}
	}
	return nil
}
