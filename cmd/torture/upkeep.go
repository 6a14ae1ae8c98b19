//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"uuid"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// chore is a call that a kill may cut short. prepare returns its params, and
// what to note if the server confirms it.
type chore struct {
	method  string
	prepare func(*conn) (p params, confirmed func())
}

// upkeep runs the chores on one data folder, and checks what they left.
type upkeep struct {
	*rig
	dir string
	// imported holds the prompts of the history that is imported.
	imported []string
	doomed   []*doomed
	backups  []string
	// promised holds the backups that the server confirmed.
	promised map[string]bool
}

// doomed is a session that is to be deleted. Each of its chunks holds its word.
type doomed struct {
	id, word  string
	confirmed bool
}

const (
	doomedPrefix = "doomed"
	doomedChunks = 1500
)

func newUpkeep(r *rig) *upkeep {
	u := &upkeep{rig: r, dir: r.path("upkeep"), promised: map[string]bool{}}
	r.check(os.RemoveAll(u.dir))
	r.check(os.MkdirAll(filepath.Join(u.dir, "history"), 0o700))
	return u
}

func (u *upkeep) chores() []chore {
	plain := func(*conn) (params, func()) { return params{}, nil }
	return []chore{
		{"ui/history.import", u.prepareImport}, {"ui/session.delete", u.prepareDelete}, {"ui/history.rebuild", plain},
		{"ui/history.backup", u.prepareBackup}, {"ui/session.list", plain},
	}
}

// prepareImport adds sessions in Claude Code's format.
func (u *upkeep) prepareImport(*conn) (params, func()) {
	const line = `{"type":%q,"sessionId":%q,"uuid":%q,"cwd":"/","timestamp":"2026-03-01T10:00:00Z","message":{"role":%[1]q,"content":[{"type":"text","text":%[4]q}],"stop_reason":"end_turn"}}` + "\n"
	for range 10 {
		id := uuid.New().String()
		var history []byte
		for range 10 {
			text := fmt.Sprint("imported ", len(u.imported))
			u.imported = append(u.imported, text)
			history = fmt.Appendf(history, line, "user", id, uuid.New(), text)
			history = fmt.Appendf(history, line, "assistant", id, uuid.New(), "Done.")
		}
		u.check(os.WriteFile(filepath.Join(u.dir, "history", id+".jsonl"), history, 0o600))
	}
	return u.importParams(), nil
}

func (u *upkeep) importParams() params {
	return params{"kind": "claude", "path": filepath.Join(u.dir, "history")}
}

func (u *upkeep) prepareDelete(c *conn) (params, func()) {
	d := &doomed{id: c.create(polite), word: fmt.Sprintf("%s%dq", doomedPrefix, len(u.doomed))}
	u.doomed = append(u.doomed, d)
	c.turn(d.id, fixture.Step{Repeat: doomedChunks, Steps: []fixture.Step{{Text: d.word + " "}}})
	return on(d.id), func() { d.confirmed = true }
}

func (u *upkeep) prepareBackup(*conn) (params, func()) {
	folder, err := os.MkdirTemp(u.dir, "backup")
	u.check(err)
	path := filepath.Join(folder, "log.db")
	u.backups = append(u.backups, path)
	return params{"path": path}, func() { u.promised[path] = true }
}

// withoutOwn drops the prompts of doomed sessions.
func (u *upkeep) withoutOwn(received []fixture.Message) []fixture.Message {
	return slices.DeleteFunc(received, func(frame fixture.Message) bool { return strings.Contains(frame.PromptText(), doomedPrefix) })
}

// finish checks that each chore happened wholly or not at all, and stops the server.
func (u *upkeep) finish(s *server) {
	c := s.connect(client.Handlers{})
	defer c.Close()
	c.must("ui/history.import", u.importParams(), nil)
	texts := map[string]int{}
	for _, session := range c.list() {
		if session.Seq > 2*doomedChunks {
			continue // Only the crowd's are this long.
		}
		for _, record := range c.stored(session.ID) {
			event, err := record.Decode()
			u.check(err)
			if message, ok := event.(domain.Message); ok {
				texts[strings.TrimSpace(domain.PlainText(message.Content))]++
			}
		}
	}
	for _, text := range u.imported {
		if texts[text] != 1 {
			u.failf("the prompt %q was imported %d times", text, texts[text])
		}
	}
	c.verify()
	s.stop()
	for _, d := range u.doomed {
		if left := texts[d.word]; left == 0 {
			u.erased(d.word)
		} else if left != doomedChunks || d.confirmed {
			u.failf("session %s kept %d of %d chunks; its deletion was confirmed: %t", d.id, left, doomedChunks, d.confirmed)
		}
	}
	for _, path := range u.backups {
		if !exists(path) && u.promised[path] {
			u.failf("the confirmed backup %s is missing", path)
		} else if !exists(path) {
			continue
		}
		if output, err := u.command(nil, "verify", "--data", filepath.Dir(path)).CombinedOutput(); err != nil {
			u.failf("the backup %s is faulty: %s", path, output)
		}
	}
}

// erased checks that no file of the data folder holds a word.
func (u *upkeep) erased(word string) {
	u.check(filepath.WalkDir(u.data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(word)) {
			return fmt.Errorf("%s still holds %q, from a deleted session", path, word)
		}
		return err
	}))
}
