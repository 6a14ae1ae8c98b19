package panel

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ExtensionOrigin is the origin of the Chrome extension. Chrome derives its id
// from the public key in the manifest, so it is the same in every folder.
const ExtensionOrigin = "chrome-extension://hmapjldhggglnapkgfinjcpdafnljefk"

// WriteExtension writes the extension to dir, ready to load unpacked. It
// replaces an earlier copy, and refuses a folder that holds anything else.
func WriteExtension(dir string) error {
	if err := writeExtension(dir); err != nil {
		return fmt.Errorf("write the extension to %s: %w", dir, err)
	}
	return nil
}

func writeExtension(dir string) error {
	if dir == "" {
		return errors.New("no folder was named")
	}
	present, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(present) > 0 && manifestKey(os.DirFS(dir)) != manifestKey(build) {
		return errors.New("the folder holds other files; name a new or empty one")
	}
	ours, err := fs.ReadDir(build, ".")
	if err != nil {
		return err
	}
	for _, entry := range ours {
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return os.CopyFS(dir, build)
}

// manifestKey returns the key that identifies the extension in folder, or ""
// if there is none.
func manifestKey(folder fs.FS) string {
	var manifest struct {
		Key string `json:"key"`
	}
	data, err := fs.ReadFile(folder, "manifest.json")
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return ""
	}
	return manifest.Key
}
