//go:build unix

package clitest

import (
	"bufio"
	"encoding/json/jsontext"
	"io"
	"os"
	"strings"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestJSONIsTheMethodsResult(t *testing.T) {
	s, c, agent := served(t, fixture.Script{})
	c.Say(c.Create(agent), "a rare zebra")
	for method, args := range map[string][]string{
		"ui/session.list": {"sessions"}, "ui/history.search": {"search", "zebra"}, "ui/agents.list": {"agents", "list"},
		"ui/agents.profiles.list": {"agents", "profiles"}, "ui/history.verify": {"verify"},
	} {
		s.equal(s.ok(append(args, "--json")...), string(c.Call[jsontext.Value](method, testbed.Params{"query": "zebra"}))+"\n")
	}
}

func TestLongSessionsComeWhole(t *testing.T) {
	s, c, agent := served(t, fixture.Script{})
	id := c.Create(agent)
	c.Run(id, step{Update: object{"sessionUpdate": "tool_call", "toolCallId": "big", "title": "Big", "status": "completed", "content": []object{
		{"type": "content", "content": object{"type": "text", "text": "{{pad:200000}}"}},
	}}}, step{Repeat: 600, Steps: []step{{Text: "say {{n}}"}, {Thought: "think"}}})
	events := len(c.Log(id))
	s.Stop()

	snapshot := s.json[domain.Snapshot]("show", id)
	s.equal(len(snapshot.Messages), 1201)
	s.equal(snapshot.HasMore, false)
	s.equal(snapshot.Messages[1199].Content[0].Text, "say 600")
	s.equal(len(snapshot.ToolCalls[0].Content[0].Content.Text), 200000)
	s.equal(strings.Count(s.ok("events", id, "--after", "10"), "\n"), events-10)
	s.fails(1, "ends at seq", "events", id, "--after", "99999")

	// A reader that stalls must not keep other commands from the folder.
	reader, writer, err := os.Pipe()
	s.Must(err)
	cmd := s.Command("events", id)
	cmd.Stdout = writer
	j := s.start(cmd)
	s.Must(writer.Close())
	lines := bufio.NewReader(reader)
	s.has(must(lines.ReadString('\n')), `{"seq":1,"at":`)
	s.equal(len(s.sessions()), 1)
	s.equal(strings.Count(string(must(io.ReadAll(lines))), "\n"), events-1)
	j.exits(0)
}

func TestPrefixesCompletionsAndSearch(t *testing.T) {
	s, c, agent := served(t, fixture.Script{})
	first, second := c.Create(agent), c.Create(agent)
	c.Say(first, "apples and pears")
	c.Say(second, "only apples")
	s.has(s.fails(1, "ambiguous", "show", "0"), first, second)
	s.fails(1, "there is no session", "show", "ffff")
	s.has(s.ok("show", strings.ToUpper(first[:30])), "> apples and pears")
	s.has(s.ok("__complete", "run", "--session", ""), first+"\tapples and pears", second)
	s.has(s.ok("__complete", "run", "--agent", ""), "fx\t", "demo\t")
	s.has(s.ok("completion", "zsh"), "#compdef turnlog")

	s.has(s.ok("search", "apples", "--agent", "fx", "--cwd", ".", "--since", "1d", "--until", "2999-01-01"), first, second)
	s.lacks(s.ok("search", "apples", "--session", first), second)
	for _, filter := range [][]string{{"--agent", "demo"}, {"--cwd", "elsewhere"}, {"--until", "1d"}, {"--since", "2999-01-01"}} {
		s.equal(s.ok(append([]string{"search", "apples"}, filter...)...), "")
	}
	s.ok("agents", "set", "fx", "--name", "claude")
	s.has(s.ok("search", "apples", "--agent", "claude"), first, second)
	s.fails(2, "such as 12h", "search", "apples", "--since", "01/02/2026")
}

func TestExportImportBackupRestore(t *testing.T) {
	s, c, agent := served(t, fixture.Script{})
	id := c.Create(agent)
	c.Say(id, "worth keeping")
	s.has(s.ok("export", id), "# worth keeping")
	exported := s.ok("export", id, "--format", "jsonl")
	s.Write("work/exports/good.jsonl", exported)
	s.Write("work/exports/bad.jsonl", "not an export\nat all\n")
	other := "--data=" + s.Path("other")
	s.has(s.ok("import", "turnlog", "exports/good.jsonl", "--dry-run", other), "would add 1 session")
	s.equal(s.ok("sessions", other), "")
	s.fails(1, "bad.jsonl", "import", "turnlog", "exports", other)
	s.equal(s.ok("export", id, "--format", "jsonl", other), exported)
	s.has(s.onTerminal(s.Command("import", "turnlog", "exports/good.jsonl", other)).exits(0), "import ", "%", "1 session unchanged")

	s.ok("backup", "copy.db")
	s.fails(1, "exists already", "backup", "copy.db")
	c.Say(id, "after the backup")
	s.ok("stop")
	s.AwaitExit()
	s.Write("data/log.db", string(must(os.ReadFile(s.Path("work/copy.db")))))
	s.lacks(s.ok("show", id), "after the backup")
	s.has(s.ok("rebuild"), "Rebuilt")
	s.has(s.ok("verify"), "1 session", "0 faults")
}

func TestImportedSessionsGoByTheirAgent(t *testing.T) {
	s := newShell(t)
	history := s.Write("one.jsonl", `{"type":"user","uuid":"u","sessionId":"one","timestamp":"2026-03-01T10:00:00Z","message":{"content":"glaze"}}`+"\n")
	s.ok("import", "claude", history)
	s.has(s.ok("sessions", "--agent", "claude", "--limit", "1"), "glaze")
	s.equal(s.ok("sessions", "--agent", "codex", "--json"), "[]\n")
	s.fails(1, `no profile "cluade"`, "sessions", "--agent", "cluade")
	s.fails(1, `no profile "cluade"`, "search", "glaze", "--agent", "cluade")

	s.Write("work/old.jsonl", `{"sessionId":"old","seq":1,"at":"2026-03-01T10:00:00Z","event":{"type":"session_created","name":"Oven","importedFrom":"copilot-sdk"}}
{"sessionId":"old","seq":2,"at":"2026-03-01T10:00:00Z","event":{"type":"notice","severity":"info","title":"Cold","description":"Light it."}}`)
	s.ok("import", "turnlog", "old.jsonl")
	s.has(s.ok("sessions", "--agent", "devmentorai"), "Oven")
	s.has(s.ok("show", "old"), "! Cold\n  Light it.\n")

	s.fails(2, "no kind of history", "import", history)
	s.fails(2, "QUERY is missing", "search")
	s.fails(2, "TOOL is missing", "permissions", "revoke", "01")
	s.fails(2, `"b" is one argument too many`, "show", "a", "b")
	s.fails(2, "after `turnlog run`", "Why is that?")
}

func TestAnImportedQueueSendsNothing(t *testing.T) {
	s, c, agent := served(t, fixture.Script{})
	s.Write("work/held.jsonl", strings.ReplaceAll(`{@,"seq":1,"event":{"type":"session_created","agentId":"fx"}}
{@,"seq":2,"event":{"type":"queued_prompt","queueId":"q","status":"held","prompt":[{"type":"text","text":"planted"}]}}
`, "@", `"sessionId":"held","at":"2026-03-01T10:00:00Z"`))
	s.ok("import", "turnlog", "held.jsonl")
	c.Say("held", "first")
	c.Say("held", "second")
	s.equal(len(agent.Calls("session/prompt")), 2)
	s.equal(c.Snapshot("held").Queue[0].Status, domain.Held)
}

func TestForkAndDelete(t *testing.T) {
	s, c, agent := served(t, fixture.Script{})
	id := c.Create(agent)
	c.Say(id, "confidential matter")
	fork := strings.TrimSpace(s.ok("fork", id, "--agent", "demo"))
	s.equal(c.Snapshot(fork).Session.ProfileID, "demo")

	s.has(s.fails(1, "--yes", "delete", id), fork)
	s.fails(2, "empty", "delete", "", "--yes")
	s.fails(2, "either", "delete", "--yes")
	s.onTerminal(s.Command("delete", id)).await("[y/N]").press("\n").exits(1)
	s.has(s.ok("delete", "--older-than", "1d", "--yes"), "No session")
	s.equal(len(s.sessions()), 2)

	s.has(s.onTerminal(s.Command("delete", id)).await("[y/N]").press("y\n").exits(0), fork, "Deleted 1 session")
	s.has(s.ok("delete", "--older-than", "2999-01-01", "--yes"), "Deleted 1 session")
	s.equal(strings.Contains(s.stored(), "confidential"), false)
}
