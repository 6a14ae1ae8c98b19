package codex

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// item is what an item_completed event reports.
type item struct {
	Type     string              `json:"type"`
	ID       string              `json:"id"`
	Content  source.TextOr[part] `json:"content"`
	Text     string              `json:"text"`
	Command  jsontext.Value      `json:"command"`
	Output   string              `json:"aggregated_output"`
	ExitCode int                 `json:"exit_code"`
}

// event reads what the user saw, and reports whether it knows the kind.
func (r *reader) event(p *payload) bool {
	switch p.Type {
	case "task_started", "turn_started":
		r.promptIfHeld()
		r.task, r.prompted, r.announced = cmp.Or(p.TurnID, r.Updated.String()), false, nil
	case "user_message":
		parts := []part{{Type: "text", Text: string(p.Message)}}
		for _, url := range p.Images {
			parts = append(parts, part{ImageURL: url})
		}
		for _, path := range p.LocalImages {
			parts = append(parts, part{Type: "local_image", Path: path})
		}
		r.userSaid(parts)
	case "item_completed":
		return r.completed(&p.Item)
	case "token_count":
		if p.Info.Window > 0 {
			r.usage = domain.Usage{Used: p.Info.Last.Total, Size: p.Info.Window}
		}
	case "task_complete", "turn_complete":
		if r.endTask(); p.Error != nil {
			r.Fail(p.Error.Message)
		}
		r.End(domain.StopEndTurn)
	case "turn_aborted":
		r.endTask()
		r.Cancel()
	case "error":
		r.promptIfHeld()
		r.Fail(string(p.Message))
	case "thread_rolled_back":
		r.Notice("info", fmt.Sprintf("Codex was told to forget the last %d of these turns", p.NumTurns))
	case "agent_message", "agent_reasoning", "agent_reasoning_raw_content", "context_compacted", "thread_settings_applied",
		"exec_command_end", "patch_apply_end", "mcp_tool_call_end", "web_search_end", "view_image_tool_call":
	case "thread_name_updated":
		r.Name = cmp.Or(r.Name, p.ThreadName)
	default:
		return false
	}
	return true
}

func (r *reader) completed(it *item) bool {
	switch it.Type {
	case "UserMessage":
		r.userSaid(it.Content.List)
	case "Plan":
		r.Report(domain.Plan{Markdown: it.Text})
	case "CommandExecution":
		// A command that the user or a script ran has no response item.
		if !r.announced[it.ID] {
			r.promptIfHeld()
			r.call(it.ID, "shell", source.Encode(map[string]jsontext.Value{"command": it.Command}))
			r.Result(it.ID, source.StatusOf(it.ExitCode == 0), domain.Text(it.Output))
		}
	case "AgentMessage", "Reasoning", "FileChange", "McpToolCall", "WebSearch", "ImageView", "ContextCompaction":
	default:
		return false
	}
	return true
}

func (r *reader) endTask() {
	r.promptIfHeld()
	if r.usage.Size > 0 {
		r.Report(r.usage)
	}
	r.task, r.prompted, r.usage = "", false, domain.Usage{}
}

// userSaid takes the user's message from an event.
func (r *reader) userSaid(parts []part) {
	isImage := func(b domain.Block) bool { return b.Type == "image" }
	// The event only names an image file, while the response item holds its data.
	if slices.ContainsFunc(r.held, isImage) {
		parts = slices.DeleteFunc(parts, func(p part) bool { return p.ImageURL != "" || p.Type == "local_image" })
	}
	// With no task, the time is the turn's id, and must not depend on whether the event was there yet.
	if r.held != nil && r.task == "" {
		r.At(r.heldAt)
	}
	images := slices.DeleteFunc(r.held, func(b domain.Block) bool { return !isImage(b) })
	r.held = nil
	r.prompt(append(words(parts), images...))
}

// promptIfHeld takes the user's message from a response item that no event followed.
func (r *reader) promptIfHeld() {
	if held := r.held; held != nil && !r.prompted {
		now := source.Time(r.Updated)
		r.At(r.heldAt)
		r.prompt(held)
		r.At(now)
	}
	r.held = nil
}

// prompt starts a turn, or steers the one that the task has started.
func (r *reader) prompt(blocks []domain.Block) {
	if r.prompted {
		r.Say(domain.User, "", blocks...)
	} else if len(blocks) > 0 {
		r.Prompt(r.task, blocks, nil)
		r.prompted = r.task != ""
	}
}
