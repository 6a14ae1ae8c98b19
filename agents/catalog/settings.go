package catalog

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"turnlog/domain"
)

const settingsVersion = 1

// settings is the content of settings.json.
type settings struct {
	Version int    `json:"version"`
	Default string `json:"default,omitempty"`
	// Profiles are oldest first. Those of agents found on PATH are here only
	// once they have been changed.
	Profiles []domain.Profile `json:"profiles"`
	// Deleted lists the agents on PATH whose profiles must not come back.
	Deleted   []string                `json:"deleted,omitempty"`
	Installed map[string]installation `json:"installed,omitempty"`
}

func (c *Catalog) settingsPath() string { return filepath.Join(c.options.Dir, "settings.json") }

func (c *Catalog) readSettings() (*settings, error) {
	data, err := os.ReadFile(c.settingsPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, storageError(err)
	}
	s, err := parseSettings(data)
	if err != nil {
		return nil, domain.Errorf(domain.StorageFailed, "%s: %v; correct the file, or move it away to start without its profiles", c.settingsPath(), err)
	}
	return s, nil
}

func parseSettings(data []byte) (*settings, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	s := &settings{Version: settingsVersion}
	if len(bytes.TrimSpace(text)) > 0 {
		// A field that is ignored now would be lost at the next save.
		err = json.Unmarshal(text, s, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))
	}
	if s.Version > settingsVersion {
		return nil, fmt.Errorf("it has format %d, which needs a newer turnlog", s.Version)
	}
	if err != nil {
		return nil, locate(text, err)
	}
	seen := map[string]bool{}
	for i, p := range s.Profiles {
		if p.ID == "" || seen[p.ID] {
			return nil, fmt.Errorf("profile %d needs an id of its own", i+1)
		}
		seen[p.ID] = true
		if s.Profiles[i], err = normalise(p); err != nil {
			return nil, fmt.Errorf("profile %d: %w", i+1, err)
		}
	}
	if s.Installed == nil {
		s.Installed = map[string]installation{}
	}
	return s, nil
}

// locate says where a JSON error is. The decoder's own message can quote a secret.
func locate(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")) }
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d is not valid JSON in UTF-8", line(e.ByteOffset))
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(e, json.ErrUnknownName) {
			return fmt.Errorf("line %d: %q is not a setting", line(e.ByteOffset), e.JSONPointer)
		}
		return fmt.Errorf("line %d: %q has the wrong type of value", line(e.ByteOffset), e.JSONPointer)
	}
	return err
}

// change applies edit to the settings and saves them, or changes nothing. It
// starts from the file, so that edits made there by hand are kept.
func (c *Catalog) change(edit func(*settings) error) (*settings, error) {
	c.saving.Lock()
	defer c.saving.Unlock()
	s, err := c.readSettings()
	if err != nil {
		return nil, err
	}
	c.keepDefault(s)
	if err := edit(s); err != nil {
		return nil, err
	}
	c.keepDefault(s)
	data, err := json.Marshal(s, jsontext.WithIndent("  "), json.Deterministic(true))
	if err == nil {
		err = writePrivate(c.settingsPath(), append(data, '\n'))
	}
	if err != nil {
		return nil, storageError(err)
	}
	c.settings.Store(s)
	return s, nil
}

// keepDefault writes down the default in force, so that a profile that appears
// later does not take its place.
func (c *Catalog) keepDefault(s *settings) {
	if first := c.profiles(s)[0]; s.Default == "" && first.ID != demoID {
		s.Default = first.ID
	}
}
