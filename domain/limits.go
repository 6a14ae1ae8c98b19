package domain

import (
	"bytes"
	"encoding/json/jsontext"
)

// MaxEventBytes bounds one stored event. It is far below the size at which
// SQLite refuses a row, which would fail every later commit.
const MaxEventBytes = 256 << 20

// MaxDepth is how many arrays and objects an event or a frame may nest. Inside
// any answer, that stays within what common JSON parsers take, which is 128.
const MaxDepth = 100

// Shallow returns JSON in which each array or object below MaxDepth has become
// a string of its own text, so that nothing is lost. It returns text itself,
// and false, if that is not too deep.
func Shallow(text []byte) (shallow []byte, changed bool) {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= MaxDepth {
		return text, false
	}
	// The library cannot do this walk: it gives up at a depth of its own.
	depth, start, copied := 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth++; depth == MaxDepth+1 {
				start = i
			}
		case '}', ']':
			if depth--; depth == MaxDepth {
				// The only error is for bad UTF-8, which has become U+FFFD.
				shallow, _ = jsontext.AppendQuote(append(shallow, text[copied:start]...), text[start:i+1])
				copied = i + 1
			}
		}
	}
	if shallow == nil {
		return text, false
	}
	return append(shallow, text[copied:]...), true
}

// WithinLimits returns the record as it may be stored.
func (r Record) WithinLimits() (Record, error) {
	if r.Event, _ = Shallow(r.Event); len(r.Event) > MaxEventBytes {
		return Record{}, Errorf(LimitExceeded, "event %d has %d MiB, and the limit is %d MiB; leave out or split its content", r.Seq, len(r.Event)>>20, MaxEventBytes>>20)
	}
	return r, nil
}
