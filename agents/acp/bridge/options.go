package bridge

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"turnlog/agents/acp"
	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// settings returns the options as the answer that opens a session has them.
// The mode is there twice, since an editor may know only `modes`; so is a model
// that the agent itself listed in `models`.
func (s *session) settings() object {
	settings := object{}
	if len(s.options) > 0 {
		settings["configOptions"] = s.editor.adapt(s.options)
	}
	if mode, found := optionFor(s.options, "mode"); found {
		settings["modes"] = object{"currentModeId": mode.CurrentValue, "availableModes": listChoices(mode, "id")}
	}
	if model, found := optionFor(s.options, "model"); found && acp.IsOlderForm(model) {
		settings["models"] = object{"currentModelId": model.CurrentValue, "availableModels": listChoices(model, "modelId")}
	}
	return settings
}

func optionFor(options []domain.ConfigOption, category string) (domain.ConfigOption, bool) {
	for _, option := range options {
		if _, isText := option.CurrentValue.(string); isText && cmp.Or(option.Category, option.ID) == category {
			return option, true
		}
	}
	return domain.ConfigOption{}, false
}

func listChoices(option domain.ConfigOption, idName string) (listed []object) {
	for _, choice := range acp.ChoicesOf(option) {
		entry := object{idName: choice.Value, "name": choice.Name}
		if choice.Description != "" {
			entry["description"] = choice.Description
		}
		listed = append(listed, entry)
	}
	return listed
}

// adapt turns each switch into a choice of two, for an editor that has no switches.
func (e editor) adapt(options []domain.ConfigOption) []domain.ConfigOption {
	options = slices.Clone(options)
	for i := range options {
		if option := &options[i]; option.Type == "boolean" && !e.Has("session.configOptions.boolean") {
			option.Type, option.CurrentValue = "select", fmt.Sprint(option.CurrentValue)
			option.Rest = extend(jsontext.Value(`{"options":[{"value":"true","name":"On"},{"value":"false","name":"Off"}]}`), option.Rest)
		}
	}
	return options
}

func (s *session) showOptions(e domain.Config) {
	before := s.options
	if s.options = e.Options; s.opening != nil || (e.Extensions == nil && bytes.Equal(encode(before), encode(e.Options))) {
		return
	}
	was, _ := optionFor(before, "mode")
	if mode, found := optionFor(e.Options, "mode"); found && mode.CurrentValue != was.CurrentValue {
		var extensions jsontext.Value
		if acp.IsOlderForm(mode) {
			extensions, e.Extensions = e.Extensions, nil
		}
		s.update("current_mode_update", object{"currentModeId": mode.CurrentValue}, extensions)
	}
	s.update("config_option_update", object{"configOptions": s.editor.adapt(e.Options)}, e.Extensions)
}

type optionParams struct {
	ofSession
	ConfigID string `json:"configId"`
	Value    any    `json:"value"`
	ModeID   string `json:"modeId"`
	ModelID  string `json:"modelId"`
}

// setOption is session/set_config_option, set_mode and set_model.
func (b *Bridge) setOption(request *jsonrpc.Request, params optionParams) error {
	b.mu.Lock()
	s, err := b.open(params.SessionID)
	if err == nil {
		err = params.resolve(request.Method, s.options)
	}
	editor := b.editor
	b.mu.Unlock()
	if err != nil {
		return err
	}
	// This gives a server that has restarted the editor's environment. If it fails, so does the change.
	_ = b.call("ui/session.load", domain.LoadRequest{SessionID: params.SessionID, Env: b.options.Env}, nil)
	change := object{"sessionId": params.SessionID, "configId": params.ConfigID, "value": params.Value}
	if request.Method != "session/set_config_option" {
		return b.relay(request, "ui/session.set_config_option", change)
	}
	var options []domain.ConfigOption
	if err := b.call("ui/session.set_config_option", change, jsonrpc.Into(&options)); err != nil {
		return err
	}
	request.Reply(object{"configOptions": editor.adapt(options)})
	return nil
}

// resolve sets ConfigID and Value as the agent has them.
func (p *optionParams) resolve(method string, options []domain.ConfigOption) error {
	if category := strings.TrimPrefix(method, "session/set_"); category != "config_option" {
		option, found := optionFor(options, category)
		if !found {
			return domain.Errorf(domain.CapabilityUnsupported, "this agent offers no %ss to choose from", category)
		}
		p.ConfigID, p.Value = option.ID, cmp.Or(p.ModeID, p.ModelID)
	}
	isSwitch := slices.ContainsFunc(options, func(o domain.ConfigOption) bool { return o.ID == p.ConfigID && o.Type == "boolean" })
	if isSwitch && (p.Value == "true" || p.Value == "false") {
		p.Value = p.Value == "true"
	}
	return nil
}
