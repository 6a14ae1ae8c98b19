package transcript

import (
	"errors"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"turnlog/domain"
)

func markdownOf(t interface{ Fatal(...any) }, commands ...domain.Command) string {
	var out strings.Builder
	if err := Markdown(&out, "s", logOf(commands...)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMarkdown(t *testing.T) {
	want := strings.ReplaceAll(`# Fix the cart

- Session: s
- Started: 1970-01-01T00:00:00.000Z
- Agent: alpha
- Folder: /work

## User

Fix the cart

**Attached:** image: image/png

**Attached:** resource: file:///notes

´´´
It overflows.
´´´

## Thinking

Perhaps the total.

## Assistant

### Tool: Tests (failed)

´´´json
{
  "command": "make test"
}
´´´

**Permission:** Allow, by user

´´´
FAIL
cart
´´´

### Tool: Edit (completed)

**Changed:** cart.go

´´´diff
-int8
+int
´´´

### Plan

- [x] Test

Use ´Vec<T>´, **as in** [the docs](https://example.com/a):
1. Like so
´´´go
if a < b {
}
´´´

## User

Thanks

**Error:** `+domain.Recover().Error.Message+`

**Turn ended:** error

**Session named:** Cart
`, "´", "`")
	if diff := cmp.Diff(want, markdownOf(t, conversation...)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestUntrustedTextStaysTextInMarkdown(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"<img src=x>", "<script>", "<!--", "![a](http://example.com/i)", "![a]", "[a]: http://example.com/i", "[a](javascript:x)", "[a](", "](http://example.com)", "[", "]", "!", "(", ")",
		"`", "`", " `", "``", "```", "````", "~~~", "\\", "|", "\n|-|-|\n", "\n", "\n", "\r", "\n\n", " ", "    ", "\t", "> ", "- ", "1. ", "*", `"`, "a", "http://example.com/", "www.a.b/",
		"\x1b]0;title\a", "\x1b[2J", "\u009b", "\u202e", "\u00a0",
	})
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	rapid.Check(t, func(t *rapid.T) {
		hostile := strings.Join(rapid.SliceOfN(piece, 1, 25).Draw(t, "pieces"), "")
		markdown := markdownOf(t, prompt(hostile), say(domain.Assistant, hostile),
			call("c", domain.ToolFields{Title: hostile, Content: output(hostile)}),
			domain.Report{Event: domain.Plan{Markdown: hostile, Entries: []domain.PlanEntry{{Content: hostile}, {Content: hostile}}}},
			domain.Report{Event: domain.Notice{Title: hostile, Description: hostile}}, domain.EndTurn{}, prompt("The end"))

		if strings.ContainsFunc(markdown, func(r rune) bool { return r == '\u202e' || (unicode.IsControl(r) && r != '\n' && r != '\t') }) {
			t.Fatalf("a control character got through: %q", markdown)
		}
		document := parser.Parse(text.NewReader([]byte(markdown)))
		if document.LastChild().Kind() != ast.KindParagraph {
			t.Fatalf("a fence was left open:\n%s", markdown)
		}
		_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
			link, isLink := node.(*ast.Link)
			if kind := node.Kind(); kind == ast.KindRawHTML || kind == ast.KindHTMLBlock || kind == ast.KindImage || (isLink && !strings.HasPrefix(string(link.Destination), "http")) {
				t.Fatalf("there is a %s in:\n%s", kind, markdown)
			}
			return ast.WalkContinue, nil
		})
	})
}

func TestALongTurnIsWrittenInStretchesAndLosesNothing(t *testing.T) {
	late := call("c", domain.ToolFields{Status: domain.Completed})
	late.Terminal = &domain.Terminal{TerminalID: "t", Output: domain.TerminalOutput{Data: "late output", Mode: domain.Append}}
	commands := []domain.Command{prompt("Go"), call("c", domain.ToolFields{Title: "Slow"})}
	for range 5 {
		commands = append(commands, say(domain.Assistant, strings.Repeat("§", stretchBytes/8)))
	}
	commands = append(commands, late, domain.EndTurn{})

	markdown := markdownOf(t, commands...)
	if strings.Count(markdown, "§") != 5*stretchBytes/8 || !strings.HasSuffix(markdown, "### Tool: Slow (continued, completed)\n\n```\nlate output\n```\n") {
		t.Errorf("it has %d characters of the message, and ends with %q", strings.Count(markdown, "§"), markdown[len(markdown)-80:])
	}
	if _, carried, err := Context(logOf(commands...), 1<<30); err != nil || carried != (domain.Carried{Messages: 2}) {
		t.Errorf("carried %+v, %v", carried, err)
	}
}

func TestJSONL(t *testing.T) {
	var out strings.Builder
	err := JSONL(&out, `a"b`, logOf(domain.Report{Event: domain.Foreign{Type: "later", JSON: []byte("{\"type\":\n\"later\"}")}}))
	want := `{"sessionId":"a\"b","seq":1,"at":"1970-01-01T00:00:00.000Z","event":{"type":"session_created","agentId":"alpha","cwd":"/work"}}
{"sessionId":"a\"b","seq":2,"at":"1970-01-01T00:00:00.000Z","event":{"type": "later"}}
`
	if diff := cmp.Diff(want, out.String()); diff != "" || err != nil {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}

func TestFailuresToReadOrWriteAreReturned(t *testing.T) {
	unreadable := logOf(prompt("One"), prompt("Refused"))
	_, _, contextErr := Context(unreadable, 1000)
	for _, err := range []error{contextErr, Markdown(io.Discard, "s", unreadable), JSONL(io.Discard, "s", unreadable)} {
		if domain.CodeOf(err) != domain.TurnInProgress {
			t.Errorf("reading: got %v", err)
		}
	}
	reader, closed := io.Pipe()
	reader.Close()
	for _, err := range []error{Markdown(closed, "s", logOf()), JSONL(closed, "s", logOf())} {
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("writing: got %v", err)
		}
	}
}
