package acp

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"slices"
	"strings"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// configOptions is a session's settings as one list. An agent may give modes
// and models in their older, separate forms; those become options too.
type configOptions struct {
	Native []domain.ConfigOption `json:"configOptions"`
	Modes  *struct {
		Current   string   `json:"currentModeId"`
		Available []Choice `json:"availableModes"`
	} `json:"modes"`
	Models *struct {
		Current   string   `json:"currentModelId"`
		Available []Choice `json:"availableModels"`
	} `json:"models"`
}

// Choice is a mode, a model, an option's value, or a group of values.
type Choice struct {
	ID          string   `json:"id,omitzero"`
	ModelID     string   `json:"modelId,omitzero"`
	Value       string   `json:"value"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitzero"`
	Options     []Choice `json:"options,omitzero"`
}

func (o *configOptions) nativeIndex(category string) int {
	return slices.IndexFunc(o.Native, func(option domain.ConfigOption) bool { return cmp.Or(option.Category, option.ID) == category })
}

func (o *configOptions) all() []domain.ConfigOption {
	all := slices.Clone(o.Native)
	if o.Modes != nil && o.nativeIndex("mode") < 0 {
		all = append(all, selectOption("mode", "Mode", o.Modes.Current, o.Modes.Available))
	}
	if o.Models != nil && o.nativeIndex("model") < 0 {
		all = append(all, selectOption("model", "Model", o.Models.Current, o.Models.Available))
	}
	return all
}

func selectOption(id, name, current string, available []Choice) domain.ConfigOption {
	choices := []Choice{}
	for _, c := range available {
		choices = append(choices, Choice{Value: cmp.Or(c.ID, c.ModelID), Name: c.Name, Description: c.Description})
	}
	return domain.ConfigOption{ID: id, Name: name, Category: id, Type: "select", CurrentValue: current, Rest: encodeObject(listedChoices{Options: choices, Meta: listedMeta{SetBy: "session/set_" + id}})}
}

// listedChoices is the rest of an option. SetBy marks one that turnlog made
// from an older form, and names the call that changes it.
type listedChoices struct {
	Options []Choice   `json:"options"`
	Meta    listedMeta `json:"_meta"`
}

type listedMeta struct {
	SetBy string `json:"setBy"`
}

// update applies a current_mode_update or a config_option_update.
func (o *configOptions) update(update jsontext.Value) (domain.Event, bool) {
	f, rest, ok := fields[struct {
		Mode    string                `json:"currentModeId"`
		Options []domain.ConfigOption `json:"configOptions"`
	}](update)
	switch {
	case ok && f.Options != nil:
		o.Native = f.Options
	case ok && f.Mode != "":
		o.setMode(f.Mode)
	default:
		return nil, false
	}
	return domain.Config{Options: o.all(), Extensions: rest}, true
}

func (o *configOptions) setMode(mode string) {
	if i := o.nativeIndex("mode"); i >= 0 {
		o.Native[i].CurrentValue = mode
		return
	}
	if o.Modes == nil {
		_ = json.Unmarshal(encodeObject(object{"modes": object{"availableModes": []Choice{{ID: mode, Name: mode}}}}), o)
	}
	o.Modes.Current = mode
}

// Options returns the session's settings as they stand.
func (s *Session) Options() []domain.ConfigOption {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.options.all()
}

// SetOption changes one setting, by whichever call the agent has for it. The
// listener gets the new list before SetOption returns.
func (s *Session) SetOption(ctx context.Context, id string, value any) error {
	s.mu.Lock()
	all := s.options.all()
	i := slices.IndexFunc(all, func(option domain.ConfigOption) bool { return option.ID == id })
	native := i < len(s.options.Native)
	s.mu.Unlock()
	if i < 0 {
		return s.conn.unsupported("an option named " + id)
	}
	if err := checkValue(all[i], value); err != nil {
		return err
	}
	method, params := "session/set_config_option", object{"sessionId": s.id, "configId": id, "value": value}
	if _, isBool := value.(bool); isBool {
		params["type"] = "boolean"
	} else if !native {
		method, params = "session/set_"+id, object{"sessionId": s.id, id + "Id": value}
	}
	s.setting.Add(1)
	defer s.setting.Add(-1)
	return s.conn.call(ctx, method, params, func(result jsontext.Value) error {
		var answer configOptions
		// The agent has made the change, whatever else its answer holds.
		_ = jsonrpc.Into(&answer)(result)
		s.changeOptions(func(o *configOptions) { o.accept(id, value, answer.Native) })
		return nil
	})
}

// accept records a change that the agent agreed to. Its own list wins, if it sent one.
func (o *configOptions) accept(id string, value any, listed []domain.ConfigOption) {
	text, _ := value.(string)
	switch i := slices.IndexFunc(o.Native, func(option domain.ConfigOption) bool { return option.ID == id }); {
	case i >= 0 && len(listed) > 0:
		o.Native = listed
	case i >= 0:
		o.Native[i].CurrentValue = value
	case id == "mode":
		o.setMode(text)
	case id == "model" && o.Models != nil:
		o.Models.Current = text
	}
}

func checkValue(option domain.ConfigOption, value any) error {
	if option.Type == "boolean" {
		if _, ok := value.(bool); !ok {
			return domain.Errorf(domain.InvalidParams, "the option %s takes true or false", option.ID)
		}
		return nil
	}
	var values []string
	for _, c := range ChoicesOf(option) {
		values = append(values, c.Value)
	}
	if text, ok := value.(string); !ok || (len(values) > 0 && !slices.Contains(values, text)) {
		return domain.Errorf(domain.InvalidParams, "%v is no value of the option %s; choose one of: %s", value, option.ID, strings.Join(values, ", "))
	}
	return nil
}

func (c Choice) leaves() (leaves []Choice) {
	for _, inner := range c.Options {
		if inner.Options == nil {
			leaves = append(leaves, inner)
		}
		leaves = append(leaves, inner.leaves()...)
	}
	return leaves
}

// offersNoModel reports whether the agent lists models, and that list is empty.
func (o *configOptions) offersNoModel() bool {
	i := o.nativeIndex("model")
	if i < 0 {
		return o.Models != nil && len(o.Models.Available) == 0
	}
	return len(ChoicesOf(o.Native[i])) == 0
}

// ChoicesOf returns the values that an option can have, out of their groups.
func ChoicesOf(option domain.ConfigOption) []Choice {
	var listed Choice
	_ = json.Unmarshal(option.Rest, &listed, domain.Lenient)
	return listed.leaves()
}

// IsOlderForm reports whether turnlog made an option from the agent's `modes` or `models`.
func IsOlderForm(option domain.ConfigOption) bool {
	var listed listedChoices
	_ = json.Unmarshal(option.Rest, &listed, domain.Lenient)
	return listed.Meta.SetBy != ""
}

// RestoreOption gives an option from an earlier life of the session its value
// again, and fails unless the agent then has that value. Call it before Start.
func (s *Session) RestoreOption(ctx context.Context, option domain.ConfigOption) error {
	find := func() (listed, restored bool) {
		now := s.Options()
		i := slices.IndexFunc(now, func(o domain.ConfigOption) bool { return o.ID == option.ID })
		return i >= 0, i >= 0 && reflect.DeepEqual(now[i].CurrentValue, option.CurrentValue)
	}
	listed, restored := find()
	if restored {
		return nil
	}
	if !listed {
		// An agent may list its options only for a new session, and still take them.
		s.assumeOption(option)
	}
	if err := s.SetOption(ctx, option.ID, option.CurrentValue); err != nil {
		if !listed {
			s.changeOptions(func(o *configOptions) { o.remove(option.ID) })
		}
		return err
	}
	if _, restored = find(); !restored {
		return domain.Errorf(domain.AgentError, "%s accepted the change, but reports another value", s.conn.options.ProfileName)
	}
	return nil
}

func (o *configOptions) remove(id string) {
	o.Native = slices.DeleteFunc(o.Native, func(option domain.ConfigOption) bool { return option.ID == id })
	switch id {
	case "mode":
		o.Modes = nil
	case "model":
		o.Models = nil
	}
}

func (s *Session) assumeOption(option domain.ConfigOption) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var listed listedChoices
	if _ = json.Unmarshal(option.Rest, &listed, domain.Lenient); listed.Meta.SetBy == "" {
		s.options.Native = append(s.options.Native, option)
		return
	}
	for i, c := range listed.Options {
		listed.Options[i].ID = c.Value
	}
	older := object{"modes": object{"availableModes": listed.Options}}
	if option.ID == "model" {
		older = object{"models": object{"availableModels": listed.Options}}
	}
	_ = json.Unmarshal(encodeObject(older), &s.options)
}
