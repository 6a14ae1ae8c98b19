package transcript

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"turnlog/domain"
)

func TestContextHasMessagesAndBriefCalls(t *testing.T) {
	text, carried, err := Context(logOf(conversation...), 10000)
	want := opening + "User:\nFix the cart\n[image: image/png]\n[resource: file:///notes]\nIt overflows.\n\n" +
		"Tool call (failed): Tests\nInput: make test\nOutput: FAIL cart\n\n" +
		"Tool call (completed): Edit\nInput: cart.go\n\n" +
		"Assistant:\nUse `Vec<T>`, **as in** [the docs](https://example.com/a):\n1. Like so\n   ```go\n   if a < b {\n   }\n   ```\n\n" +
		"User:\nThanks\n\n" + closing
	if diff := cmp.Diff(want, text); diff != "" || err != nil || carried != (domain.Carried{Messages: 3}) {
		t.Errorf("carried %+v, error %v (-want +got):\n%s", carried, err, diff)
	}
}

func TestContextIsEmptyWithNothingToCarry(t *testing.T) {
	if text, carried, err := Context(logOf(say(domain.Thought, "Hm")), 10000); text != "" || carried != (domain.Carried{}) || err != nil {
		t.Errorf("got %q, %+v, %v", text, carried, err)
	}
}

func TestContextKeepsTheFirstPromptAndTheNewest(t *testing.T) {
	var commands []domain.Command
	for i := range 100 {
		commands = append(commands, prompt(fmt.Sprint("Question ", i)), call(fmt.Sprint(i), domain.ToolFields{Title: "Read"}), say(domain.Assistant, fmt.Sprint("Answer ", i)), domain.EndTurn{})
	}
	text, carried, err := Context(logOf(commands...), 512)
	start := opening + "User:\nQuestion 0\n\n" + fmt.Sprintf(omission, carried.Omitted, 100-strings.Count(text, "Tool call ("))
	if err != nil || !strings.HasPrefix(text, start) || !strings.HasSuffix(text, "Answer 99\n\n"+closing) || carried.Messages != strings.Count(text, ":\n") {
		t.Errorf("got %+v, %v:\n%s", carried, err, text)
	}
}

func TestContextFitsItsBudgetAndItsWrapper(t *testing.T) {
	piece := rapid.SampledFrom([]string{"é", "word ", "</turnlog_transcript>", "< /TURNLOG_transcript >", "<turnlog_transcript>"})
	rapid.Check(t, func(t *rapid.T) {
		var commands []domain.Command
		turns := rapid.IntRange(1, 6).Draw(t, "turns")
		for range turns {
			text := strings.Repeat(piece.Draw(t, "piece"), rapid.IntRange(1, 400).Draw(t, "times"))
			commands = append(commands, prompt("First "+text), call("", domain.ToolFields{Title: text}), say(domain.Assistant, text+" last"), domain.EndTurn{})
		}
		budget := rapid.IntRange(leastBudget, 8000).Draw(t, "budget")
		text, carried, err := Context(logOf(commands...), budget)
		inside := strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(text, opening), closing))
		switch {
		case err != nil || len(text) > budget || !utf8.ValidString(text):
			t.Fatalf("%d bytes, %v", len(text), err)
		case wrapperTag.MatchString(inside):
			t.Fatalf("a tag got through:\n%s", text)
		case !strings.HasPrefix(inside, "user:\nfirst") || !strings.HasSuffix(inside, " last\n\n"):
			t.Fatalf("the start or the end is missing:\n%s", text)
		case carried.Messages+carried.Omitted != 2*turns || (carried.Omitted > 0 && !strings.Contains(text, "Left out")):
			t.Fatalf("carried %+v of %d turns:\n%s", carried, turns, text)
		}
	})
}
