package bridge

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"unicode/utf8"

	"turnlog/domain"
)

// mostTerminalText bounds a command's output as text, in bytes, since each update repeats all of it.
const mostTerminalText = 256 << 10

// terminal is a command that the agent runs itself. An editor that can show one
// gets it in _meta, piece by piece; any other gets its output as the call's text.
type terminal struct {
	id, cwd    string
	introduced bool
	// output is what has not been sent, or for text, the end of all output.
	output []byte
	cut    bool
	exit   *domain.ExitStatus
	// exitSent is true once the editor has had exit in _meta.
	exitSent bool
}

func (s *session) changeTerminal(e domain.Terminal) {
	if c := s.unsent; c != nil && c.terminal != nil && s.editor.showsTerminals() && len(c.terminal.output) > mostQueued {
		s.sendCall()
	}
	c := s.changing(e.ToolCallID)
	if c.terminal == nil {
		c.terminal = &terminal{id: e.TerminalID, cwd: e.Cwd}
	}
	t := c.terminal
	if e.Output.Mode == "snapshot" {
		t.output, t.cut = nil, false
	}
	t.output = append(t.output, e.Output.Data...)
	if e.ExitStatus != nil {
		t.exit = e.ExitStatus
	}
	if s.editor.showsTerminals() {
		return
	}
	c.grown = true
	if from := len(t.output) - mostTerminalText; from > 0 {
		for from < len(t.output) && !utf8.RuneStart(t.output[from]) {
			from++
		}
		t.output, t.cut = t.output[from:], true
	}
}

// introduceTerminal returns the extension that makes the editor create the call's terminal, once.
func (s *session) introduceTerminal(c *call) jsontext.Value {
	t := c.terminal
	if t == nil || t.introduced || !s.editor.showsTerminals() || s.silent() {
		return nil
	}
	t.introduced = true
	info := object{"terminal_id": t.id}
	if t.cwd != "" {
		info["cwd"] = t.cwd
	}
	return encode(object{"_meta": object{"terminal_info": info}})
}

// terminalProgress returns the extension with the output and exit that the editor has not had, if any.
func (s *session) terminalProgress(c *call) jsontext.Value {
	t, meta := c.terminal, object{}
	if t == nil || !s.editor.showsTerminals() {
		return nil
	}
	if len(t.output) > 0 {
		meta["terminal_output"], t.output = object{"terminal_id": t.id, "data": string(t.output)}, nil
	}
	if t.exit != nil && !t.exitSent {
		exit := object{"terminal_id": t.id, "exit_code": t.exit.ExitCode, "signal": nil}
		if t.exit.Signal != "" {
			exit["signal"] = t.exit.Signal
		}
		meta["terminal_exit"], t.exitSent = exit, true
	}
	if len(meta) == 0 {
		return nil
	}
	return encode(object{"_meta": meta})
}

// content returns what stands for the terminal among its call's output.
func (t *terminal) content(e editor) []domain.ToolContent {
	if e.showsTerminals() {
		return []domain.ToolContent{{Type: "terminal", Rest: encode(object{"terminalId": t.id})}}
	}
	var parts []string
	if t.cut {
		parts = append(parts, "The output before this is in turnlog's log.")
	}
	if output := string(t.output); output != "" {
		// Editors read a tool's text as Markdown, and no output may end its own block.
		fence := "```"
		for strings.Contains(output, fence) {
			fence += fence
		}
		parts = append(parts, fence+"\n"+strings.TrimSuffix(output, "\n")+"\n"+fence)
	}
	switch exit := t.exit; {
	case exit == nil:
	case exit.Signal != "":
		parts = append(parts, "Ended by signal "+exit.Signal+".")
	case exit.ExitCode != nil && *exit.ExitCode != 0:
		parts = append(parts, fmt.Sprintf("Exit code %d.", *exit.ExitCode))
	}
	if parts == nil {
		return nil
	}
	return []domain.ToolContent{domain.TextOutput(strings.Join(parts, "\n\n"))}
}
