package projections

import (
	"bytes"
	"encoding/json/jsontext"
	"iter"
	"slices"
	"strings"

	"turnlog/domain"
	"turnlog/projections/transcript"
)

// A text longer than passageBytes is searched in passages that overlap by
// about overlapBytes, so that memory and the cost of a hit stay bounded.
const (
	passageBytes = 256 << 10
	overlapBytes = 1 << 10
)

// textOf returns what search reads of an item.
func textOf(item *domain.Item) string {
	var parts textParts
	if item.Message != nil {
		for _, block := range item.Message.Content {
			parts.addBlock(block)
		}
		return strings.Join(parts, "\n")
	}
	call := item.Call
	parts.add(call.Title)
	parts.add(call.Name)
	parts.addStrings(call.Raw.Input)
	parts.addStrings(call.Locations)
	for _, piece := range call.Content {
		parts.addBlock(piece.Content)
		if piece.Type != "terminal" {
			parts.addStrings(piece.Rest)
		}
	}
	if t := call.Terminal; t != nil {
		parts.add(t.Command)
		parts.add(t.Output)
	}
	parts.addStrings(call.Raw.Output)
	return strings.Join(parts, "\n")
}

type textParts []string

func (p *textParts) add(text string) {
	if strings.Contains(text, "\x1b") {
		// A colour code would otherwise become the start of the next word.
		text = transcript.Printable(text)
	}
	// Agents often give the same text as a title and as input, or as content and as raw output.
	const lookBack = 16
	if text != "" && !slices.Contains(newest(*p, lookBack), text) {
		*p = append(*p, text)
	}
}

func (p *textParts) addBlock(block domain.Block) {
	if p.add(block.Text); !block.IsText() {
		p.addStrings(block.Rest)
	}
}

// addStrings adds the strings in a JSON value, but for names, labels and encoded files.
func (p *textParts) addStrings(value jsontext.Value) {
	if len(value) == 0 {
		return
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), domain.Lenient)
	for name := ""; ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return
		}
		if token.Kind() != '"' {
			continue
		}
		text := token.String()
		switch within, count := decoder.StackIndex(decoder.StackDepth()); {
		case within == '{' && count%2 == 1:
			name = text
		case within == '{' && (name == "type" || name == "mimeType"):
		case (name == "data" || name == "blob") && len(text) > 64 && !strings.ContainsAny(text, " .,"):
		default:
			p.add(text)
		}
	}
}

func passagesOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(text) > passageBytes {
			if !yield(text[:wordBoundary(text, passageBytes)]) {
				return
			}
			text = text[wordBoundary(text, passageBytes-2*overlapBytes):]
		}
		if text != "" {
			yield(text)
		}
	}
}

// wordBoundary returns a place shortly before limit that splits no word, or
// failing that, no character.
func wordBoundary(text string, limit int) int {
	from := limit - overlapBytes
	if space := strings.LastIndexAny(text[from:limit], " \n"); space >= 0 {
		return from + space + 1
	}
	return len(domain.Clip(text, limit))
}

func timeOf(item *domain.Item) domain.Time {
	if item.Message != nil {
		return item.Message.At
	}
	return item.Call.At
}
