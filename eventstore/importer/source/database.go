package source

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // The "sqlite" driver.
)

// Database opens a private copy of another program's SQLite file and its WAL,
// which lasts until f is closed. Opening the original, even to read, would
// write beside it.
func (f *Found) Database(ctx context.Context, path string) (*sql.DB, error) {
	// SQLite keeps the WAL beside the file that a link leads to.
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "turnlog-import-")
	if err != nil {
		return nil, err
	}
	private := filepath.Join(folder, "copy.db")
	db, err := sql.Open("sqlite", private)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	f.cleanups = append(f.cleanups, func() { _, _ = db.Close(), os.RemoveAll(folder) })
	const tries = 5
	for range tries {
		before := generation(path)
		if err := errors.Join(ctx.Err(), copyFile(path, private)); err != nil {
			return nil, err
		}
		for _, journal := range []string{"-wal", "-journal"} {
			_ = os.Remove(private + journal) // An earlier try may have left one.
			if err := copyFile(path+journal, private+journal); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		if generation(path) == before {
			return db, nil
		}
	}
	return nil, errors.New("it kept changing while it was copied; try again when its program is idle")
}

// generation changes with a checkpoint or a restart of the WAL. Those can tear
// a copy, while frames that are only added to the WAL cannot.
func generation(path string) string {
	var walHeader [32]byte
	if wal, err := os.Open(path + "-wal"); err == nil {
		_, _ = io.ReadFull(wal, walHeader[:]) // An empty WAL has no header.
		wal.Close()
	}
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), walHeader)
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// Row is a row by its columns' names. One that is NULL or absent reads as empty.
type Row map[string]string

// Rows calls each for every row of a query, until it fails.
func Rows(ctx context.Context, db *sql.DB, each func(Row) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	values, into := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		into[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		row := make(Row, len(names))
		for i, name := range names {
			if values[i].String != "" {
				row[name] = values[i].String
			}
		}
		if err := each(row); err != nil {
			return err
		}
	}
	return rows.Err()
}
