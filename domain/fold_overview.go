package domain

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"
)

// Overview is the part of a session's read models that does not grow with its
// history. Its JSON form is what is stored.
type Overview struct {
	Summary Summary
	// The candidates for Summary.Name, strongest first.
	GivenName, Title, FirstLine string `json:",omitzero"`
	Prompted                    bool   `json:",omitzero"`
	// TurnBegan is the seq that opened the turn, or 0 between turns.
	// TurnEnded is the seq that closed the last one.
	TurnBegan, TurnEnded int64 `json:",omitzero"`
	// Active maps each active tool call to the seq at which it began.
	Active       map[string]int64     `json:",omitempty"`
	Capabilities *Capabilities        `json:",omitzero"`
	Permissions  []PendingPermission  `json:",omitempty"`
	Elicitations []PendingElicitation `json:",omitempty"`
	Queue        []QueuedPrompt       `json:",omitempty"`
	Plan         *Plan                `json:",omitzero"`
	Usage        *Usage               `json:",omitzero"`
	Commands     []jsontext.Value     `json:",omitempty"`
	Config       []ConfigOption       `json:",omitempty"`
}

const (
	statusActive = "active"
	statusClosed = "closed"
)

// NewOverview returns the overview of a session before its first event.
func NewOverview(sessionID string) *Overview {
	return &Overview{Summary: Summary{ID: sessionID, Type: "general", Status: statusActive, State: Idle}}
}

// Snapshot returns the overview with a page of items, given oldest first. The
// caller adds the page's notes and HasMore.
func (o *Overview) Snapshot(items []*Item) Snapshot {
	s := Snapshot{
		Seq: o.Summary.Seq, At: o.Summary.UpdatedAt, Session: o.Summary, Capabilities: o.Capabilities,
		Turn:               TurnView{State: o.Summary.State, StopReason: o.Summary.StopReason},
		ActiveToolCalls:    slices.SortedFunc(maps.Keys(o.Active), func(a, b string) int { return cmp.Compare(o.Active[a], o.Active[b]) }),
		PendingPermissions: o.Permissions, PendingElicitations: o.Elicitations, Queue: o.Queue,
		Plan: o.Plan, Usage: o.Usage, Commands: o.Commands, ConfigOptions: o.Config,
	}
	for _, item := range items {
		if item.Message != nil {
			s.Messages = append(s.Messages, *item.Message)
		} else {
			s.ToolCalls = append(s.ToolCalls, *item.Call)
		}
	}
	return s
}

// apply folds an event that its item, if it has one, has folded already.
func (o *Overview) apply(r Record, event Event, item *Item) {
	s := &o.Summary
	s.Seq, s.UpdatedAt = r.Seq, r.At
	if r.Seq == 1 {
		s.CreatedAt = r.At
	}
	switch e := event.(type) {
	case Message:
		o.applyMessage(e, item.Seq() == r.Seq)
	case ToolCall:
		o.applyCall(item.Call)
	case State:
		o.applyState(e)
	case Plan:
		if e.Extensions = nil; !e.Removed {
			o.Plan = &e
		} else if o.Plan != nil && o.Plan.PlanID == e.PlanID {
			o.Plan = nil
		}
	case Usage:
		e.Extensions = nil
		if e.Cost == nil && o.Usage != nil {
			// The cost is the session's so far, and some agents give it only as a turn ends.
			e.Cost = o.Usage.Cost
		}
		o.Usage = &e
	case Commands:
		o.Commands = e.Commands
	case Config:
		o.applyConfig(e)
	case QueuedPrompt:
		o.applyQueued(e)
	case PermissionRequest:
		o.Permissions = append(o.Permissions, PendingPermission{r.Seq, e})
	case PermissionOutcome:
		o.Permissions = slices.DeleteFunc(o.Permissions, func(p PendingPermission) bool { return p.RequestID == e.RequestID })
	case ElicitationRequest:
		o.Elicitations = append(o.Elicitations, PendingElicitation{r.Seq, e})
	case ElicitationOutcome:
		o.Elicitations = slices.DeleteFunc(o.Elicitations, func(p PendingElicitation) bool { return p.RequestID == e.RequestID })
	case SessionInfo:
		if e.Title != nil {
			o.Title = *e.Title
		}
	case SessionRenamed:
		o.GivenName = e.Name
	case SessionCreated:
		o.GivenName, s.Model, s.ImportedFrom = e.Name, e.Model, e.ImportedFrom
		s.Type = cmp.Or(e.SessionType, s.Type)
	case SessionForked:
		s.ForkedFrom = e.ForkedFrom
	case SessionClosed:
		s.Status = statusClosed
	}
	if binding, ok := BindingOf(event); ok {
		o.bind(binding)
	}
	s.Name = cmp.Or(o.GivenName, o.Title, o.FirstLine)
	s.Questions = len(o.Permissions) + len(o.Elicitations)
}

func (o *Overview) applyMessage(e Message, first bool) {
	if first && (e.Role == User || e.Role == Assistant) {
		o.Summary.MessageCount++
	}
	if e.Role != User {
		return
	}
	if !o.Prompted {
		o.Prompted, o.FirstLine = true, firstLine(e.Content)
	}
	if e.QueueID != "" {
		o.applyQueued(QueuedPrompt{QueueID: e.QueueID, Status: Withdrawn})
	}
}

func firstLine(prompt []Block) string {
	const mostCharacters = 80
	for _, block := range prompt {
		line, _, _ := strings.Cut(strings.TrimSpace(block.Text), "\n")
		if characters := []rune(Clip(line, 4*mostCharacters)); block.IsText() && len(characters) > 0 {
			return strings.TrimSpace(string(characters[:min(len(characters), mostCharacters)]))
		}
	}
	return ""
}

func (o *Overview) applyCall(call *ToolCallView) {
	if o.TurnBegan == 0 || call.Seq < o.TurnBegan || call.Status.Finished() {
		delete(o.Active, call.ToolCallID)
		return
	}
	if o.Active == nil {
		o.Active = map[string]int64{}
	}
	o.Active[call.ToolCallID] = call.Seq
}

func (o *Overview) applyState(e State) {
	s := &o.Summary
	s.State, s.StopReason = e.State, e.StopReason
	if e.State == Idle {
		o.TurnBegan, o.TurnEnded, o.Active = 0, s.Seq, nil
	} else if o.TurnBegan == 0 {
		o.TurnBegan, s.Status = s.Seq, statusActive
	}
}

func (o *Overview) applyConfig(e Config) {
	o.Config = e.Options
	for _, option := range e.Options {
		if model, ok := option.CurrentValue.(string); ok && option.Category == "model" {
			o.Summary.Model = model
			return
		}
	}
}

func (o *Overview) applyQueued(e QueuedPrompt) {
	i := slices.IndexFunc(o.Queue, func(q QueuedPrompt) bool { return q.QueueID == e.QueueID })
	switch {
	case i < 0 && e.Status != Withdrawn:
		o.Queue = append(o.Queue, e)
	case i < 0:
	case e.Status == Withdrawn:
		o.Queue = slices.Delete(o.Queue, i, i+1)
	default:
		o.Queue[i].Status = e.Status
	}
}

func (o *Overview) bind(b Binding) {
	s := &o.Summary
	s.Status, s.Cwd = statusActive, cmp.Or(b.Cwd, s.Cwd)
	s.ProfileID, s.AgentID = cmp.Or(b.ProfileID, s.ProfileID), cmp.Or(b.AgentID, s.AgentID)
	if b.Capabilities == nil {
		return
	}
	var agent struct {
		LoadSession bool `json:"loadSession"`
	}
	// Capabilities that do not parse promise nothing.
	_ = json.Unmarshal(b.Capabilities.AgentCapabilities, &agent, Lenient)
	o.Capabilities, s.ReplaySupported = b.Capabilities, agent.LoadSession
}
