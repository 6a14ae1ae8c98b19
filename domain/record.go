package domain

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"time"
)

// Lenient is how turnlog reads and writes JSON that others wrote. Bad UTF-8
// and half surrogate pairs become U+FFFD instead of failing the whole value.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Time is a moment in Unix milliseconds. In JSON it is RFC 3339, in UTC.
type Time int64

const timeLayout = "2006-01-02T15:04:05.000Z"

// TimeOf rounds t down to a millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Std returns t as the standard library's time, in UTC.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

func (t Time) String() string { return t.Std().Format(timeLayout) }

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339Nano, string(text))
	if err != nil {
		return fmt.Errorf("%q is not an RFC 3339 time", text)
	}
	*t = TimeOf(parsed)
	return nil
}

// Record is an event in its place in a session, as it is stored and sent.
// Event is never modified once it is set.
type Record struct {
	Seq int64 `json:"seq"`
	At  Time  `json:"at"`
	// Type repeats the event's own `type`. It is empty in a Record read from JSON.
	Type  string         `json:"-"`
	Event jsontext.Value `json:"event"`
}

// NewRecord encodes an event, within the limits of what may be stored.
func NewRecord(seq int64, at Time, e Event) (Record, error) {
	record := Record{Seq: seq, At: at, Type: e.EventType()}
	if foreign, ok := e.(Foreign); ok {
		record.Event = foreign.JSON
		return record.WithinLimits()
	}
	if chunk, ok := e.(Message); ok && chunk.isPlainText() {
		record.Event = chunk.plainJSON()
		return record.WithinLimits()
	}
	out := bytes.NewBuffer(make([]byte, 0, 256))
	out.WriteString(`{"type":"`)
	out.WriteString(record.Type)
	out.WriteByte('"')
	joint := out.Len()
	if err := json.MarshalWrite(out, e, Lenient); err != nil {
		return Record{}, fmt.Errorf("encode a %s event: %w", record.Type, err)
	}
	record.Event = out.Bytes()
	if len(record.Event) == joint+len("{}") {
		record.Event = append(record.Event[:joint], '}')
	} else {
		record.Event[joint] = ','
	}
	return record.WithinLimits()
}

// Decode returns the record's event. A type that this build does not know
// comes back as Foreign.
func (r Record) Decode() (Event, error) {
	if chunk, ok := r.DecodeChunk(); ok {
		return chunk, nil
	}
	if r.Type == "" {
		var head struct {
			Type string `json:"type"`
		}
		if err := json.Unmarshal(r.Event, &head, Lenient); err != nil {
			return nil, fmt.Errorf("decode event %d: %w", r.Seq, err)
		}
		r.Type = head.Type
	}
	decode, known := decoders[r.Type]
	if !known {
		return Foreign{Type: r.Type, JSON: r.Event}, nil
	}
	e, err := decode(r.Event)
	if err != nil {
		return nil, fmt.Errorf("decode event %d (%s): %w", r.Seq, r.Type, err)
	}
	return e, nil
}

// RecordWriter writes records as JSON without reading their events. It
// remembers the last time it formatted, since neighbours usually share one.
type RecordWriter struct {
	at   Time
	text []byte
}

// AppendFields appends `"seq":…,"at":…,"event":…` to out.
func (w *RecordWriter) AppendFields(out []byte, r Record) []byte {
	if w.text == nil || w.at != r.At {
		w.at, w.text = r.At, r.At.Std().AppendFormat(w.text[:0], timeLayout)
	}
	out = strconv.AppendInt(append(out, `"seq":`...), r.Seq, 10)
	out = append(append(out, `,"at":"`...), w.text...)
	return append(append(out, `","event":`...), r.Event...)
}

// AppendList appends the records to out as an array.
func (w *RecordWriter) AppendList(out []byte, records []Record) []byte {
	out = append(out, '[')
	for i, r := range records {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(w.AppendFields(append(out, '{'), r), '}')
	}
	return append(out, ']')
}

var decoders = map[string]func([]byte) (Event, error){}

func register[E Event]() {
	var zero E
	decoders[zero.EventType()] = func(data []byte) (Event, error) {
		var e E
		err := json.Unmarshal(data, &e, Lenient)
		return e, err
	}
}

func init() {
	register[Message]()
	register[ToolCall]()
	register[Terminal]()
	register[Plan]()
	register[Commands]()
	register[Config]()
	register[SessionInfo]()
	register[Usage]()
	register[Notice]()
	register[Compaction]()
	register[Subagent]()
	register[SessionMessage]()
	register[Unknown]()
	register[State]()
	register[CancelRequested]()
	register[Failure]()
	register[QueuedPrompt]()
	register[PermissionRequest]()
	register[PermissionOutcome]()
	register[PermissionRule]()
	register[ElicitationRequest]()
	register[ElicitationOutcome]()
	register[ElicitationCompleted]()
	register[SessionCreated]()
	register[SessionResumed]()
	register[ContextLost]()
	register[SessionForked]()
	register[SessionImported]()
	register[SessionRenamed]()
	register[SessionClosed]()
}
