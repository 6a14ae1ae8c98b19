package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Format is one program's way of keeping history.
type Format struct {
	Kind string
	// Folder returns the program's usual data folder.
	Folder func(home string, env func(name string) string) string
	// Holds names the entries of that folder that hold history. With none of
	// them there, its other files are not looked at. Nil is for a Find that
	// knows history by its name.
	Holds []string
	// Find adds the sessions of a data folder, or of one file in it, to found.
	Find func(ctx context.Context, path string, found *Found)
}

// Item is one session in its source.
type Item struct {
	Path string
	// Version changes whenever the session does. It is empty if that is unknown.
	Version string
	// Modified is no earlier than the session's last change, or zero.
	Modified time.Time
	Read     func(*Builder) error
}

// Found collects the items of one source.
type Found struct {
	Items    []Item
	cleanups []func()
}

// Fail adds an item that reports why a path cannot be read.
func (f *Found) Fail(path string, err error) {
	f.Items = append(f.Items, Item{Path: path, Read: func(*Builder) error { return err }})
}

// Close releases what the items need for reading.
func (f *Found) Close() {
	for _, cleanup := range f.cleanups {
		cleanup()
	}
}

// Files adds an item for path if it is a file, or else for each wanted file
// that is at most depth folders below it.
func (f *Found) Files(path string, depth int, wanted func(path string) bool, read func(path string, b *Builder) error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		f.Fail(path, err)
	case info.Mode().IsRegular():
		f.Items = append(f.Items, Item{
			Path: path, Modified: info.ModTime(), Version: fmt.Sprint(info.Size(), info.ModTime().UnixNano()),
			Read: func(b *Builder) error { return read(path, b) },
		})
	case info.IsDir():
		entries, err := os.ReadDir(path)
		if err != nil {
			f.Fail(path, err)
		}
		for _, entry := range entries {
			child := filepath.Join(path, entry.Name())
			folder := entry.IsDir() || (!entry.Type().IsRegular() && IsFolder(child))
			if (folder && depth > 0) || (!folder && wanted(child)) {
				f.Files(child, depth-1, wanted, read)
			}
		}
	}
}

// IsFolder reports whether path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Exists reports whether path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Foreign is the error for a file that some other program wrote.
func Foreign(program string) error {
	return fmt.Errorf("it is not a history of %s; check the kind and the path", program)
}

// Unreadable is the error for a file that cannot be read as a program's at all.
func Unreadable(program string, cause error) error {
	return fmt.Errorf("it is damaged (%v), or else %w", cause, Foreign(program))
}
