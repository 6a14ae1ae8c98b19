package eventstore

import (
	"unsafe"

	"turnlog/domain"
)

// RowColumns are the columns of events that a Row receives.
const RowColumns = `seq, at, type, data`

// Row receives one event after another from a query.
type Row struct {
	record domain.Record
	// The driver copies text once into a string, but twice into bytes.
	data string
}

// Into returns the destinations for RowColumns.
func (r *Row) Into() []any {
	return []any{&r.record.Seq, (*int64)(&r.record.At), &r.record.Type, &r.data}
}

// Record returns the event that was scanned last. It may be kept.
func (r *Row) Record() domain.Record {
	// Nobody modifies a record's Event, so it can be the string's own bytes.
	r.record.Event = unsafe.Slice(unsafe.StringData(r.data), len(r.data))
	return r.record
}
