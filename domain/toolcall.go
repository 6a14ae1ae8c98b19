package domain

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"slices"
)

// Merge applies a tool_call event to f.
func (f *ToolFields) Merge(e ToolCall) {
	content := f.Content
	*f = e.over(*f)
	if e.Mode == Append && e.Content != nil {
		f.Content = joinOutput(content, e.Content)
	}
	f.Status = cmp.Or(f.Status, Pending)
}

// over returns f with its gaps filled from base.
func (f ToolFields) over(base ToolFields) ToolFields {
	return ToolFields{
		Title:     cmp.Or(f.Title, base.Title),
		Name:      cmp.Or(f.Name, base.Name),
		Kind:      cmp.Or(f.Kind, base.Kind),
		Status:    cmp.Or(f.Status, base.Status),
		Content:   presentOr(f.Content, base.Content),
		Locations: presentOr(f.Locations, base.Locations),
		Raw:       RawIO{Input: presentOr(f.Raw.Input, base.Raw.Input), Output: presentOr(f.Raw.Output, base.Raw.Output)},
	}
}

// without returns the fields of f that differ from base.
func (f ToolFields) without(base ToolFields) ToolFields {
	if base.Content != nil && slices.EqualFunc(f.Content, base.Content, ToolContent.equal) {
		f.Content = nil
	}
	return ToolFields{
		Title:     changed(f.Title, base.Title),
		Name:      changed(f.Name, base.Name),
		Kind:      changed(f.Kind, base.Kind),
		Status:    changed(f.Status, base.Status),
		Content:   f.Content,
		Locations: changedJSON(f.Locations, base.Locations),
		Raw:       RawIO{Input: changedJSON(f.Raw.Input, base.Raw.Input), Output: changedJSON(f.Raw.Output, base.Raw.Output)},
	}
}

// describes reports whether f says anything beyond a status.
func (f ToolFields) describes() bool {
	return f.Title != "" || f.Name != "" || f.Kind != "" ||
		f.Content != nil || f.Locations != nil || f.Raw.Input != nil || f.Raw.Output != nil
}

func presentOr[S ~[]E, E any](value, fallback S) S {
	if value != nil {
		return value
	}
	return fallback
}

func changed[S ~string](value, before S) S {
	if value == before {
		return ""
	}
	return value
}

func changedJSON(value, before jsontext.Value) jsontext.Value {
	if bytes.Equal(value, before) {
		return nil
	}
	return value
}

// callBook keeps each toolCallId to one call.
type callBook struct {
	ByID map[string]*call
	// Aliases maps a reused agent's id to the newest call that has it.
	Aliases map[string]string
	// Open maps each call that has not finished to the seq at which it began.
	Open map[string]int64
}

type call struct {
	// Fields is what the log says, and only the status once the agent has finished the call.
	Fields ToolFields
	// Active is true for an open call that began in the open turn.
	Active bool `json:",omitzero"`
	// OnlyAsked is true while nothing but a permission request has described the call.
	OnlyAsked bool `json:",omitzero"`
	// Questioned is true once the call has had a permission request.
	Questioned bool `json:",omitzero"`
	// Began is the seq of the call's first event.
	Began int64
}

func newCallBook() callBook {
	return callBook{ByID: map[string]*call{}, Aliases: map[string]string{}, Open: map[string]int64{}}
}

// find returns the newest call that the agent knows by source, or nil.
func (b *callBook) find(source string) (string, *call) {
	id := cmp.Or(b.Aliases[source], source)
	return id, b.ByID[id]
}

// begin returns e as the first event of a new call, to be logged at seq.
func (b *callBook) begin(e ToolCall, seq int64) ToolCall {
	e.Mode = Replace
	if e.ID == "" || b.ByID[e.ID] != nil {
		e.ID, e.SourceID = freshID(cmp.Or(e.ID, "call"), seq, b.ByID), e.ID
	}
	return e
}

// ReportCall logs what the agent says of a tool call. Call.ID is the agent's.
type ReportCall struct {
	Call ToolCall
	// Announced is true for ACP's tool_call and false for tool_call_update.
	Announced bool
	// Terminal is command output that came with the update.
	Terminal *Terminal
	// Update is the whole update, kept when it belongs to no call.
	Update jsontext.Value
}

// BeginsCall reports whether an update is about a new call, if about any.
func (s *Session) BeginsCall(c ReportCall) bool {
	_, known := s.Calls.find(c.Call.ID)
	return known == nil || (c.Announced && known.Fields.Status.Finished())
}

func (c ReportCall) decide(s *Session) ([]Event, error) {
	id, known := s.Calls.find(c.Call.ID)
	if known == nil && !c.Announced && !c.Call.describes() && c.Terminal == nil {
		return []Event{Unknown{SessionUpdate: "tool_call_update", Data: presentOr(c.Update, jsontext.Value("{}")), Stray: true}}, nil
	}
	if s.BeginsCall(c) {
		first := s.Calls.begin(c.Call, s.Seq+1)
		return append([]Event{first}, c.terminalOf(first.ID)...), nil
	}
	change := ToolCall{ID: id, Mode: Replace, ToolFields: c.Call.without(known.Fields), Extensions: c.Call.Extensions}
	if added, ok := addedOutput(known.Fields.Content, change.Content); ok {
		change.Mode, change.Content = Append, added
	}
	events := c.terminalOf(id)
	if change.describes() || change.Status != "" || change.Extensions != nil || known.OnlyAsked {
		events = append(events, change)
	}
	return events, nil
}

func (c ReportCall) terminalOf(toolCallID string) []Event {
	if c.Terminal == nil {
		return nil
	}
	terminal := *c.Terminal
	terminal.ToolCallID = toolCallID
	return []Event{terminal}
}

func (s *Session) evolveCall(e ToolCall) {
	s.hear()
	book := &s.Calls
	c := book.ByID[e.ID]
	if c == nil {
		c = &call{Began: s.Seq}
		book.ByID[e.ID] = c
		if e.SourceID != "" {
			book.Aliases[e.SourceID] = e.ID
		}
		s.Messages.Current = openMessage{}
	}
	c.OnlyAsked = e.Asked
	c.Fields.Merge(e)
	status := c.Fields.Status
	c.Active = !status.Finished() && s.Turn != nil && c.Began > s.Turn.Began
	switch {
	case !status.Finished():
		book.Open[e.ID] = c.Began
	case e.Status == "":
		// Output that goes on after the end is kept, so that only its changes are logged.
	case status == Unfinished:
		// The agent may yet ask about this call, so its description stays.
		delete(book.Open, e.ID)
		c.Fields.Raw.Output = nil
	default:
		delete(book.Open, e.ID)
		c.Fields = ToolFields{Status: status}
	}
}

// closeCalls finishes the open calls, oldest first: the turn's own with
// status, and with all, the others too.
func (s *Session) closeCalls(status Status, all bool) (events []Event) {
	open := s.Calls.Open
	for _, id := range slices.SortedFunc(maps.Keys(open), func(a, b string) int { return cmp.Compare(open[a], open[b]) }) {
		if s.Calls.ByID[id].Active {
			events = append(events, ToolCall{ID: id, Mode: Replace, Status: status})
		} else if all {
			events = append(events, ToolCall{ID: id, Mode: Replace, Status: Unfinished})
		}
	}
	return events
}
