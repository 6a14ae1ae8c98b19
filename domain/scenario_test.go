package domain_test

import (
	"encoding/json/jsontext"
	"testing"

	"github.com/google/go-cmp/cmp"

	. "turnlog/domain"
)

// scenario is a session that commands are applied to, with its log so far.
type scenario struct {
	t       *testing.T
	session *Session
	batch   Batch
	events  []Event
	err     error
}

var created = Report{Event: SessionCreated{Binding: Binding{ProfileID: "p", Cwd: "/w"}}}

// prompt opens a turn; in a fresh session its events are seqs 2 and 3.
var prompt = StartTurn{Prompt: []Block{Text("hi")}}

func given(t *testing.T, commands ...Command) *scenario {
	t.Helper()
	s := &scenario{t: t, session: NewSession("s")}
	for _, command := range append([]Command{created}, commands...) {
		if s.when(command).err != nil {
			t.Fatalf("given %+v: %v", command, s.err)
		}
	}
	return s
}

func (s *scenario) when(command Command) *scenario {
	s.events, s.err = s.session.Apply(command, 1, &s.batch)
	return s
}

func (s *scenario) then(want ...Event) *scenario {
	s.t.Helper()
	if s.err != nil {
		s.t.Fatalf("refused: %v", s.err)
	}
	if diff := cmp.Diff(want, s.events); diff != "" {
		s.t.Fatalf("events (-want +got):\n%s", diff)
	}
	return s
}

func (s *scenario) thenRefused(code Code) *scenario {
	s.t.Helper()
	if CodeOf(s.err) != code {
		s.t.Fatalf("got %v and the events %+v, want the code %s", s.err, s.events, code)
	}
	return s
}

func chunk(role Role, id, text string) Command {
	return ReportChunk{Chunk: Message{Role: role, MessageID: id, Content: []Block{Text(text)}}}
}

func said(role Role, id, text string) Message {
	return Message{Role: role, MessageID: id, Content: []Block{Text(text)}, Mode: Append}
}

func announce(id string, fields ToolFields) ReportCall {
	return ReportCall{Announced: true, Call: ToolCall{ID: id, ToolFields: fields}}
}

func update(id string, fields ToolFields) ReportCall {
	return ReportCall{Call: ToolCall{ID: id, ToolFields: fields}}
}

func call(id string, fields ToolFields) ToolCall {
	return ToolCall{ID: id, Mode: Replace, ToolFields: fields}
}

func output(text string) []ToolContent { return []ToolContent{TextOutput(text)} }

func command(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return jsontext.Value(`{"command":` + string(quoted) + `}`)
}

var options = []PermissionOption{
	{OptionID: "x", Name: "Always", Kind: AllowAlways},
	{OptionID: "y", Name: "Once", Kind: AllowOnce},
	{OptionID: "z", Name: "No", Kind: RejectOnce},
}

func ask(requestID string, asked AskedCall, rules ...Rule) AskPermission {
	return AskPermission{Request: PermissionRequest{RequestID: requestID, ToolCall: asked, Options: options}, Rules: rules}
}

func askToRun(requestID, toolCallID, text string, rules ...Rule) AskPermission {
	return ask(requestID, AskedCall{ToolCallID: toolCallID, Kind: "execute", RawInput: command(text)}, rules...)
}

func dismissed(requestID, toolCallID, reason string) PermissionOutcome {
	return PermissionOutcome{RequestID: requestID, ToolCallID: toolCallID, Outcome: NoAnswer, By: ByHost, Reason: reason}
}
