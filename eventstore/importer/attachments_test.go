package importer_test

import (
	"path/filepath"
	"strings"
	"testing"

	"turnlog/domain"
)

func TestAttachedFilesAreNotTheUsersWords(t *testing.T) {
	const link, context = `[@a.txt](file:///a.txt)`, `\n<context ref=\"file:///a.txt\">\nsecret\n</context>`
	text := func(text string) string { return `{"type":"text","text":"` + text + `"}` }
	for kind, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"claude": {map[string]string{
			"s.jsonl": `{"type":"user","uuid":"u","sessionId":"s","message":{"content":[` + text("Look") + "," + text(link) + "," + text(context) + `]}}`,
		}, "text resource_link resource"},
		"codex": {map[string]string{
			"sessions/rollout-s.jsonl": `{"type":"session_meta","payload":{"id":"s"}}` + "\n" +
				`{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[` + text("Look") + "," + text(link+context) + "," + text(link) + `]}}}`,
		}, "text resource resource_link"},
		"gemini": {map[string]string{
			"tmp/p/chats/session-s.jsonl": `{"sessionId":"s","projectHash":"p"}` + "\n" +
				`{"id":"u","type":"user","content":[{"text":"Look"},{"text":"\n--- Content from referenced context ---"},{"text":"secret"}]}`,
		}, "text"},
		"opencode": {map[string]string{
			"storage/session/global/s.json": `{"id":"s","time":{"created":1772359200000}}`,
			"storage/message/s/m.json":      `{"role":"user","time":{"created":1772359200000}}`,
			"storage/part/m/a.json":         text("Look"),
			"storage/part/m/b.json":         text(`[/a.txt]\nsecret`),
		}, "text resource"},
	} {
		t.Run(kind, func(t *testing.T) {
			log, folder := newLog(t), t.TempDir()
			for name, content := range test.files {
				write(t, filepath.Join(folder, name), strings.ReplaceAll("\n"+content, "\n{\"", "\n{\"timestamp\":\"2026-03-01T10:00:00Z\",\""), "\n")
			}
			log.expect(kind, folder, "sessions=1 turns=1")
			event, err := log.records(log.ids()[0])[2].Decode()
			check(t, err)
			prompt := event.(domain.Message).Content
			var kinds []string
			for _, block := range prompt {
				kinds = append(kinds, block.Type)
			}
			same(t, test.want, strings.Join(kinds, " "))
			same(t, "Look", prompt[0].Text)
		})
	}
}
