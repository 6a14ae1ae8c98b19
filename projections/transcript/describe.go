package transcript

import (
	"cmp"
	"encoding/json/v2"
	"strings"

	"turnlog/domain"
)

var speakers = map[domain.Role]string{domain.User: "User", domain.Assistant: "Assistant", domain.Thought: "Thinking", domain.System: "System"}

func speakerOf(role domain.Role) string { return cmp.Or(speakers[role], "Other") }

func titleOf(call *domain.ToolCallView) string {
	return cmp.Or(call.Title, call.Name, call.Kind, call.ToolCallID)
}

// attachment names a block that is not text, and returns the text that it embeds, if any.
func attachment(block domain.Block) (label, text string) {
	var fields struct {
		Name     string `json:"name"`
		URI      string `json:"uri"`
		MimeType string `json:"mimeType"`
		Resource struct {
			URI  string `json:"uri"`
			Text string `json:"text"`
		} `json:"resource"`
	}
	// A block of an unknown shape is named by its type alone.
	_ = json.Unmarshal(block.Rest, &fields, domain.Lenient)
	label = strings.ReplaceAll(block.Type, "_", " ")
	if name := cmp.Or(fields.URI, fields.Resource.URI, fields.Name, fields.MimeType); name != "" {
		label += ": " + name
	}
	return brief(label), cmp.Or(fields.Resource.Text, block.Text)
}

// outputOf returns the text that a call printed.
func outputOf(call *domain.ToolCallView) string {
	var pieces []string
	for _, piece := range call.Content {
		if piece.IsText() {
			pieces = append(pieces, piece.Content.Text)
		}
	}
	if call.Terminal != nil && call.Terminal.Output != "" {
		pieces = append(pieces, call.Terminal.Output)
	}
	return strings.Join(pieces, "\n")
}

// brief returns the start of a text, on one line.
func brief(text string) string {
	const limit = 300
	start := domain.Clip(text, limit)
	line := strings.Clone(strings.Join(strings.Fields(Printable(start)), " "))
	if len(start) < len(text) {
		return line + "…"
	}
	return line
}
