//go:build linux || darwin

package process

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// A record is a file named after a tree's mark. It holds the identity of the
// host and then that of the spawned process. It is not synced: whatever loses
// the page cache ends the processes too.
const recordSuffix = ".tree"

func (t *tree) createRecord(dir string) error {
	if dir == "" {
		return nil
	}
	host, err := inspect(os.Getpid())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	t.record = filepath.Join(dir, t.mark.String()+recordSuffix)
	return appendIdentity(t.record, host.identity)
}

// recordRoot may fail: the mark finds the tree in all but rare cases.
func (t *tree) recordRoot(root identity) {
	if t.record != "" {
		_ = appendIdentity(t.record, root)
	}
}

func appendIdentity(path string, id identity) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.MarshalEncode(jsontext.NewEncoder(f), id), f.Close())
}

// Reap ends the trees recorded in recordDir whose host has died, and waits for
// them. The trees of a host that still runs are left alone.
func Reap(recordDir string) error {
	files, err := os.ReadDir(recordDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	errs := make([]error, len(files))
	var reaping sync.WaitGroup
	for i, file := range files {
		name, isRecord := strings.CutSuffix(file.Name(), recordSuffix)
		// A number that newMark cannot make could be anyone's limit.
		if number, err := strconv.ParseUint(name, 10, 64); isRecord && err == nil && number>>61 == 2 {
			reaping.Go(func() { errs[i] = reap(filepath.Join(recordDir, file.Name()), mark(number)) })
		}
	}
	reaping.Wait()
	return errors.Join(errs...)
}

func reap(record string, m mark) error {
	text, err := os.ReadFile(record)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// A record that was cut short leaves identities that match no process.
	var host, root identity
	decoder := jsontext.NewDecoder(strings.NewReader(string(text)))
	_ = json.UnmarshalDecode(decoder, &host)
	_ = json.UnmarshalDecode(decoder, &root)
	if host.running() {
		return nil
	}
	return end(context.Background(), &tree{mark: m, members: map[identity]bool{root: true}, record: record})
}
