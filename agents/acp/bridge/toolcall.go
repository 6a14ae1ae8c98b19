package bridge

import (
	"cmp"
	"reflect"

	"turnlog/agents/acp"
	"turnlog/domain"
)

// call is a tool call. ACP's content is always the whole output, so the log's
// appends are added up here, and those that arrive together are sent as one.
type call struct {
	id     string
	fields domain.ToolFields
	// announced is true once the editor has had its tool_call.
	announced bool
	terminal  *terminal

	// change is the unsent event that has more than output, and grown says that there is unsent output.
	change *domain.ToolCall
	grown  bool
}

// changing returns the call with this id, after sending any other's change.
func (s *session) changing(id string) *call {
	c := s.calls[id]
	if c == nil {
		c = &call{id: id}
		s.calls[id] = c
	}
	if s.unsent != c {
		s.sendCall()
	}
	s.unsent = c
	return c
}

func (s *session) changeCall(e domain.ToolCall) {
	others := e.ToolFields
	others.Content = nil
	onlyOutput := e.Mode == domain.Append && e.Extensions == nil && reflect.ValueOf(others).IsZero()
	if c := s.unsent; c != nil && c.change != nil && (!onlyOutput || !c.announced) {
		s.sendCall()
	}
	c := s.changing(e.ID)
	c.fields.Merge(e)
	c.grown = c.grown || e.Content != nil
	if !onlyOutput {
		c.change = &e
	}
}

// sendCall sends the change that was waiting, if there is one.
func (s *session) sendCall() {
	c := s.unsent
	if c == nil {
		return
	}
	s.unsent = nil
	change := cmp.Or(c.change, &domain.ToolCall{})
	kind, fields, extensions := "tool_call_update", change.ToolFields, change.Extensions
	// An editor learns of a terminal only from a tool_call, which it takes as an update if it has the call.
	info := s.introduceTerminal(c)
	if !c.announced || info != nil {
		kind, fields, extensions, c.grown = "tool_call", c.fields, extend(info, extensions), true
		fields.Title = cmp.Or(fields.Title, fields.Name, fields.Kind, "Tool call")
	}
	if fields.Content = nil; c.grown {
		fields.Content = s.contentOf(c.fields.Content, c.terminal)
	}
	progress := s.terminalProgress(c)
	if kind == "tool_call_update" {
		extensions, progress = extend(progress, extensions), nil
	}
	if status := acpStatus(fields.Status); status != fields.Status {
		extensions, fields.Status = extend(ownMeta("status", fields.Status), extensions), status
	}
	s.update(kind, acp.CallFields{
		ID: c.id, Title: fields.Title, Name: fields.Name, Kind: fields.Kind, Status: fields.Status, Content: fields.Content,
		Locations: fields.Locations, RawInput: fields.Raw.Input, RawOutput: fields.Raw.Output,
	}, extensions)
	if progress != nil {
		s.update("tool_call_update", acp.CallFields{ID: c.id}, progress)
	}
	c.announced, c.change, c.grown = !s.silent(), nil, false
	c.shed()
}

// shed drops a finished call's output, which no later event builds on. A
// command can outlive its call, and a call its turn.
func (c *call) shed() {
	if status := c.fields.Status; status.Finished() && status != domain.Unfinished && (c.terminal == nil || c.terminal.exit != nil) {
		c.fields.Content, c.fields.Locations, c.fields.Raw, c.terminal = nil, nil, domain.RawIO{}, nil
	}
}

// acpStatus counts a call that its turn left open as failed: it must stop
// spinning, and nothing says that it succeeded.
func acpStatus(status domain.Status) domain.Status {
	if status == domain.Cancelled || status == domain.Unfinished {
		return domain.Failed
	}
	return status
}

// contentOf returns output without references to what the editor does not
// have. A terminal that it cannot show becomes text.
func (s *session) contentOf(content []domain.ToolContent, t *terminal) []domain.ToolContent {
	if content == nil && t == nil {
		return nil
	}
	shown, placed := make([]domain.ToolContent, 0, len(content)+1), t == nil
	for _, item := range content {
		switch {
		case item.Type == "session" && !s.editor.takes("subagent_update"):
		case item.Type != "terminal":
			shown = append(shown, item)
		case !placed:
			shown, placed = append(shown, t.content(s.editor)...), true
		}
	}
	if !placed {
		shown = append(shown, t.content(s.editor)...)
	}
	return shown
}
