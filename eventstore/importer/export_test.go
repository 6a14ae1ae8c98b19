package importer_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"turnlog/domain"
)

// export writes every session as JSONL.
func (l *testLog) export() string {
	var text []byte
	var records domain.RecordWriter
	for _, id := range l.ids() {
		for _, record := range l.records(id) {
			text = append(records.AppendFields(append(text, `{"sessionId":"`+id+`",`...), record), "}\n"...)
		}
	}
	return string(text)
}

func exportFile(t *testing.T, parts ...string) string {
	return write(t, filepath.Join(t.TempDir(), "export.jsonl"), parts...)
}

func TestAnExportImportsWithTheSameEvents(t *testing.T) {
	from, to := newLog(t), newLog(t)
	from.expect("claude", fixture(t, "claude"), "sessions=1 turns=6")
	from.create("live", "10:00:00")
	from.live("live", "10:00:01", "10:00:02", "hello <b>\u2028", "hi")
	from.apply("live", "10:00:03",
		domain.Report{Event: domain.PermissionRule{Rule: domain.Rule{SessionID: "live", Tool: "ls", Decision: "allow"}}},
		domain.Report{Event: domain.Foreign{Type: "novel", JSON: []byte(`{"type":"novel","n":1.50}`)}})
	path := exportFile(t, "\ufeff", strings.ReplaceAll(from.export(), "\n", "\r\n\r\n"))
	same(t, "sessions=2 turns=7", counts(to.run(domain.ImportRequest{Kind: "turnlog", Path: path, DryRun: true})))
	to.expect("turnlog", path, "sessions=2 turns=7")
	to.expect("turnlog", path, "unchanged=2")
	to.expect("claude", fixture(t, "claude"), "unchanged=1")
	same(t, from.export(), to.export())
	rules, err := to.Rules(t.Context())
	check(t, err)
	same(t, 0, len(rules))

	check(t, to.Delete(t.Context(), "live"))
	to.expect("turnlog", path, "unchanged=1 deleted=1")
}

func TestAnExportAddsOnlyItsNewTurns(t *testing.T) {
	from, to := newLog(t), newLog(t)
	from.create("s", "10:00:00")
	from.live("s", "10:00:01", "10:00:02", "one", "1")
	short := exportFile(t, from.export())
	to.expect("turnlog", short, "sessions=1 turns=1")
	from.live("s", "10:00:03", "10:00:04", "two", "2")
	to.expect("turnlog", exportFile(t, from.export()), "sessions=1 turns=1")
	to.expect("turnlog", short, "unchanged=1")
	same(t, from.export(), to.export())

	to.live("s", "10:00:05", "10:00:06", "here", "3")
	from.live("s", "10:00:05", "10:00:06", "there", "3")
	from.live("s", "10:00:07", "10:00:08", "further", "4")
	const shared = "user:one assistant:1 [end_turn] user:two assistant:2 [end_turn] "
	const here, there = "user:here assistant:3 [end_turn]", "user:there assistant:3 [end_turn] user:further assistant:4 [end_turn]"
	to.expect("turnlog", exportFile(t, from.export()), "sessions=1 turns=2")
	same(t, shared+here+" "+there, to.story())
	from.expect("turnlog", exportFile(t, to.export()), "sessions=1 turns=1")
	same(t, shared+there+" "+here, from.story())
	to.expect("turnlog", exportFile(t, from.export()), "unchanged=1")
	from.expect("turnlog", exportFile(t, to.export()), "unchanged=1")

	namesake := newLog(t)
	namesake.create("s", "11:00:00")
	to.expect("turnlog", exportFile(t, namesake.export()), "problem=export.jsonl")
	to.expect("turnlog", exportFile(t, "\n"), "problem=export.jsonl")
}

func TestAnExportTakenDuringATurn(t *testing.T) {
	begin := func(at string) *testLog {
		from := newLog(t)
		from.create("s", "10:00:00")
		from.live("s", "10:00:01", "10:00:02", "one", "1")
		from.apply("s", at, prompt("two"), domain.Enqueue{QueueID: "q", Prompt: []domain.Block{domain.Text("three")}},
			domain.AskPermission{Request: domain.PermissionRequest{RequestID: "r", ToolCall: domain.AskedCall{ToolCallID: "c", Title: "rm"}}})
		return from
	}
	t.Run("just now is completed by a later one", func(t *testing.T) {
		from, to := begin(now()), newLog(t)
		to.expect("turnlog", exportFile(t, from.export()), "sessions=1 turns=1 waiting=1")
		same(t, "user:one assistant:1 [end_turn]", to.story())
		from.apply("s", now(), domain.CancelTurn{}, domain.EndTurn{})
		whole := from.export()
		to.expect("turnlog", exportFile(t, whole[:len(whole)-9]), "waiting=1")
		to.expect("turnlog", exportFile(t, whole), "sessions=1 turns=1")
		same(t, whole, to.export())
	})
	t.Run("long ago is closed, and a later one adds the rest", func(t *testing.T) {
		from, to := begin("10:00:03"), newLog(t)
		path := exportFile(t, from.export())
		to.expect("turnlog", path, "sessions=1 turns=2")
		to.expect("turnlog", path, "unchanged=1")
		same(t, true, strings.HasPrefix(to.export(), from.export()))
		same(t, "user:one assistant:1 [end_turn] user:two call:rm call:unfinished [error]", to.story())
		_, err := to.Extend(t.Context(), "s", func(s *domain.Session) (domain.Batch, error) {
			same(t, []int{0, 0}, []int{len(s.Queue), len(s.Questions)})
			return domain.Batch{}, nil
		})
		check(t, err)

		from.apply("s", "11:00:00", domain.ReportCall{Call: domain.ToolCall{ID: "c", Status: domain.Completed}},
			domain.ReportChunk{Chunk: domain.Message{Role: domain.Assistant, Content: []domain.Block{domain.Text("2")}}},
			domain.MoveQueued{QueueID: "q", Status: domain.Withdrawn}, domain.EndTurn{})
		from.live("s", "11:00:01", "11:00:02", "three", "3")
		path = exportFile(t, from.export())
		to.expect("turnlog", path, "sessions=1 turns=1")
		to.expect("turnlog", path, "unchanged=1")
		same(t, "user:one assistant:1 [end_turn] user:two call:rm call:unfinished [error] call:completed assistant:2 user:three assistant:3 [end_turn]", to.story())
		from.expect("turnlog", exportFile(t, to.export()), "unchanged=1")
	})
}

func TestAFaultyExportStoresNothingOfThatSession(t *testing.T) {
	from := newLog(t)
	from.create("bad", "10:00:00")
	from.live("bad", "10:00:01", "10:00:02", "one", "1")
	bad := lines(from.export())
	good := strings.ReplaceAll(from.export(), `"bad"`, `"good"`)
	replace := func(old, with string) []string { return lines(strings.Replace(from.export(), old, with, 1)) }
	for name, faulty := range map[string][]string{
		"a hole":          slices.Delete(slices.Clone(bad), 3, 4),
		"no start":        bad[1:],
		"a line twice":    slices.Insert(slices.Clone(bad), 3, bad[3]),
		"a cut line":      slices.Insert(slices.Clone(bad), 3, "{\"sess\n"),
		"a broken rule":   replace(`"running"`, `"idle"`),
		"no type":         replace(`"type":"message","role":"assistant"`, `"role":"assistant"`),
		"a wrong field":   replace(`"role":"assistant"`, `"role":7`),
		"a bad time":      replace(`10:00:02.000Z`, `noon`),
		"a hollow error":  replace(`"type":"message","role":"assistant"`, `"type":"error"`),
		"a delete marker": replace(`"type":"message","role":"assistant"`, `"type":"session_deleted"`),
	} {
		t.Run(name, func(t *testing.T) {
			to := newLog(t)
			to.expect("turnlog", exportFile(t, append(faulty, good)...), "sessions=1 turns=1 problem=export.jsonl")
			same(t, good, to.export())
		})
	}
}
