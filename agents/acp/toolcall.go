package acp

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"turnlog/domain"
)

// CallFields is a tool call in ACP's shape.
type CallFields struct {
	ID        string               `json:"toolCallId"`
	Title     string               `json:"title,omitzero"`
	Name      string               `json:"name,omitzero"`
	Kind      string               `json:"kind,omitzero"`
	Status    domain.Status        `json:"status,omitzero"`
	Content   []domain.ToolContent `json:"content,omitzero"`
	Locations jsontext.Value       `json:"locations,omitzero"`
	RawInput  jsontext.Value       `json:"rawInput,omitzero"`
	RawOutput jsontext.Value       `json:"rawOutput,omitzero"`
}

func normaliseCall(update jsontext.Value, announced bool) (domain.ReportCall, bool) {
	f, rest, ok := fields[CallFields](update)
	terminal, rest := takeTerminal(f.ID, rest)
	return domain.ReportCall{
		Announced: announced, Terminal: terminal, Update: update,
		Call: domain.ToolCall{
			ID: f.ID, Title: f.Title, Name: f.Name, Kind: f.Kind, Status: f.Status, Content: f.Content, Locations: present(f.Locations),
			Raw: domain.RawIO{Input: present(f.RawInput), Output: present(f.RawOutput)}, Extensions: rest,
		},
	}, ok && f.ID != ""
}

// terminalPart is any of the _meta members by which agents report on a command
// that they run themselves.
type terminalPart struct {
	TerminalID string `json:"terminal_id"`
	Command    string `json:"command"`
	Cwd        string `json:"cwd"`
	Data       string `json:"data"`
	ExitCode   *int   `json:"exit_code"`
	Signal     string `json:"signal"`
}

// takeTerminal moves command output out of an update's extensions, where no
// user would see it, and returns the extensions that are left.
func takeTerminal(toolCallID string, extensions jsontext.Value) (*domain.Terminal, jsontext.Value) {
	var all struct {
		Meta struct {
			Info   *terminalPart  `json:"terminal_info"`
			Output *terminalPart  `json:"terminal_output"`
			Delta  *terminalPart  `json:"terminal_output_delta"`
			Exit   *terminalPart  `json:"terminal_exit"`
			Rest   jsontext.Value `json:",embed"`
		} `json:"_meta"`
		Rest jsontext.Value `json:",embed"`
	}
	if extensions == nil || json.Unmarshal(extensions, &all, domain.Lenient) != nil {
		return nil, extensions
	}
	meta := all.Meta
	first := cmp.Or(meta.Info, meta.Output, meta.Delta, meta.Exit)
	if first == nil {
		return nil, extensions
	}
	terminal := &domain.Terminal{TerminalID: cmp.Or(first.TerminalID, toolCallID), Command: first.Command, Cwd: first.Cwd}
	// Both forms add to the output; an agent uses one or the other.
	if output := cmp.Or(meta.Delta, meta.Output); output != nil {
		terminal.Output = domain.TerminalOutput{Data: output.Data, Mode: domain.Append}
	}
	if meta.Exit != nil {
		terminal.ExitStatus = &domain.ExitStatus{ExitCode: meta.Exit.ExitCode, Signal: meta.Exit.Signal}
	}
	return terminal, encodeObject(struct {
		Meta jsontext.Value `json:"_meta,omitzero"`
		Rest jsontext.Value `json:",embed"`
	}{meta.Rest, all.Rest})
}
