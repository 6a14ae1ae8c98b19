// Package claude reads Claude Code's history: projects/FOLDER/SESSION.jsonl,
// with one line for each block of a message.
package claude

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"path/filepath"
	"strings"
	"uuid"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// Format is Claude Code's.
var Format = source.Format{
	Kind: "claude",
	Folder: func(home string, env func(string) string) string {
		return cmp.Or(env("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	},
	Holds: []string{"projects"},
	Find: func(_ context.Context, path string, found *source.Found) {
		if projects := filepath.Join(path, "projects"); source.IsFolder(projects) {
			path = projects
		}
		found.Files(path, 1, func(path string) bool {
			name := filepath.Base(path)
			return filepath.Ext(name) == ".jsonl" && name != "history.jsonl" && !strings.HasPrefix(name, "agent-")
		}, read)
	},
}

type record struct {
	Type      string        `json:"type"`
	Subtype   string        `json:"subtype"`
	UUID      string        `json:"uuid"`
	SessionID string        `json:"sessionId"`
	Cwd       string        `json:"cwd"`
	Timestamp source.Time   `json:"timestamp"`
	Content   source.String `json:"content"`
	Level     string        `json:"level"`
	Message   struct {
		Model      string  `json:"model"`
		Content    content `json:"content"`
		StopReason string  `json:"stop_reason"`
	} `json:"message"`
	Attachment struct {
		Type        string  `json:"type"`
		Prompt      content `json:"prompt"`
		CommandMode string  `json:"commandMode"`
	} `json:"attachment"`
	Origin struct {
		Kind string `json:"kind"`
	} `json:"origin"`

	IsSidechain       bool `json:"isSidechain"`
	IsMeta            bool `json:"isMeta"`
	IsCompactSummary  bool `json:"isCompactSummary"`
	IsAPIErrorMessage bool `json:"isApiErrorMessage"`

	CustomTitle string `json:"customTitle"`
	AITitle     string `json:"aiTitle"`
	Summary     string `json:"summary"`
	LeafUUID    string `json:"leafUuid"`
}

type reader struct {
	*source.Builder
	// fileID is the id in the file's name, which is the one that Claude Code resumes by.
	fileID string
	seen   map[string]bool
	// summaries are titles, each for the conversation that leads to one record.
	summaries                     map[string]string
	customTitle, aiTitle, summary string
	tasks                         source.Tasks
	taskCalls                     map[string]jsontext.Value
}

func read(path string, b *source.Builder) error {
	r := &reader{Builder: b, seen: map[string]bool{}, summaries: map[string]string{}, taskCalls: map[string]jsontext.Value{}}
	if id, err := uuid.Parse(strings.TrimSuffix(filepath.Base(path), ".jsonl")); err == nil {
		r.fileID = id.String()
	}
	return source.Records(b, path, "Claude Code", r.record)
}

func (r *reader) record(rec *record, line []byte) {
	ownsFile := rec.SessionID != "" || rec.UUID != "" || rec.Type == "summary" || rec.Type == "file-history-snapshot"
	if r.ID == "" && rec.Type != "" && ownsFile {
		r.Native(cmp.Or(r.fileID, rec.SessionID))
	}
	if rec.IsSidechain || r.seen[rec.UUID] {
		return
	}
	if rec.UUID != "" {
		r.seen[rec.UUID] = true
		r.summary = cmp.Or(r.summaries[rec.UUID], r.summary)
	}
	r.At(rec.Timestamp)
	r.Cwd = cmp.Or(r.Cwd, rec.Cwd)
	switch rec.Type {
	case "user":
		r.user(rec)
	case "assistant":
		r.assistant(rec)
	case "system":
		r.system(rec, line)
	case "attachment":
		// The other attachments are context that Claude Code gives its model.
		if a := rec.Attachment; a.Type == "queued_command" && cmp.Or(a.CommandMode, "prompt") == "prompt" {
			r.Say(domain.User, rec.UUID, words(a.Prompt)...)
		}
	case "custom-title":
		r.customTitle = rec.CustomTitle
	case "ai-title":
		r.aiTitle = rec.AITitle
	case "summary":
		if r.summaries[rec.LeafUUID] = rec.Summary; rec.LeafUUID == "" || r.seen[rec.LeafUUID] {
			r.summary = rec.Summary
		}
	case "queue-operation", "file-history-snapshot", "progress", "last-prompt", "mode", "permission-mode", "cost-state",
		"tools-used", "atis-latch", "api-request", "api-request-route", "api-request-shape", "api-request-blob":
	default:
		r.Keep(rec.Type, line)
	}
	r.Name = cmp.Or(r.customTitle, r.aiTitle, r.summary)
}

func (r *reader) system(rec *record, line []byte) {
	switch text := string(rec.Content); rec.Subtype {
	case "turn_duration":
		r.End(domain.StopEndTurn)
	case "local_command":
		r.command(rec.UUID, text)
	case "compact_boundary", "microcompact_boundary", "stop_hook_summary":
	case "informational", "":
		r.Notice(cmp.Or(map[string]string{"warning": "warning", "error": "error"}[rec.Level], "info"), text)
	default:
		r.Keep("system/"+rec.Subtype, line)
	}
}
