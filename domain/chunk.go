package domain

import (
	"bytes"
	"encoding/json/jsontext"
	"unicode/utf8"
)

func (m *Message) isPlainText() bool {
	return len(m.Content) == 1 && m.Content[0].IsText() && len(m.Content[0].Rest)+len(m.Extensions)+len(m.SourceID)+len(m.Key)+len(m.QueueID) == 0
}

// plainJSON writes a streamed chunk, which most events are, byte for byte as
// reflection would, in a tenth of the time.
func (m *Message) plainJSON() []byte {
	const frame = len(`{"type":"message","role":"assistant","messageId":"","content":[{"type":"text","text":""}],"mode":"append"}`)
	text := m.Content[0].Text
	out := make([]byte, 0, frame+len(m.MessageID)+len(text)+len(text)/16)
	// The only error is bad UTF-8, which has been replaced.
	out, _ = jsontext.AppendQuote(append(out, `{"type":"message","role":`...), m.Role)
	out, _ = jsontext.AppendQuote(append(out, `,"messageId":`...), m.MessageID)
	out, _ = jsontext.AppendQuote(append(out, `,"content":[{"type":"text","text":`...), text)
	out, _ = jsontext.AppendQuote(append(out, `}],"mode":`...), m.Mode)
	return append(out, '}')
}

// DecodeChunk returns what reflection would, several times sooner, for the event
// that most of a log consists of: one piece of text added to a message, as
// NewRecord writes it. For any other it is not ok.
func (r Record) DecodeChunk() (chunk Message, ok bool) {
	rest, starts := bytes.CutPrefix(r.Event, []byte(`{"type":"message","role":"`))
	rest, ends := bytes.CutSuffix(rest, []byte(`}],"mode":"append"}`))
	if !starts || !ends || (r.Type != chunk.EventType() && r.Type != "") {
		return chunk, false
	}
	role, rest, _ := bytes.Cut(rest, []byte(`","messageId":"`))
	id, quoted, found := bytes.Cut(rest, []byte(`","content":[{"type":"text","text":`))
	if !found || !isPlainString(role) || !isPlainString(id) {
		return chunk, false
	}
	var buffer [256]byte
	// This fails unless quoted is exactly one string.
	text, err := jsontext.AppendUnquote(buffer[:0], quoted)
	return Message{Role: Role(role), MessageID: string(id), Content: []Block{Text(string(text))}, Mode: Append}, err == nil
}

// isPlainString reports whether text, between quotes, is JSON for itself.
func isPlainString(text []byte) bool {
	for _, b := range text {
		if b < ' ' || b == '"' || b == '\\' || b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
