package domain

import "encoding/json/jsontext"

// TurnState is whether a session's agent is at work.
type TurnState string

// The states of a turn.
const (
	Running        TurnState = "running"
	RequiresAction TurnState = "requires_action"
	Idle           TurnState = "idle"
)

// The stop reasons that turnlog itself gives or acts on. Agents have more.
const (
	StopEndTurn   = "end_turn"
	StopCancelled = "cancelled"
	StopError     = "error"
	StopTimeout   = "timeout"
)

// State changes the turn's state. The fields after State are set when it is Idle.
type State struct {
	State      TurnState `json:"state"`
	StopReason string    `json:"stopReason,omitzero"`
	// AgentStopReason is what the agent said, where a cancel overrode it.
	AgentStopReason string `json:"agentStopReason,omitzero"`
	// Empty marks a turn that ended well although the agent said and did nothing.
	Empty bool           `json:"empty,omitzero"`
	Usage jsontext.Value `json:"usage,omitzero"`
}

// CancelRequested records that the user asked to stop the turn.
type CancelRequested struct{}

// Failure is the `error` event.
type Failure struct {
	Error *Error `json:"error"`
}

// QueueStatus is where a queued prompt stands.
type QueueStatus string

// A Waiting prompt goes when the turn ends. A Held one waits for the user.
const (
	Waiting   QueueStatus = "waiting"
	Held      QueueStatus = "held"
	Withdrawn QueueStatus = "withdrawn"
)

// QueuedPrompt adds a prompt to the queue, or changes its status.
type QueuedPrompt struct {
	QueueID string      `json:"queueId"`
	Status  QueueStatus `json:"status"`
	Prompt  []Block     `json:"prompt,omitzero"`
	Key     string      `json:"key,omitzero"`
}

// Decider says who closed a question.
type Decider string

// The deciders.
const (
	ByUser    Decider = "user"
	ByRule    Decider = "rule"
	ByTimeout Decider = "timeout"
	ByHost    Decider = "host"
)

// The kinds of permission option.
const (
	AllowOnce    = "allow_once"
	AllowAlways  = "allow_always"
	RejectOnce   = "reject_once"
	RejectAlways = "reject_always"
)

// PermissionOption is an answer that the agent offers.
type PermissionOption struct {
	OptionID string         `json:"optionId"`
	Name     string         `json:"name"`
	Kind     string         `json:"kind"`
	Rest     jsontext.Value `json:",embed"`
}

// AskedCall is the call that a permission request is about, in ACP's shape.
type AskedCall struct {
	ToolCallID string         `json:"toolCallId"`
	Title      string         `json:"title,omitzero"`
	Name       string         `json:"name,omitzero"`
	Kind       string         `json:"kind,omitzero"`
	Status     Status         `json:"status,omitzero"`
	Content    []ToolContent  `json:"content,omitzero"`
	Locations  jsontext.Value `json:"locations,omitzero"`
	RawInput   jsontext.Value `json:"rawInput,omitzero"`
	Rest       jsontext.Value `json:",embed"`
}

// PermissionRequest opens a question: may this call go ahead?
type PermissionRequest struct {
	RequestID string             `json:"requestId"`
	ToolCall  AskedCall          `json:"toolCall"`
	Options   []PermissionOption `json:"options"`
	// Rememberable says that the answer can become a rule.
	Rememberable bool           `json:"rememberable,omitzero"`
	Extensions   jsontext.Value `json:"extensions,omitzero"`
}

// Outcome is the answer to a permission request, in ACP's shape.
type Outcome struct {
	Outcome  string `json:"outcome"`
	OptionID string `json:"optionId,omitzero"`
}

// NoAnswer is the outcome that picks no option.
var NoAnswer = Outcome{Outcome: "cancelled"}

// Selected is the outcome that picks an option.
func Selected(optionID string) Outcome { return Outcome{Outcome: "selected", OptionID: optionID} }

// PermissionOutcome closes a permission request.
type PermissionOutcome struct {
	RequestID  string            `json:"requestId"`
	ToolCallID string            `json:"toolCallId"`
	Outcome    Outcome           `json:"outcome"`
	Option     *PermissionOption `json:"option,omitzero"`
	By         Decider           `json:"by"`
	Reason     string            `json:"reason,omitzero"`
}

// PermissionRule makes a rule, or revokes it.
type PermissionRule struct {
	Rule    Rule `json:"rule"`
	Revoked bool `json:"revoked,omitzero"`
}

// ElicitationRequest opens a question that asks for input.
type ElicitationRequest struct {
	RequestID       string         `json:"requestId"`
	Message         string         `json:"message"`
	Mode            string         `json:"mode"`
	RequestedSchema jsontext.Value `json:"requestedSchema,omitzero"`
	URL             string         `json:"url,omitzero"`
	ElicitationID   string         `json:"elicitationId,omitzero"`
	ToolCallID      string         `json:"toolCallId,omitzero"`
	Extensions      jsontext.Value `json:"extensions,omitzero"`
}

// The actions that answer an elicitation.
const (
	Accept  = "accept"
	Decline = "decline"
	Dismiss = "cancel"
)

// ElicitationOutcome closes an elicitation.
type ElicitationOutcome struct {
	RequestID string         `json:"requestId"`
	Action    string         `json:"action"`
	Content   jsontext.Value `json:"content,omitzero"`
	By        Decider        `json:"by"`
	Reason    string         `json:"reason,omitzero"`
}

// ElicitationCompleted says that the visit to an elicitation's URL is done.
type ElicitationCompleted struct {
	ElicitationID string `json:"elicitationId"`
}

func (State) EventType() string                { return "state" }
func (CancelRequested) EventType() string      { return "cancel_requested" }
func (Failure) EventType() string              { return "error" }
func (QueuedPrompt) EventType() string         { return "queued_prompt" }
func (PermissionRequest) EventType() string    { return "permission_request" }
func (PermissionOutcome) EventType() string    { return "permission_outcome" }
func (PermissionRule) EventType() string       { return "permission_rule" }
func (ElicitationRequest) EventType() string   { return "elicitation_request" }
func (ElicitationOutcome) EventType() string   { return "elicitation_outcome" }
func (ElicitationCompleted) EventType() string { return "elicitation_completed" }
