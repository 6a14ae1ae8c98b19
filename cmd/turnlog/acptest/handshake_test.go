package acptest

import (
	"encoding/json/jsontext"
	"io"
	"os"
	"os/exec"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestCapabilitiesAreTheAgentsThatGetThrough(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{
		Initialize: object{"agentCapabilities": jsontext.Value(`{
		"promptCapabilities":{"image":true},"mcpCapabilities":{"http":true,"acp":true},"auth":{"logout":{},"status":{}},"providers":{},
		"sessionCapabilities":{"fork":{},"additionalDirectories":{},"systemPrompt":{},"title":{},"delete":{}},"_meta":{"steering":{}}}`)},
		On: map[string][]step{"auth/status": {{Result: object{"state": "unauthenticated"}}}},
	})
	e := r.editor(plain)
	same(t, "the handshake", e.hello, `{"protocolVersion":1,"agentInfo":{"name":"fixture","version":"1"},"authMethods":[],"agentCapabilities":{
		"loadSession":true,"promptCapabilities":{"image":true,"audio":false,"embeddedContext":false},"mcpCapabilities":{"http":true,"sse":false},
		"auth":{"logout":{},"status":{}},"sessionCapabilities":{"list":{},"resume":{},"close":{},"title":{},"delete":{}}}}`)

	servers := `[{"name":"files","command":"/bin/mcp","args":["-v"],"env":[{"name":"K","value":"v"}]},{"type":"http","name":"web","url":"http://127.0.0.1:1/","headers":[]}]`
	id := e.call("session/new", object{"cwd": r.Folder("project"), "mcpServers": jsontext.Value(servers)})["sessionId"].(string)
	same(t, "what the agent got", r.agent.Calls("session/new")[0].Params, `{"cwd":`+text(r.Path("project"))+`,"mcpServers":`+servers+`}`)
	same(t, "the agent's environment", spoken(e.run(id, step{Text: "{{env:FROM_EDITOR}}"}), "agent_message"), `"yes"`)
	same(t, "the agent's processes", len(r.agent.PIDs()), `1`)

	same(t, "the title", e.call("session/set_title", object{"sessionId": id, "title": " My  work "}), `{"title":"My work"}`)
	e.sees(`"title":"My work"`)
	e.call("logout", object{})
	r.agent.AwaitCalls("logout", 1)
	same(t, "the login's state", e.call("auth/status", object{}), `{"state":"unauthenticated"}`)
	e.call("session/delete", object{"sessionId": id})
	_ = r.panel.Refused(domain.SessionNotFound, "ui/session.snapshot", object{"sessionId": id})
}

func TestBadCallsGetErrorsAndTheBridgeGoesOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	e := launch(r.Bed, "--agent", "nobody")
	e.fails(e.send("session/list", object{}), -32600, "initialize")
	e.fails(e.send("initialize", object{"protocolVersion": 1}), -32603, "nobody")

	e = r.editor(plain)
	_, err := io.WriteString(e.in, "not JSON\r\n\r\n")
	r.Must(err)
	f, _ := e.await("a parse error", 0, func(f frame) bool { return f.Error != nil })
	same(t, "its code", as[fixture.Error](f.Error).Code, `-32700`)
	e.fails(e.send("session/fork", object{}), -32601, "session/fork")
	e.fails(e.send("session/new", object{"cwd": "relative"}), -32602, "absolute")
	e.fails(e.send("session/new", object{"cwd": 7}), -32602, "`cwd`")
	e.fails(e.send("session/load", e.at("nothing")), -32002, "nothing")
	e.fails(e.send("session/list", object{"cursor": "nothing"}), -32602, "cursor")
	e.fails(e.say("nothing", "Hello"), -32002, "not open")
	id := e.newSession()
	e.fails(e.say(id, " "), -32602, "empty")
	e.fails(e.send("session/set_mode", object{"sessionId": id, "modeId": "plan"}), -32602, "no modes")
	same(t, "the answer", spoken(e.run(id, step{Text: "fine"}), "agent_message"), `"fine"`)
}

func TestLogins(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	loggedIn := bed.Path("logged-in")
	login := fixture.Script{Start: []step{{Touch: loggedIn}, {Exit: new(0)}}}
	panel := bed.Dial()
	r := &rig{bed, panel, panel.Fixture(fixture.Script{
		Initialize: object{"authMethods": []object{
			{"id": "browser", "name": "Browser"},
			{"id": "tui", "name": "Terminal", "_meta": object{"terminal-auth": object{"command": testbed.Program(t, "fixture"), "args": []string{login.JSON()}}}},
		}},
		On: map[string][]step{
			"session/new@1": {{Error: &fixture.Error{Code: -32000, Message: "Log in first"}}},
			"authenticate":  {{Request: "elicitation/create", Params: object{"sessionId": "", "mode": "url", "elicitationId": "e", "message": "Visit", "url": "http://127.0.0.1:1/login"}}},
		},
	})}
	e := r.editor(capable)
	e.fails(e.send("session/new", e.at("")), -32000, "turnlog agents login")
	same(t, "the methods of a plain editor", r.editor(plain).hello["authMethods"], `[{"id":"browser","name":"Browser"}]`)

	type command struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	method := e.hello["authMethods"].([]any)[1].(object)
	same(t, "its type", method["type"], `"terminal"`)
	older := as[command]([]byte(text(r.editor(`{"_meta":{"terminal-auth":true}}`).hello["authMethods"].([]any)[1].(object)["_meta"].(object)["terminal-auth"])))
	whole := exec.Command(older.Command, older.Args...)
	whole.Env = bed.Env
	for _, cmd := range []*exec.Cmd{bed.Command(append([]string{"acp"}, as[command]([]byte(text(method))).Args...)...), whole} {
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd.Args, err, output)
		}
		bed.Must(os.Remove(loggedIn))
	}
	e.newSession()

	e.fails(e.send("authenticate", object{"methodId": "tui"}), -32602, "turnlog agents login")
	e.call("authenticate", object{"methodId": "browser"})
	same(t, "the page to open", as[object](e.next("elicitation/create").Params)["url"], `"http://127.0.0.1:1/login"`)
}

func TestModesAndOptions(t *testing.T) {
	t.Parallel()
	const modes = `{"currentModeId":"ask","availableModes":[{"id":"ask","name":"Ask","description":"Asks first"},{"id":"code","name":"Code"}]}`
	const models = `{"currentModelId":"a","availableModels":[{"modelId":"a","name":"A"},{"modelId":"b","name":"B"}]}`
	r := newRig(t, fixture.Script{
		NewSession: object{"modes": jsontext.Value(modes), "models": jsontext.Value(models), "configOptions": []object{{"id": "fast", "name": "Fast", "type": "boolean", "currentValue": false}}},
		On:         map[string][]step{"session/set_model": {{Result: object{}}}},
	})
	values := func(result object) (current []any) {
		for _, option := range result["configOptions"].([]any) {
			current = append(current, option.(object)["currentValue"])
		}
		return current
	}
	e := r.editor(plain)
	opened := e.call("session/new", e.at(""))
	id := opened["sessionId"].(string)
	same(t, "the settings", []any{opened["modes"], opened["models"], values(opened)}, `[`+modes+`,`+models+`,["false","ask","a"]]`)

	e.call("session/set_mode", object{"sessionId": id, "modeId": "code"})
	same(t, "the agent's mode", as[object](r.agent.Calls("session/set_mode")[0].Params)["modeId"], `"code"`)
	e.call("session/set_model", object{"sessionId": id, "modelId": "b"})
	same(t, "the options", values(e.call("session/set_config_option", object{"sessionId": id, "configId": "fast", "value": "true"})), `["true","code","b"]`)
	same(t, "the agent's switch", as[object](r.agent.Calls("session/set_config_option")[0].Params)["value"], `true`)
	e.fails(e.send("session/set_mode", object{"sessionId": id, "modeId": "wild"}), -32602, "ask, code")

	r.panel.Do("ui/session.set_config_option", object{"sessionId": id, "configId": "mode", "value": "ask"})
	e.sees(`"currentModeId":"ask"`)
	same(t, "the options on a resume", values(r.editor(capable).call("session/resume", e.at(id))), `[true,"ask","b"]`)

	r.agent = r.panel.Fixture(fixture.Script{NewSession: object{"configOptions": jsontext.Value(`[{"id":"approval","name":"Approval","category":"mode","type":"select","currentValue":"ask",
		"options":[{"group":"g","name":"G","options":[{"value":"ask","name":"Ask","description":"Asks first"},{"value":"code","name":"Code"}]}]}]`)}})
	e = r.editor(plain)
	opened = e.call("session/new", e.at(""))
	same(t, "modes made from an option", opened["modes"], modes)
	e.call("session/set_mode", object{"sessionId": opened["sessionId"], "modeId": "code"})
	same(t, "the agent's option", as[object](r.agent.Calls("session/set_config_option")[0].Params)["configId"], `"approval"`)
}
