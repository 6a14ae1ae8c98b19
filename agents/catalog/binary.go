package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const maxDownloadBytes = 1 << 30

// installBinary downloads and unpacks d in folder and returns its program there.
func installBinary(ctx context.Context, d distribution, folder string, report reporter) (string, error) {
	program, err := localName(d.Cmd)
	if err != nil || program == "." {
		return "", fmt.Errorf("its command %q is not a file in the archive", d.Cmd)
	}
	// Beside the folder, where the archive's own files cannot overwrite it.
	file, err := os.CreateTemp(filepath.Dir(folder), "download")
	if err != nil {
		return "", storageError(err)
	}
	defer func() {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}()
	digest := sha256.New()
	err = download(ctx, d.Archive, io.MultiWriter(file, digest), maxDownloadBytes, func(done, total int64) {
		report("downloading", done, total)
	})
	if err != nil {
		return "", err
	}
	if sum := hex.EncodeToString(digest.Sum(nil)); d.SHA256 != "" && !strings.EqualFold(sum, d.SHA256) {
		return "", fmt.Errorf("the download's SHA-256 checksum is %s, but the registry says %q", sum, d.SHA256)
	}

	report("extracting", 0, 0)
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", storageError(err)
	}
	defer func() { _ = root.Close() }()
	u := &unpacker{root: root, limits: archiveLimits}
	if err := u.unpack(ctx, file, program); err != nil {
		return "", err
	}
	// Archives made on Windows mark nothing as executable. The caller reports
	// a program that is missing, since Windows may add an extension.
	if err := root.Chmod(program, 0o700); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return program, nil
}
