package domain

import "encoding/json/jsontext"

// Binding says which session of which agent carries a conversation from an
// event on. It is all zero, or has no Capabilities, in an import.
type Binding struct {
	ProfileID    string        `json:"profileId,omitzero"`
	AgentID      string        `json:"agentId,omitzero"`
	ACPSessionID string        `json:"acpSessionId,omitzero"`
	Capabilities *Capabilities `json:"capabilities,omitzero"`
	// Cwd changes only when an import's folder is not on this machine, or in a fork.
	Cwd string `json:"cwd,omitzero"`
	// Environment is a short digest of the variables that a client brought, or
	// empty for the server's own.
	Environment string `json:"environment,omitzero"`
}

// Bound returns b, and so finds the binding in any event that embeds one.
func (b Binding) Bound() Binding { return b }

// BindingOf returns the binding that an event sets, if it sets one.
func BindingOf(e Event) (Binding, bool) {
	if bound, ok := e.(interface{ Bound() Binding }); ok {
		return bound.Bound(), true
	}
	return Binding{}, false
}

// SessionCreated is every session's first event.
type SessionCreated struct {
	Binding
	// MCPServers holds names only: their variables and headers are secrets.
	MCPServers   []string `json:"mcpServers,omitempty"`
	Name         string   `json:"name,omitzero"`
	SessionType  string   `json:"sessionType,omitzero"`
	Model        string   `json:"model,omitzero"`
	ImportedFrom string   `json:"importedFrom,omitzero"`
}

// SessionResumed says that the agent took the session up again with nothing lost.
type SessionResumed struct {
	Binding
	// Via is "resume", "load", or "new" when there was nothing to remember.
	Via                string `json:"via"`
	EnvironmentChanged bool   `json:"environmentChanged,omitzero"`
}

// Carried counts the messages of a transcript that an agent was given, and those left out.
type Carried struct {
	Messages int `json:"messages"`
	Omitted  int `json:"omitted"`
}

// ContextLost says that the agent starts afresh, with the transcript as its context.
type ContextLost struct {
	Binding
	Reason  string  `json:"reason"`
	Carried Carried `json:"carried"`
}

// SessionForked follows the events that a fork copied from its parent.
type SessionForked struct {
	Binding
	ForkedFrom string  `json:"forkedFrom"`
	AtSeq      int64   `json:"atSeq"`
	Carried    Carried `json:"carried"`
}

// SessionImported says where the turn after it came from.
type SessionImported struct {
	ImportedFrom string `json:"importedFrom"`
	// SourceID and Turn are the other program's names for the session and the turn.
	SourceID string `json:"sourceId"`
	Turn     string `json:"turn,omitzero"`
	Path     string `json:"path,omitzero"`
	// Extent measures the turn as it was read, and so shows when it has grown.
	// A second event for one turn comes before what it gained.
	Extent int64 `json:"extent,omitzero"`
	// Details holds the source's settings for the session that no event has a place for.
	Details jsontext.Value `json:"details,omitzero"`
}

// SessionRenamed gives a session the user's name for it.
type SessionRenamed struct {
	Name string `json:"name"`
}

// SessionClosed says that the agent was told to let the session go.
type SessionClosed struct{}

func (SessionCreated) EventType() string  { return "session_created" }
func (SessionResumed) EventType() string  { return "session_resumed" }
func (ContextLost) EventType() string     { return "context_lost" }
func (SessionForked) EventType() string   { return "session_forked" }
func (SessionImported) EventType() string { return "session_imported" }
func (SessionRenamed) EventType() string  { return "session_renamed" }
func (SessionClosed) EventType() string   { return "session_closed" }
