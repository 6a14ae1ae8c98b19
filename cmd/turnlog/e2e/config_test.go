package e2e

import (
	"testing"

	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func choose(id string, values ...string) object {
	var choices []object
	for _, value := range values {
		choices = append(choices, object{"value": value, "name": value})
	}
	return object{"id": id, "name": id, "category": id, "type": "select", "currentValue": values[0], "options": choices}
}

// The same mode and model, as config options and in the older forms.
var (
	asOptions = object{"configOptions": []object{
		choose("mode", "auto", "plan"), choose("model", "small", "big"), {"id": "fast", "name": "Fast", "type": "boolean", "currentValue": false},
	}}
	asModes = object{
		"modes":  object{"currentModeId": "auto", "availableModes": []object{{"id": "auto", "name": "Auto"}, {"id": "plan", "name": "Plan"}}},
		"models": object{"currentModelId": "small", "availableModels": []object{{"modelId": "small", "name": "Small"}, {"modelId": "big", "name": "Big"}}},
	}
)

func set(c *testbed.Client, id, option string, value any) []domain.ConfigOption {
	return c.Call[[]domain.ConfigOption]("ui/session.set_config_option", with(session(id), "configId", option, "value", value))
}

func TestModeAndModelAreRestoredBeforeThePrompt(t *testing.T) {
	_, c := start(t)
	accept := []step{{Result: object{}}}
	for _, form := range []struct {
		script script
		calls  string
	}{
		{script{NewSession: asOptions}, "resume set_config_option set_config_option"},
		{script{NewSession: asOptions, On: on{"session/resume": accept}}, "resume set_config_option set_config_option"},
		{script{NewSession: asOptions, Initialize: can(object{})}, "new set_config_option set_config_option"},
		{script{NewSession: asModes, On: on{"session/set_model": accept}}, "resume set_model set_mode"},
		{script{NewSession: asModes, On: on{"session/set_model": accept, "session/resume": accept}}, "resume set_model set_mode"},
	} {
		id, agent := open(c, form.script)
		set(c, id, "mode", "plan")
		equal(t, "the answer's model", currentValue(set(c, id, "model", "big"), "model"), "big")
		c.Say(id, "one")
		before := methods(agent)
		c.Do("ui/agents.restart", profile(agent))
		c.Say(id, "two")
		equal(t, "calls to the agent", methods(agent), before+" initialize "+form.calls+" prompt")
		options := c.Snapshot(id).ConfigOptions
		equal(t, "the options", []any{currentValue(options, "mode"), currentValue(options, "model")}, []any{"plan", "big"})
	}
}

func TestPromptIsNotSentInAModeThatCouldNotBeRestored(t *testing.T) {
	_, c := start(t)
	onlyMode := object{"configOptions": []object{choose("mode", "auto", "plan")}}
	for name, steps := range map[string]on{
		"refused":           {"session/set_config_option@2": fails(-32603, "no")},
		"accepted in word":  {"session/set_config_option@2": {{Result: onlyMode}}},
		"no longer offered": {"session/set_config_option@2": fails(-32602, "no"), "session/resume": {{Result: object{}}}},
	} {
		id, agent := open(c, script{NewSession: onlyMode, On: steps})
		set(c, id, "mode", "plan")
		c.Say(id, "one")
		c.Do("ui/agents.restart", profile(agent))
		contains(t, name, c.Send(with(session(id), "prompt", "two")).Fails(domain.AgentError).Message, `set back to "plan"`)
		equal(t, "the prompts", prompts(agent), []string{"one"})
		if mode := currentValue(c.Snapshot(id).ConfigOptions, "mode"); mode == "plan" {
			t.Errorf("%s: the mode is still shown as plan", name)
		}
		c.Say(id, "two")
	}
}

func TestAnotherAgentDoesNotInheritOptions(t *testing.T) {
	_, c := start(t)
	id, gone := open(c, script{NewSession: asOptions})
	c.Say(id, "one")
	heir := c.Fixture(script{})
	c.Do("ui/agents.set_default", profile(heir))
	c.Do("ui/agents.restart", profile(gone))
	c.Do("ui/agents.delete_profile", profile(gone))
	c.Say(id, "two")
	contains(t, "the reason", c.Log(id).Last[domain.ContextLost]().Reason, "takes over")
	equal(t, "options", len(c.Snapshot(id).ConfigOptions), 0)
	c.Do("ui/agents.restart", profile(heir))
	c.Say(id, "three")
}

func TestModeChangeInAnyFormIsAnOptionAndNoChat(t *testing.T) {
	_, c := start(t)
	const url = "https://example.com/modes#plan"
	id, _ := open(c, script{NewSession: asModes, On: on{"session/set_mode": {{Text: "[MODE_UPDATE] plan"}}}})
	set(c, id, "mode", "plan")
	equal(t, "messages", len(c.Snapshot(id).Messages), 0)
	c.Run(id, update("current_mode_update", "currentModeId", url))
	equal(t, "the mode after current_mode_update", currentValue(c.Snapshot(id).ConfigOptions, "mode"), url)
	c.Run(id, update("config_option_update", "configOptions", []object{choose("mode", "auto")}))
	equal(t, "the mode after config_option_update", currentValue(c.Snapshot(id).ConfigOptions, "mode"), "auto")
}

func TestBadOptionIsRefusedBeforeItIsSent(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{NewSession: asOptions})
	const method = "ui/session.set_config_option"
	c.Refused(domain.CapabilityUnsupported, method, with(session(id), "configId", "colour", "value", "red"))
	contains(t, "the error", c.Refused(domain.InvalidParams, method, with(session(id), "configId", "mode", "value", "wild")).Message, "auto, plan")
	c.Refused(domain.InvalidParams, method, with(session(id), "configId", "fast", "value", "yes"))
	c.Refused(domain.InvalidParams, method, with(session(id), "configId", "mode"))
	equal(t, "a boolean", set(c, id, "fast", true)[2].CurrentValue, true)
	equal(t, "calls to the agent", methods(agent), "initialize new set_config_option")
}
