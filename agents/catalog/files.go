package catalog

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"turnlog/domain"
)

// writePrivate replaces path atomically with a file of mode 0600.
func writePrivate(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return err
	}
	// Not every system can sync a folder, and the file is in place either way.
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}

// decodeText returns data as UTF-8, following and dropping a byte order mark.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// errTooLarge is copyAtMost's error for a source that holds more than the limit.
var errTooLarge = errors.New("too large")

func copyAtMost(dst io.Writer, src io.Reader, limit int64) (int64, error) {
	n, err := io.Copy(dst, io.LimitReader(src, limit+1))
	if n > limit {
		return n, errTooLarge
	}
	return n, err
}

func storageError(err error) error {
	return domain.Errorf(domain.StorageFailed, "%v; check the data folder's permissions and free space", err)
}
