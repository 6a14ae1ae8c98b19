// Package gemini reads Gemini CLI's history: tmp/PROJECT/chats/session-*.jsonl,
// a journal of changes to a list of messages, and the older session-*.json,
// which is that list whole.
//
// The journal also records edits to the model's context: masked output,
// dropped prompts, rewinds. Those are not applied, since the log keeps what
// happened.
package gemini

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"turnlog/eventstore/importer/source"
)

const program = "Gemini CLI"

// Format is Gemini CLI's.
var Format = source.Format{
	Kind: "gemini",
	Folder: func(home string, env func(string) string) string {
		return filepath.Join(cmp.Or(env("GEMINI_CLI_HOME"), home), ".gemini")
	},
	Find: func(_ context.Context, path string, found *source.Found) {
		if projects := filepath.Join(path, "tmp"); source.IsFolder(projects) {
			path = projects
		}
		found.Files(path, 2, isChat, read)
	},
}

func isChat(path string) bool {
	// Resuming a .json copies it to a .jsonl and goes on there.
	extension := filepath.Ext(path)
	return strings.HasPrefix(filepath.Base(path), "session-") && (extension == ".jsonl" || (extension == ".json" && !source.Exists(path+"l")))
}

// header describes the session, in the first record or in a $set.
type header struct {
	SessionID   string           `json:"sessionId"`
	ProjectHash string           `json:"projectHash"`
	StartTime   source.Time      `json:"startTime"`
	Summary     string           `json:"summary"`
	Kind        string           `json:"kind"`
	Messages    []jsontext.Value `json:"messages"`
}

type record struct {
	header
	message
	Set      *header       `json:"$set"`
	Patch    *struct{}     `json:"$patch"`
	RewindTo source.String `json:"$rewindTo"`
}

// journal is a session's messages, each in its last version.
type journal struct {
	*source.Builder
	projectHash string
	subagent    bool
	entries     []*message
	byID        map[string]*message
}

func read(path string, b *source.Builder) error {
	j := &journal{Builder: b, byID: map[string]*message{}}
	if strings.EqualFold(filepath.Ext(path), ".json") {
		text, err := source.ReadFile(path)
		if err != nil {
			return err
		}
		if _, err := source.Record(b, source.Line{Text: text}, j.record); err != nil {
			return source.Unreadable(program, err)
		}
		if b.ID == "" {
			return source.Foreign(program)
		}
	} else if err := source.Records(b, path, program, j.record); err != nil {
		return err
	}
	if j.subagent {
		return nil
	}
	var err error
	if b.Cwd, err = projectOf(filepath.Dir(filepath.Dir(path)), j.projectHash); err != nil {
		// A session's folder is logged once, so a later import could not add it.
		return fmt.Errorf("its folder is unknown, because %w; repair that file, or move it away to import the session without a folder", err)
	}
	j.replay()
	return nil
}

func (j *journal) record(rec *record, line []byte) {
	switch {
	case rec.Set != nil:
		j.describe(rec.Set, true)
	case rec.RewindTo != "":
		j.entries = append(j.entries, &message{rewindTo: string(rec.RewindTo)})
	case rec.Patch != nil:
	case rec.SessionID != "" && rec.Type == "":
		j.describe(&rec.header, false)
	default:
		j.put(&rec.message, line, false)
	}
}

// describe reads a header. Its messages are rewritten if they replace the list with the model's context.
func (j *journal) describe(h *header, rewritten bool) {
	if j.ID == "" && h.SessionID != "" {
		j.Native(h.SessionID)
		j.At(h.StartTime)
		j.projectHash, j.subagent = h.ProjectHash, h.Kind == "subagent"
	}
	j.Name = cmp.Or(h.Summary, j.Name)
	for _, text := range h.Messages {
		m := new(message)
		if source.Decode(text, m) != nil {
			m = &message{unknown: text}
			source.DecodeFitting(text, m)
		}
		j.put(m, text, rewritten)
	}
}

var messageTypes = []string{"user", "gemini", "info", "warning", "error"}

func (j *journal) put(m *message, text []byte, rewritten bool) {
	if m.rewritten = rewritten; !slices.Contains(messageTypes, m.Type) {
		m.unknown = slices.Clone(text)
	}
	switch known := j.byID[m.ID]; {
	case known == nil || m.ID == "":
		j.entries, j.byID[m.ID] = append(j.entries, m), m
	case !rewritten:
		*known = *m
	}
}

// projectOf returns the folder that a project's data belongs to. Older releases
// record only its hash, which projects.json may explain.
func projectOf(data, hash string) (string, error) {
	marker := filepath.Join(data, ".project_root")
	root, err := source.Companion(marker)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read (%v)", marker, err)
	}
	// Outside Gemini's own layout, a projects.json is someone else's.
	if len(root) > 0 || filepath.Base(filepath.Dir(data)) != "tmp" {
		return string(root), nil
	}
	var known struct {
		Projects map[string]string `json:"projects"`
	}
	registry := filepath.Join(filepath.Dir(filepath.Dir(data)), "projects.json")
	text, err := source.Companion(registry)
	if err == nil && len(text) > 0 {
		err = source.Decode(text, &known)
	}
	if err != nil {
		return "", fmt.Errorf("%s is damaged (%v)", registry, err)
	}
	for folder, name := range known.Projects {
		if sum := sha256.Sum256([]byte(folder)); hex.EncodeToString(sum[:]) == hash || name == filepath.Base(data) {
			return folder, nil
		}
	}
	return "", nil
}
