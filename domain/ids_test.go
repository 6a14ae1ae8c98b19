package domain_test

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"testing"

	. "turnlog/domain"
)

func TestMessagesWithoutIDs(t *testing.T) {
	given(t, prompt).
		when(chunk(Assistant, "", "")).then().
		when(chunk(Thought, "", "a")).then(said(Thought, "msg@4", "a")).
		when(chunk(Assistant, "", "b")).then(said(Assistant, "msg@5", "b")).
		when(running).
		when(chunk(Assistant, "", "c")).then(said(Assistant, "msg@7", "c")).
		when(update("t1", ToolFields{Status: Completed})).
		when(chunk(Assistant, "", "d")).then(said(Assistant, "msg@7", "d")).
		when(EndTurn{}).
		when(chunk(Assistant, "", "e")).then(said(Assistant, "msg@11", "e"))
}

func TestAReusedMessageIDGetsANewOne(t *testing.T) {
	renamed := func(id, text string) Message {
		m := said(Assistant, id, text)
		m.SourceID = "m"
		return m
	}
	given(t, prompt).
		when(chunk(Thought, "m", "a")).then(said(Thought, "m", "a")).
		when(chunk(Assistant, "m", "b")).then(renamed("m@5", "b")).
		when(chunk(Thought, "m", "c")).then(said(Thought, "m", "c")).
		when(EndTurn{}).
		when(chunk(Assistant, "m", "late")).then(said(Assistant, "m@5", "late")).
		when(prompt).
		when(chunk(Assistant, "m", "d")).then(renamed("m@11", "d"))
}

func TestAMintedIDAvoidsTheAgentsOwn(t *testing.T) {
	given(t, prompt, chunk(Thought, "msg@5", "a")).when(chunk(Assistant, "", "b")).then(said(Assistant, "msg@5'", "b"))
}

func TestAReusedCallIDMergesWhileOpenAndThenStartsAnew(t *testing.T) {
	again := call("t1@7", ToolFields{Title: "second"})
	again.SourceID = "t1"
	given(t, prompt, announce("t1", ToolFields{Title: "first"})).
		when(announce("t1", ToolFields{Title: "first", Kind: "read"})).then(call("t1", ToolFields{Kind: "read"})).
		when(update("t1", ToolFields{Status: Completed})).
		when(announce("t1", ToolFields{Title: "second"})).then(again).
		when(update("t1", ToolFields{Status: Failed})).then(call("t1@7", ToolFields{Status: Failed}))
}

func TestAnUpdateWithoutStatusReopensNothing(t *testing.T) {
	given(t, prompt, running, update("t1", ToolFields{Status: Completed})).
		when(update("t1", ToolFields{Content: output("late")})).then(call("t1", ToolFields{Content: output("late")})).
		when(EndTurn{}).then(State{State: Idle, StopReason: "end_turn"})
}

func TestOnlyADescribedCallIsCreated(t *testing.T) {
	bare := update("beat", ToolFields{Status: InProgress})
	bare.Update = jsontext.Value(`{"toolCallId":"beat"}`)
	given(t, prompt).
		when(bare).then(Unknown{SessionUpdate: "tool_call_update", Data: bare.Update, Stray: true}).
		when(update("t2", ToolFields{Title: "ls"})).then(call("t2", ToolFields{Title: "ls"}))
}

func TestOutputThatGrowsIsAppended(t *testing.T) {
	diff := ToolContent{Type: "diff", Rest: jsontext.Value(`{"path":"a"}`)}
	appended := func(content ...ToolContent) ToolCall { return ToolCall{ID: "t1", Mode: Append, Content: content} }
	twoTexts := []ToolContent{TextOutput("other"), TextOutput("more")}
	given(t, prompt, running, update("t1", ToolFields{Content: output("one ")})).
		when(update("t1", ToolFields{Content: output("one two")})).then(appended(TextOutput("two"))).
		when(update("t1", ToolFields{Content: output("one two")})).then().
		when(update("t1", ToolFields{Content: append(output("one two!"), diff)})).then(appended(TextOutput("!"), diff)).
		when(update("t1", ToolFields{Content: output("other")})).then(call("t1", ToolFields{Content: output("other")})).
		when(update("t1", ToolFields{Content: twoTexts})).then(call("t1", ToolFields{Content: twoTexts})).
		when(update("t1", ToolFields{Content: []ToolContent{}})).then(call("t1", ToolFields{Content: []ToolContent{}}))
}

func TestResentOutputGrowsTheLogLinearly(t *testing.T) {
	for name, shape := range map[string]func(lines string) ToolFields{
		"plain":  func(lines string) ToolFields { return ToolFields{Content: output(lines)} },
		"fenced": func(lines string) ToolFields { return ToolFields{Content: output("```\n" + lines + "```")} },
		"raw":    func(lines string) ToolFields { return ToolFields{Raw: RawIO{Output: command(lines)}} },
	} {
		t.Run(name, func(t *testing.T) {
			s := given(t, prompt, running)
			var thinner Thinner
			var lines strings.Builder
			for n := range 1000 {
				fmt.Fprintf(&lines, "line %d of the output, which is about sixty bytes in length\n", n)
				s.when(thinner.Pass(s.session, update("t1", shape(lines.String()))))
			}
			s.when(thinner.Pass(s.session, update("t1", ToolFields{Status: Completed})))
			size, folded := 0, ToolFields{}
			for _, record := range s.batch.Records {
				size += len(record.Event)
				if event, _ := record.Decode(); record.Type == "tool_call" {
					folded.Merge(event.(ToolCall))
				}
			}
			if size > 5*lines.Len() {
				t.Errorf("%d bytes of output took %d in the log", lines.Len(), size)
			}
			if want := shape(lines.String()); fmt.Sprint(folded.Content, folded.Raw) != fmt.Sprint(want.Content, want.Raw) || thinner.Holding() {
				t.Error("the log lacks the last version")
			}
		})
	}
}
