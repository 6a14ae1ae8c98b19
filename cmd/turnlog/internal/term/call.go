package term

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"turnlog/domain"
)

// shownCall is a tool call, and how much of it has been written.
type shownCall struct {
	item  *domain.Item
	title string
	diffs []domain.Diff
	// streamed is the start of the output, written while the call ran.
	streamed string
	// flooded is true once there is too much output to follow.
	flooded bool
	ended   bool
}

func (c *Conversation) call(id string) *shownCall {
	if c.calls == nil {
		c.calls = map[string]*shownCall{}
	}
	if c.calls[id] == nil {
		c.calls[id] = &shownCall{item: &domain.Item{Call: &domain.ToolCallView{ToolCallID: id}}}
	}
	return c.calls[id]
}

func (c *Conversation) resumeCall(view domain.ToolCallView) {
	call := c.call(view.ToolCallID)
	call.item.Call = &view
	c.showStart(call)
	c.showDiffs(call, view.Content)
	for _, decision := range view.Decisions {
		c.showDecision(decision)
	}
	c.showEnd(call)
}

func (c *Conversation) updateCall(record domain.Record, event domain.Event) {
	key, _ := domain.ItemOf(event)
	call := c.call(key.ID)
	call.item.Apply(record, event, domain.Whole)
	c.showStart(call)
	c.showProgress(call)
	c.showEnd(call)
}

func titleOf(call domain.ToolFields) string {
	return OneLine(cmp.Or(call.Title, call.Name, call.Kind, "A tool"))
}

func (c *Conversation) showStart(call *shownCall) {
	if call.title == "" {
		call.title = titleOf(call.item.Call.ToolFields)
		c.Note(Cyan, "● %s", call.title)
	}
}

func (call *shownCall) output() string {
	view := call.item.Call
	if view.Terminal != nil && view.Terminal.Output != "" {
		return view.Terminal.Output
	}
	return outputOf(view.Content)
}

// showProgress writes a running call's first lines of output as they come.
func (c *Conversation) showProgress(call *shownCall) {
	const mostBytes = 4 << 10
	if call.item.Call.Status != domain.InProgress || call.ended || call.flooded {
		return
	}
	output := call.output()
	fresh, extends := strings.CutPrefix(output, call.streamed)
	if call.flooded = len(output) > mostBytes; extends && !call.flooded {
		fresh = fresh[:strings.LastIndexByte(fresh, '\n')+1]
		c.showOutput(fresh, true)
		call.streamed += fresh
	}
}

func (c *Conversation) showEnd(call *shownCall) {
	view := call.item.Call
	if call.ended || !view.Status.Finished() {
		return
	}
	call.ended = true
	c.showDiffs(call, view.Content)
	c.showOutput(strings.TrimPrefix(call.output(), call.streamed), c.Whole)
	if view.Status == domain.Completed {
		c.Note(Green, "  ✓ %s", titleOf(view.ToolFields))
	} else {
		c.Note(Red, "  ✗ %s: %s", titleOf(view.ToolFields), OneLine(string(view.Status)))
	}
	// Its output may be large, and is not needed again.
	view.Content, view.Terminal, view.Raw, call.diffs = nil, nil, domain.RawIO{}, nil
}

func outputOf(content []domain.ToolContent) string {
	var pieces []string
	for _, piece := range content {
		if piece.Type == "content" {
			pieces = append(pieces, textOf([]domain.Block{piece.Content}))
		}
	}
	return strings.Join(pieces, "\n")
}

func (c *Conversation) showOutput(text string, whole bool) {
	if strings.TrimSpace(text) == "" {
		return
	}
	const mostLines, mostBytes = 12, 400
	shown := lines(text)
	if hidden := len(shown) - mostLines; !whole && hidden > 0 {
		c.Note(Dim, "  │ … %s", Count(hidden, "earlier line"))
		shown = shown[hidden:]
	}
	for _, line := range shown {
		if !whole && len(line) > mostBytes {
			line = domain.Clip(line, mostBytes) + "…"
		}
		c.Note(Dim, "  │ %s", line)
	}
}

// showDiffs writes the diffs that have not been written for this call.
func (c *Conversation) showDiffs(call *shownCall, content []domain.ToolContent) {
	styles := map[byte]Style{'+': Green, '-': Red, '@': Dim}
	for _, piece := range content {
		diff, ok := piece.Diff()
		if !ok || slices.Contains(call.diffs, diff) {
			continue
		}
		call.diffs = append(call.diffs, diff)
		c.Note(Bold, "  %s", OneLine(diff.Path))
		// Agents often send a fragment, whose end is not the file's.
		if !strings.HasSuffix(diff.OldText, "\n") && !strings.HasSuffix(diff.NewText, "\n") {
			diff.OldText, diff.NewText = endedLine(diff.OldText), endedLine(diff.NewText)
		}
		const headerLines = 2
		for i, line := range strings.Split(udiff.Unified("old", "new", diff.OldText, diff.NewText), "\n") {
			if i >= headerLines && line != "" {
				c.Note(styles[line[0]], "%s", indent("  ", line))
			}
		}
	}
}

func endedLine(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}

func (c *Conversation) showDecision(d domain.Decision) {
	c.Note(Dim, "  → %s (by %s)", OneLine(cmp.Or(d.Name, d.OptionID, d.Outcome)), OneLine(string(d.By)))
}
