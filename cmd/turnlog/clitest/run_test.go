//go:build unix

package clitest

import (
	"encoding/json/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/domain"
)

func TestRunInAPipe(t *testing.T) {
	s, c, _ := served(t, fixture.Script{})
	s.equal(s.ok("run", "two", "words"), "two words\n")

	piped := s.Command("run", "Review:", "-")
	piped.Stdin = strings.NewReader("\uFEFFa diff\r\n")
	s.equal(s.start(piped).exits(0), "Review:\n\na diff\n")

	busy := s.start(s.Command("run", fixture.Prompt(
		step{Thought: "hm"}, step{Text: "one "},
		step{Update: object{"sessionUpdate": "tool_call", "toolCallId": "t", "title": "Look around", "status": "completed"}},
		step{Text: "two"})))
	s.equal(busy.exits(0), "one \ntwo\n")
	s.has(busy.stderr.String(), "Look around")

	var seqs []int64
	var line struct {
		domain.Record
		SessionID string `json:"sessionId"`
	}
	for text := range strings.Lines(s.ok("run", "--json", "hello")) {
		s.Must(json.Unmarshal([]byte(text), &line))
		seqs = append(seqs, line.Seq)
	}
	s.equal(len(seqs), len(c.Log(line.SessionID)))
	s.has(string(line.Event), "end_turn")
}

func TestApprove(t *testing.T) {
	s, c, _ := served(t, fixture.Script{})
	say := step{Text: "{{answer}}"}
	prompt := fixture.Prompt(asks("a", "read", nil), say, asks("b", "search", nil), say, asks("c", "execute", nil), say)
	for approve, want := range map[string]string{"none": "reject reject reject", "reads": "allow allow reject", "all": "allow allow allow"} {
		s.equal(strings.Join(strings.Fields(s.ok("run", "--approve", approve, prompt)), " "), want)
	}

	// An answer that picks no option must not wait for the other follower.
	id := s.sessions()[0].ID
	c.Replay(id, 0)
	onlyAlways := step{Permission: "d", Params: object{"options": []object{{"optionId": "always", "name": "Always", "kind": "allow_always"}}}}
	s.equal(s.ok("run", "--session", id, "--approve", "all", fixture.Prompt(onlyAlways, say)), "cancelled\n")
	s.has(s.ok("run", fixture.Prompt(form, say)), "decline")
}

func TestExitStatuses(t *testing.T) {
	s, _, _ := served(t, fixture.Script{})
	s.fails(3, "refused", "run", fixture.Prompt(step{Stop: "refusal"}))
	s.fails(4, "max_tokens", "run", fixture.Prompt(step{Stop: "max_tokens"}))
	s.fails(1, "out of luck", "run", fixture.Prompt(step{Error: &fixture.Error{Code: -32603, Message: "out of luck"}}))
	s.fails(1, "last words", "run", fixture.Prompt(step{Stderr: "last words\n"}, step{Exit: new(7)}))
	s.fails(1, "there is no profile", "run", "--agent", "nobody", "hi")
	s.fails(1, "missing.txt", "run", "--file", "missing.txt", "hi")
	s.fails(2, "the prompt is empty", "run")
	s.fails(2, "none, reads, all", "run", "--approve", "some", "hi")
	s.fails(2, "it is empty", "run", "--session", "", "hi")
	s.fails(2, "did you mean sessions", "sesions")
	s.fails(2, "there is no command", "agents", "frob")
}

func TestSignalsCancelTheTurn(t *testing.T) {
	s, c, _ := served(t, fixture.Script{})
	prompt := fixture.Prompt(step{Text: "working"}, step{Hang: true})
	s.onTerminal(s.Command("run", prompt)).await("working").press("\x03").exits(130)
	j := s.start(s.Command("run", prompt)).await("working")
	s.Must(j.cmd.Process.Signal(syscall.SIGTERM))
	j.exits(130)
	for _, session := range s.sessions() {
		s.equal(c.Snapshot(session.ID).Turn.StopReason, domain.StopCancelled)
	}

	release := s.Path("release")
	stubborn := s.onTerminal(s.Command("run", fixture.Prompt(step{IgnoreCancel: true}, step{Text: "working"}, step{WaitFile: release})))
	stubborn.await("working").press("\x03").await("Ctrl-C again").press("\x03").exits(130)
	s.Write("release", "")
}

func TestQuietOnAClosedPipe(t *testing.T) {
	s, c, _ := served(t, fixture.Script{})
	closed := func(args ...string) {
		reader, writer, err := os.Pipe()
		s.Must(err)
		s.Must(reader.Close())
		defer writer.Close()
		cmd := s.Command(args...)
		cmd.Stdout = writer
		j := s.start(cmd)
		j.exits(141)
		s.equal(j.stderr.String(), "")
	}
	closed("run", fixture.Prompt(step{Text: "more"}, step{Hang: true}))
	id := s.sessions()[0].ID
	s.equal(c.Snapshot(id).Turn.StopReason, domain.StopCancelled)
	closed("events", id, "--follow")
	closed("attach", id)
	s.Stop()
	closed("sessions")
	closed("events", id)
	closed("export", id)
}

func TestContinueWithModelAndMode(t *testing.T) {
	choices := func(id string, values ...string) object {
		var options []object
		for _, value := range values {
			options = append(options, object{"value": value, "name": value})
		}
		return object{"id": "the-" + id, "name": id, "category": id, "type": "select", "currentValue": values[0], "options": options}
	}
	s, c, agent := served(t, fixture.Script{NewSession: object{"configOptions": []object{choices("model", "small", "large"), choices("mode", "ask", "plan")}}})
	s.fails(1, "no session to continue", "run", "--continue", "hi")
	s.ok("run", "--model", "large", "first")
	id := s.sessions()[0].ID

	elsewhere := s.Command("run", "other folder")
	elsewhere.Dir = s.Folder("elsewhere")
	s.start(elsewhere).exits(0)
	s.fails(1, "small, large", "run", "--model", "huge", "never sent")
	s.equal(len(s.sessions()), 2)

	s.ok("run", "--continue", "--agent", "fx", "--mode", "plan", "second")
	s.equal(c.Log(id).Text(domain.User), "firstsecond")
	calls := agent.Calls("session/set_config_option")
	s.equal(len(calls), 2)
	s.has(string(calls[0].Params), "the-model", "large")
	s.has(string(calls[1].Params), "the-mode", "plan")
	s.fails(1, "turnlog fork", "run", "--session", id, "--agent", "demo", "hi")
}

func TestAttachments(t *testing.T) {
	s, c, rich := served(t, fixture.Script{})
	poor := c.Fixture(fixture.Script{Initialize: object{"agentCapabilities": object{}}})
	s.Write("work/my notes.txt", "remember this")
	s.Write("work/shot.png", "\x89PNG\r\n\x1a\n\x00\x00")
	files := []string{"run", "--file", "my notes.txt", "--file", "shot.png", "look"}
	s.ok(files...)
	s.has(string(rich.Calls("session/prompt")[0].Params), `"prompt":[{"type":"text","text":"look"},`, `"text":"remember this"`, "/work/my%20notes.txt", `"mimeType":"image/png"`, "iVBORw0KGgoAAA==")
	s.has(s.ok("show", s.sessions()[0].ID), "> look\n> [resource file:", "> [image image/png]")
	s.ok(append(files, "--agent", poor.Profile.ID)...)
	s.equal(strings.Count(string(poor.Calls("session/prompt")[0].Params), "resource_link"), 2)
}
