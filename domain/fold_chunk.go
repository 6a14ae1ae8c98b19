package domain

import (
	"bytes"
	"encoding/json/jsontext"
	"unicode/utf8"
)

// DecodeChunk returns what Decode would, several times sooner, for the event
// that most of a log consists of: one piece of text added to a message, as
// NewRecord writes it. For any other it is not ok.
func (r Record) DecodeChunk() (chunk Message, ok bool) {
	rest, starts := bytes.CutPrefix(r.Event, []byte(`{"type":"message","role":"`))
	rest, ends := bytes.CutSuffix(rest, []byte(`}],"mode":"append"}`))
	if !starts || !ends || r.Type != chunk.EventType() {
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
