// Package codex reads Codex's history: sessions/YEAR/MONTH/DAY/rollout-*.jsonl,
// which may be compressed or archived.
//
// A rollout says most things twice: as a response item, which is what the model
// saw, and as an event, which is what the user saw. Prompts are taken from the
// events, since Codex gives the model its own context in the user's role. The
// rest is taken from the response items, which every release writes alike.
package codex

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"path/filepath"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

var rolloutFolders = []string{"sessions", "archived_sessions"}

// Format is Codex's.
var Format = source.Format{
	Kind: "codex",
	Folder: func(home string, env func(string) string) string {
		return cmp.Or(env("CODEX_HOME"), filepath.Join(home, ".codex"))
	},
	Holds: rolloutFolders,
	Find:  find,
}

func find(_ context.Context, path string, found *source.Found) {
	var folders []string
	for _, name := range rolloutFolders {
		if folder := filepath.Join(path, name); source.IsFolder(folder) {
			folders = append(folders, folder)
		}
	}
	if folders == nil {
		folders = []string{path}
	}
	index := indexNear(path)
	titles, damage := titlesIn(index)
	for _, folder := range folders {
		found.Files(folder, 3, isRollout, func(path string, b *source.Builder) error {
			r := &reader{Builder: b, titles: titles}
			err := source.Records(b, path, "Codex", r.record)
			// Inside a task, the event that settles the prompt may be yet to come.
			if r.task == "" {
				r.promptIfHeld()
			}
			return err
		})
	}
	if damage != nil {
		// With no version, a session is read again and gets its name once the index is repaired.
		for i := range found.Items {
			found.Items[i].Version = ""
		}
		found.Fail(index, damage)
	}
}

func isRollout(path string) bool {
	plain, compressed := strings.CutSuffix(path, ".zst")
	name := filepath.Base(plain)
	return filepath.Ext(name) == ".jsonl" && name != "history.jsonl" && name != "session_index.jsonl" && (!compressed || !source.Exists(plain))
}

// indexNear returns the index of the data folder that path is in.
func indexNear(path string) string {
	for _, folder := range rolloutFolders {
		if home, _, found := strings.CutLast(filepath.ToSlash(path)+"/", "/"+folder+"/"); found && !source.IsFolder(filepath.Join(path, "sessions")) {
			path = home
		}
	}
	return filepath.Join(path, "session_index.jsonl")
}

// titlesIn reads the threads' names, as many as it can, and returns the first damage.
func titlesIn(index string) (titles map[string]string, damage error) {
	// The index is optional: a session that it does not name is named after its first prompt.
	if !source.Exists(index) {
		return nil, nil
	}
	titles = map[string]string{}
	err := source.Lines(index, func(line source.Line) error {
		var entry struct {
			ID   string `json:"id"`
			Name string `json:"thread_name"`
		}
		if cause := source.Decode(line.Text, &entry); cause == nil {
			titles[entry.ID] = entry.Name
		} else if torn, _ := line.Damage(); !torn && damage == nil {
			damage = fmt.Errorf("line %d is damaged (%v), so a session may lack its name; repair or remove the line and import again", line.Number, cause)
		}
		return nil
	})
	return titles, cmp.Or(err, damage)
}

type record struct {
	Timestamp source.Time `json:"timestamp"`
	Type      string      `json:"type"`
	Payload   payload     `json:"payload"`
}

// payload has the fields of all the kinds of record that are read.
type payload struct {
	Type      string         `json:"type"`
	ID        string         `json:"id"`
	Timestamp source.Time    `json:"timestamp"`
	Cwd       source.String  `json:"cwd"`
	Model     string         `json:"model"`
	Source    jsontext.Value `json:"source"`

	Role      string              `json:"role"`
	Content   source.TextOr[part] `json:"content"`
	Summary   source.TextOr[part] `json:"summary"`
	Name      string              `json:"name"`
	CallID    string              `json:"call_id"`
	Arguments jsontext.Value      `json:"arguments"`
	Input     jsontext.Value      `json:"input"`
	Action    jsontext.Value      `json:"action"`
	Output    source.TextOr[part] `json:"output"`
	Status    source.String       `json:"status"`
	// Newer releases say where each part of Content came from.
	Provenance struct {
		Kinds []string `json:"content_item_kinds"`
	} `json:"internal_chat_message_metadata_passthrough"`

	TurnID      string        `json:"turn_id"`
	Message     source.String `json:"message"`
	Images      []string      `json:"images"`
	LocalImages []string      `json:"local_images"`
	NumTurns    int           `json:"num_turns"`
	ThreadName  string        `json:"thread_name"`
	Item        item          `json:"item"`
	Error       *struct {
		Message string `json:"message"`
	} `json:"error"`
	Info struct {
		Last struct {
			Total int64 `json:"total_tokens"`
		} `json:"last_token_usage"`
		Window int64 `json:"model_context_window"`
	} `json:"info"`
}

type reader struct {
	*source.Builder
	titles map[string]string
	// subagent is true for a thread that Codex started for itself, which is left out.
	subagent bool
	// task is the id of the running task, and prompted says that it has had its prompt.
	task     string
	prompted bool
	// held is a response item in the user's role, which is the prompt if no event gives one.
	held   []domain.Block
	heldAt source.Time
	usage  domain.Usage
	// announced holds the ids of the task's calls.
	announced map[string]bool
}

func (r *reader) record(rec *record, line []byte) {
	if r.subagent {
		return
	}
	p := &rec.Payload
	if rec.Type == "session_meta" && r.ID == "" {
		r.At(p.Timestamp)
	}
	r.At(rec.Timestamp)
	switch rec.Type {
	case "session_meta":
		// A fork repeats its parent's after its own.
		if r.ID == "" {
			r.Native(p.ID)
			r.Cwd, r.Name = string(p.Cwd), r.titles[p.ID]
			r.subagent = p.Source.Kind() == '{' && strings.Contains(string(p.Source), `"subagent"`)
		}
	case "turn_context":
		r.Model, r.Cwd = cmp.Or(r.Model, p.Model), cmp.Or(r.Cwd, string(p.Cwd))
	case "response_item":
		if !r.response(p, rec.Timestamp) {
			r.Keep(rec.Type+"/"+p.Type, line)
		}
	case "event_msg":
		if !r.event(p) {
			r.Keep(rec.Type+"/"+p.Type, line)
		}
	case "compacted":
		r.Compacted("", string(p.Message))
	case "world_state", "token_usage_record":
	default:
		r.Keep(rec.Type, line)
	}
}
