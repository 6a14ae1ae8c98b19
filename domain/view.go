package domain

import "encoding/json/jsontext"

// The read models, as docs/protocol.md describes them.

// Summary is a session's line in a list.
type Summary struct {
	ID              string    `json:"id"`
	Name            string    `json:"name"`
	Type            string    `json:"type"`
	Status          string    `json:"status"`
	Model           string    `json:"model"`
	MessageCount    int       `json:"messageCount"`
	CreatedAt       Time      `json:"createdAt"`
	UpdatedAt       Time      `json:"updatedAt"`
	AgentID         string    `json:"agentId,omitzero"`
	ProfileID       string    `json:"profileId,omitzero"`
	Cwd             string    `json:"cwd,omitzero"`
	ReplaySupported bool      `json:"replaySupported,omitzero"`
	ImportedFrom    string    `json:"importedFrom,omitzero"`
	ForkedFrom      string    `json:"forkedFrom,omitzero"`
	State           TurnState `json:"state"`
	StopReason      string    `json:"stopReason,omitzero"`
	Questions       int       `json:"questions"`
	Seq             int64     `json:"seq"`
}

// ListQuery selects summaries, last updated first.
type ListQuery struct {
	Limit int `json:"limit,omitzero"`
	// Before is the id of the last session on the previous page.
	Before string `json:"before,omitzero"`
	// Cwd keeps the sessions of exactly this folder, and Prefix those whose id starts so.
	Cwd    string `json:"cwd,omitzero"`
	Prefix string `json:"prefix,omitzero"`
	// ProfileID keeps the sessions of one profile.
	ProfileID string `json:"profileId,omitzero"`
}

// Changes tells a watcher what happened to the list of sessions.
type Changes struct {
	Sessions []Summary `json:"sessions"`
	Deleted  []string  `json:"deleted"`
}

// SnapshotQuery selects a page of a session.
type SnapshotQuery struct {
	SessionID string `json:"sessionId"`
	Limit     int    `json:"limit,omitzero"`
	Before    int64  `json:"before,omitzero"`
	Full      bool   `json:"full,omitzero"`
}

// ItemQuery names a message or a tool call. After pages through its events.
type ItemQuery struct {
	SessionID  string `json:"sessionId"`
	MessageID  string `json:"messageId,omitzero"`
	ToolCallID string `json:"toolCallId,omitzero"`
	After      int64  `json:"after,omitzero"`
}

// EventPage is some of the events behind an item.
type EventPage struct {
	Events  []Record `json:"events"`
	HasMore bool     `json:"hasMore"`
}

// Snapshot is a session's read models at Seq.
type Snapshot struct {
	Seq                 int64                `json:"seq"`
	At                  Time                 `json:"at"`
	Session             Summary              `json:"session"`
	Capabilities        *Capabilities        `json:"capabilities"`
	Turn                TurnView             `json:"turn"`
	Messages            []MessageView        `json:"messages"`
	ToolCalls           []ToolCallView       `json:"toolCalls"`
	Notes               []Record             `json:"notes"`
	HasMore             bool                 `json:"hasMore"`
	ActiveToolCalls     []string             `json:"activeToolCalls"`
	PendingPermissions  []PendingPermission  `json:"pendingPermissions"`
	PendingElicitations []PendingElicitation `json:"pendingElicitations"`
	Queue               []QueuedPrompt       `json:"queue"`
	Plan                *Plan                `json:"plan"`
	Usage               *Usage               `json:"usage"`
	Commands            []jsontext.Value     `json:"commands"`
	ConfigOptions       []ConfigOption       `json:"configOptions"`
}

// TurnView is the last `state` event.
type TurnView struct {
	State      TurnState `json:"state"`
	StopReason string    `json:"stopReason,omitzero"`
}

// MessageView is a message with its chunks joined.
type MessageView struct {
	Seq       int64   `json:"seq"`
	At        Time    `json:"at"`
	MessageID string  `json:"messageId"`
	Role      Role    `json:"role"`
	Content   []Block `json:"content"`
	Truncated bool    `json:"truncated,omitzero"`
}

// ToolCallView is a tool call with its updates merged.
type ToolCallView struct {
	Seq        int64  `json:"seq"`
	At         Time   `json:"at"`
	ToolCallID string `json:"toolCallId"`
	ToolFields
	Terminal  *TerminalView `json:"terminal,omitzero"`
	Decisions []Decision    `json:"decisions,omitempty"`
	Truncated bool          `json:"truncated,omitzero"`
}

// TerminalView is a call's command and all its output.
type TerminalView struct {
	TerminalID string      `json:"terminalId"`
	Command    string      `json:"command,omitzero"`
	Cwd        string      `json:"cwd,omitzero"`
	Output     string      `json:"output"`
	ExitStatus *ExitStatus `json:"exitStatus,omitzero"`
}

// Decision is one answer to a permission request for a call.
type Decision struct {
	RequestID string  `json:"requestId"`
	Outcome   string  `json:"outcome"`
	OptionID  string  `json:"optionId,omitzero"`
	Name      string  `json:"name,omitzero"`
	Kind      string  `json:"kind,omitzero"`
	By        Decider `json:"by"`
	At        Time    `json:"at"`
}

// PendingPermission is a permission request with no outcome yet.
type PendingPermission struct {
	Seq int64 `json:"seq"`
	PermissionRequest
}

// PendingElicitation is an elicitation with no outcome yet.
type PendingElicitation struct {
	Seq int64 `json:"seq"`
	ElicitationRequest
}

// SearchQuery is text to find, with optional filters.
type SearchQuery struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitzero"`
	// Agent matches a session's agentId, profileId or importedFrom.
	Agent string `json:"agent,omitzero"`
	// Cwd matches that folder and those under it.
	Cwd       string `json:"cwd,omitzero"`
	SessionID string `json:"sessionId,omitzero"`
	Since     Time   `json:"since,omitzero"`
	Until     Time   `json:"until,omitzero"`
}

// Hit is one place where a query matched. Seq is its item's first event.
type Hit struct {
	SessionID   string `json:"sessionId"`
	Seq         int64  `json:"seq"`
	At          Time   `json:"at"`
	MessageID   string `json:"messageId,omitzero"`
	ToolCallID  string `json:"toolCallId,omitzero"`
	Snippet     string `json:"snippet"`
	SessionName string `json:"sessionName"`
	AgentID     string `json:"agentId,omitzero"`
	Cwd         string `json:"cwd,omitzero"`
}

// Progress reports on a long job. Total is 0 when unknown.
type Progress struct {
	Job   string `json:"job"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// Verdict is what a check of the log and the read models found.
type Verdict struct {
	Sessions int     `json:"sessions"`
	Events   int64   `json:"events"`
	Faults   []Fault `json:"faults"`
}

// Fault is one thing that is wrong, in a session or in a whole file.
type Fault struct {
	SessionID string `json:"sessionId,omitzero"`
	Message   string `json:"message"`
}
