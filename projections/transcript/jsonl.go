package transcript

import (
	"bufio"
	"bytes"
	"encoding/json/v2"
	"io"
	"iter"

	"turnlog/domain"
)

// JSONL writes one {sessionId, seq, at, event} line for each record.
func JSONL(w io.Writer, sessionID string, records iter.Seq2[domain.Record, error]) error {
	id, err := json.Marshal(sessionID, domain.Lenient)
	if err != nil {
		return err
	}
	start := `{"sessionId":` + string(id) + `,`
	out := bufio.NewWriterSize(w, bufferBytes)
	var fields domain.RecordWriter
	for record, err := range records {
		if err != nil {
			return err
		}
		if bytes.IndexByte(record.Event, '\n') >= 0 {
			// In JSON a line break can only be white space.
			record.Event = bytes.ReplaceAll(record.Event, []byte("\n"), []byte(" "))
		}
		line := fields.AppendFields(append(out.AvailableBuffer(), start...), record)
		if _, err := out.Write(append(line, "}\n"...)); err != nil {
			return err
		}
	}
	return out.Flush()
}
