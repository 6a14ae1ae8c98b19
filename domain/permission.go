package domain

import (
	"cmp"
	"slices"
)

// OptionOfKind returns the first option of this kind, or nil.
func (r *PermissionRequest) OptionOfKind(kind string) *PermissionOption {
	return r.option(func(o PermissionOption) bool { return o.Kind == kind })
}

// Refusal is the answer when nobody is there to ask: the agent's reject_once
// option, or none.
func (r *PermissionRequest) Refusal() Outcome {
	if option := r.OptionOfKind(RejectOnce); option != nil {
		return Selected(option.OptionID)
	}
	return NoAnswer
}

func (r *PermissionRequest) option(matches func(PermissionOption) bool) *PermissionOption {
	if i := slices.IndexFunc(r.Options, matches); i >= 0 {
		return &r.Options[i]
	}
	return nil
}

// outcome closes the request with an option, or with nil, as cancelled.
func (r *PermissionRequest) outcome(option *PermissionOption, by Decider, reason string) PermissionOutcome {
	outcome := PermissionOutcome{RequestID: r.RequestID, ToolCallID: r.ToolCall.ToolCallID, Outcome: NoAnswer, By: by, Reason: reason}
	if option != nil {
		outcome.Outcome = Selected(option.OptionID)
		outcome.Option = &PermissionOption{OptionID: option.OptionID, Name: option.Name, Kind: option.Kind}
	}
	return outcome
}

func (c AskedCall) fields() ToolFields {
	return ToolFields{Title: c.Title, Name: c.Name, Kind: c.Kind, Content: c.Content, Locations: c.Locations, Raw: RawIO{Input: c.RawInput}}
}

func (c AskedCall) withFields(f ToolFields) AskedCall {
	c.Title, c.Name, c.Kind, c.Content, c.Locations, c.RawInput = f.Title, f.Name, f.Kind, f.Content, f.Locations, f.Raw.Input
	return c
}

// AskPermission logs a permission request, whose toolCallId is the agent's,
// and answers it at once if a rule applies.
type AskPermission struct {
	Request PermissionRequest
	Rules   Rules
}

func (c AskPermission) decide(s *Session) (events []Event, err error) {
	request := c.Request
	own := request.ToolCall.fields()
	id, known := s.Calls.find(request.ToolCall.ToolCallID)
	if isAnotherCall(known, own) {
		first := ToolCall{ID: request.ToolCall.ToolCallID, ToolFields: own, Asked: true}
		first.Status = Pending
		first = s.Calls.begin(first, s.Seq+1)
		events = append(events, first)
		id, known = first.ID, &call{}
	}
	request.ToolCall = request.ToolCall.withFields(own.over(known.Fields))
	request.ToolCall.ToolCallID = id

	// A call's second question is about something else than its first, so
	// what it only inherits from the call must not match or make a rule.
	subject, named := SubjectOf(request.ToolCall.fields())
	own.Kind = request.ToolCall.Kind
	ownSubject, _ := SubjectOf(own)
	request.Rememberable = named && (!known.Questioned || subject.equal(ownSubject))
	events = append(events, request)

	if request.Rememberable && (s.Turn == nil || !s.Turn.Cancelled) {
		if rule, found := c.Rules.Match(s.Binding.ProfileID, s.Cwd, subject); found {
			if option := request.OptionOfKind(rule.Decision + "_once"); option != nil {
				return append(events, request.outcome(option, ByRule, rule.Tool)), nil
			}
		}
	}
	return append(events, s.afterAsking(Question{RequestID: request.RequestID, Permission: &request})...), nil
}

// isAnotherCall reports whether a request with these fields is about a new
// call. Some agents use one id for all their requests.
func isAnotherCall(known *call, own ToolFields) bool {
	if known == nil {
		return true
	}
	status := known.Fields.Status
	differs := own.without(known.Fields).describes()
	return (status.Finished() && status != Unfinished) || ((known.OnlyAsked || status == Unfinished) && differs)
}

// AnswerPermission closes a permission request. It gives no events when that
// is closed already, and refuses an option that was not offered.
type AnswerPermission struct {
	RequestID string
	Outcome   Outcome
	By        Decider
	// Remember makes a rule from a once-only answer.
	Remember bool
	At       Time
}

func (c AnswerPermission) decide(s *Session) ([]Event, error) {
	q, open := s.Question(c.RequestID)
	if !open || q.Permission == nil {
		return nil, nil
	}
	request := q.Permission
	var option *PermissionOption
	if c.Outcome.Outcome != NoAnswer.Outcome {
		option = request.option(func(o PermissionOption) bool { return Selected(o.OptionID) == c.Outcome })
		if option == nil {
			return nil, Errorf(InvalidParams, "the agent did not offer the option %q; select one of the request's options, or cancel", c.Outcome.OptionID)
		}
	}
	events := []Event{request.outcome(option, c.By, "")}
	if option != nil {
		if rule, made := c.rule(s, request, option.Kind); made {
			events = append(events, PermissionRule{Rule: rule})
		}
	}
	return append(events, s.afterAnswering(q)...), nil
}

func (c AnswerPermission) rule(s *Session, request *PermissionRequest, kind string) (Rule, bool) {
	rule := Rule{
		SessionID: s.ID, ProfileID: s.Binding.ProfileID, Cwd: s.Cwd, CreatedAt: c.At,
		Decision:          map[string]string{AllowOnce: "allow", AllowAlways: "allow", RejectOnce: "reject", RejectAlways: "reject"}[kind],
		RememberedByAgent: kind == AllowAlways || kind == RejectAlways,
	}
	if request.Rememberable {
		rule.Subject, _ = SubjectOf(request.ToolCall.fields())
		rule.Tool = rule.name()
	} else {
		rule.Kind = cmp.Or(request.ToolCall.Kind, "other")
		rule.Tool = cmp.Or(request.ToolCall.Title, request.ToolCall.Name, rule.Kind) + " (remembered by the agent)"
	}
	return rule, rule.RememberedByAgent || (c.Remember && request.Rememberable && rule.Decision != "")
}
