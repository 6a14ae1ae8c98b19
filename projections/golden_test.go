package projections

import (
	"bytes"
	"encoding/json/v2"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"turnlog/domain"
)

var update = flag.Bool("update", false, "rewrite the golden snapshots")

// goldenLogs returns each log in testdata/golden by its path without the
// extension. The panel's tests fold the same logs.
func goldenLogs(t *testing.T) map[string][]domain.Record {
	paths, _ := filepath.Glob("testdata/golden/*.jsonl")
	logs := map[string][]domain.Record{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(path, ".jsonl")
		var checker domain.Checker
		for line := range bytes.Lines(text) {
			var record domain.Record
			if err := json.Unmarshal(line, &record); err != nil {
				t.Fatal(path, err)
			}
			event, err := record.Decode()
			if err == nil {
				err = checker.Next(record.Seq, event)
			}
			if err != nil {
				t.Fatal(path, err)
			}
			record.Type = event.EventType()
			logs[name] = append(logs[name], record)
		}
	}
	return logs
}

func TestGoldenSnapshots(t *testing.T) {
	for name, records := range goldenLogs(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			w := newWorld(t)
			check := func(when string) {
				got := indented(t, w.snapshot(domain.SnapshotQuery{SessionID: "golden", Full: true}))
				if *update {
					w.must(os.WriteFile(name+".json", []byte(got), 0o644))
				}
				want, err := os.ReadFile(name + ".json")
				w.must(err)
				if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r", ""), got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", when, diff)
				}
			}
			for i := range records {
				w.must(w.log.Append(domain.Batch{SessionID: "golden", Records: records[i : i+1]}).Wait(w.ctx))
				w.settle()
			}
			check("stored an event at a time")
			_, err := w.views.Rebuild(w.ctx, nil)
			w.must(err)
			check("rebuilt")
		})
	}
}

func TestGoldenLogsHoldEveryEventType(t *testing.T) {
	seen := map[string]bool{}
	for _, records := range goldenLogs(t) {
		for _, record := range records {
			seen[record.Type] = true
		}
	}
	sources, _ := filepath.Glob("../domain/events_*.go")
	declared := 0
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`EventType\(\) string +\{ return "(\w+)"`).FindAllSubmatch(source, -1) {
			if declared++; !seen[string(match[1])] {
				t.Errorf("no golden log has a %s event", match[1])
			}
		}
	}
	if declared == 0 {
		t.Fatal("found no event types in domain")
	}
}
