package e2e

import (
	"testing"

	"turnlog/domain"
)

var (
	image    = object{"type": "image", "data": "AA==", "mimeType": "image/png"}
	audio    = object{"type": "audio", "data": "AA==", "mimeType": "audio/wav"}
	resource = object{"type": "resource", "resource": object{"uri": "file:///a", "text": "a"}}
	link     = object{"type": "resource_link", "uri": "file:///a", "name": "a"}
)

func TestEveryKindOfContentGoesBothWays(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{On: on{"session/prompt": {
		update("agent_message_chunk", "content", image), update("agent_message_chunk", "content", object{"type": "hologram", "depth": 3}),
	}}})
	blocks := []object{textBlock("See"), image, audio, resource, link}
	c.Send(with(session(id), "prompt", blocks)).Ends("end_turn")
	messages := c.Call[struct {
		Messages []object `json:"messages"`
	}]("ui/session.snapshot", session(id)).Messages
	equal(t, "the prompt", asJSON(messages[0]["content"]), asJSON(blocks))
	equal(t, "the reply", asJSON(messages[1]["content"]), asJSON([]object{image, {"type": "hologram", "depth": 3}}))
	contains(t, "what the agent got", string(agent.Calls("session/prompt")[0].Params), `"image"`, `"audio"`, `"resource"`, `"resource_link"`)
}

func TestWhatWasNotAdvertisedIsNeitherSentNorLogged(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{Initialize: can(object{})})
	for range 2 {
		for _, block := range []object{image, audio, resource, {"type": "hologram"}} {
			c.Send(with(session(id), "prompt", []object{block})).Fails(domain.CapabilityUnsupported)
		}
		// The second round has no process at hand.
		c.Do("ui/agents.restart", profile(agent))
	}
	c.Refused(domain.CapabilityUnsupported, "ui/session.agent_list", profile(agent))
	c.Refused(domain.CapabilityUnsupported, "ui/agents.authenticate", with(profile(agent), "methodId", "any"))
	c.Refused(domain.CapabilityUnsupported, "ui/session.create", with(profile(agent), "mcpServers", []object{{"type": "http", "name": "m", "url": "http://localhost/"}}))
	equal(t, "the log", c.Log(id).Outline(), "session_created")
	equal(t, "calls to the agent", len(agent.Record().Messages())-len(agent.Calls("initialize")), 1)
	c.Send(with(session(id), "prompt", []object{link})).Ends("end_turn")
}

func TestMCPServersGoWithEveryOpeningOfTheSession(t *testing.T) {
	bed, c := start(t)
	agent := c.Fixture(script{})
	servers := []object{{"name": "local", "command": "/bin/mcp"}, {"type": "http", "name": "remote", "url": "http://localhost/"}}
	id := c.Call[domain.Created]("ui/session.create", with(profile(agent), "mcpServers", servers)).ID
	c.Say(id, "one")
	equal(t, "the names in the log", c.Events(id).Last[domain.SessionCreated]().MCPServers, []string{"local", "remote"})
	bed.Restart()
	c = bed.Dial()
	c.Say(id, "two")
	c.Do("ui/session.fork", session(id))
	for _, call := range append(agent.Calls("session/new"), agent.Calls("session/resume")...) {
		contains(t, call.Method, string(call.Params), `"command":"/bin/mcp"`, `"url":"http://localhost/"`)
	}
}

func TestAgentsOwnSessionsAreListedPageByPage(t *testing.T) {
	_, c := start(t)
	page := func(id string, more ...any) []step {
		return []step{{Result: with(object{"sessions": []object{{"sessionId": id, "cwd": "/", "title": "About " + id}}}, more...)}}
	}
	agent := c.Fixture(script{On: on{"session/list#1": page("a", "nextCursor", "more"), "session/list#2": page("b")}})
	var names []string
	for _, summary := range c.Call[[]domain.Summary]("ui/session.agent_list", profile(agent)) {
		names = append(names, summary.Name)
	}
	equal(t, "the names", names, []string{"About a", "About b"})
}

func TestPlanCommandsUsageAndTitleReachTheSnapshot(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{})
	c.Run(id, update("plan", "entries", []object{{"content": "Read", "priority": "high", "status": "pending"}}),
		update("available_commands_update", "availableCommands", []object{{"name": "review", "description": ""}}),
		update("usage_update", "used", 5, "size", 10), update("session_info_update", "title", "A title"))
	snapshot := c.Snapshot(id)
	equal(t, "the snapshot", []any{snapshot.Plan.Entries[0].Content, len(snapshot.Commands), snapshot.Usage.Used, snapshot.Session.Name},
		[]any{"Read", 1, int64(5), "A title"})
}
