package claude

import (
	"cmp"
	"encoding/json/jsontext"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// injected are the tags of what Claude Code adds to the user's messages.
var injected = []string{
	"system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "local-command-caveat",
	"user-prompt-submit-hook", "session-start-hook", "task-notification", "teammate-message", "fork-boilerplate",
}

type content = source.TextOr[block]

type block struct {
	Type      string         `json:"type"`
	Text      string         `json:"text,omitzero"`
	Thinking  string         `json:"thinking,omitzero"`
	ID        string         `json:"id,omitzero"`
	Name      string         `json:"name,omitzero"`
	Input     jsontext.Value `json:"input,omitzero"`
	ToolUseID string         `json:"tool_use_id,omitzero"`
	Content   content        `json:"content,omitzero"`
	IsError   bool           `json:"is_error,omitzero"`
	Source    jsontext.Value `json:"source,omitzero"`
	Rest      jsontext.Value `json:",embed"`
}

func blocksOf(c content) []block {
	if c.List == nil {
		return []block{{Type: "text", Text: c.Text}}
	}
	return c.List
}

// normal returns b as an ACP block. One of an unknown type passes through.
func (b block) normal() domain.Block {
	var media struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
		URL       string `json:"url"`
	}
	switch {
	case b.Type == "text":
		return domain.Text(b.Text)
	case source.Decode(b.Source, &media) != nil:
	case media.Type == "base64":
		return source.Media(media.MediaType, media.Data)
	case media.Type == "url":
		return source.Link(media.URL, "")
	}
	var other domain.Block
	_ = source.Decode(source.Encode(b), &other) // Any object is a Block.
	return other
}

// words returns what the user put into a message.
func words(c content) (blocks []domain.Block) {
	for _, b := range blocksOf(c) {
		switch attachment, isAttachment := source.Attached(b.Text); {
		case b.Type == "tool_result":
		case b.Type != "text":
			blocks = append(blocks, b.normal())
		case isAttachment:
			blocks = append(blocks, attachment)
		default:
			blocks = append(blocks, source.Words(b.Text, injected...)...)
		}
	}
	return blocks
}

func (r *reader) user(rec *record) {
	results := false
	for _, b := range rec.Message.Content.List {
		if b.Type == "tool_result" {
			r.result(b)
			results = true
		}
	}
	blocks := words(rec.Message.Content)
	switch text := domain.PlainText(blocks); {
	case rec.IsCompactSummary:
		r.Compacted(rec.UUID, text)
	case strings.HasPrefix(text, "[Request interrupted by user") && strings.HasSuffix(text, "]"):
		r.Cancel()
	case rec.IsMeta || len(blocks) == 0:
	case cmp.Or(rec.Origin.Kind, "human") != "human":
		r.Say(domain.System, rec.UUID, blocks...)
	case results:
		r.Say(domain.User, rec.UUID, blocks...)
	case !r.command(rec.UUID, text):
		r.Prompt(rec.UUID, blocks, nil)
	}
}

// command reads the markup of a slash or shell command, or of its output. It
// reports false for any other text.
func (r *reader) command(id, text string) bool {
	tag, _, _ := strings.Cut(text, ">")
	switch tag {
	case "<command-name", "<command-message":
		r.Prompt(id, source.Words(strings.TrimSpace(source.Element(text, "command-name")+" "+source.Element(text, "command-args"))), nil)
	case "<bash-input":
		r.Prompt(id, source.Words("!"+source.Element(text, "bash-input")), nil)
	case "<local-command-stdout", "<local-command-stderr", "<bash-stdout", "<bash-stderr":
		stream := tag[1 : len(tag)-len("out")]
		r.Say(domain.Assistant, id, domain.Text(strings.TrimSpace(source.Element(text, stream+"out")+"\n"+source.Element(text, stream+"err"))))
		r.End(domain.StopEndTurn)
	default:
		return false
	}
	return true
}

func (r *reader) assistant(rec *record) {
	message := rec.Message
	if rec.IsAPIErrorMessage {
		r.Fail(domain.PlainText(words(message.Content)))
		return
	}
	if message.Model != "<synthetic>" {
		r.Model = cmp.Or(r.Model, message.Model)
	} else if domain.PlainText(words(message.Content)) == "No response requested." {
		return
	}
	for _, b := range blocksOf(message.Content) {
		switch {
		case b.Type == "thinking":
			r.Say(domain.Thought, rec.UUID, domain.Text(b.Thinking))
		case b.Type == "redacted_thinking":
		case strings.HasSuffix(b.Type, "tool_use"):
			r.Call(b.ID, b.Name, b.Input)
			if b.Name == "TaskCreate" || b.Name == "TaskUpdate" || b.Name == "ExitPlanMode" {
				r.taskCalls[b.ID] = b.Input
			}
		case strings.HasSuffix(b.Type, "tool_result"):
			r.result(b)
		default:
			r.Say(domain.Assistant, rec.UUID, b.normal())
		}
	}
	// Every line of a message repeats its stop reason, also those before its text.
	switch reason := message.StopReason; {
	case reason == "refusal":
		r.End(reason)
	case !r.Turn().Answered:
	case reason == "end_turn" || reason == "stop_sequence":
		r.End(domain.StopEndTurn)
	case reason == "max_tokens":
		r.End(reason)
	}
}

func (r *reader) result(b block) {
	var output []domain.Block
	for _, part := range blocksOf(b.Content) {
		output = append(output, part.normal())
	}
	r.Result(b.ToolUseID, source.StatusOf(!b.IsError), output...)

	input, plans := r.taskCalls[b.ToolUseID]
	delete(r.taskCalls, b.ToolUseID)
	var change struct {
		TaskID  string `json:"taskId"`
		Subject string `json:"subject"`
		Status  string `json:"status"`
		Plan    string `json:"plan"`
	}
	switch {
	case !plans || b.IsError || source.Decode(input, &change) != nil:
	case change.Plan != "":
		r.Report(domain.Plan{Markdown: change.Plan})
	case change.TaskID != "" || change.Subject != "":
		// A new task's id is only in the result: "Task #1 created…".
		created, _, _ := strings.Cut(strings.TrimPrefix(domain.PlainText(output), "Task #"), " ")
		r.tasks.Set(cmp.Or(change.TaskID, created), change.Subject, change.Status)
		r.Report(r.tasks.Plan())
	}
}
