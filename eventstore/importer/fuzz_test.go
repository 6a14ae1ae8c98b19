package importer_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"turnlog/domain"
)

// importsSoundly imports damaged history. Problems may be reported, but what is
// stored must keep the turn rules, and a second import must add nothing.
func importsSoundly(t *testing.T, kind, path string) {
	log, request := newLog(t), domain.ImportRequest{Kind: kind, Path: path}
	log.run(request)
	once := log.transcript()
	log.run(request)
	same(t, once, log.transcript())
}

// fuzzFiles replaces one of a format's sample files.
func fuzzFiles(f *testing.F, kind string, patterns ...string) {
	root := filepath.Join("testdata", kind)
	var names []string
	for _, pattern := range patterns {
		found, err := fs.Glob(os.DirFS(root), pattern)
		if err != nil || len(found) == 0 {
			f.Fatalf("no sample matches %s: %v", pattern, err)
		}
		names = append(names, found...)
	}
	for i, name := range names {
		f.Add(uint8(i), read(f, filepath.Join(root, name)))
	}
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		folder := copyOf(t, root)
		write(t, filepath.Join(folder, names[int(file)%len(names)]), text)
		importsSoundly(t, kind, folder)
	})
}

func FuzzClaude(f *testing.F) {
	fuzzFiles(f, "claude", "projects/*/*.jsonl", "projects/*/*/subagents/*")
}

func FuzzCodex(f *testing.F) {
	fuzzFiles(f, "codex", "*.jsonl", "archived_sessions/*", "sessions/*/*/*/*")
}

func FuzzGemini(f *testing.F) { fuzzFiles(f, "gemini", "projects.json", "tmp/*/chats/*") }

func FuzzCopilot(f *testing.F) {
	fuzzFiles(f, "copilot", "session-state/*.jsonl", "session-state/*/*")
}

func FuzzOpencodeFiles(f *testing.F) { fuzzFiles(f, "opencode", "storage/*/*/*") }

// fuzzColumns replaces two values in a format's sample database.
func fuzzColumns(f *testing.F, kind, statement string) {
	f.Fuzz(func(t *testing.T, first, second string) {
		folder := fixture(t, kind)
		_, err := database(t, filepath.Join(folder, kind+".db"), "").Exec(statement, first, second)
		check(t, err)
		importsSoundly(t, kind, folder)
	})
}

func FuzzOpencodeDatabase(f *testing.F) {
	f.Add(`{"role":"assistant","time":{"completed":1},"error":{"name":"APIError","data":{"message":"No."}}}`,
		`{"type":"tool","tool":"edit","callID":"o1","state":{"input":{"filePath":"a","oldString":"b","newString":"c"},"status":"completed","output":"d"}}`)
	fuzzColumns(f, "opencode", `UPDATE message SET data = ?1 WHERE id = 'msg_02'; UPDATE part SET data = ?2 WHERE id IN ('prt_010', 'prt_022')`)
}

func FuzzDevMentorAI(f *testing.F) {
	f.Add("Look.", `{"role":"thought","images":[{"fullImageUrl":"/api/images/s_oven/draft/image_0.jpg"}],"toolCalls":[{"toolName":"ls","status":"completed"}]}`)
	fuzzColumns(f, "devmentorai", `UPDATE messages SET content = ?1, metadata = ?2 WHERE id IN ('a1', 'a2')`)
}

func FuzzExport(f *testing.F) {
	from := newLog(f)
	from.run(domain.ImportRequest{Kind: "claude", Path: copyOf(f, "testdata/claude")})
	f.Add(from.export())
	f.Fuzz(func(t *testing.T, text string) { importsSoundly(t, "turnlog", exportFile(t, text)) })
}
