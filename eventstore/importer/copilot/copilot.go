// Package copilot reads Copilot CLI's history: session-state/SESSION/events.jsonl,
// or session-state/SESSION.jsonl from older releases.
package copilot

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

const eventsFile = "events.jsonl"

// Format is Copilot CLI's.
var Format = source.Format{
	Kind: "copilot",
	Folder: func(home string, env func(string) string) string {
		return cmp.Or(env("COPILOT_HOME"), filepath.Join(home, ".copilot"))
	},
	Holds: []string{"session-state"},
	Find: func(_ context.Context, path string, found *source.Found) {
		if sessions := filepath.Join(path, "session-state"); source.IsFolder(sessions) {
			path = sessions
		}
		found.Files(path, 1, func(file string) bool {
			flat := filepath.Ext(file) == ".jsonl" && filepath.Dir(file) == path && !source.Exists(filepath.Join(path, eventsFile))
			return flat || filepath.Base(file) == eventsFile
		}, read)
	},
}

type event struct {
	Type      string      `json:"type"`
	ID        string      `json:"id"`
	Timestamp source.Time `json:"timestamp"`
	AgentID   string      `json:"agentId"`
	Data      data        `json:"data"`
}

// data has the fields of all the kinds of event that are read.
type data struct {
	SessionID     string      `json:"sessionId"`
	StartTime     source.Time `json:"startTime"`
	SelectedModel string      `json:"selectedModel"`
	NewModel      string      `json:"newModel"`
	Model         string      `json:"model"`
	Title         string      `json:"title"`
	Context       struct {
		Cwd string `json:"cwd"`
	} `json:"context"`

	MessageID    string        `json:"messageId"`
	Content      source.String `json:"content"`
	Source       source.String `json:"source"`
	Delivery     string        `json:"delivery"`
	Autopilot    bool          `json:"isAutopilotContinuation"`
	Attachments  []attachment  `json:"attachments"`
	Reasoning    string        `json:"reasoningText"`
	Message      source.String `json:"message"`
	Summary      string        `json:"summaryContent"`
	ToolRequests []toolRequest `json:"toolRequests"`
	attachment

	toolRequest
	ToolName         string `json:"toolName"`
	ParentToolCallID string `json:"parentToolCallId"`
	Success          bool   `json:"success"`
	Result           struct {
		Content source.String `json:"content"`
	} `json:"result"`
	Error source.TextOr[struct {
		Message string `json:"message"`
	}] `json:"error"`
}

type toolRequest struct {
	ToolCallID string         `json:"toolCallId"`
	Name       string         `json:"name"`
	Arguments  jsontext.Value `json:"arguments"`
}

type attachment struct {
	DisplayName string        `json:"displayName"`
	Path        string        `json:"path"`
	FilePath    string        `json:"filePath"`
	URL         string        `json:"url"`
	Text        string        `json:"text"`
	MimeType    string        `json:"mimeType"`
	Data        source.String `json:"data"`
	AssetID     string        `json:"assetId"`
}

type reader struct {
	*source.Builder
	// assets are the files that the history holds, by id.
	assets map[string]attachment
	// thought is the last thought, which an event of its own and its message may both carry.
	thought string
	tasks   source.Tasks
	// queries holds the arguments of the open calls to the sql tool.
	queries map[string]jsontext.Value
}

func read(path string, b *source.Builder) error {
	var workspace struct{ Cwd, Name, Summary string }
	// The events are complete without this file, but for the name.
	text, damage := source.Companion(filepath.Join(filepath.Dir(path), "workspace.yaml"))
	if damage == nil {
		damage = yaml.Unmarshal(text, &workspace)
	}
	b.Cwd, b.Name = workspace.Cwd, cmp.Or(workspace.Name, workspace.Summary)
	r := &reader{Builder: b, assets: map[string]attachment{}, queries: map[string]jsontext.Value{}}
	err := source.Records(b, path, "Copilot CLI", r.record)
	if damage != nil {
		b.Miss("workspace.yaml, which names the session,", damage)
	}
	return err
}

func (r *reader) record(e *event, line []byte) {
	d := &e.Data
	if e.AgentID != "" || d.ParentToolCallID != "" {
		return // A subagent's, whose task and result are in its parent's call.
	}
	r.At(d.StartTime)
	r.At(e.Timestamp)
	switch e.Type {
	case "session.start":
		if r.ID == "" {
			r.Native(d.SessionID)
			r.Cwd, r.Model = cmp.Or(d.Context.Cwd, r.Cwd), d.SelectedModel
		}
	case "session.model_change":
		r.Model = cmp.Or(r.Model, d.NewModel)
	case "session.title_changed":
		r.Name = cmp.Or(r.Name, d.Title)
	case "session.binary_asset":
		r.assets[d.AssetID] = d.attachment
	case "user.message":
		r.user(e)
	case "assistant.reasoning":
		r.think(e.ID, string(d.Content))
	case "assistant.message":
		r.Model = cmp.Or(r.Model, d.Model)
		r.think(e.ID, d.Reasoning)
		r.Say(domain.Assistant, cmp.Or(d.MessageID, e.ID), domain.Text(string(d.Content)))
		for _, request := range d.ToolRequests {
			r.call(request)
		}
	case "assistant.turn_end":
		// Copilot's turn is one call of the model. The one that asks for no tool ends ours.
		if r.thought = ""; r.Turn().Answered {
			r.End(domain.StopEndTurn)
		}
	case "tool.execution_start", "tool.user_requested":
		d.Name = d.ToolName
		r.call(d.toolRequest)
	case "tool.execution_complete":
		r.result(d)
	case "abort":
		r.Cancel()
	case "session.error":
		r.Fail(string(d.Message))
	case "session.info", "session.warning":
		r.Notice(strings.TrimPrefix(e.Type, "session."), string(d.Message))
	case "session.compaction_complete":
		if d.Success {
			r.Compacted(e.ID, d.Summary)
		}
	case "system.message", "assistant.turn_start", "session.resume", "session.shutdown", "session.usage_record", "session.usage_checkpoint",
		"session.truncation", "session.compaction_start", "permission.requested", "permission.completed", "hook.start", "hook.end":
	default:
		r.Keep(e.Type, line)
	}
}

func (r *reader) user(e *event) {
	d := &e.Data
	blocks := source.Words(string(d.Content), "current_datetime", "reminder", "system_reminder", "system_notification")
	for _, a := range d.Attachments {
		if asset, held := r.assets[a.AssetID]; held {
			a.MimeType, a.Data = asset.MimeType, asset.Data
		}
		switch uri := cmp.Or(a.URL, source.FileURL(cmp.Or(a.Path, a.FilePath, a.DisplayName))); {
		case a.Data != "":
			blocks = append(blocks, source.Media(a.MimeType, string(a.Data)))
		case a.Text != "":
			blocks = append(blocks, source.Resource(uri, "text/plain", a.Text))
		default:
			blocks = append(blocks, source.Link(uri, a.DisplayName))
		}
	}
	switch id := cmp.Or(d.MessageID, e.ID); {
	case d.Autopilot || strings.HasPrefix(string(d.Source), "skill"):
	case d.Source != "" && d.Source != "user" && !strings.HasPrefix(string(d.Source), "command"):
		r.Say(domain.System, id, blocks...)
	case d.Delivery == "steering" && r.Turn().ID != "":
		r.Say(domain.User, id, blocks...)
	default:
		r.thought = ""
		r.Prompt(id, blocks, nil)
	}
}

func (r *reader) think(id, thought string) {
	if thought != "" && thought != r.thought {
		r.thought = thought
		r.Say(domain.Thought, id, domain.Text(thought))
	}
}

func (r *reader) call(request toolRequest) {
	r.Call(request.ToolCallID, request.Name, request.Arguments)
	if request.Name == "sql" {
		r.queries[request.ToolCallID] = request.Arguments
	}
}

func (r *reader) result(d *data) {
	text := cmp.Or(string(d.Result.Content), d.Error.Text)
	for _, cause := range d.Error.List {
		text = cmp.Or(text, cause.Message)
	}
	r.Result(d.ToolCallID, source.StatusOf(d.Success), domain.Text(text))
	var arguments struct {
		Query string `json:"query"`
	}
	if d.Success && source.Decode(r.queries[d.ToolCallID], &arguments) == nil && changeTodos(&r.tasks, arguments.Query) {
		r.Report(r.tasks.Plan())
	}
	delete(r.queries, d.ToolCallID)
}
