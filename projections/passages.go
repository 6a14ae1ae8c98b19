package projections

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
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

// eachPassage visits what search reads of an item. It streams a large message from the log.
func (s *session) eachPassage(ctx context.Context, item *domain.Item, visit func(string) error) (err error) {
	out := passageWriter{visit: visit}
	switch {
	case item.Call != nil:
		if item, err = s.whole(ctx, item); err == nil {
			err = out.write(callText(item.Call))
		}
	case item.Truncated():
		err = s.streamMessage(ctx, item, out.writeBlocks)
	default:
		err = out.writeBlocks(item.Message.Content)
	}
	if err != nil || len(out.pending) == 0 {
		return err
	}
	return visit(string(out.pending))
}

func (s *session) streamMessage(ctx context.Context, item *domain.Item, write func([]domain.Block) error) error {
	spans, err := s.spans(item)
	for _, span := range spans {
		if span.First = max(span.First, item.Replaced); err == nil {
			err = s.events(ctx, span, func(r domain.Record) error {
				piece, _ := decode(r).(domain.Message)
				return write(piece.Content)
			})
		}
	}
	return err
}

// passageWriter visits each passage but the last of the text that it is given.
type passageWriter struct {
	visit   func(string) error
	pending []byte
}

func (w *passageWriter) write(text string) error {
	for len(w.pending)+len(text) > passageBytes {
		room := passageBytes + 1 - len(w.pending)
		full := string(w.pending) + text[:room]
		if err := w.visit(full[:wordBoundary(full, passageBytes)]); err != nil {
			return err
		}
		w.pending, text = append(w.pending[:0], full[wordBoundary(full, passageBytes-2*overlapBytes):]...), text[room:]
	}
	w.pending = append(w.pending, text...)
	return nil
}

func (w *passageWriter) writeBlocks(blocks []domain.Block) error {
	for _, block := range blocks {
		text := block.Text
		if !block.IsText() {
			var parts textParts
			parts.addBlock(block)
			text = "\n" + strings.Join(parts, "\n") + "\n"
		}
		if err := w.write(text); err != nil {
			return err
		}
	}
	return nil
}

func callText(call *domain.ToolCallView) string {
	var parts textParts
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
