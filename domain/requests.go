package domain

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// What clients ask of the host, and what they get back.

// CreateRequest asks for a new session.
type CreateRequest struct {
	ProfileID  string         `json:"profileId,omitzero"`
	Cwd        string         `json:"cwd,omitzero"`
	MCPServers jsontext.Value `json:"mcpServers,omitzero"`
	// Env replaces the server's environment for the session's agent. It is never stored.
	Env map[string]string `json:"env,omitzero"`
}

// ForkRequest asks for a copy of a session up to AtSeq, or all of it for 0.
type ForkRequest struct {
	SessionID string `json:"sessionId"`
	AtSeq     int64  `json:"atSeq,omitzero"`
	CreateRequest
}

// LoadRequest asks to reconnect a session to its agent. MCPServers and Env
// replace the session's own where they are set.
type LoadRequest struct {
	SessionID  string            `json:"sessionId"`
	MCPServers jsontext.Value    `json:"mcpServers,omitzero"`
	Env        map[string]string `json:"env,omitzero"`
}

// DeleteRequest asks to erase many sessions. Those that are gone already are passed over.
type DeleteRequest struct {
	SessionIDs []string `json:"sessionIds"`
	// IdleSince, if set, spares the sessions that are in a turn or were updated then or later.
	IdleSince Time `json:"idleSince,omitzero"`
}

// Spares reports whether a session has been in use too recently to be deleted.
func (r DeleteRequest) Spares(session Summary) bool {
	return r.IdleSince != 0 && (session.UpdatedAt >= r.IdleSince || session.State != Idle)
}

// Created describes a new session.
type Created struct {
	ID              string         `json:"id"`
	AgentID         string         `json:"agentId"`
	ProfileID       string         `json:"profileId"`
	ACPSessionID    string         `json:"acpSessionId"`
	Cwd             string         `json:"cwd"`
	ProtocolVersion int            `json:"protocolVersion"`
	Capabilities    Capabilities   `json:"capabilities"`
	ConfigOptions   []ConfigOption `json:"configOptions,omitempty"`
	Carried         *Carried       `json:"carried,omitzero"`
}

// Prompt is content blocks. In JSON a string stands for one text block.
type Prompt []Block

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (p *Prompt) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '"' {
		return json.UnmarshalDecode(in, (*[]Block)(p))
	}
	*p = Prompt{Text("")}
	return json.UnmarshalDecode(in, &(*p)[0].Text)
}

// PromptRequest asks for a turn.
type PromptRequest struct {
	SessionID string            `json:"sessionId"`
	Prompt    Prompt            `json:"prompt"`
	Key       string            `json:"key,omitzero"`
	Queue     bool              `json:"queue,omitzero"`
	Env       map[string]string `json:"env,omitzero"`
}

// PromptResult is the response to a prompt whose turn did not fail.
type PromptResult struct {
	Accepted   bool   `json:"accepted"`
	StopReason string `json:"stopReason"`
}

// Submitted is a prompt that the host has taken on.
type Submitted struct {
	// After is a seq from before the turn's first event.
	After int64
	// Wait returns once the turn's last event is stored, with that event's seq.
	// Giving up on it cancels nothing.
	Wait func(ctx context.Context) (result TurnResult, seq int64)
}

// Answer answers a question: a permission request with Outcome, or an
// elicitation with Action.
type Answer struct {
	SessionID string         `json:"sessionId"`
	RequestID string         `json:"requestId"`
	Outcome   Outcome        `json:"outcome,omitzero"`
	Remember  bool           `json:"remember,omitzero"`
	Action    string         `json:"action,omitzero"`
	Content   jsontext.Value `json:"content,omitzero"`
}

// Probed is what a handshake showed.
type Probed struct {
	Capabilities
	AuthState AuthState `json:"authState"`
	ProfileID string    `json:"profileId"`
	AgentID   string    `json:"agentId"`
}

// Diagnostics is the end of what a profile's latest process wrote to stderr.
type Diagnostics struct {
	Running bool   `json:"running"`
	Stderr  string `json:"stderr"`
}

// LoginLink is a page that an agent wants opened to finish a login.
type LoginLink struct {
	Message string `json:"message"`
	URL     string `json:"url"`
}

// ServerInfo describes the running server.
type ServerInfo struct {
	Version string  `json:"version"`
	PID     int     `json:"pid"`
	Cwd     string  `json:"cwd"`
	Storage Storage `json:"storage"`
	// Clients counts open sockets, and Turns the prompts in progress.
	Clients int `json:"clients"`
	Turns   int `json:"turns"`
}

// Resources is what the server holds. HeapBytes is as of its last collection.
type Resources struct {
	Goroutines int    `json:"goroutines"`
	HeapBytes  uint64 `json:"heapBytes"`
}

// Folders lists the folders inside Path.
type Folders struct {
	Path    string   `json:"path"`
	Parent  string   `json:"parent,omitzero"`
	Folders []string `json:"folders"`
}

// WorkspaceFile is a file under a session's folder. Path is relative to that.
type WorkspaceFile struct {
	Path string `json:"path"`
	URI  string `json:"uri"`
}
