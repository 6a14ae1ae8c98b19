package term

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"turnlog/domain"
)

// Conversation writes a session for people to read, as its events arrive.
type Conversation struct {
	// Answer gets the assistant's text, and Aside all else. They may be one printer.
	Answer, Aside *Printer
	// Prompts and Thoughts say whether to show the user's messages and the agent's thinking.
	Prompts, Thoughts bool
	// Whole shows all of a tool's output, where otherwise only its end is.
	Whole bool
	// Errors says whether to show `error` events, which a prompt's caller gets as its result too.
	Errors bool

	// message is the one that was written last, if nothing came after it.
	message string
	// steppedAside is true when Aside has been written since the answer last was.
	steppedAside bool
	calls        map[string]*shownCall
	plan         []domain.PlanEntry
}

// Snapshot writes a snapshot's timeline. Events after its seq may follow.
func (c *Conversation) Snapshot(snapshot domain.Snapshot) {
	type entry struct {
		seq   int64
		write func()
	}
	var timeline []entry
	for _, m := range snapshot.Messages {
		timeline = append(timeline, entry{m.Seq, func() {
			c.showMessage(domain.Message{Role: m.Role, MessageID: m.MessageID, Content: m.Content})
		}})
	}
	for _, call := range snapshot.ToolCalls {
		timeline = append(timeline, entry{call.Seq, func() { c.resumeCall(call) }})
	}
	for _, note := range snapshot.Notes {
		if event, err := note.Decode(); err == nil {
			timeline = append(timeline, entry{note.Seq, func() { c.Event(note, event) }})
		}
	}
	slices.SortFunc(timeline, func(a, b entry) int { return cmp.Compare(a.seq, b.seq) })
	for _, entry := range timeline {
		entry.write()
	}
	if snapshot.Plan != nil {
		c.showPlan(*snapshot.Plan)
	}
}

// Event writes what an event adds.
func (c *Conversation) Event(record domain.Record, event domain.Event) {
	switch e := event.(type) {
	case domain.Message:
		c.showMessage(e)
	case domain.ToolCall, domain.Terminal:
		c.updateCall(record, event)
	case domain.PermissionOutcome:
		decision := domain.Decision{Outcome: e.Outcome.Outcome, OptionID: e.Outcome.OptionID, By: e.By}
		if e.Option != nil {
			decision.Name = e.Option.Name
		}
		c.showDecision(decision)
	case domain.Plan:
		c.showPlan(e)
	case domain.Notice:
		c.Note(Yellow, "! %s", OneLine(e.Title))
		if e.Description != "" {
			c.Note(Yellow, "  %s", OneLine(e.Description))
		}
	case domain.ContextLost:
		c.Note(Yellow, "! The agent starts afresh: %s. %s", OneLine(e.Reason), Carried(e.Carried))
	case domain.SessionForked:
		c.Note(Dim, "Forked from %s at event %d. %s", OneLine(e.ForkedFrom), e.AtSeq, Carried(e.Carried))
	case domain.Compaction:
		if e.Status != "" {
			c.Note(Dim, "Summarising the context: %s", OneLine(e.Status))
		}
	case domain.Failure:
		if c.Errors && e.Error != nil {
			c.Note(Red, "✗ %s", e.Error.Message)
		}
	case domain.State:
		if e.State == domain.Idle {
			c.endTurn(e)
		}
	}
}

// Carried says how much of a transcript an agent gets.
func Carried(carried domain.Carried) string {
	text := "It gets " + Count(carried.Messages, "message") + " as context"
	if carried.Omitted > 0 {
		text += fmt.Sprintf("; %d more did not fit", carried.Omitted)
	}
	return text + "."
}

// Note writes a line that is no part of the answer.
func (c *Conversation) Note(style Style, format string, args ...any) {
	if c.Answer == c.Aside {
		c.message = ""
	} else {
		// The two streams may share a screen or a file, and the answer must stay as it is.
		_ = c.Answer.Flush()
		if c.Answer.midLine && !c.steppedAside {
			c.Aside.Text(Plain, "\n")
		}
		c.steppedAside = true
		defer func() { _ = c.Aside.Flush() }()
	}
	c.Aside.Line(style, format, args...)
}

// Flush flushes both printers, and returns the answer's error.
func (c *Conversation) Flush() error {
	_ = c.Aside.Flush()
	return c.Answer.Flush()
}

func (c *Conversation) endTurn(end domain.State) {
	c.Answer.EndLine()
	c.message, c.calls = "", nil
	if end.Empty {
		c.Note(Yellow, "! The agent ended the turn without saying anything.")
	} else if c.Errors && end.StopReason != domain.StopEndTurn && end.StopReason != domain.StopError && end.StopReason != "" {
		c.Note(Dim, "The turn ended: %s", OneLine(end.StopReason))
	}
}

func (c *Conversation) showMessage(m domain.Message) {
	text := textOf(m.Content)
	switch {
	case m.Role == domain.Assistant:
		c.stream(c.Answer, Plain, m, text)
	case m.Role == domain.Thought && c.Thoughts:
		c.stream(c.Aside, Dim, m, text)
	case m.Role != domain.Thought && c.Prompts:
		c.Note(Plain, "")
		c.Note(Bold, "%s", indent("> ", text))
	}
}

func (c *Conversation) stream(out *Printer, style Style, m domain.Message, text string) {
	if c.message != m.MessageID || m.Mode == domain.Replace {
		out.EndLine()
	}
	c.message, c.steppedAside = m.MessageID, false
	if out.IsTerminal() {
		// A CRLF may be split between two chunks.
		text = strings.TrimSuffix(text, "\r")
	}
	out.Text(style, text)
}

func (c *Conversation) showPlan(plan domain.Plan) {
	if plan.Markdown != "" {
		c.Note(Dim, "%s", indent("  ", plan.Markdown))
	}
	marks := map[string]string{"completed": "[x]", "in_progress": "[>]"}
	for _, entry := range plan.Entries {
		if !slices.ContainsFunc(c.plan, func(old domain.PlanEntry) bool { return old.Content == entry.Content && old.Status == entry.Status }) {
			c.Note(Dim, "%s %s", cmp.Or(marks[entry.Status], "[ ]"), OneLine(entry.Content))
		}
	}
	c.plan = plan.Entries
}

// textOf returns the text of content blocks, and names the others.
func textOf(blocks []domain.Block) string {
	var text strings.Builder
	for _, block := range blocks {
		if block.IsText() {
			text.WriteString(block.Text)
			continue
		}
		var fields struct {
			URI      string `json:"uri"`
			MimeType string `json:"mimeType"`
			Resource struct {
				URI string `json:"uri"`
			} `json:"resource"`
		}
		_ = json.Unmarshal(block.Rest, &fields, domain.Lenient)
		const longest = 300
		if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, "[%s]\n", OneLine(block.Type+" "+domain.Clip(cmp.Or(fields.URI, fields.Resource.URI, fields.MimeType), longest)))
	}
	return text.String()
}

func lines(text string) []string {
	return strings.Split(strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n"), "\n")
}

// indent marks each line of a text, so that none can pose as turnlog's own.
func indent(mark, text string) string { return mark + strings.Join(lines(text), "\n"+mark) }
