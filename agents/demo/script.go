package demo

import (
	"fmt"
	"path/filepath"
	"strings"
	"uuid"

	acp "github.com/coder/acp-go-sdk"
)

const (
	fence = "```"

	introduction = "This is turnlog's **demo agent**. It follows a script, with no model, " +
		"and never touches your files or runs a command. Let's fix a pretend bug.\n\n"

	help = "This is turnlog's **demo agent**: any message plays the same short script. Things to try:\n\n" +
		"- Reload the page in the middle of a reply. Nothing is lost.\n" +
		"- Cancel a turn, or reject the edit.\n" +
		"- Switch to **Plan** mode, which proposes no edit.\n" +
		"- Run `turnlog sessions` in a terminal.\n\n"

	realAgents = "To go from this demo to a real agent:\n\n" + fence + "sh\n" +
		"turnlog agents list              # see what is available\n" +
		"turnlog agents install ID        # install one of those\n" +
		"turnlog agents add NAME -- CMD…  # or use any ACP command\n" + fence + "\n"

	failingTest = "--- FAIL: TestGreet (0.00s)\n    greet_test.go:9: got \"Helo, world\", want \"Hello, world\"\nFAIL\n"
	before      = "package greet\n\nfunc Greet(name string) string {\n\treturn \"Helo, \" + name\n}\n"
	after       = "package greet\n\nfunc Greet(name string) string {\n\treturn \"Hello, \" + name\n}\n"

	contextWindow = 200_000
)

func (t *turn) play(prompt []acp.ContentBlock) {
	var text string
	attachments := 0
	for _, block := range prompt {
		if block.Text != nil {
			text = block.Text.Text
			t.characters += len(text)
		} else {
			attachments++
		}
	}
	if !t.titled {
		t.send(acp.SessionUpdate{SessionInfoUpdate: &acp.SessionSessionInfoUpdate{Title: acp.PatchSet(title(text))}})
		t.titled = !t.over()
	}
	switch command, _, _ := strings.Cut(strings.TrimSpace(text), " "); command {
	case "/help":
		t.say(help)
	case "/agents":
	default:
		t.fixBug(attachments)
	}
	t.say(realAgents)
	t.send(acp.SessionUpdate{UsageUpdate: &acp.SessionUsageUpdate{Used: int64(min(t.characters/4, contextWindow)), Size: contextWindow}})
}

// title labels a session with the start of its first prompt.
func title(prompt string) string {
	start := []rune(strings.Join(strings.Fields(prompt), " "))
	if len(start) == 0 {
		return "Demo"
	}
	if len(start) > 50 {
		start = append(start[:50], '…')
	}
	return "Demo: " + string(start)
}

func (t *turn) fixBug(attachments int) {
	steps := []string{"Run the tests", "Find the cause", "Propose a fix"}
	t.stream(acp.UpdateAgentThoughtText, "A failing test would show where to look, so I'll start there.")
	t.say(introduction)
	if attachments > 0 {
		t.say(fmt.Sprintf("Attachments received: %d. A real agent would read them.\n\n", attachments))
	}
	t.plan(steps, 0)
	t.runTests()
	t.plan(steps, 1)
	t.say("The greeting has a typo. It should be:\n\n" + fence + "go\nreturn \"Hello, \" + name\n" + fence + "\n\n")
	t.plan(steps, 2)
	if t.mode == modePlan {
		t.say("In **Plan** mode I stop here. Switch to **Ask** to see the edit.\n\n")
	} else {
		t.edit()
	}
	t.plan(steps, 3)
}

func (t *turn) runTests() {
	id := acp.ToolCallId(uuid.New().String())
	t.send(acp.StartToolCall(id, "go test ./... (pretend)", acp.WithStartKind(acp.ToolKindExecute),
		acp.WithStartStatus(acp.ToolCallStatusInProgress), acp.WithStartRawInput(map[string]string{"command": "go test ./..."})))
	t.pause(12)
	t.send(acp.UpdateToolCall(id, acp.WithUpdateStatus(acp.ToolCallStatusCompleted),
		acp.WithUpdateContent([]acp.ToolCallContent{acp.ToolContent(acp.TextBlock(failingTest))})))
}

func (t *turn) edit() {
	const name = "Edit greet.go (pretend)"
	id := acp.ToolCallId(uuid.New().String())
	path := filepath.Join(t.cwd, "turnlog-demo", "greet.go")
	diff := []acp.ToolCallContent{acp.ToolDiffContent(path, after, before)}
	locations := []acp.ToolCallLocation{{Path: path}}
	t.send(acp.StartToolCall(id, name, acp.WithStartKind(acp.ToolKindEdit), acp.WithStartStatus(acp.ToolCallStatusPending),
		acp.WithStartContent(diff), acp.WithStartLocations(locations)))

	choice := acp.PermissionOptionKindAllowAlways
	if !t.alwaysAllow {
		choice = t.ask(acp.ToolCallUpdate{
			ToolCallId: id,
			Title:      acp.PatchSet(name),
			Kind:       acp.PatchSet(acp.ToolKindEdit),
			Content:    acp.PatchSet(diff),
			Locations:  acp.PatchSet(locations),
		})
	}
	status, reaction := acp.ToolCallStatusCompleted, "The edit was **allowed**, so a real agent would have changed the file.\n\n"
	switch choice {
	case acp.PermissionOptionKindAllowOnce:
	case acp.PermissionOptionKindAllowAlways:
		t.alwaysAllow = true
		reaction = "This edit is **always allowed**, so a real agent would make it without asking again.\n\n"
	default:
		status, reaction = acp.ToolCallStatusFailed, "The edit was **rejected**, so the typo stays.\n\n"
	}
	t.send(acp.UpdateToolCall(id, acp.WithUpdateStatus(status)))
	t.say(reaction)
}
