package domain

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"
)

// Block is an ACP content block. Fields other than type and text pass through in Rest.
type Block struct {
	Type string         `json:"type"`
	Text string         `json:"text,omitzero"`
	Rest jsontext.Value `json:",embed"`
}

// Text makes a text block.
func Text(text string) Block { return Block{Type: "text", Text: text} }

// IsText reports whether b is a text block.
func (b Block) IsText() bool { return b.Type == "text" }

// MarshalJSONTo keeps `text` on a text block even when it is empty, as ACP requires.
func (b Block) MarshalJSONTo(out *jsontext.Encoder) error {
	type plain Block
	type withText struct {
		Type string         `json:"type"`
		Text string         `json:"text"`
		Rest jsontext.Value `json:",embed"`
	}
	if b.IsText() {
		return json.MarshalEncode(out, (*withText)(&b))
	}
	return json.MarshalEncode(out, (*plain)(&b))
}

// PlainText joins the text blocks.
func PlainText(blocks []Block) string {
	var text strings.Builder
	for _, b := range blocks {
		if b.IsText() {
			text.WriteString(b.Text)
		}
	}
	return text.String()
}

// ToolContent is one item of a tool call's output: a block, a diff, a
// terminal, or a kind that turnlog does not know.
type ToolContent struct {
	Type    string         `json:"type"`
	Content Block          `json:"content,omitzero"`
	Rest    jsontext.Value `json:",embed"`
}

// TextOutput makes the item that holds a tool's text.
func TextOutput(text string) ToolContent { return ToolContent{Type: "content", Content: Text(text)} }

// IsText reports whether c holds a text block.
func (c ToolContent) IsText() bool { return c.Type == "content" && c.Content.IsText() }

// Diff is a change to one file. OldText is empty for a new file.
type Diff struct {
	Path    string `json:"path"`
	OldText string `json:"oldText"`
	NewText string `json:"newText"`
}

// Diff returns the change that c describes, if it is a well-formed diff.
func (c ToolContent) Diff() (diff Diff, ok bool) {
	ok = c.Type == "diff" && json.Unmarshal(c.Rest, &diff, Lenient) == nil
	return diff, ok
}

func (c ToolContent) sameButForText(other ToolContent) bool {
	return c.Type == other.Type && c.Content.Type == other.Content.Type &&
		bytes.Equal(c.Rest, other.Rest) && bytes.Equal(c.Content.Rest, other.Content.Rest)
}

func (c ToolContent) equal(other ToolContent) bool {
	return c.Content.Text == other.Content.Text && c.sameButForText(other)
}

// outputSize is roughly the number of bytes that content takes in the log.
func outputSize(content []ToolContent) (size int) {
	for _, c := range content {
		size += len(`{"type":"content","content":{"type":"text","text":""}}`) + len(c.Content.Text) + len(c.Content.Rest) + len(c.Rest)
	}
	return size
}

// joinOutput returns content with more added, joining adjacent text. It
// leaves both arguments as they were.
func joinOutput(content, more []ToolContent) []ToolContent {
	joined := slices.Clone(content)
	for _, c := range more {
		if last := len(joined) - 1; last >= 0 && c.IsText() && joined[last].IsText() {
			joined[last].Content.Text += c.Content.Text
		} else {
			joined = append(joined, c)
		}
	}
	return joined
}

// addedOutput returns what joinOutput must add to before to give exactly
// after. It is not ok when after is no extension of before.
func addedOutput(before, after []ToolContent) (added []ToolContent, ok bool) {
	last := len(before) - 1
	if last < 0 || len(after) <= last || !slices.EqualFunc(before[:last], after[:last], ToolContent.equal) {
		return nil, false
	}
	tail, grown := strings.CutPrefix(after[last].Content.Text, before[last].Content.Text)
	if !grown || !before[last].sameButForText(after[last]) || (tail != "" && !after[last].IsText()) {
		return nil, false
	}
	if tail != "" {
		added = append(added, TextOutput(tail))
	}
	for i := last + 1; i < len(after); i++ {
		if after[i].IsText() && after[i-1].IsText() {
			return nil, false
		}
		added = append(added, after[i])
	}
	return added, true
}
