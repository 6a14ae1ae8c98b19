package importer_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"turnlog/domain"
	"turnlog/eventstore/importer"
)

const nativeID = "55555555-5555-4555-8555-555555555555"

// claudeFile writes a session of Claude Code into a folder.
func claudeFile(t *testing.T, folder, id string, parts ...string) string {
	return write(t, filepath.Join(folder, id+".jsonl"), parts...)
}

func claudeLine(t testing.TB, role, at string, content any, stopReason string) string {
	return line(map[string]any{
		"type": role, "uuid": role + at, "sessionId": nativeID, "cwd": "/src", "timestamp": timeOf(t, at),
		"message": map[string]any{"content": content, "stop_reason": stopReason},
	})
}

// exchange is a whole turn in Claude Code's history.
func exchange(t testing.TB, at string, prompt any, answer string) string {
	return claudeLine(t, "user", at, prompt, "") + claudeLine(t, "assistant", at, answer, "end_turn")
}

func prompt(text string) domain.Command {
	return domain.StartTurn{Prompt: []domain.Block{domain.Text(text)}}
}

func answer(text string) domain.Command {
	return domain.ReportChunk{Chunk: domain.Message{Role: domain.Assistant, Content: []domain.Block{domain.Text(text)}}}
}

// live runs a turn in turnlog.
func (l *testLog) live(id, from, to, question, reply string) {
	l.apply(id, from, prompt(question))
	l.apply(id, to, answer(reply), domain.EndTurn{})
}

func (l *testLog) create(id, at string) {
	l.apply(id, at, domain.Report{Event: domain.SessionCreated{AgentID: "claude", ACPSessionID: nativeID}})
}

func TestTurnsFromBothSidesAreEachThereOnce(t *testing.T) {
	log, folder := newLog(t), t.TempDir()
	history := exchange(t, "10:00:00", "go on", "ok")
	claudeFile(t, folder, nativeID, history)
	log.expect("claude", folder, "sessions=1 turns=1")
	id := log.ids()[0]

	// The same words go to the agent's CLI, then through turnlog, then to the CLI again.
	history += exchange(t, "10:00:09", "go on", "ok")
	log.live(id, "10:00:10", "10:00:12", "go on", "ok")
	history += exchange(t, "10:00:11", "go on", "ok") + exchange(t, "10:00:13", "go on", "ok")
	claudeFile(t, folder, nativeID, history)
	log.expect("claude", folder, "sessions=1 turns=2")
	var turns []string
	for _, record := range log.checked(id) {
		if event, _ := record.Decode(); record.Type == "session_imported" {
			turns = append(turns, event.(domain.SessionImported).Turn)
		}
	}
	same(t, []string{"user10:00:00", "user10:00:09", "user10:00:13"}, turns)
	log.expect("claude", copyOf(t, folder), "unchanged=1")
}

func TestASessionThatTurnlogRan(t *testing.T) {
	log, folder := newLog(t), t.TempDir()
	log.create("live", "10:00:00")
	log.live("live", "10:00:01", "10:00:03", "hello", "hi")
	log.live("live", "10:00:04", "10:00:06", "/mcp:docs:find x", "found")
	log.live("live", "10:00:07", "10:00:08", "skewed", "clock")
	log.apply("live", "10:00:20", prompt("deploy"), domain.FailTurn{Error: domain.Errorf(domain.AuthRequired, "log in")})
	history := exchange(t, "10:00:02", "hello", "hi") + exchange(t, "10:00:05", "/docs:find (MCP) x", "found") + exchange(t, "09:00:00", "skewed", "clock")
	claudeFile(t, folder, nativeID, history)
	log.expect("claude", folder, "unchanged=1")

	// The prompt that never reached the agent is sent again in its CLI.
	claudeFile(t, folder, nativeID, history, exchange(t, "10:00:25", "deploy", "deployed"))
	log.apply("live", "10:00:30", prompt("busy"))
	log.expect("claude", folder, "waiting=1")
	log.apply("live", "10:00:31", domain.EndTurn{})
	log.expect("claude", folder, "sessions=1 turns=1")
	same(t, "user:hello assistant:hi [end_turn] user:/mcp:docs:find x assistant:found [end_turn] user:skewed assistant:clock [end_turn] "+
		"user:deploy [error] user:busy [end_turn] user:deploy assistant:deployed [end_turn]", log.story())

	check(t, log.Delete(t.Context(), "live"))
	log.expect("claude", copyOf(t, folder), "deleted=1")
}

func TestTurnsInTheCLIWhileTurnlogWasDown(t *testing.T) {
	log, folder := newLog(t), t.TempDir()
	log.create("live", "10:00:00")
	log.apply("live", "10:00:01", prompt("build"))
	log.apply("live", "18:00:00", domain.Recover())
	claudeFile(t, folder, nativeID, exchange(t, "12:00:00", "build", "built"))
	log.expect("claude", folder, "sessions=1 turns=1")
	same(t, "user:build [error] user:build assistant:built [end_turn]", log.story())
}

func TestASessionWithTwoSources(t *testing.T) {
	const second = "66666666-6666-4666-8666-666666666666"
	log, folder := newLog(t), t.TempDir()
	first := exchange(t, "10:00:00", "one", "1")
	claudeFile(t, folder, nativeID, first)
	log.expect("claude", folder, "sessions=1 turns=1")
	id := log.ids()[0]
	log.apply(id, "10:01:00", domain.Report{Event: domain.ContextLost{ACPSessionID: second}})
	log.live(id, "10:01:00", "10:01:02", "two", "2")

	handed := []domain.Block{domain.Text("<turnlog_transcript>one 1</turnlog_transcript>"), domain.Text("two")}
	claudeFile(t, folder, second, exchange(t, "10:01:01", handed, "2"), exchange(t, "10:03:00", "four", "4"))
	claudeFile(t, folder, nativeID, first, exchange(t, "10:02:00", "three", "3"))
	log.expect("claude", folder, "sessions=1 turns=2")
	same(t, "user:one assistant:1 [end_turn] user:two assistant:2 [end_turn] user:three assistant:3 [end_turn] user:four assistant:4 [end_turn]", log.story())

	other := newLog(t)
	other.expect("claude", filepath.Join(folder, second+".jsonl"), "sessions=1 turns=2")
	same(t, "user:two assistant:2 [end_turn] user:four assistant:4 [end_turn]", other.story())
}

func TestAnAgentThatDevMentorAIRanIsOneSession(t *testing.T) {
	folders := map[string]string{"devmentorai": fixture(t, "devmentorai"), "claude": t.TempDir()}
	claudeFile(t, folders["claude"], nativeID, exchange(t, "10:00:52", "Preheat.", "Set to 200."), exchange(t, "10:05:00", "Bake.", "Baking."))
	for _, order := range [][]string{{"devmentorai", "claude"}, {"claude", "devmentorai"}} {
		log := newLog(t)
		for _, kind := range append(order, order...) {
			log.run(domain.ImportRequest{Kind: kind, Path: folders[kind]})
		}
		same(t, []int{3, 1, 1}, []int{len(log.ids()), strings.Count(log.story(), "Preheat."), strings.Count(log.story(), "Bake.")})
	}
}

func TestARunningTurnIsLeftForNextTime(t *testing.T) {
	log, folder := newLog(t), t.TempDir()
	running := claudeLine(t, "user", now(), "two", "")
	claudeFile(t, folder, nativeID, running)
	log.expect("claude", folder, "waiting=1")
	history := exchange(t, "10:00:00", "one", "1") + running
	claudeFile(t, folder, nativeID, history)
	log.expect("claude", folder, "sessions=1 turns=1 waiting=1")
	log.expect("claude", folder, "waiting=1")
	claudeFile(t, folder, nativeID, history, claudeLine(t, "assistant", now(), "2", "end_turn"))
	log.expect("claude", folder, "sessions=1 turns=1")
	same(t, "user:one assistant:1 [end_turn] user:two assistant:2 [end_turn]", log.story())
}

// Each history is imported after every line, and after every half of one.
func TestAGrowingFileLosesAndDoublesNothing(t *testing.T) {
	for kind, pattern := range map[string]string{
		"claude": "projects/*/*.jsonl", "codex": "sessions/*/*/*/*2.jsonl", "gemini": "tmp/bell/chats/*", "copilot": "session-state/*/events.jsonl",
	} {
		t.Run(kind, func(t *testing.T) {
			files, err := filepath.Glob(filepath.Join(fixture(t, kind), pattern))
			check(t, err)
			request := domain.ImportRequest{Kind: kind, Path: files[0]}
			whole, grown := newLog(t), newLog(t)
			whole.run(request)
			var written string
			for _, next := range lines(read(t, files[0])) {
				for _, part := range []string{next[:len(next)/2], next} {
					write(t, files[0], written, part)
					same(t, nil, grown.run(request).Problems)
				}
				written += next
			}
			same(t, said(whole), said(grown))
		})
	}
}

// said counts what a log holds of the conversation, whatever turns it is in.
func said(l *testLog) map[string]int {
	all := map[string]int{}
	for _, record := range l.checked(l.ids()[0]) {
		switch event, _ := record.Decode(); e := event.(type) {
		case domain.Message:
			all[line(e.Content)]++
		case domain.ToolCall:
			if e.Title != "" || e.Status == domain.Completed || e.Status == domain.Failed {
				all[string(record.Event)[:strings.Index(string(record.Event), `"mode"`)]+string(e.Status)]++
			}
		case domain.Plan, domain.Unknown, domain.Compaction:
			all[string(record.Event)]++
		}
	}
	return all
}

func TestRowsThatChangeInPlaceAddTheirTail(t *testing.T) {
	log, path := newLog(t), filepath.Join(t.TempDir(), "devmentorai.db")
	db := database(t, path, read(t, "testdata/devmentorai/old.sql")+`DELETE FROM messages; DELETE FROM sessions WHERE id = 's_oven';
		INSERT INTO messages VALUES ('q', 's_idle', 'user', 'Count.', '2026-03-01 11:00:00', NULL),
			('a', 's_idle', 'assistant', 'One,', '2026-03-01 11:00:01', '{"toolCalls":[{"toolName":"abacus","toolCallId":"c","status":"running"}]}')`)
	log.expect("devmentorai", path, "sessions=1 turns=1")
	_, err := db.ExecContext(t.Context(), `UPDATE messages SET content = 'One, two.', metadata = replace(metadata, 'running', 'completed') WHERE id = 'a';
		UPDATE sessions SET status = 'closed'`)
	check(t, err)
	log.expect("devmentorai", path, "sessions=1")
	log.expect("devmentorai", path, "unchanged=1")
	same(t, "user:Count. call:abacus assistant:One, call:unfinished [end_turn] call:completed assistant: two. session_closed", log.story())
}

// failing is a log that fails after some batches.
type failing struct {
	*testLog
	batches int
}

var errFull = errors.New("the disk is full")

func (f *failing) Extend(ctx context.Context, id string, build func(*domain.Session) (domain.Batch, error)) (domain.Commit, error) {
	if f.batches--; f.batches < 0 {
		return nil, errFull
	}
	commit, err := f.testLog.Extend(ctx, id, build)
	check(f.t, errors.Join(err, commit.Wait(ctx)))
	return commit, nil
}

func TestAnInterruptedImportOfALongSessionGoesOn(t *testing.T) {
	var history []string
	for i := range 6 {
		history = append(history, exchange(t, fmt.Sprintf("10:00:%02d", i), "more", strings.Repeat("x", 1<<20)))
	}
	path := claudeFile(t, t.TempDir(), nativeID, history...)
	whole := newLog(t)
	same(t, 6, whole.run(domain.ImportRequest{Kind: "claude", Path: path, DryRun: true}).Turns)
	whole.expect("claude", path, "sessions=1 turns=6")
	for kind, path := range map[string]string{"claude": path, "turnlog": write(t, filepath.Join(t.TempDir(), "export.jsonl"), whole.export())} {
		log := newLog(t)
		_, err := importer.Run(t.Context(), &failing{log, 1}, domain.ImportRequest{Kind: kind, Path: path}, noEnv, nil)
		same(t, true, errors.Is(err, errFull))
		same(t, 4, strings.Count(log.story(), "[end_turn]"))
		log.expect(kind, path, "sessions=1 turns=2")
		same(t, true, whole.export() == log.export())
	}
}

func TestImportsAtOnceAgree(t *testing.T) {
	log, folder := newLog(t), fixture(t, "codex")
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			if _, err := importer.Run(t.Context(), log, domain.ImportRequest{Kind: "codex", Path: folder}, noEnv, nil); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	same(t, wanted(t, "codex"), log.transcript())
}

func TestACancelledImportRemovesItsCopyOfTheDatabase(t *testing.T) {
	log, folder, temporary := newLog(t), fixture(t, "opencode"), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := importer.Run(ctx, log, domain.ImportRequest{Kind: "opencode", Path: folder}, noEnv, func(domain.Progress) { cancel() })
	same(t, true, errors.Is(err, context.Canceled))
	left, err := os.ReadDir(temporary)
	check(t, err)
	same(t, 0, len(left))
}
