package domain

import (
	"encoding/json/jsontext"
)

// Event is one fact in a session's log. Its Go type is named after its `type`
// on the wire; docs/protocol.md lists the fields. Events are values, and are
// not modified once decided.
type Event interface{ EventType() string }

// Role says whose words a message holds.
type Role string

// The roles. Only imports have System.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Thought   Role = "thought"
	System    Role = "system"
)

// Mode says how an event's content combines with what came before.
type Mode string

// The modes. Terminal output says "snapshot" where the others say Replace.
const (
	Append  Mode = "append"
	Replace Mode = "replace"
)

// Message is a prompt, or a piece of a message.
type Message struct {
	Role      Role    `json:"role"`
	MessageID string  `json:"messageId"`
	Content   []Block `json:"content"`
	Mode      Mode    `json:"mode"`
	// SourceID is the agent's own id, on the first event of a message that could not keep it.
	SourceID   string         `json:"sourceId,omitzero"`
	Key        string         `json:"key,omitzero"`
	QueueID    string         `json:"queueId,omitzero"`
	Extensions jsontext.Value `json:"extensions,omitzero"`
}

// Status is where a tool call stands. Unknown ones pass through and count as open.
type Status string

// The statuses. The last two are turnlog's own, for calls that a turn left open.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Completed  Status = "completed"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
	Unfinished Status = "unfinished"
)

// Finished reports whether a call with this status is over.
func (s Status) Finished() bool {
	return s == Completed || s == Failed || s == Cancelled || s == Unfinished
}

// ToolFields describes a tool call. In an event, a zero field is unchanged;
// an empty but non-nil Content clears the output.
type ToolFields struct {
	Title     string         `json:"title,omitzero"`
	Name      string         `json:"name,omitzero"`
	Kind      string         `json:"kind,omitzero"`
	Status    Status         `json:"status,omitzero"`
	Content   []ToolContent  `json:"content,omitzero"`
	Locations jsontext.Value `json:"locations,omitzero"`
	Raw       RawIO          `json:"raw,omitzero"`
}

// RawIO is a tool's input and output in the agent's own shape.
type RawIO struct {
	Input  jsontext.Value `json:"input,omitzero"`
	Output jsontext.Value `json:"output,omitzero"`
}

// ToolCall starts or changes a tool call.
type ToolCall struct {
	ID   string `json:"toolCallId"`
	Mode Mode   `json:"mode"`
	ToolFields
	// SourceID is the agent's own id, on the first event of a call that could not keep it.
	SourceID string `json:"sourceId,omitzero"`
	// Asked marks a first event that comes from a permission request, not from an update.
	Asked      bool           `json:"asked,omitzero"`
	Extensions jsontext.Value `json:"extensions,omitzero"`
}

// Terminal reports on a command that a tool call runs.
type Terminal struct {
	TerminalID string         `json:"terminalId"`
	ToolCallID string         `json:"toolCallId"`
	Command    string         `json:"command,omitzero"`
	Cwd        string         `json:"cwd,omitzero"`
	Output     TerminalOutput `json:"output,omitzero"`
	ExitStatus *ExitStatus    `json:"exitStatus,omitzero"`
}

// TerminalOutput adds to a terminal's output, or with the mode "snapshot" replaces it.
type TerminalOutput struct {
	Data string `json:"data"`
	Mode Mode   `json:"mode"`
}

// ExitStatus is how a command ended.
type ExitStatus struct {
	ExitCode *int   `json:"exitCode,omitzero"`
	Signal   string `json:"signal,omitzero"`
}

// Plan replaces or removes the agent's plan.
type Plan struct {
	PlanID     string         `json:"planId,omitzero"`
	Entries    []PlanEntry    `json:"entries"`
	Markdown   string         `json:"markdown,omitzero"`
	Path       string         `json:"path,omitzero"`
	Removed    bool           `json:"removed,omitzero"`
	Extensions jsontext.Value `json:"extensions,omitzero"`
}

// PlanEntry is one step of a plan.
type PlanEntry struct {
	Content  string         `json:"content"`
	Priority string         `json:"priority,omitzero"`
	Status   string         `json:"status,omitzero"`
	Rest     jsontext.Value `json:",embed"`
}

// Commands replaces the list of slash commands.
type Commands struct {
	Commands   []jsontext.Value `json:"commands"`
	Extensions jsontext.Value   `json:"extensions,omitzero"`
}

// Config replaces the session's options.
type Config struct {
	Options    []ConfigOption `json:"options"`
	Extensions jsontext.Value `json:"extensions,omitzero"`
}

// ConfigOption is an ACP config option. Its choices are in Rest, as `options`.
type ConfigOption struct {
	ID           string         `json:"id"`
	Name         string         `json:"name"`
	Category     string         `json:"category,omitzero"`
	Type         string         `json:"type"`
	CurrentValue any            `json:"currentValue"`
	Rest         jsontext.Value `json:",embed"`
}

// SessionInfo carries the agent's title for the session. An empty one clears it.
type SessionInfo struct {
	Title      *string        `json:"title,omitzero"`
	UpdatedAt  string         `json:"updatedAt,omitzero"`
	Extensions jsontext.Value `json:"extensions,omitzero"`
}

// Usage is how much of the context window is in use, in tokens, and the cost so far.
type Usage struct {
	Used       int64          `json:"used"`
	Size       int64          `json:"size"`
	Cost       jsontext.Value `json:"cost,omitzero"`
	Extensions jsontext.Value `json:"extensions,omitzero"`
}

// Notice is a remark by the agent or the host that is no part of the conversation.
type Notice struct {
	Severity    string `json:"severity"`
	Title       string `json:"title"`
	Description string `json:"description,omitzero"`
	// Restart names a profile whose restart would help.
	Restart    string         `json:"restart,omitzero"`
	Extensions jsontext.Value `json:"extensions,omitzero"`
}

// Compaction reports on the agent summarising its own context.
type Compaction struct {
	CompactionID string         `json:"compactionId"`
	Mode         Mode           `json:"mode"`
	Status       string         `json:"status,omitzero"`
	Summary      []Block        `json:"summary,omitzero"`
	Error        string         `json:"error,omitzero"`
	Extensions   jsontext.Value `json:"extensions,omitzero"`
}

// Subagent reports on a session that the agent started for itself.
type Subagent struct {
	SessionID             string         `json:"sessionId"`
	Title                 string         `json:"title,omitzero"`
	Description           string         `json:"description,omitzero"`
	State                 jsontext.Value `json:"state,omitzero"`
	Capabilities          jsontext.Value `json:"capabilities,omitzero"`
	Cwd                   string         `json:"cwd,omitzero"`
	AdditionalDirectories []string       `json:"additionalDirectories,omitzero"`
	Extensions            jsontext.Value `json:"extensions,omitzero"`
}

// SessionMessage is a message between the agent and a subagent.
type SessionMessage struct {
	MessageID          string         `json:"messageId"`
	Mode               Mode           `json:"mode"`
	Content            []Block        `json:"content,omitzero"`
	SenderSessionID    string         `json:"senderSessionId,omitzero"`
	RecipientSessionID string         `json:"recipientSessionId,omitzero"`
	SenderMessageID    string         `json:"senderMessageId,omitzero"`
	RecipientMessageID string         `json:"recipientMessageId,omitzero"`
	Extensions         jsontext.Value `json:"extensions,omitzero"`
}

// Unknown keeps, whole, an update that turnlog could not place.
type Unknown struct {
	SessionUpdate string         `json:"sessionUpdate,omitzero"`
	Data          jsontext.Value `json:"data"`
	// Stray marks a bare update to a call that was never announced.
	Stray bool `json:"stray,omitzero"`
}

// Foreign is a stored event of a type that this build does not know.
type Foreign struct {
	Type string
	JSON jsontext.Value
}

func (Message) EventType() string        { return "message" }
func (ToolCall) EventType() string       { return "tool_call" }
func (Terminal) EventType() string       { return "terminal" }
func (Plan) EventType() string           { return "plan" }
func (Commands) EventType() string       { return "commands" }
func (Config) EventType() string         { return "config" }
func (SessionInfo) EventType() string    { return "session_info" }
func (Usage) EventType() string          { return "usage" }
func (Notice) EventType() string         { return "notice" }
func (Compaction) EventType() string     { return "compaction" }
func (Subagent) EventType() string       { return "subagent" }
func (SessionMessage) EventType() string { return "session_message" }
func (Unknown) EventType() string        { return "unknown" }
func (f Foreign) EventType() string      { return f.Type }
