package eventstore

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"turnlog/domain"
)

// samples holds, for each format, what its sample log must read as. Neither a
// sample nor its entry ever changes.
var samples = map[int]string{
	1: "6 sessions, 124 events of 30 types, 1 rules, deleted true, 2cdefb2907f5c8ce",
}

func TestEverySampleLogOpensWhole(t *testing.T) {
	for format := 1; format <= FormatVersion; format++ {
		data, err := os.ReadFile(fmt.Sprintf("testdata/format-%d.db", format))
		check(t, err)
		path := filepath.Join(t.TempDir(), "log.db")
		check(t, os.WriteFile(path, data, 0o600))
		s := openAt(t, path)
		ids, err := s.Sessions(t.Context())
		check(t, err)
		// Encoding each event again shows that decoding it lost nothing.
		sum, events, types := sha256.New(), 0, map[string]bool{}
		for _, id := range ids {
			_, err := s.Load(t.Context(), id)
			check(t, err)
			for record, err := range s.Records(t.Context(), id, 0) {
				check(t, err)
				event, err := record.Decode()
				check(t, err)
				again, err := domain.NewRecord(record.Seq, record.At, event)
				check(t, err)
				if string(again.Event) != string(record.Event) {
					t.Errorf("%s reads as %s", record.Event, again.Event)
				}
				if _, unknown := event.(domain.Foreign); !unknown {
					types[record.Type] = true
				}
				fmt.Fprintln(sum, id, record.Seq, record.At, record.Event)
				events++
			}
		}
		rules, err := s.Rules(t.Context())
		check(t, err)
		_, deleted, err := s.Origin(t.Context(), "deleted-origin")
		check(t, err)
		got := fmt.Sprintf("%d sessions, %d events of %d types, %d rules, deleted %v, %.8x", len(ids), events, len(types), len(rules), deleted, sum.Sum(nil))
		if got != samples[format] {
			t.Errorf("format %d reads as %q, want %q", format, got, samples[format])
		}
	}
}
