package bridge

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"uuid"

	"turnlog/domain"
)

var chunkKinds = map[domain.Role]string{domain.User: "user_message_chunk", domain.Assistant: "agent_message_chunk", domain.Thought: "agent_thought_chunk"}

// show sends the updates that an event stands for. It undoes what package acp does.
func (s *session) show(event domain.Event) {
	switch e := event.(type) {
	case domain.ToolCall:
		s.changeCall(e)
		return
	case domain.Terminal:
		s.changeTerminal(e)
		return
	}
	s.sendCall()
	switch e := event.(type) {
	case domain.Message:
		s.showMessage(e)
	case domain.Plan:
		s.showPlan(e)
	case domain.Commands:
		if s.opening != nil {
			s.opening.commands = e
		} else {
			s.update("available_commands_update", object{"availableCommands": e.Commands}, e.Extensions)
		}
	case domain.Config:
		s.showOptions(e)
	case domain.SessionInfo:
		s.showInfo(e)
	case domain.SessionRenamed:
		s.renamed = false
		s.showInfo(domain.SessionInfo{Title: &e.Name})
		s.renamed = e.Name != ""
	case domain.Usage:
		s.passOn("usage_update", e, e.Extensions)
	case domain.Unknown:
		s.showUnknown(e)
	case domain.ElicitationCompleted:
		if s.visits[e.ElicitationID] {
			delete(s.visits, e.ElicitationID)
			s.notify("elicitation/complete", e)
		}
	default:
		s.showSideline(event)
	}
}

// showSideline covers how turns end, and what happens beside the conversation.
func (s *session) showSideline(event domain.Event) {
	switch e := event.(type) {
	case domain.State:
		if e.State == domain.Idle && s.turn != nil {
			s.turn.usage, s.turn = e.Usage, nil
		}
	case domain.Failure:
		if s.turn != nil {
			s.turn.failure = e.Error
		} else if e.Error != nil {
			s.showNotice(domain.Notice{Severity: "error", Title: "The turn failed", Description: e.Error.Message})
		}
	case domain.ContextLost:
		s.showNotice(domain.Notice{Severity: "warning", Title: "The agent could not continue this session", Description: fmt.Sprintf(
			"It starts afresh, with a transcript of %d messages (%d left out). The cause: %s", e.Carried.Messages, e.Carried.Omitted, e.Reason)})
	case domain.Notice:
		s.showNotice(e)
	case domain.Compaction:
		s.showCompaction(e)
	case domain.Subagent:
		// The calls that a child session accepts are not passed on.
		e.Capabilities = nil
		s.passOn("subagent_update", e, e.Extensions)
	case domain.SessionMessage:
		if e.Mode == domain.Replace {
			s.passOn("session_message", e, e.Extensions)
			return
		}
		for _, block := range e.Content {
			s.update("session_message_chunk", object{"messageId": e.MessageID, "content": block}, e.Extensions)
		}
	}
}

// passOn sends an event whose fields are the update's, but for turnlog's own.
func (s *session) passOn(kind string, event domain.Event, extensions jsontext.Value) {
	fields := decode[members](encode(event))
	for _, own := range []string{"mode", "extensions", "restart"} {
		delete(fields, own)
	}
	s.update(kind, fields, extensions)
}

func (s *session) showMessage(e domain.Message) {
	if e.Role == domain.User && e.Mode == domain.Replace {
		// The editor shows its own prompt by itself, unless it asked for the history.
		if s.turn = s.promptWith(e.Key); s.turn != nil && s.opening == nil {
			return
		}
	}
	kind := chunkKinds[e.Role]
	if kind == "" {
		return
	}
	for _, block := range e.Content {
		s.update(kind, struct {
			MessageID string       `json:"messageId"`
			Content   domain.Block `json:"content"`
		}{e.MessageID, block}, e.Extensions)
	}
}

// say shows text as a message of its own, set apart for editors that join all chunks.
func (s *session) say(text string) {
	s.showMessage(domain.Message{Role: domain.Assistant, MessageID: "turnlog-" + uuid.New().String(), Content: []domain.Block{domain.Text("\n\n" + text + "\n\n")}})
}

// showNotice falls back on a message. So does history, since ACP's notices are only live.
func (s *session) showNotice(e domain.Notice) {
	switch {
	case s.opening == nil && s.editor.takes("notice"):
		s.passOn("notice", e, e.Extensions)
	case s.opening == nil || e.Severity != "info":
		s.say(strings.TrimSpace(fmt.Sprintf("[%s] %s\n\n%s", e.Severity, e.Title, e.Description)))
	}
}

// remark tells the user, at once, something that is not in the log.
func (s *session) remark(severity, title, description string) {
	s.sendCall()
	s.showNotice(domain.Notice{Severity: severity, Title: title, Description: description})
	s.flush()
}

func (s *session) showPlan(e domain.Plan) {
	for i := range e.Entries {
		// ACP requires both, and other programs' histories may have neither.
		entry := &e.Entries[i]
		entry.Priority, entry.Status = cmp.Or(entry.Priority, "medium"), cmp.Or(entry.Status, "pending")
	}
	named := e.PlanID != "" && s.editor.takes("plan_update")
	switch {
	case named && e.Removed:
		s.update("plan_removed", object{"planId": e.PlanID}, e.Extensions)
	case named && e.Markdown != "":
		plan := object{"type": "markdown", "planId": e.PlanID, "content": e.Markdown}
		if e.Path != "" {
			plan["path"] = e.Path
		}
		s.update("plan_update", object{"plan": plan}, e.Extensions)
	case named:
		s.update("plan_update", object{"plan": object{"type": "items", "planId": e.PlanID, "entries": e.Entries}}, e.Extensions)
	case e.Markdown != "":
		s.say(e.Markdown)
	default:
		s.update("plan", object{"entries": e.Entries}, e.Extensions)
	}
}

func (s *session) showInfo(e domain.SessionInfo) {
	fields := object{}
	switch {
	case e.Title == nil || s.renamed:
	case *e.Title == "":
		fields["title"] = nil
	default:
		fields["title"] = *e.Title
	}
	if e.UpdatedAt != "" {
		fields["updatedAt"] = e.UpdatedAt
	}
	s.update("session_info_update", fields, e.Extensions)
}

func (s *session) showCompaction(e domain.Compaction) {
	switch {
	case e.Mode == domain.Append:
		for _, block := range e.Summary {
			s.update("compaction_summary_chunk", object{"compactionId": e.CompactionID, "content": block}, e.Extensions)
		}
	case s.editor.takes("compaction_update"):
		e.Status = cmp.Or(e.Status, "completed")
		s.passOn("compaction_update", e, e.Extensions)
	case e.Status == "completed":
		s.showNotice(domain.Notice{Severity: "info", Title: "The agent compacted its context"})
	case e.Status == "failed":
		s.showNotice(domain.Notice{Severity: "warning", Title: "The agent could not compact its context", Description: e.Error})
	}
}

// showUnknown sends what the log kept whole: an update, a subagent's update, or
// an extension's call. An import's leftovers are none of these.
func (s *session) showUnknown(e domain.Unknown) {
	data := decode[members](e.Data)
	kind, method := decode[string](data["sessionUpdate"]), decode[string](data["call"])
	switch {
	case s.silent():
	case kind != "":
		if s.editor.takes(kind) {
			s.write(encode(e.Data))
		}
	case data["update"] != nil && data["sessionId"] != nil:
		if e.SessionUpdate != "" && s.editor.takes("subagent_update") && s.editor.takes(e.SessionUpdate) {
			s.notify("session/update", e.Data)
		}
	case strings.HasPrefix(method, "_") && s.opening == nil:
		s.notify(method, extend(encode(ofSession{s.id}), data["params"]))
	}
}
