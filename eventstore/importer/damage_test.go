package importer_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"turnlog/domain"
	"turnlog/eventstore/importer"
)

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"blank lines":  func(text string) string { return "\n" + strings.ReplaceAll(text, "\n", "\n \n") },
		"no last LF":   strings.TrimSpace,
		"zero padding": func(text string) string { return text + "\x00\x00\x00" },
		"UTF-16": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return text
		},
	} {
		for _, kind := range []string{"claude", "codex", "gemini", "copilot", "opencode"} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				log, folder := newLog(t), fixture(t, kind)
				for path, text := range contentsOf(t, folder) {
					if !strings.Contains(filepath.Base(path), ".db") {
						write(t, path, save(text))
					}
				}
				same(t, nil, log.run(domain.ImportRequest{Kind: kind, Path: folder}).Problems)
				same(t, wanted(t, kind), log.transcript())
			})
		}
	}
}

func TestOddCharactersAndLongLines(t *testing.T) {
	long := strings.Repeat("長", 1<<20)
	call := []map[string]any{{"type": "tool_use", "id": "t", "name": "Bash", "input": map[string]string{"command": "ODD"}}}
	history := claudeLine(t, "user", "10:00:00", "ODD", "") + claudeLine(t, "assistant", "10:00:01", call, "") +
		`{"type":"novel","text":"ODD"}` + "\n" + exchange(t, "10:00:02", "next", long)
	log := newLog(t)
	log.expect("claude", claudeFile(t, t.TempDir(), nativeID, strings.ReplaceAll(history, "ODD", "a\\ud83db\xffc\\u0000d\x00e")), "sessions=1 turns=2")
	const odd = "a\ufffdb\ufffdc\x00d\x00e"
	same(t, "user:"+odd+" call:"+odd+" unknown call:unfinished [error] user:next assistant:LONG [end_turn]", strings.Replace(log.story(), long, "LONG", 1))
	if strings.Contains(log.export(), `\ud83d`) {
		t.Error("half a surrogate pair was stored")
	}
}

func TestOddCharactersInADatabase(t *testing.T) {
	log, path := newLog(t), filepath.Join(t.TempDir(), "devmentorai.db")
	database(t, path, read(t, "testdata/devmentorai/old.sql")+`DELETE FROM messages; DELETE FROM sessions WHERE id = 's_oven';
		INSERT INTO messages VALUES ('q', 's_idle', 'user', CAST(x'610062ff63' AS TEXT), 'yesterday', NULL)`)
	log.expect("devmentorai", path, "sessions=1 turns=1")
	same(t, "user:a\x00b\ufffdc [error]", log.story())
}

func TestAFieldOfAnotherTypeLosesNothing(t *testing.T) {
	changed := strings.NewReplacer(`{"cwd"`, `{"origin":"keyboard","cwd"`, "10:00:00.000Z", "11:00:00+0100").Replace(claudeLine(t, "user", "10:00:00", "one", ""))
	log := newLog(t)
	log.expect("claude", claudeFile(t, t.TempDir(), nativeID, changed, claudeLine(t, "assistant", "10:00:01", "1", "end_turn")), "sessions=1 turns=1")
	same(t, "user:one unknown assistant:1 [end_turn]", log.story())
	same(t, timeOf(t, "10:00:00"), log.records(log.ids()[0])[0].At)
}

func TestDamageIsNamedAndTheRestImported(t *testing.T) {
	log, folder := newLog(t), t.TempDir()
	write(t, filepath.Join(folder, "a-empty.jsonl"))
	write(t, filepath.Join(folder, "b-foreign.jsonl"), `{"level":"info"}`+"\n")
	write(t, filepath.Join(folder, "c-text.jsonl"), "hello")
	write(t, filepath.Join(folder, "d-damaged.jsonl"), exchange(t, "10:00:00", "one", "1"), `{"type":"assi`+"\n", exchange(t, "10:00:02", "two", "2"))
	for range 2 {
		var problems []string
		for _, problem := range log.run(domain.ImportRequest{Kind: "claude", Path: folder}).Problems {
			cause, _, _ := strings.Cut(problem.Message, " (")
			problems = append(problems, filepath.Base(problem.Path)+": "+cause)
		}
		same(t, []string{
			"b-foreign.jsonl: it is not a history of Claude Code; check the kind and the path",
			"c-text.jsonl: line 1 is damaged", "d-damaged.jsonl: line 3 is damaged",
		}, problems)
		same(t, "user:one assistant:1 notice [end_turn] user:two assistant:2 [end_turn]", log.story())
	}
}

func TestADamagedCompanionIsNamedAndARepairLosesNothing(t *testing.T) {
	for kind, c := range map[string]struct{ pattern, damage, missing string }{
		"codex":   {"session_index.jsonl", `{"id":"2222` + "\n", "Blue twill"},
		"copilot": {"session-state/*/workspace.yaml", "name: 'Rye", "Rye: a trial"},
		"gemini":  {"projects.json", `{"projects":`, "/src/gong"},
	} {
		t.Run(kind, func(t *testing.T) {
			log, folder := newLog(t), fixture(t, kind)
			found, err := filepath.Glob(filepath.Join(folder, c.pattern))
			check(t, err)
			request, sound := domain.ImportRequest{Kind: kind, Path: folder}, read(t, found[0])
			write(t, found[0], c.damage)
			for range 2 {
				problems := log.run(request).Problems
				same(t, 1, len(problems))
				said := problems[0].Path + " " + problems[0].Message
				same(t, true, strings.Contains(said, filepath.Base(found[0])) && strings.Contains(said, "is damaged ("))
				same(t, false, strings.Contains(log.export(), c.missing))
			}
			write(t, found[0], sound)
			same(t, nil, log.run(request).Problems)
			same(t, true, strings.Contains(log.export(), c.missing))

			clean := newLog(t)
			clean.run(request)
			same(t, slices.Sorted(strings.SplitSeq(clean.story(), "\n")), slices.Sorted(strings.SplitSeq(log.story(), "\n")))
		})
	}
}

func TestEachKindRefusesTheOthersFiles(t *testing.T) {
	files := map[string]string{"none": write(t, filepath.Join(t.TempDir(), "noise.db"), strings.Repeat("\x01\xfe\n", 500))}
	for kind, pattern := range map[string]string{
		"claude": "projects/*/*.jsonl", "codex": "sessions/*/*/*/*", "gemini": "tmp/bell/chats/*",
		"copilot": "session-state/*/events.jsonl", "opencode": "*.db", "devmentorai": "*.db",
	} {
		found, err := filepath.Glob(filepath.Join(fixture(t, kind), pattern))
		check(t, err)
		files[kind] = found[0]
	}
	log := newLog(t)
	for _, kind := range importer.Kinds {
		for owner, file := range files {
			if owner != kind {
				log.expect(kind, file, "problem="+filepath.Base(file))
			}
		}
		empty := filepath.Join(t.TempDir(), "empty")
		check(t, os.Mkdir(empty, 0o700))
		log.expect(kind, empty, "problem=empty")
	}
	same(t, "", log.story())
}

func TestBadRequests(t *testing.T) {
	for _, request := range []domain.ImportRequest{
		{Kind: "cursor"}, {Path: t.TempDir()}, {Kind: "turnlog"}, {Kind: "claude"}, {Kind: "claude", Path: filepath.Join(t.TempDir(), "absent")},
	} {
		_, err := importer.Run(t.Context(), newLog(t), request, noEnv, nil)
		same(t, domain.InvalidParams, domain.CodeOf(err))
	}
}

func TestAnImagePathStaysInTheImagesFolder(t *testing.T) {
	outside := t.TempDir()
	secret := write(t, filepath.Join(outside, "secret.png"), "secret")
	folder := filepath.Join(outside, "data")
	write(t, filepath.Join(folder, "credentials"), "secret")
	write(t, filepath.Join(folder, "images", "s", "kept.png"), "\x89PNG\r\n\x1a\n")
	if err := os.Symlink(secret, filepath.Join(folder, "images", "link.png")); err != nil {
		t.Skip("cannot make a link:", err)
	}
	var images []map[string]string
	for _, address := range []string{
		"/api/images/../../secret.png", "/api/images/%2e%2e/%2e%2e/secret.png", "/api/images/../credentials",
		"/api/images/link.png", "/api/images/" + secret, "file://" + secret, "/api/images/s",
	} {
		images = append(images, map[string]string{"fullImageUrl": address})
	}
	database(t, filepath.Join(folder, "devmentorai.db"), read(t, "testdata/devmentorai/old.sql")+`DELETE FROM messages; DELETE FROM sessions WHERE id = 's_oven';
		INSERT INTO messages VALUES ('q', 's_idle', 'user', 'Look.', '2026-03-01 11:00:00', '`+line(map[string]any{"images": images})+`')`)
	log := newLog(t)
	log.expect("devmentorai", folder, "sessions=1 turns=1")
	same(t, "user:Look."+strings.Repeat(" notice", len(images))+" [error]", log.story())
	same(t, false, strings.Contains(log.export(), `"data"`))
}

func TestASessionIDIsNoPath(t *testing.T) {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "elsewhere", "msg.json"), `{"role":"user"}`)
	write(t, filepath.Join(folder, "storage", "session", "p", "ses.json"), `{"id":"../../elsewhere","time":{"created":1}}`)
	newLog(t).expect("opencode", folder, "problem=ses.json")
}
