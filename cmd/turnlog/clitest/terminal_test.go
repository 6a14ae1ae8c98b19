//go:build unix

package clitest

import (
	"regexp"
	"strings"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

var form = step{Request: "elicitation/create", Params: object{"mode": "form", "message": "Where to?", "requestedSchema": object{
	"type": "object", "required": []string{"count"},
	"properties": object{"count": object{"type": "integer"}, "place": object{"type": "string", "enum": []string{"here", "there"}}},
}}}

func TestRunAsksOnATerminal(t *testing.T) {
	s, _, _ := served(t, fixture.Script{})
	edit := step{Permission: "e", Params: object{"toolCall": object{"toolCallId": "e", "title": "Edit", "kind": "edit", "content": []object{
		{"type": "diff", "path": "/a.txt", "oldText": "same\nold", "newText": "same\nnew"},
	}}}}
	j := s.onTerminal(s.Command("run", fixture.Prompt(
		step{Text: "ready"}, step{WaitFile: s.Path("go")},
		asks("x", "execute", object{"command": "rm -r build"}), step{Text: "first={{answer}}"},
		edit, step{Text: "second={{answer}}"}, form, step{Text: "third={{answer}}"})))
	// What was typed before the question must not answer it.
	j.await("ready").press("y\n").await("readyy")
	s.Write("go", "")
	j.await("$ rm -r build").await("Choose a number").press("99\n")
	j.Eventually("a second try", func() bool { return strings.Count(j.stdout.String(), "Choose a number") > 1 })
	j.press("n\n").await("first=reject").await("+new").press("2\n").await("second=always")
	j.await("to decline").press("y\n").await("count (").press("3\n").await("place (").press("2\n")
	s.has(j.exits(0), "-old", `"count":3`, `"place":"there"`, "\x1b[32m", "turnlog run --session")

	s.lacks(j.stdout.String(), "No newline")

	rule := s.json[[]domain.Rule]("permissions", "list")[0]
	s.has(s.ok("permissions", "list", rule.SessionID[:13]), "allow  edit: /a.txt")
	s.has(s.ok("permissions", "revoke", rule.SessionID, rule.Tool), "may still remember")
	s.equal(s.ok("permissions", "list", "--json"), "[]\n")
}

func TestToolOutputStreams(t *testing.T) {
	s, _, _ := served(t, fixture.Script{})
	call := func(update, status, text string) step {
		return step{Update: object{"sessionUpdate": update, "toolCallId": "t", "title": "Build", "status": status, "content": []object{
			{"type": "content", "content": object{"type": "text", "text": text}},
		}}}
	}
	j := s.onTerminal(s.Command("run", fixture.Prompt(call("tool_call", "in_progress", "compiling\nlin"), step{WaitFile: s.Path("go")},
		call("tool_call_update", "completed", "compiling\nlinking\n"+strings.Repeat("noise\n", 100)+"built")))).await("│ compiling")
	s.Write("go", "")
	screen := j.exits(0)
	s.has(screen, "90 earlier lines", "│ built", "✓ Build")
	s.equal(strings.Count(screen, "compiling"), 1)
}

func TestAttach(t *testing.T) {
	s, c, agent := served(t, fixture.Script{})
	id := c.Create(agent)
	turn := c.Begin(id, step{Text: "before"}, asks("a", "execute", nil), step{Text: "a={{answer}}"},
		asks("b", "execute", nil), step{Text: "b={{answer}}"}, step{WaitFile: s.Path("end")})
	c.Question()
	watcher := s.start(s.Command("attach", id, "--until-idle")).await("Call a")
	j := s.onTerminal(s.Command("attach", id[:8])).await("Choose a number").press("y\n").await("Permission: Call b")
	c.Question().Decide(domain.Selected("reject"))
	j.await("b=reject").press("\x03")
	s.has(j.exits(0), "a=allow")

	s.Write("end", "")
	turn.Ends(domain.StopEndTurn)
	s.has(watcher.exits(0), "\nbefore\n", "a=allow", "b=reject")

	follower := s.start(s.Command("events", id, "--follow"))
	c.Say(id, "later on")
	follower.await("later on")
	c.Do("ui/session.delete", testbed.Params{"sessionId": id})
	follower.exits(1)
	s.has(follower.stderr.String(), "deleted")
}

func TestFollowersOutlastTheServer(t *testing.T) {
	s, c, agent := served(t, fixture.Script{})
	id := c.Create(agent)
	c.Begin(id, step{Text: "before"}, asks("a", "execute", nil))
	c.Question()
	attached := s.onTerminal(s.Command("attach", id)).await("Choose a number")
	events := s.start(s.Command("events", id, "--follow")).await("permission_request")
	s.Kill()
	attached.await("The server has stopped")
	s.Restart()
	attached.await("stopped during this turn")

	c = s.Dial()
	turn := c.Begin(id, asks("b", "execute", nil), step{Text: "b={{answer}}"})
	attached.await("Permission: Call b").press("y\n").await("b=allow")
	turn.Ends(domain.StopEndTurn)
	attached.press("\x03").exits(0)
	all := s.ok("events", id)
	events.await(all)
	s.equal(events.stdout.String(), all)
}

func TestTextCannotDriveTheTerminal(t *testing.T) {
	s, _, _ := served(t, fixture.Script{})
	const hostile = "marked \x1b]0;title\x07\x1b[2J\u009b31m\x08 end"
	prompt := fixture.Prompt(
		step{Text: hostile}, step{Text: "\x1b"}, step{Text: "[2J"}, step{Thought: hostile},
		step{Update: object{"sessionUpdate": "session_info_update", "title": hostile}},
		step{Update: object{"sessionUpdate": "tool_call", "toolCallId": "t", "title": hostile, "status": "failed", "content": []object{
			{"type": "content", "content": object{"type": "text", "text": hostile}}, {"type": "diff", "path": hostile, "newText": hostile},
		}}},
		step{Error: &fixture.Error{Code: -32603, Message: hostile}})
	control := regexp.MustCompile("[\x00-\x08\x0b\x0c\x0e-\x1f\u0080-\u009f]")
	check := func(status int, args ...string) {
		screen := s.onTerminal(with(s.Command(args...), "NO_COLOR=1")).exits(status)
		j := s.start(s.Command(args...))
		for _, text := range []string{screen, j.exits(status) + j.stderr.String()} {
			if s.has(text, "marked"); control.MatchString(text) {
				t.Errorf("%s printed a control character: %q", args[0], text)
			}
		}
	}
	check(1, "run", prompt)
	id := s.sessions()[0].ID
	for _, args := range [][]string{
		{"sessions"}, {"show", id, "--full"}, {"show", id, "--json"}, {"events", id}, {"search", "marked"},
		{"export", id}, {"export", id, "--format", "jsonl"}, {"__complete", "show", ""},
	} {
		check(0, args...)
	}
}
