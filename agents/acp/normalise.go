package acp

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"turnlog/domain"
)

// notification is the params of session/update, read as if it held a chunk,
// since nearly all do. Other kinds are read again, from raw.
type notification struct {
	SessionID string `json:"sessionId"`
	Update    struct {
		Kind      string         `json:"sessionUpdate"`
		Content   domain.Block   `json:"content"`
		MessageID string         `json:"messageId"`
		Rest      jsontext.Value `json:",embed"`
	} `json:"update"`
	// raw is the whole update. It is nil for a well-formed chunk.
	raw jsontext.Value
}

func chunkRole(kind string) domain.Role {
	switch kind {
	case "agent_message_chunk":
		return domain.Assistant
	case "agent_thought_chunk":
		return domain.Thought
	case "user_message_chunk":
		return domain.User
	}
	return ""
}

func (n *notification) isChunk() bool {
	content := n.Update.Content
	// An empty chunk makes no message, so its extensions need another home.
	onlyExtensions := content.IsText() && content.Text == "" && n.Update.Rest != nil
	return chunkRole(n.Update.Kind) != "" && content.Type != "" && !onlyExtensions
}

func parseNotification(params jsontext.Value) *notification {
	n := &notification{}
	if json.Unmarshal(params, n, domain.Lenient) == nil && n.isChunk() {
		return n
	}
	var whole struct {
		SessionID string         `json:"sessionId"`
		Update    jsontext.Value `json:"update"`
	}
	var head struct {
		Kind string `json:"sessionUpdate"`
	}
	_ = json.Unmarshal(params, &whole, domain.Lenient)
	if head.Kind = n.Update.Kind; head.Kind == "" {
		_ = json.Unmarshal(whole.Update, &head, domain.Lenient)
	}
	n = &notification{SessionID: whole.SessionID, raw: whole.Update}
	if n.Update.Kind = head.Kind; n.raw == nil {
		n.raw = params
	}
	return n
}

// command returns what the update means for a session with these options.
func (n *notification) command(options *configOptions) domain.Command {
	kind := n.Update.Kind
	if n.raw == nil {
		return domain.ReportChunk{Chunk: domain.Message{
			Role: chunkRole(kind), MessageID: n.Update.MessageID, Content: []domain.Block{n.Update.Content}, Extensions: n.Update.Rest,
		}}
	}
	if kind == "tool_call" || kind == "tool_call_update" {
		if call, ok := normaliseCall(n.raw, kind == "tool_call"); ok {
			return call
		}
	} else if event, ok := normaliseEvent(kind, n.raw, options); ok {
		return domain.Report{Event: event}
	}
	return domain.Report{Event: n.unknown()}
}

func (n *notification) unknown() domain.Unknown {
	return domain.Unknown{SessionUpdate: n.Update.Kind, Data: n.raw}
}

// fields reads the members of an update that F names, and returns the others
// as its extensions.
func fields[F any](update jsontext.Value) (known F, extensions jsontext.Value, ok bool) {
	var whole struct {
		Kind  string         `json:"sessionUpdate"`
		Known F              `json:",embed"`
		Rest  jsontext.Value `json:",embed"`
	}
	err := json.Unmarshal(update, &whole, domain.Lenient)
	return whole.Known, whole.Rest, err == nil
}

func normaliseEvent(kind string, update jsontext.Value, options *configOptions) (domain.Event, bool) {
	switch kind {
	case "plan":
		f, rest, ok := fields[struct {
			Entries []domain.PlanEntry `json:"entries"`
		}](update)
		return domain.Plan{Entries: f.Entries, Extensions: rest}, ok && f.Entries != nil
	case "plan_update":
		return normalisePlanUpdate(update)
	case "plan_removed":
		f, rest, ok := fields[struct {
			PlanID string `json:"planId"`
		}](update)
		return domain.Plan{PlanID: f.PlanID, Removed: true, Extensions: rest}, ok
	case "available_commands_update":
		f, rest, ok := fields[struct {
			Commands []jsontext.Value `json:"availableCommands"`
		}](update)
		return domain.Commands{Commands: f.Commands, Extensions: rest}, ok && f.Commands != nil
	case "current_mode_update", "config_option_update":
		return options.update(update)
	case "session_info_update":
		return normaliseInfo(update)
	case "usage_update":
		f, rest, ok := fields[struct {
			Used *int64         `json:"used"`
			Size *int64         `json:"size"`
			Cost jsontext.Value `json:"cost"`
		}](update)
		if !ok || f.Used == nil || f.Size == nil {
			return nil, false
		}
		return domain.Usage{Used: *f.Used, Size: *f.Size, Cost: present(f.Cost), Extensions: rest}, true
	case "notice":
		f, rest, ok := fields[struct {
			Severity    string `json:"severity"`
			Title       string `json:"title"`
			Description string `json:"description"`
		}](update)
		return domain.Notice{Severity: cmp.Or(f.Severity, "info"), Title: f.Title, Description: f.Description, Extensions: rest}, ok && f.Title != ""
	}
	return normaliseSideline(kind, update)
}

// normaliseSideline covers the kinds that report on work beside the conversation.
func normaliseSideline(kind string, update jsontext.Value) (domain.Event, bool) {
	switch kind {
	case "compaction_update":
		e, rest, ok := fields[domain.Compaction](update)
		ok = ok && e.Mode == "" && e.Extensions == nil
		e.Mode, e.Extensions = domain.Replace, rest
		return e, ok
	case "compaction_summary_chunk":
		f, rest, ok := fields[struct {
			CompactionID string       `json:"compactionId"`
			Content      domain.Block `json:"content"`
		}](update)
		return domain.Compaction{CompactionID: f.CompactionID, Mode: domain.Append, Summary: []domain.Block{f.Content}, Extensions: rest}, ok && f.Content.Type != ""
	case "subagent_update":
		e, rest, ok := fields[domain.Subagent](update)
		ok = ok && e.SessionID != "" && e.Extensions == nil
		e.Extensions = rest
		return e, ok
	case "session_message":
		e, rest, ok := fields[domain.SessionMessage](update)
		ok = ok && e.Mode == "" && e.Extensions == nil
		e.Mode, e.Extensions = domain.Replace, rest
		return e, ok
	case "session_message_chunk":
		f, rest, ok := fields[struct {
			MessageID string       `json:"messageId"`
			Content   domain.Block `json:"content"`
		}](update)
		return domain.SessionMessage{MessageID: f.MessageID, Mode: domain.Append, Content: []domain.Block{f.Content}, Extensions: rest}, ok && f.Content.Type != ""
	}
	return nil, false
}

func normalisePlanUpdate(update jsontext.Value) (domain.Event, bool) {
	f, rest, ok := fields[struct {
		Plan struct {
			Type    string             `json:"type"`
			PlanID  string             `json:"planId"`
			Entries []domain.PlanEntry `json:"entries"`
			Content string             `json:"content"`
			Path    string             `json:"path"`
			Rest    jsontext.Value     `json:",embed"`
		} `json:"plan"`
	}](update)
	plan := f.Plan
	if plan.Rest != nil {
		rest = encodeObject(struct {
			Plan jsontext.Value `json:"plan"`
			Rest jsontext.Value `json:",embed"`
		}{plan.Rest, rest})
	}
	return domain.Plan{PlanID: plan.PlanID, Entries: plan.Entries, Markdown: plan.Content, Path: plan.Path, Extensions: rest},
		ok && (plan.Type == "items" || plan.Type == "markdown")
}

func normaliseInfo(update jsontext.Value) (domain.Event, bool) {
	f, rest, ok := fields[struct {
		Title     jsontext.Value `json:"title"`
		UpdatedAt string         `json:"updatedAt"`
	}](update)
	info := domain.SessionInfo{UpdatedAt: f.UpdatedAt, Extensions: rest}
	if f.Title != nil {
		// Here null clears the title, and decodes to the empty one.
		info.Title = new("")
		ok = ok && json.Unmarshal(f.Title, info.Title, domain.Lenient) == nil
	}
	return info, ok
}

// encodeObject encodes a value that was decoded from JSON, which cannot fail.
// An empty object comes back as nil.
func encodeObject(value any) jsontext.Value {
	encoded, _ := json.Marshal(value, domain.Lenient)
	if len(encoded) <= len("{}") {
		return nil
	}
	return encoded
}
