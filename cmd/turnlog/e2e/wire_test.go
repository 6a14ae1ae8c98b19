package e2e

import (
	"strings"
	"testing"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

const chunkStart = `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"{{session}}","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"`

func rawChunk(text string) string { return chunkStart + text + "\"}}}}\n" }

func TestNoiseOnStdoutIsOnlyDiagnostics(t *testing.T) {
	_, c := start(t)
	noise := step{Raw: "Loaded cached credentials.\n\r\n\"text\"\n[1]\n{\"id\":{{id}},\"level\":\"info\"}\n{\"jsonrpc\":\"2.0\",\"id\":999,\"result\":{}}\n"}
	id, agent := open(c, script{On: on{"initialize": {noise}}})
	events := c.Run(id, noise, step{Raw: strings.Replace(rawChunk("ok"), "\n", "\r\n", 1)})
	equal(t, "the turn", events.Outline(), "user running assistant idle:end_turn")
	contains(t, "the diagnostics", c.Call[domain.Diagnostics]("ui/agents.stderr", profile(agent)).Stderr, "Loaded cached credentials.", `"level":"info"`)
	equal(t, "answers to noise", len(agent.Calls("")), 0)
}

func TestHugeLineIsReadWhole(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	// The 17 MiB lie outside the update, since storing them takes long under the race detector.
	huge := strings.Replace(rawChunk("at its end, "), "{", `{"padding":"{{pad:17825792}}",`, 1)
	equal(t, "the text", c.Run(id, step{Raw: huge}, step{Text: "and after it"}).Text(domain.Assistant), "at its end, and after it")
}

func TestEndlessLineIsSkippedAndTheTurnCanBeStopped(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	piece := step{Raw: strings.Repeat("x", 64<<10)}
	turn := c.Begin(id, step{Repeat: jsonrpc.MaxFrame>>16 + 4, Steps: []step{piece}}, step{WaitCancel: true}, step{Raw: "\n"}, step{Text: "after"})
	contains(t, "the notice", c.Await[domain.Notice](id, nil).Title, "lost")
	c.Do("ui/session.cancel", session(id))
	equal(t, "the text after it", turn.Ends("cancelled").Text(domain.Assistant), "after")
}

func TestBrokenUnicodeIsRepairedBeforeItIsStored(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	events := c.Run(id, step{Text: "€", Bytewise: true}, step{Raw: rawChunk(`a\ud83d`)}, step{Base64: []byte(rawChunk("b\xff"))},
		step{Base64: []byte(strings.Replace(rawChunk("c"), `"type"`, "\"_x\":{\"k\":\"\xff\\ud83d\"},\"type\"", 1))})
	equal(t, "the text", events.Text(domain.Assistant), "€a\uFFFDb\uFFFDc")
	// A browser drops the connection at bad UTF-8, and Read is as strict.
	raw := bed.Raw()
	raw.Request(1, "ui/session.replay", session(id))
	contains(t, "the replay", string(raw.Read().Result), "b\uFFFD")
}

func TestUnknownCallsAreAnsweredAndUnknownUpdatesKept(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{})
	answer := step{Text: "{{answer}};"}
	events := c.Run(id,
		step{Request: "_vendor/x", ID: 0}, answer,
		step{Request: "vendor/create_plan", ID: "a string", Params: object{"plan": "keep me"}}, answer,
		step{Request: "fs/write_text_file", ID: 3, Params: object{"path": "/nowhere", "content": ""}}, answer,
		step{Request: "terminal/create", ID: 4, Params: object{"command": "true"}}, answer,
		step{Request: "session/request_permission", ID: 5, Params: object{"options": "none"}}, answer,
		step{Permission: "t", ID: 6, Params: object{"sessionId": "another"}}, answer,
		step{Notify: "_auth/status_update", Params: object{}}, step{Notify: "quota/status_update", Params: object{}},
		update("future_kind", "size", 3), update("usage_update", "used", nil), update("session_info_update", "_meta", object{"a": 1}))
	equal(t, "the answers", events.Text(domain.Assistant), strings.Repeat("error -32601;", 4)+strings.Repeat("error -32602;", 2))
	equal(t, "responses", len(agent.Calls("")), 6)
	contains(t, "the unknown events", asJSON(events.Of[domain.Unknown]()), "keep me", `"sessionUpdate":"future_kind"`, `"used":null`)
	equal(t, "a title from _meta alone", events.Last[domain.SessionInfo]().Title, nil)
}

func TestLoudStderrNeverStallsTheAgent(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{})
	c.Run(id, step{Stderr: "{{pad:262144}}"}, step{Text: "done"})
	if size := len(c.Call[domain.Diagnostics]("ui/agents.stderr", profile(agent)).Stderr); size == 0 || size > 16<<10 {
		t.Errorf("the tail of stderr has %d bytes", size)
	}
}
