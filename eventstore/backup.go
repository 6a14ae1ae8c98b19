package eventstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"turnlog/domain"
)

// Backup writes a consistent copy of the log to a new, private file, while
// appends go on. The file appears whole or not at all.
func (s *Store) Backup(ctx context.Context, path string) (err error) {
	if _, err := os.Lstat(path); err == nil {
		return domain.Errorf(domain.InvalidParams, "%s exists already; choose a new name for the backup", path)
	}
	defer func() {
		// The file that it names is the temporary one.
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		if err != nil {
			err = domain.Errorf(domain.StorageFailed, "cannot back up to %s: %v; check that its folder exists and has space", path, err)
		}
	}()
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = s.readers.ExecContext(ctx, `VACUUM INTO ?`, FileURI(partial.Name(), nil))
	if err = errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	// The name lasts through a power failure once its folder is synced. Not every system can do that.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = errors.Join(folder.Sync(), folder.Close())
	}
	return nil
}

// Integrity runs SQLite's own check of the file, and returns the faults it finds.
func (s *Store) Integrity(ctx context.Context) ([]string, error) {
	return column[string](ctx, s, `SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'`)
}
