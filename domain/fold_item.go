package domain

import (
	"cmp"
	"strings"
)

// ItemKey names a message or a tool call, whose ids are independent.
type ItemKey struct {
	Call bool
	ID   string
}

// ItemOf returns the item that an event belongs to, if any.
func ItemOf(event Event) (ItemKey, bool) {
	switch e := event.(type) {
	case Message:
		return ItemKey{false, e.MessageID}, true
	case ToolCall:
		return ItemKey{true, e.ID}, true
	case Terminal:
		return ItemKey{true, e.ToolCallID}, true
	case PermissionRequest:
		return ItemKey{true, e.ToolCall.ToolCallID}, true
	case PermissionOutcome:
		return ItemKey{true, e.ToolCallID}, true
	}
	return ItemKey{}, false
}

// Span is a run of consecutive seqs.
type Span struct{ First, Last int64 }

// Item is a message or a tool call being folded; one of the two is set. Each
// event costs time in proportion to its own size. Its JSON form is what is stored.
type Item struct {
	Message *MessageView  `json:",omitzero"`
	Call    *ToolCallView `json:",omitzero"`
	// Size is the number of bytes in the content, or in its preview.
	Size int   `json:",omitzero"`
	Cut  parts `json:",omitzero"`
	// Replaced is the seq of the last event that set a message's content anew.
	Replaced int64 `json:",omitzero"`
	// Spans holds the seqs of the events applied to this value.
	Spans []Span `json:"-"`

	content, output growingText
}

// BeginItem returns the empty item that an event begins, or nil if it cannot begin one.
func BeginItem(r Record, event Event) *Item {
	switch e := event.(type) {
	case Message:
		return &Item{Message: &MessageView{Seq: r.Seq, At: r.At, MessageID: e.MessageID, Role: e.Role}}
	case ToolCall:
		return &Item{Call: &ToolCallView{Seq: r.Seq, At: r.At, ToolCallID: e.ID}}
	}
	return nil
}

// Key returns the item's name.
func (it *Item) Key() ItemKey {
	if it.Message != nil {
		return ItemKey{false, it.Message.MessageID}
	}
	return ItemKey{true, it.Call.ToolCallID}
}

// Seq returns the seq of the item's first event.
func (it *Item) Seq() int64 {
	if it.Message != nil {
		return it.Message.Seq
	}
	return it.Call.Seq
}

// Truncated reports whether a part of the item was cut to a preview.
func (it *Item) Truncated() bool { return it.Cut != 0 }

// View returns the item's MessageView or ToolCallView.
func (it *Item) View() any {
	if it.Message != nil {
		return *it.Message
	}
	return *it.Call
}

// Apply folds an event for which ItemOf returns the item's key.
func (it *Item) Apply(r Record, event Event, detail Detail) {
	if last := len(it.Spans) - 1; last >= 0 && it.Spans[last].Last == r.Seq-1 {
		it.Spans[last].Last = r.Seq
	} else {
		it.Spans = append(it.Spans, Span{r.Seq, r.Seq})
	}
	switch e := event.(type) {
	case Message:
		it.applyMessage(r.Seq, e, detail)
		it.Message.Truncated = it.Truncated()
		return
	case ToolCall:
		it.applyCall(e, detail)
	case Terminal:
		it.applyTerminal(e, detail)
	case PermissionOutcome:
		decision := Decision{RequestID: e.RequestID, Outcome: e.Outcome.Outcome, OptionID: e.Outcome.OptionID, By: e.By, At: r.At}
		if e.Option != nil {
			decision.Name, decision.Kind = e.Option.Name, e.Option.Kind
		}
		it.Call.Decisions = append(it.Call.Decisions, decision)
	}
	it.Call.Truncated = it.Truncated()
}

func (it *Item) applyMessage(seq int64, e Message, detail Detail) {
	m := it.Message
	if e.Mode == Replace {
		m.Content, it.Size, it.Cut, it.Replaced = nil, 0, 0, seq
	}
	for _, block := range e.Content {
		if it.Cut&cutContent != 0 {
			return
		}
		if !block.IsText() && blockSize(block) > detail.Part {
			it.Cut |= cutBlock
			continue
		}
		if last := len(m.Content) - 1; last >= 0 && block.IsText() && m.Content[last].IsText() {
			it.content.extend(&m.Content[last].Text, block.Text)
			it.Size += len(block.Text)
		} else {
			m.Content = append(m.Content, block)
			it.Size += blockSize(block)
		}
		if it.Size > detail.Message {
			m.Content, it.Size = previewOf(m.Content, detail.Message/previewShare, func(b *Block) (*string, int) { return &b.Text, blockSize(*b) })
			it.Cut, it.content = it.Cut|cutContent, growingText{}
		}
	}
}

func (it *Item) applyCall(e ToolCall, detail Detail) {
	c, content := it.Call, e.Content
	// Merge would copy all the output so far for each piece.
	e.Content = nil
	c.Merge(e)
	it.limitValue(&c.Raw.Input, e.Raw.Input, cutInput, detail)
	it.limitValue(&c.Raw.Output, e.Raw.Output, cutOutput, detail)
	it.limitValue(&c.Locations, e.Locations, cutLocations, detail)
	if content != nil && (e.Mode != Append || c.Content == nil) {
		c.Content, it.Size, it.Cut = []ToolContent{}, 0, it.Cut&^cutContent
	}
	for _, piece := range content {
		if it.Cut&cutContent != 0 {
			return
		}
		if last := len(c.Content) - 1; e.Mode == Append && last >= 0 && piece.IsText() && c.Content[last].IsText() {
			it.content.extend(&c.Content[last].Content.Text, piece.Content.Text)
			it.Size += len(piece.Content.Text)
		} else {
			c.Content = append(c.Content, piece)
			it.Size += pieceSize(piece)
		}
		if it.Size > detail.Part {
			c.Content, it.Size = previewOf(c.Content, detail.Part/previewShare, func(p *ToolContent) (*string, int) { return &p.Content.Text, pieceSize(*p) })
			it.Cut, it.content = it.Cut|cutContent, growingText{}
		}
	}
}

func (it *Item) applyTerminal(e Terminal, detail Detail) {
	t := cmp.Or(it.Call.Terminal, &TerminalView{})
	it.Call.Terminal = t
	t.TerminalID, t.Command, t.Cwd, t.ExitStatus = e.TerminalID, cmp.Or(e.Command, t.Command), cmp.Or(e.Cwd, t.Cwd), cmp.Or(e.ExitStatus, t.ExitStatus)
	if e.Output.Mode == "snapshot" {
		t.Output, it.Cut = "", it.Cut&^cutTerminal
	}
	if it.Cut&cutTerminal != 0 {
		return
	}
	if it.output.extend(&t.Output, e.Output.Data); len(t.Output) > detail.Part {
		t.Output = strings.Clone(Clip(t.Output, detail.Part/previewShare))
		it.Cut, it.output = it.Cut|cutTerminal, growingText{}
	}
}

// growingText appends to a string without copying it each time.
type growingText struct{ buffer strings.Builder }

func (g *growingText) extend(text *string, more string) {
	// Comparing a string with itself takes no time.
	if g.buffer.String() != *text {
		g.buffer.Reset()
		g.buffer.WriteString(*text)
	}
	g.buffer.WriteString(more)
	*text = g.buffer.String()
}
