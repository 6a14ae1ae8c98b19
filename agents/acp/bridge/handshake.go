package bridge

import (
	"encoding/json/jsontext"
	"uuid"

	"turnlog/agents/acp"
	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// editor is what the editor said that it understands.
type editor struct{ acp.Features }

// needs names the capability behind each kind of update that has one.
var needs = map[string]string{
	"notice":                   "session.notices",
	"compaction_update":        "session.compaction",
	"compaction_summary_chunk": "session.compaction",
	"plan_update":              "plan",
	"plan_removed":             "plan",
	"subagent_update":          "subagents",
	"session_message":          "subagents",
	"session_message_chunk":    "subagents",
}

func (e editor) takes(kind string) bool { return needs[kind] == "" || e.Has(needs[kind]) }

// showsTerminals reports whether the editor can show a terminal that the agent runs itself.
func (e editor) showsTerminals() bool { return e.Has("_meta.terminal_output") }

func (b *Bridge) initialize(request *jsonrpc.Request, params struct {
	Capabilities acp.Features `json:"clientCapabilities"`
}) error {
	agent, err := b.probe(b.options.Agent)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.editor, b.agent = editor{params.Capabilities}, &agent
	result := object{"protocolVersion": acp.ProtocolVersion, "agentCapabilities": capabilitiesOf(agent.Capabilities), "authMethods": b.authMethods()}
	if agent.AgentInfo != nil {
		result["agentInfo"] = agent.AgentInfo
	}
	request.Reply(result)
	return nil
}

// probe leaves the agent's process running, for the session that will follow.
func (b *Bridge) probe(profile string) (agent domain.Probed, err error) {
	err = b.call("ui/agents.probe", object{"profileId": profile, "env": b.options.Env, "keep": true}, jsonrpc.Into(&agent))
	return agent, err
}

// capabilitiesOf names each capability that gets through turnlog, so that one
// which ACP adds later is not advertised before its calls work.
func capabilitiesOf(agent domain.Capabilities) object {
	can := acp.FeaturesOf(agent)
	flags := func(group string, names ...string) object {
		listed := object{}
		for _, name := range names {
			listed[name] = can.Has(group + "." + name)
		}
		return listed
	}
	offered := func(listed object, group string, names ...string) object {
		for _, name := range names {
			if can.Has(group + "." + name) {
				listed[name] = object{}
			}
		}
		return listed
	}
	return object{
		"loadSession":         true,
		"promptCapabilities":  flags("promptCapabilities", "image", "audio", "embeddedContext"),
		"mcpCapabilities":     flags("mcpCapabilities", "http", "sse"),
		"sessionCapabilities": offered(object{"list": object{}, "resume": object{}, "close": object{}}, "sessionCapabilities", "delete", "title"),
		"auth":                offered(object{}, "auth", "status", "logout"),
	}
}

// authMethods returns the agent's logins. One that needs a terminal runs through
// turnlog, which knows the agent's command and variables. b.mu is held.
func (b *Bridge) authMethods() (methods []domain.AuthMethod) {
	for _, method := range b.agent.AuthMethods {
		switch {
		case method.Type != "terminal":
			// Its _meta offers params of authenticate that are not passed on.
			rest := decode[members](method.Rest)
			delete(rest, "_meta")
			method.Rest = encode(rest)
		case b.editor.Has("auth.terminal"):
			method.Rest = encode(object{"args": b.options.LoginArgs(b.agent.ProfileID, method.ID)})
		case b.editor.Has("_meta.terminal-auth"):
			command := b.options.LoginCommand(b.agent.ProfileID, method.ID)
			method.Type, method.Rest = "", encode(object{"_meta": object{"terminal-auth": object{"command": command[0], "args": command[1:], "label": method.Name}}})
		default:
			continue
		}
		methods = append(methods, method)
	}
	return methods
}

func (b *Bridge) authenticate(request *jsonrpc.Request, params struct {
	MethodID string `json:"methodId"`
}) error {
	b.mu.Lock()
	b.loggingIn = request
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.loggingIn == request {
			b.loggingIn = nil
		}
	}()
	return b.relay(request, "ui/agents.authenticate", object{"profileId": b.probed().ProfileID, "methodId": params.MethodID, "env": b.options.Env})
}

// showLoginLink has the editor open a login's page, if it can. b.mu is held.
func (b *Bridge) showLoginLink(link domain.LoginLink) {
	if b.loggingIn == nil || !b.editor.Has("elicitation.url") {
		b.options.Log(link.Message + " " + link.URL)
		return
	}
	params := object{"mode": "url", "requestId": b.loggingIn.ID, "elicitationId": uuid.New().String(), "message": link.Message, "url": link.URL}
	// The agent learns from the page itself whether it was visited.
	_, _ = b.peer.Go("elicitation/create", params, func(jsontext.Value, error) {})
}

func (b *Bridge) logout(request *jsonrpc.Request) error {
	return b.relay(request, "ui/agents.logout", object{"profileId": b.probed().ProfileID, "env": b.options.Env})
}

func (b *Bridge) authStatus(request *jsonrpc.Request) error {
	agent, err := b.probe(b.probed().ProfileID)
	if err != nil {
		return err
	}
	state := string(agent.AuthState)
	if agent.AuthState == domain.AuthNeeded {
		state = "unauthenticated"
	}
	request.Reply(object{"state": state})
	return nil
}
