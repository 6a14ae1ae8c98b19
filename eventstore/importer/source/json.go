package source

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
	"strings"
	"time"

	"turnlog/domain"
)

// Decode reads JSON that another program wrote.
func Decode(data []byte, into any) error { return json.Unmarshal(data, into, domain.Lenient) }

// DecodeFitting reads the fields of valid JSON that have the expected types,
// and passes over the others.
func DecodeFitting(data []byte, into any) {
	_ = json.Unmarshal(data, into, domain.Lenient, jsonv1.ReportErrorsWithLegacySemantics(true))
}

// Encode returns the JSON of a value that cannot fail to have one.
func Encode(value any) jsontext.Value {
	data, _ := json.Marshal(value, domain.Lenient, json.Deterministic(true))
	return data
}

// String is a JSON string. Any other value reads as empty, so that a field
// whose type differs between kinds of record does not fail the record.
type String string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *String) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '"' {
		return in.SkipValue()
	}
	token, err := in.ReadToken()
	if err == nil {
		*s = String(token.String())
	}
	return err
}

// TextOr is a JSON value that is either a string or a list. A lone object
// reads as a list of one.
type TextOr[T any] struct {
	Text string
	List []T
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *TextOr[T]) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	switch in.PeekKind() {
	case '[':
		return json.UnmarshalDecode(in, &t.List)
	case '{':
		t.List = make([]T, 1)
		return json.UnmarshalDecode(in, &t.List[0])
	}
	return json.UnmarshalDecode(in, &t.Text)
}

// MarshalJSONTo implements json.MarshalerTo.
func (t TextOr[T]) MarshalJSONTo(out *jsontext.Encoder) error {
	if t.List != nil {
		return json.MarshalEncode(out, t.List)
	}
	return json.MarshalEncode(out, t.Text)
}

// Time is a moment as sources write it: RFC 3339, SQLite's form, or Unix
// milliseconds. It is zero if it is missing or unreadable.
type Time domain.Time

// ParseTime reads a time in text. One with no zone is in UTC.
func ParseTime(text string) Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700"} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return Millis(at.UnixMilli())
		}
	}
	return 0
}

// Millis reads a time in Unix milliseconds.
func Millis(millis int64) Time {
	const year10000 = 253402300800000 // RFC 3339 ends here.
	if millis < 0 || millis >= year10000 {
		return 0
	}
	return Time(millis)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *Time) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	value, err := in.ReadValue()
	if value.Kind() == '"' {
		// A time needs no escapes, but a tool that rewrote the file may have used some.
		text, _ := jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
		*t = ParseTime(string(text))
	} else if millis, notNumber := strconv.ParseFloat(string(value), 64); notNumber == nil {
		*t = Millis(int64(millis))
	}
	return err
}
