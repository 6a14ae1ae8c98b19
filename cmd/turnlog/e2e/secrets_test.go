package e2e

import (
	"encoding/json/v2"
	"slices"
	"strings"
	"testing"

	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestSecretsStayInTheSettings(t *testing.T) {
	const key, header, password, inherited = "sk-marzipan/0123456789", "nougat-0123456789", "praline-0123456789", "toffee-0123456789"
	t.Parallel()
	bed := testbed.New(t)
	bed.Env = append(bed.Env, "OTHER_API_KEY="+inherited)
	bed.Serve("--trace")
	c := bed.Dial()
	leak := "{{env:MODEL_API_KEY}} {{env:DATABASE_URL}}"
	agent := bed.Agent(script{On: on{
		"session/prompt#1": {
			{Text: leak}, announce("t", "content", output(leak+" "+header)), {Raw: leak + "\n"},
			{Raw: rawChunk(strings.ReplaceAll(key, "/", `\/`))}, {Raw: rawChunk(strings.ReplaceAll(key, "/", `\u002F`))},
			fails(-32603, leak)[0],
		},
		"session/prompt#2": {{Stderr: leak + " {{env:OTHER_API_KEY}}\n"}, {Exit: new(1)}},
	}})
	agent.Profile.Env = map[string]string{"MODEL_API_KEY": key, "DATABASE_URL": "postgres://app:" + password + "@db/app"}
	c.Add(agent)
	servers := []object{{"type": "http", "name": "m", "url": "http://localhost/", "headers": []object{{"name": "Authorization", "value": "Bearer " + header}}}}
	id := c.Call[domain.Created]("ui/session.create", with(profile(agent), "mcpServers", servers)).ID
	contains(t, "what the agent got", string(agent.Calls("session/new")[0].Params), header)

	launch := c.Call[domain.Launch]("ui/agents.resolve_launch", profile(agent))
	equal(t, "the inherited keys", launch.InheritedSecrets, []string{"OTHER_API_KEY"})
	shown := asJSON([]any{
		c.Send(with(session(id), "prompt", "one")).Fails(domain.AgentError),
		c.Send(with(session(id), "prompt", "two")).Fails(domain.AgentCrashed),
		c.Refused(domain.InvalidParams, "ui/agents.create_profile", object{"name": "x", "cmd": "x", "env": key}),
		c.Refused(domain.InvalidParams, "ui/session.create", object{"mcpServers": []object{{"env": key}}}),
		c.Call[any]("ui/agents.update_profile", with(profile(agent), "name", "renamed")),
		c.Call[any]("ui/agents.profiles.list", nil), c.Call[any]("ui/agents.list", nil), c.Call[any]("ui/agents.stderr", profile(agent)),
		launch, c.Snapshot(id), c.Log(id),
	})
	contains(t, "what clients get", shown, "[redacted]")
	bed.Stop()
	noLeaks(t, bed, shown, "marzipan", header, password, inherited, bed.Token)
	equal(t, "the trace has frames", slices.Contains(filesHolding(bed, bed.Data, "session/prompt"), "trace.ndjson"), true)
}

// noLeaks checks what clients were shown, the server's stderr, and every file but the settings.
func noLeaks(t *testing.T, bed *testbed.Bed, shown string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		lacks(t, "what clients get, and the server's stderr", shown+bed.Stderr(), secret)
		files := slices.DeleteFunc(filesHolding(bed, bed.Data, secret), func(name string) bool {
			return name == "settings.json" || name == "token" || strings.HasPrefix(name, "mcp/")
		})
		equal(t, "the files that hold "+secret, files, files[:0:0])
	}
}

func TestSecretsInArgumentsAndURLsStayInTheSettings(t *testing.T) {
	const key, password, query = "marzipan-0123456789", "praline-0123456789", "nougat-0123456789"
	bed, c := start(t, "--trace")
	leak := key + " " + password + " " + query
	agent := bed.Agent(script{On: on{"session/prompt#1": {{Text: leak}, {Stderr: leak}}}})
	wrapper := bed.Write("wrapper", `echo "$@" > "$0.args"; shift 2; exec "$@"`)
	agent.Profile.Cmd, agent.Profile.Args = "/bin/sh", append([]string{wrapper, "--api-key", key, agent.Profile.Cmd}, agent.Profile.Args...)
	c.Add(agent)
	edited := c.Call[domain.Profile]("ui/agents.update_profile", with(profile(agent), "args", agent.Profile.Public().Args))
	equal(t, "the arguments shown", edited.Args[1:3], []string{"--api-key", domain.Redacted})
	servers := []object{
		{"name": "db", "command": "/bin/db", "args": []string{"postgres://app:" + password + "@db/app"}},
		{"type": "http", "name": "m", "url": "http://localhost/mcp?api_key=" + query},
	}
	id := c.Call[domain.Created]("ui/session.create", with(profile(agent), "mcpServers", servers)).ID
	equal(t, "the files with the agent's arguments", slices.Contains(filesHolding(bed, bed.Root, "--api-key "+key), "wrapper.args"), true)
	contains(t, "what the agent got", string(agent.Calls("session/new")[0].Params), password, query)
	shown := asJSON([]any{
		c.Say(id, "one"), c.Call[any]("ui/agents.profiles.list", nil),
		c.Call[any]("ui/agents.resolve_launch", profile(agent)), c.Call[any]("ui/agents.stderr", profile(agent)),
	})
	bed.Stop()
	noLeaks(t, bed, shown, key, password, query)
}

func TestSecretSplitAcrossUpdatesIsInNoEventOrTrace(t *testing.T) {
	bed, c := start(t, "--trace")
	var steps []step
	delta := func(id, data string) step {
		return revise(id, "_meta", object{"terminal_output_delta": object{"data": data}})
	}
	steps, whole := append(steps, announce("terminal"), announce("resent")), ""
	for _, piece := range []string{"KEY=s", "k-marzipan", "-nougat", "-praline is it"} {
		whole += piece
		steps = append(steps, step{Text: piece}, delta("terminal", piece),
			revise("resent", "content", output("```\n"+whole+"\n```"), "rawOutput", object{"stdout": whole}))
	}
	// Output that only begins like the secret is logged when its call or the turn ends.
	for _, id := range []string{"ends", "stays"} {
		steps = append(steps, announce(id, "content", output("sk-m"), "rawInput", object{"text": "sk-m"}), delta(id, "tests"))
	}
	agent := bed.Agent(script{On: on{"session/prompt": append(steps, revise("ends", "status", "completed"))}})
	agent.Profile.Env = map[string]string{"MODEL_API_KEY": "sk-marzipan-nougat-praline"}
	id := c.Create(c.Add(agent))
	events := c.Say(id, "one")
	calls := c.Snapshot(id).ToolCalls
	contains(t, "the terminal", asJSON(calls[0]), `"output":"KEY=[redacted] is it"`)
	contains(t, "the resent output", asJSON(calls[1]), `KEY=[redacted] is it\n`, `"stdout":"KEY=[redacted] is it"`)
	for _, call := range calls[2:] {
		contains(t, "harmless output", asJSON(call), `"type":"text","text":"sk-m"`, `"input":{"text":"sk-m"}`, `"output":"tests"`)
	}
	bed.Stop()
	noLeaks(t, bed, asJSON(events), "marzipan", "nougat", "praline")
	equal(t, "the trace has the text around it", slices.Contains(filesHolding(bed, bed.Data, `"text":"[redacted] is it"`), "trace.ndjson"), true)
}

func TestSecretStreamedInPiecesIsCutOutToo(t *testing.T) {
	bed, c := start(t)
	agent := bed.Agent(script{On: on{
		"session/prompt#1": {{Text: "It is s"}, {Text: "k-marz"}, {Text: "ipan-0123"}, {Text: "456789, as"}, {Text: "k me"}, {Thought: "sk-"}, {Text: " for yes"}},
		"session/prompt#2": {{Text: "tests"}, announce("t"), {Text: "pass"}, {Permission: "t"}},
	}})
	agent.Profile.Env = map[string]string{"MODEL_API_KEY": "sk-marzipan-0123456789"}
	id := c.Create(c.Add(agent))
	events := c.Say(id, "one")
	equal(t, "the reply", events.Text(domain.Assistant), "It is [redacted], ask me for yes")
	equal(t, "the thought", events.Text(domain.Thought), "sk-")

	// Text that only begins like the secret is not kept waiting behind other events.
	turn := c.Send(with(session(id), "prompt", "two"))
	question := c.Question()
	messages := c.Snapshot(id).Messages
	equal(t, "the last two messages", domain.PlainText(slices.Concat(messages[len(messages)-2].Content, messages[len(messages)-1].Content)), "testspass")
	question.Decide(domain.Selected("allow"))
	turn.Ends("end_turn")
}

func TestSecretStreamedBesideTheConversationIsCutOut(t *testing.T) {
	bed, c := start(t, "--trace")
	said := func(child, text string) step {
		chunk := object{"sessionUpdate": "agent_message_chunk", "content": textBlock(text), "_meta": object{"kept": true}}
		return step{Notify: "session/update", Params: object{"sessionId": child, "update": chunk}}
	}
	steps := []step{update("subagent_update", "sessionId", "a"), update("subagent_update", "sessionId", "b")}
	for i, piece := range []string{"KEY=s", "k-marzipan", "-nougat", "-praline, it says"} {
		steps = append(steps, said("a", piece), said("b", piece),
			update("compaction_summary_chunk", "compactionId", "c", "content", textBlock(piece)),
			update("session_message_chunk", "messageId", "m", "content", textBlock(piece)))
		if i == 1 {
			steps = append(steps, step{Permission: "t"})
		}
	}
	steps = append(steps, update("compaction_update", "compactionId", "c", "status", "completed"))
	agent := bed.Agent(script{On: on{"session/prompt": steps}})
	agent.Profile.Env = map[string]string{"MODEL_API_KEY": "sk-marzipan-nougat-praline"}
	turn := c.Send(with(session(c.Create(c.Add(agent))), "prompt", "one"))
	c.Question().Decide(domain.Selected("allow"))
	events := turn.Ends("end_turn")

	texts := map[string]string{}
	for _, e := range events.Of[domain.Compaction]() {
		texts["summary"] += domain.PlainText(e.Summary)
	}
	for _, e := range events.Of[domain.SessionMessage]() {
		texts["message"] += domain.PlainText(e.Content)
	}
	for _, e := range events.Of[domain.Unknown]() {
		var params struct {
			SessionID string `json:"sessionId"`
			Update    struct {
				Content domain.Block `json:"content"`
			} `json:"update"`
		}
		equal(t, "the fault in a subagent's update", json.Unmarshal(e.Data, &params), nil)
		contains(t, "a subagent's update", string(e.Data), `"_meta":{"kept":true}`, `"sessionUpdate":"agent_message_chunk"`)
		texts[params.SessionID] += params.Update.Content.Text
	}
	const whole = "KEY=[redacted], it says"
	equal(t, "the texts", texts, map[string]string{"summary": whole, "message": whole, "a": whole, "b": whole})
	equal(t, "the compaction's last event", events.Last[domain.Compaction]().Status, "completed")
	bed.Stop()
	noLeaks(t, bed, asJSON(events), "marzipan", "nougat", "praline")
}

func TestAnotherProfilesAgentNeitherGetsNorLogsASecret(t *testing.T) {
	const key, header = "marzipan-0123456789", "nougat-0123456789"
	bed, c := start(t)
	owner := bed.Agent(script{})
	owner.Profile.Env = map[string]string{"MODEL_API_KEY": key, "DB_PASSWORD": "postgres"}
	c.Add(owner)
	servers := []object{{"type": "http", "name": "m", "url": "http://localhost/", "headers": []object{{"name": "Authorization", "value": header}}}}
	id := c.Call[domain.Created]("ui/session.create", with(profile(owner), "mcpServers", servers)).ID
	second, other := open(c, script{On: on{"session/prompt": {{Text: "<{{env:MODEL_API_KEY}}> postgres " + key}}}})
	equal(t, "the other agent's reply", c.Say(second, "one").Text(domain.Assistant), "<> postgres [redacted]")

	c.Do("ui/agents.delete_profile", profile(owner))
	for range 2 {
		bed.Restart()
		c = bed.Dial()
		c.Say(id, "Go on")
	}
	equal(t, "the prompts of the agent that took over", len(other.Calls("session/prompt")), 3)
	lacks(t, "what it got", asJSON(other.Record().Messages()), header)
	contains(t, "the log", asJSON(c.Log(id)), "MCP servers were left out")
}

func TestSettingThatOnlySoundsSecretStaysInTheConversation(t *testing.T) {
	bed, c := start(t)
	agent := bed.Agent(script{Initialize: object{"authMethods": []object{{"id": "oauth-personal", "name": "Log in"}}}})
	agent.Profile.Env = map[string]string{"DEFAULT_AUTH_TYPE": "oauth-personal", "MAX_TOKENS": "100000000", "KEY_FILE": "/home/key.pem"}
	id := c.Create(c.Add(agent))
	c.Do("ui/agents.authenticate", with(profile(agent), "methodId", "oauth-personal"))
	equal(t, "the reply", c.Say(id, "100000000 /home/key.pem").Text(domain.Assistant), "100000000 /home/key.pem")
}

func TestTokenIsKeptFromAgents(t *testing.T) {
	bed, _ := start(t)
	bed.Env = append(bed.Env, "LINK=http://localhost/#token="+bed.Token)
	bed.Restart()
	c := bed.Dial()
	id, _ := open(c, script{})
	equal(t, "the reply", c.Run(id, step{Text: "<{{env:LINK}}>"}).Text(domain.Assistant), "<>")
}
