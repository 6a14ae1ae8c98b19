package acp

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// ProtocolVersion is the one version of ACP that turnlog speaks.
const ProtocolVersion = 1

// clientCapabilities offers neither fs nor terminal: the host has no editor
// buffers, and agents do better with their own file access.
var clientCapabilities = jsontext.Value(`{
	"fs": {"readTextFile": false, "writeTextFile": false},
	"terminal": false,
	"session": {"compaction": {}, "notices": {}, "configOptions": {"boolean": {}}},
	"plan": {},
	"auth": {"terminal": true},
	"elicitation": {"form": {}, "url": {}},
	"_meta": {"terminal-auth": true}
}`)

// Features is one side's capabilities, read so that one odd value spoils no other.
type Features map[string]any

// FeaturesOf returns what an agent said that it can do.
func FeaturesOf(capabilities domain.Capabilities) (f Features) {
	_ = json.Unmarshal(capabilities.AgentCapabilities, &f, domain.Lenient)
	return f
}

// Has reports whether the capability at a dotted path is true or an object.
func (f Features) Has(path string) bool {
	var value any = map[string]any(f)
	for name := range strings.SplitSeq(path, ".") {
		parent, _ := value.(map[string]any)
		value = parent[name]
	}
	_, isObject := value.(map[string]any)
	return isObject || value == true
}

// Initialize runs the handshake. It must succeed before any other call.
func (c *Conn) Initialize(ctx context.Context) error {
	params := object{
		"protocolVersion": ProtocolVersion, "clientCapabilities": clientCapabilities,
		"clientInfo": object{"name": "turnlog", "version": c.options.Version},
	}
	return c.call(ctx, "initialize", params, func(result jsontext.Value) error {
		var answer struct {
			ProtocolVersion   jsontext.Value `json:"protocolVersion"`
			AgentCapabilities jsontext.Value `json:"agentCapabilities"`
			AuthMethods       jsontext.Value `json:"authMethods"`
			AgentInfo         jsontext.Value `json:"agentInfo"`
		}
		if jsonrpc.Into(&answer)(result) != nil || string(answer.ProtocolVersion) != "1" {
			return domain.Errorf(domain.ProtocolVersionUnsupported, "%s answered with ACP version %.20s, and turnlog speaks version %d; use a release of the agent that does too",
				c.options.ProfileName, answer.ProtocolVersion.String(), ProtocolVersion)
		}
		if answer.AgentCapabilities.Kind() != '{' {
			answer.AgentCapabilities = jsontext.Value("{}")
		}
		c.capabilities = domain.Capabilities{
			ProtocolVersion: ProtocolVersion, AgentCapabilities: answer.AgentCapabilities,
			AuthMethods: authMethodsIn(answer.AuthMethods), AgentInfo: present(answer.AgentInfo),
		}
		c.can = FeaturesOf(c.capabilities)
		return nil
	})
}

// Capabilities returns the agent's side of the handshake.
func (c *Conn) Capabilities() domain.Capabilities { return c.capabilities }

// CanContinue reports whether a new process of this agent can take up an old session.
func (c *Conn) CanContinue() bool {
	return c.can.Has("sessionCapabilities.resume") || c.can.Has("loadSession")
}

// CanClose reports whether the agent has session/close.
func (c *Conn) CanClose() bool { return c.can.Has("sessionCapabilities.close") }

// IsAgent reports whether the agent's name for itself holds this catalogue id.
func (c *Conn) IsAgent(agentID string) bool {
	var info struct {
		Name string `json:"name"`
	}
	_ = json.Unmarshal(c.capabilities.AgentInfo, &info, domain.Lenient)
	return agentID != "" && strings.Contains(strings.ToLower(info.Name), strings.ToLower(agentID))
}

// ListedSession is a session that the agent keeps itself.
type ListedSession struct {
	SessionID string `json:"sessionId"`
	Cwd       string `json:"cwd"`
	Title     string `json:"title"`
	UpdatedAt string `json:"updatedAt"`
}

// ListSessions returns all pages of session/list.
func (c *Conn) ListSessions(ctx context.Context) (sessions []ListedSession, err error) {
	if !c.can.Has("sessionCapabilities.list") {
		return nil, c.unsupported("listing its sessions")
	}
	// An agent that repeats a cursor would otherwise be asked for ever.
	const mostPages = 1000
	seen := map[string]bool{"": true}
	for params := (object{}); len(seen) <= mostPages; {
		var page struct {
			Sessions   []ListedSession `json:"sessions"`
			NextCursor string          `json:"nextCursor"`
		}
		if err := c.call(ctx, "session/list", params, jsonrpc.Into(&page)); err != nil {
			return nil, err
		}
		sessions = append(sessions, page.Sessions...)
		if seen[page.NextCursor] {
			break
		}
		seen[page.NextCursor], params["cursor"] = true, page.NextCursor
	}
	return sessions, nil
}
