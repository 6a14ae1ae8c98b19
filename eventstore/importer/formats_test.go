package importer_test

import (
	"database/sql"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"turnlog/domain"
	"turnlog/eventstore/importer"
)

var update = flag.Bool("update", false, "write the testdata/*.want files anew")

// fixture returns a private copy of a program's data folder.
func fixture(t *testing.T, kind string) string {
	folder := copyOf(t, filepath.Join("testdata", kind))
	switch kind {
	case "opencode":
		database(t, filepath.Join(folder, "opencode.db"), read(t, filepath.Join(folder, "opencode.sql")))
	case "devmentorai":
		database(t, filepath.Join(folder, "devmentorai.db"), read(t, filepath.Join(folder, "old.sql"))+read(t, filepath.Join(folder, "acp.sql")))
	}
	return folder
}

// database runs a script and stays open, as a running program would, so the rows are in its WAL.
func database(t *testing.T, path, script string) *sql.DB {
	db, err := sql.Open("sqlite", path)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	_, err = db.ExecContext(t.Context(), "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"+script)
	check(t, err)
	return db
}

func contentsOf(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = read(t, path)
		}
		return err
	}))
	return files
}

func wanted(t *testing.T, kind string) string {
	return read(t, filepath.Join("testdata", kind+".want"))
}

func TestEachFormatGivesItsWholeTranscriptOnce(t *testing.T) {
	for kind, want := range map[string][2]string{
		"devmentorai": {"sessions=3 turns=3", "unchanged=3"},
		"claude":      {"sessions=1 turns=6", "unchanged=1"},
		"codex":       {"sessions=2 turns=4", "unchanged=2"},
		"gemini":      {"sessions=2 turns=4", "unchanged=2"},
		"copilot":     {"sessions=2 turns=4", "unchanged=2"},
		"opencode":    {"sessions=2 turns=4", "unchanged=2"},
	} {
		t.Run(kind, func(t *testing.T) {
			log, folder := newLog(t), fixture(t, kind)
			before := contentsOf(t, folder)
			dry := log.run(domain.ImportRequest{Kind: kind, Path: folder, DryRun: true})
			same(t, "", log.transcript())
			same(t, dry, log.run(domain.ImportRequest{Kind: kind, Path: folder}))
			if *update {
				write(t, filepath.Join("testdata", kind+".want"), log.transcript())
			}
			same(t, wanted(t, kind), log.transcript())
			same(t, want[0], counts(dry))
			same(t, len(lines(log.transcript()))-dry.Sessions, dry.Events)
			same(t, before, contentsOf(t, folder))

			log.expect(kind, folder, want[1])
			log.expect(kind, fixture(t, kind), want[1])
			same(t, wanted(t, kind), log.transcript())

			for _, id := range log.ids() {
				check(t, log.Delete(t.Context(), id))
			}
			log.expect(kind, folder, strings.Replace(want[1], "unchanged", "deleted", 1))
			log.expect(kind, fixture(t, kind), strings.Replace(want[1], "unchanged", "deleted", 1))
			same(t, "", log.transcript())
		})
	}
}

func TestBareImportFindsTheUsualFolders(t *testing.T) {
	home := t.TempDir()
	for kind, folder := range map[string]string{"claude": ".claude", "gemini": ".gemini", "devmentorai": ".devmentorai", "opencode": ".local/share/opencode"} {
		check(t, os.CopyFS(filepath.Join(home, folder), os.DirFS(fixture(t, kind))))
	}
	write(t, filepath.Join(home, ".copilot", "log.jsonl"), "no history")
	env := map[string]string{"HOME": home, "CODEX_HOME": fixture(t, "codex")}
	var last domain.Progress
	report, err := importer.Run(t.Context(), newLog(t), domain.ImportRequest{}, func(name string) string { return env[name] }, func(p domain.Progress) { last = p })
	check(t, err)
	var got []string
	for _, source := range report.Sources {
		got = append(got, source.Kind+" "+counts(source))
	}
	same(t, []string{"devmentorai sessions=3 turns=3", "claude sessions=1 turns=6", "codex sessions=2 turns=4", "gemini sessions=2 turns=4", "copilot ", "opencode sessions=2 turns=4"}, got)
	same(t, domain.Progress{Job: "import", Done: 11, Total: 11}, last)
}

func TestOneFileOfAFolder(t *testing.T) {
	for kind, pattern := range map[string]string{
		"claude": "projects/*/*.jsonl", "codex": "sessions/*/*/*/*2.jsonl", "gemini": "tmp/*/chats/*.json",
		"copilot": "session-state/*/events.jsonl", "opencode": "storage/session/*/ses_pump.json", "devmentorai": "*.db",
	} {
		files, err := filepath.Glob(filepath.Join(fixture(t, kind), pattern))
		check(t, err)
		log := newLog(t)
		if log.run(domain.ImportRequest{Kind: kind, Path: files[0]}).Sessions == 0 || !strings.Contains(wanted(t, kind), log.transcript()) {
			t.Errorf("%s alone gives another transcript than in its folder:\n%s", pattern, log.transcript())
		}
	}
}

func TestCompressedRollouts(t *testing.T) {
	log, folder := newLog(t), fixture(t, "codex")
	packer, err := zstd.NewWriter(nil)
	check(t, err)
	for path, text := range contentsOf(t, folder) {
		if strings.HasPrefix(filepath.Base(path), "rollout-") {
			write(t, path+".zst", string(packer.EncodeAll([]byte(text), nil)))
			check(t, os.Remove(path))
		}
	}
	log.expect("codex", folder, "sessions=2 turns=4")
	same(t, wanted(t, "codex"), log.transcript())
}

func TestDevMentorAIOldSchemaInAReadOnlyFolder(t *testing.T) {
	written := copyOf(t, "testdata/devmentorai")
	database(t, filepath.Join(written, "devmentorai.db"), read(t, "testdata/devmentorai/old.sql"))
	log, folder := newLog(t), copyOf(t, written)
	check(t, os.Remove(filepath.Join(folder, "devmentorai.db-shm")))
	check(t, os.Chmod(folder, 0o500))
	t.Cleanup(func() { check(t, os.Chmod(folder, 0o700)) })
	before := contentsOf(t, folder)
	log.expect("devmentorai", folder, "sessions=2 turns=2")
	want, _, _ := strings.CutLast(wanted(t, "devmentorai"), "# ")
	same(t, want, log.transcript())
	same(t, before, contentsOf(t, folder))
}

func TestFilters(t *testing.T) {
	folder := fixture(t, "gemini")
	for _, c := range []struct {
		request domain.ImportRequest
		want    string
	}{
		{domain.ImportRequest{Cwd: "/src"}, "sessions=2 turns=4"},
		{domain.ImportRequest{Cwd: "/src/bell/"}, "sessions=1 turns=3"},
		{domain.ImportRequest{Cwd: "/src/be"}, ""},
		{domain.ImportRequest{Since: timeOf(t, "10:00:10")}, "sessions=2 turns=4"},
		{domain.ImportRequest{Since: timeOf(t, "10:00:18")}, "sessions=1 turns=1"},
		{domain.ImportRequest{Since: timeOf(t, "11:00:00")}, ""},
	} {
		c.request.Kind, c.request.Path = "gemini", folder
		same(t, c.want, counts(newLog(t).run(c.request)))
	}
}

func TestGeminiRewritingItsListRepeatsNothing(t *testing.T) {
	log := newLog(t)
	log.expect("gemini", write(t, filepath.Join(t.TempDir(), "session-1.jsonl"), `{"sessionId":"g","startTime":"2026-03-01T10:00:00Z"}
{"id":"1","type":"user","content":"Hello."}
{"id":"2","type":"gemini","content":"Hi.","model":"m"}
{"$set":{"messages":[{"id":"3","type":"user","content":[{"text":"Hello."}]},{"id":"2","type":"gemini","content":[{"text":"[masked]"}]}]}}
{"id":"4","type":"user","content":"Hello."}
{"id":"5","type":"gemini","content":"Hi.","model":"m"}`), "sessions=1 turns=2")
	same(t, "user:Hello. assistant:Hi. [end_turn] user:Hello. assistant:Hi. [end_turn]", log.story())
}
