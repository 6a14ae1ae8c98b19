package domain

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
)

// MaxQuestions is how many questions a session can have open.
const MaxQuestions = 256

// Question is an open permission request or elicitation; one of the two is set.
type Question struct {
	RequestID   string
	Seq         int64
	InTurn      bool
	Permission  *PermissionRequest
	Elicitation *ElicitationRequest
}

// Question returns the open question with this id.
func (s *Session) Question(requestID string) (Question, bool) {
	if i := slices.IndexFunc(s.Questions, func(q Question) bool { return q.RequestID == requestID }); i >= 0 {
		return s.Questions[i], true
	}
	return Question{}, false
}

func (s *Session) openQuestion(q Question) {
	q.Seq, q.InTurn = s.Seq, s.Turn != nil
	s.Questions = append(s.Questions, q)
	if q.Permission != nil {
		if c := s.Calls.ByID[q.Permission.ToolCall.ToolCallID]; c != nil {
			c.Questioned = true
		}
	}
}

func (s *Session) closeQuestion(requestID string) {
	s.Questions = slices.DeleteFunc(s.Questions, func(q Question) bool { return q.RequestID == requestID })
}

// unanswered closes the question with no answer.
func (q Question) unanswered(by Decider, reason string) Event {
	if q.Permission != nil {
		return q.Permission.outcome(nil, by, reason)
	}
	return ElicitationOutcome{RequestID: q.RequestID, Action: Dismiss, By: by, Reason: reason}
}

// closeQuestions closes the open turn's questions, and with all, the others too.
func (s *Session) closeQuestions(reason string, all bool) (events []Event) {
	for _, q := range s.Questions {
		if all || q.InTurn {
			events = append(events, q.unanswered(ByHost, reason))
		}
	}
	return events
}

// afterAsking returns what follows a new question that no rule answers.
func (s *Session) afterAsking(q Question) []Event {
	switch {
	case s.Turn != nil && s.Turn.Cancelled:
		return []Event{q.unanswered(ByHost, "the turn was cancelled")}
	case len(s.Questions) >= MaxQuestions:
		return []Event{q.unanswered(ByHost, "too many questions are open")}
	case s.Turn != nil && s.Turn.State != RequiresAction:
		return []Event{State{State: RequiresAction}}
	}
	return nil
}

// afterAnswering returns `running` when q was the last question of its turn.
func (s *Session) afterAnswering(q Question) []Event {
	others := slices.ContainsFunc(s.Questions, func(other Question) bool { return other.InTurn && other.RequestID != q.RequestID })
	if s.Turn == nil || s.Turn.State != RequiresAction || others {
		return nil
	}
	return []Event{State{State: Running}}
}

// WithdrawQuestion closes a question that the agent no longer needs answered.
type WithdrawQuestion struct{ RequestID string }

func (c WithdrawQuestion) decide(s *Session) ([]Event, error) {
	q, open := s.Question(c.RequestID)
	if !open {
		return nil, nil
	}
	return append([]Event{q.unanswered(ByHost, "the agent withdrew the question")}, s.afterAnswering(q)...), nil
}

// AskInput logs an elicitation. Its ToolCallID is the agent's.
type AskInput struct{ Request ElicitationRequest }

func (c AskInput) decide(s *Session) ([]Event, error) {
	request := c.Request
	request.ToolCallID, _ = s.Calls.find(request.ToolCallID)
	return append([]Event{request}, s.afterAsking(Question{RequestID: request.RequestID, Elicitation: &request})...), nil
}

// AnswerInput closes an elicitation. It gives no events when that is closed already.
type AnswerInput struct {
	RequestID string
	Action    string
	Content   jsontext.Value
}

func (c AnswerInput) decide(s *Session) ([]Event, error) {
	q, open := s.Question(c.RequestID)
	if !open || q.Elicitation == nil {
		return nil, nil
	}
	outcome := ElicitationOutcome{RequestID: c.RequestID, Action: c.Action, By: ByUser}
	switch c.Action {
	case Accept:
		if err := checkForm(q.Elicitation.RequestedSchema, c.Content); err != nil {
			return nil, err
		}
		if c.Content.Kind() == '{' {
			outcome.Content = c.Content
		}
	case Decline, Dismiss:
	default:
		return nil, Errorf(InvalidParams, "%q is no answer to an elicitation; use accept, decline or cancel", c.Action)
	}
	return append([]Event{outcome}, s.afterAnswering(q)...), nil
}

// checkForm checks that content is a flat object, as ACP requires, with the
// schema's required fields and types. The agent checks the finer constraints.
func checkForm(schema, content jsontext.Value) error {
	var form struct {
		Required   []string `json:"required"`
		Properties map[string]struct {
			Type any `json:"type"`
		} `json:"properties"`
	}
	// A schema that does not parse constrains nothing.
	_ = json.Unmarshal(schema, &form, Lenient)
	var fields map[string]any
	if len(content) > 0 && json.Unmarshal(content, &fields, Lenient) != nil {
		return Errorf(InvalidParams, "an elicitation's `content` must be an object of the form's fields")
	}
	for _, name := range form.Required {
		if _, given := fields[name]; !given {
			return Errorf(InvalidParams, "the form needs a value for %q", name)
		}
	}
	for name, value := range fields {
		got := formType(value)
		want, _ := form.Properties[name].Type.(string)
		known := slices.Contains([]string{"string", "boolean", "integer", "number", "array"}, want)
		if got == "" || (known && got != want && (got != "integer" || want != "number")) {
			return Errorf(InvalidParams, "the form's field %q needs a value of type %s", name, cmp.Or(want, "string, number, boolean or list of strings"))
		}
	}
	return nil
}

// formType names a value's JSON Schema type, or is empty for one that no form can hold.
func formType(value any) string {
	switch v := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if v == float64(int64(v)) {
			return "integer"
		}
		return "number"
	case []any:
		if !slices.ContainsFunc(v, func(item any) bool { return formType(item) != "string" }) {
			return "array"
		}
	}
	return ""
}
