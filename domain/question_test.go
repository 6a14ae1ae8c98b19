package domain_test

import (
	"encoding/json/jsontext"
	"testing"

	. "turnlog/domain"
)

func answer(requestID, optionID string) AnswerPermission {
	return AnswerPermission{RequestID: requestID, Outcome: Selected(optionID), By: ByUser}
}

func chosen(requestID, toolCallID string, option int, by Decider) PermissionOutcome {
	return PermissionOutcome{RequestID: requestID, ToolCallID: toolCallID, Outcome: Selected(options[option].OptionID), Option: &options[option], By: by}
}

func TestARequestCreatesTheCallThatItDescribes(t *testing.T) {
	request := askToRun("r", "t9", "ls")
	logged := request.Request
	logged.Rememberable = true
	given(t, prompt).when(request).
		then(ToolCall{ID: "t9", Mode: Replace, Asked: true, Kind: "execute", Status: Pending, Raw: RawIO{Input: command("ls")}}, logged, State{State: RequiresAction})
}

func TestTheFirstValidAnswerWins(t *testing.T) {
	given(t, prompt, askToRun("r1", "a", "ls"), askToRun("r2", "b", "pwd")).
		when(answer("r1", "never offered")).thenRefused(InvalidParams).
		when(AnswerPermission{RequestID: "r1"}).thenRefused(InvalidParams).
		when(answer("r1", "z")).then(chosen("r1", "a", 2, ByUser)).
		when(answer("r1", "y")).then().
		when(answer("r2", "y")).then(chosen("r2", "b", 1, ByUser), State{State: Running})
}

func TestRequestsThatShareAToolIDStayApart(t *testing.T) {
	s := given(t, prompt, askToRun("r1", "shell", "ls"), askToRun("r2", "shell", "rm x"))
	first, second := s.session.Questions[0].Permission.ToolCall, s.session.Questions[1].Permission.ToolCall
	if first.ToolCallID == second.ToolCallID || string(second.RawInput) != string(command("rm x")) {
		t.Errorf("the calls: %+v and %+v", first, second)
	}
}

func TestACancelClosesQuestionsAndThoseThatFollow(t *testing.T) {
	s := given(t, prompt, running, ask("r1", AskedCall{ToolCallID: "t1"})).
		when(CancelTurn{}).then(CancelRequested{}, dismissed("r1", "t1", "the turn was cancelled"), State{State: Running})
	if s.when(askToRun("r2", "t1", "ls", ruleFor(t, askToRun("r", "t", "ls")))); s.events[len(s.events)-1] != Event(dismissed("r2", "t1", "the turn was cancelled")) {
		t.Errorf("after a cancel: %+v", s.events)
	}
}

// ruleFor returns the rule that "always" makes of a request.
func ruleFor(t *testing.T, request AskPermission) Rule {
	t.Helper()
	return given(t, prompt, request).when(answer(request.Request.RequestID, "x")).events[1].(PermissionRule).Rule
}

func TestARuleAllowsExactlyItsSubject(t *testing.T) {
	edit := func(paths string) AskPermission {
		return ask("r", AskedCall{ToolCallID: "t", Kind: "edit", Locations: jsontext.Value(paths)})
	}
	run := func(input string) AskPermission {
		return ask("r", AskedCall{ToolCallID: "t", Title: "git status", Kind: "execute", RawInput: jsontext.Value(input)})
	}
	status, editA := askToRun("r", "t", "git status"), edit(`[{"path":"/w/a"}]`)
	for name, c := range map[string]struct {
		granted, asked AskPermission
		change         func(*Rule)
		allowed        bool
	}{
		"the same command":    {granted: status, asked: run(`{"command":"git status","description":"other words"}`), allowed: true},
		"a longer command":    {granted: status, asked: run(`{"command":"git status; rm -rf ."}`)},
		"another folder":      {granted: status, asked: run(`{"command":"git status","cwd":"/etc"}`)},
		"only the title":      {granted: status, asked: run(`{}`)},
		"a title granted":     {granted: run(`{}`), asked: run(`{}`)},
		"words split apart":   {granted: run(`{"command":["rm","a b"]}`), asked: run(`{"command":["rm","a","b"]}`)},
		"the same words":      {granted: run(`{"command":["rm","a b"]}`), asked: run(`{"command":["rm","a b"]}`), allowed: true},
		"another profile":     {granted: status, asked: status, change: func(r *Rule) { r.ProfileID = "q" }},
		"another session cwd": {granted: status, asked: status, change: func(r *Rule) { r.Cwd = "/v" }},
		"the same file":       {granted: editA, asked: edit(`[{"path":"/w/a","line":3}]`), allowed: true},
		"one more file":       {granted: editA, asked: edit(`[{"path":"/w/a"},{"path":"/w/b"}]`)},
		"another kind":        {granted: editA, asked: editA, change: func(r *Rule) { r.Kind = "read" }},
	} {
		t.Run(name, func(t *testing.T) {
			rule := ruleFor(t, c.granted)
			if c.change != nil {
				c.change(&rule)
			}
			c.asked.Rules = Rules{rule}
			events := given(t, prompt).when(c.asked).events
			outcome, answered := events[len(events)-1].(PermissionOutcome)
			if answered != c.allowed || (answered && (outcome.By != ByRule || outcome.Option.Kind != AllowOnce)) {
				t.Errorf("got %+v", events[len(events)-1])
			}
		})
	}
}

func TestASecondBareQuestionInheritsNoRule(t *testing.T) {
	rule := ruleFor(t, askToRun("r", "t", "curl x"))
	s := given(t, prompt, announce("t", ToolFields{Kind: "execute", Raw: RawIO{Input: command("curl x")}}))
	if s.when(ask("r1", AskedCall{ToolCallID: "t"}, rule)); len(s.session.Questions) != 0 {
		t.Error("the rule did not answer the call's first question")
	}
	if s.when(ask("r2", AskedCall{ToolCallID: "t", Title: "Use the network?"}, rule)); len(s.session.Questions) != 1 {
		t.Error("the rule answered a question about something else")
	}
}

func TestOnlyAlwaysOrRememberMakesARule(t *testing.T) {
	s := given(t, prompt, askToRun("r", "t", "ls")).when(answer("r", "y")).then(chosen("r", "t", 1, ByUser), State{State: Running})
	remember := answer("r2", "z")
	remember.Remember = true
	made := s.when(askToRun("r2", "u", "rm x")).when(remember).events[1].(PermissionRule)
	if made.Rule.Decision != "reject" || made.Rule.RememberedByAgent || made.Rule.Tool != "execute: rm x" {
		t.Errorf("the rule: %+v", made.Rule)
	}
	if rules := (Rules{}).With(made).With(PermissionRule{Rule: made.Rule, Revoked: true}); len(rules) != 0 {
		t.Errorf("after revoking: %+v", rules)
	}
}

func TestAFormIsChecked(t *testing.T) {
	form := AskInput{Request: ElicitationRequest{RequestID: "r", Mode: "form", RequestedSchema: jsontext.Value(
		`{"required":["name"],"properties":{"name":{"type":"string"},"size":{"type":"number"},"count":{"type":"integer"}}}`)}}
	s := given(t, prompt, form)
	for _, content := range []string{`{}`, `[]`, `{"name":1}`, `{"name":"a","count":1.5}`, `{"name":"a","other":{}}`} {
		s.when(AnswerInput{RequestID: "r", Action: Accept, Content: jsontext.Value(content)}).thenRefused(InvalidParams)
	}
	good := jsontext.Value(`{"name":"a","size":2,"tags":["x"]}`)
	s.when(AnswerInput{RequestID: "r", Action: "maybe"}).thenRefused(InvalidParams).
		when(AnswerInput{RequestID: "r", Action: Accept, Content: good}).
		then(ElicitationOutcome{RequestID: "r", Action: Accept, Content: good, By: ByUser}, State{State: Running})
}
