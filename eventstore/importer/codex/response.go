package codex

import (
	"cmp"
	"encoding/json/jsontext"
	"regexp"
	"slices"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL string `json:"image_url"`
	Path     string `json:"path"`
	// Content is the text of an output that older releases wrote as an object.
	Content source.String `json:"content"`
}

func (p part) block() domain.Block {
	switch {
	case p.ImageURL != "":
		return source.Link(p.ImageURL, "")
	case p.Path != "":
		return source.Link(source.FileURL(p.Path), "")
	}
	return domain.Text(p.Text + string(p.Content))
}

func blocksOf(content source.TextOr[part]) []domain.Block {
	if content.List == nil {
		return []domain.Block{domain.Text(content.Text)}
	}
	var blocks []domain.Block
	for _, p := range content.List {
		blocks = append(blocks, p.block())
	}
	return blocks
}

// words returns the user's own part of a message.
func words(parts []part) (blocks []domain.Block) {
	for _, p := range parts {
		block := p.block()
		if attachment, found := source.Attached(block.Text); found {
			block = attachment
		}
		if !block.IsText() {
			blocks = append(blocks, block)
			continue
		}
		// The editor extension puts its context first.
		if _, request, found := strings.CutLast(block.Text, "## My request for Codex:"); found && strings.HasPrefix(strings.TrimSpace(block.Text), "# ") {
			block.Text = strings.TrimSpace(request)
		}
		blocks = append(blocks, source.Words(block.Text, "environment_context", "user_instructions")...)
	}
	return blocks
}

// injected matches the start of what Codex says to the model in the user's role.
var injected = regexp.MustCompile(`^\s*(</?image[ >]|<skill>|<[a-z]+(_[a-z]+)+[ >]|# AGENTS\.md instructions|Warning: (apply_patch|The maximum|Your account))`)

func isInjected(p part) bool {
	return injected.MatchString(p.Text) && !strings.HasPrefix(p.Text, "<turnlog_transcript>")
}

// response reads what the model saw or said, and reports whether it knows the kind.
func (r *reader) response(p *payload, at source.Time) bool {
	if p.Type == "message" && p.Role != "assistant" {
		usersOwn := func(kind string) bool { return strings.HasPrefix(kind, "user.") || kind == "unknown" }
		if kinds := p.Provenance.Kinds; p.Role != "user" || (len(kinds) > 0 && !slices.ContainsFunc(kinds, usersOwn)) {
			return true
		}
		blocks := words(slices.DeleteFunc(append(p.Content.List, part{Text: p.Content.Text}), isInjected))
		turn := r.Turn()
		echo := len(turn.Steps) == 0 && !turn.Ended() && turn.ID != "" && domain.PlainText(turn.Prompt) == domain.PlainText(blocks)
		if len(blocks) > 0 && !echo {
			r.held, r.heldAt = blocks, at
		}
		return true
	}
	r.promptIfHeld()
	switch p.Type {
	case "message":
		r.Say(domain.Assistant, p.ID, blocksOf(p.Content)...)
	case "reasoning":
		var paragraphs []string
		for _, part := range append(p.Summary.List, p.Content.List...) {
			paragraphs = append(paragraphs, part.Text)
		}
		r.Say(domain.Thought, p.ID, domain.Text(strings.Join(paragraphs, "\n\n")))
	case "function_call":
		var text string
		if source.Decode(p.Arguments, &text) == nil && jsontext.Value(text).IsValid(domain.Lenient) {
			p.Arguments = jsontext.Value(text)
		}
		r.call(p.CallID, p.Name, p.Arguments)
	case "custom_tool_call":
		r.call(p.CallID, p.Name, p.Input)
	case "local_shell_call":
		r.call(cmp.Or(p.CallID, p.ID), "local_shell", p.Action)
	case "web_search_call":
		id := cmp.Or(p.ID, "search@"+r.Updated.String())
		r.call(id, "web_search", p.Action)
		r.Result(id, source.StatusOf(p.Status != "failed"))
	case "function_call_output", "custom_tool_call_output":
		output, status := blocksOf(p.Output), domain.Completed
		if len(output) > 0 && output[0].IsText() {
			output[0].Text, status = unwrap(output[0].Text)
		}
		r.Result(p.CallID, status, output...)
	case "ghost_snapshot", "compaction", "context_compaction":
	default:
		return false
	}
	return true
}

func (r *reader) call(id, name string, arguments jsontext.Value) {
	if r.announced == nil {
		r.announced = map[string]bool{}
	}
	r.announced[id] = true
	r.Call(id, name, arguments)
}

var exitCode = regexp.MustCompile(`(?m)^(?:Exit code:|Process exited with code) (-?\d+)$`)

// unwrap takes a command's output from the report that the model got on it.
func unwrap(report string) (string, domain.Status) {
	var wrapped struct {
		Output   string `json:"output"`
		Metadata *struct {
			ExitCode int `json:"exit_code"`
		} `json:"metadata"`
	}
	if strings.HasPrefix(report, `{"output"`) && source.Decode([]byte(report), &wrapped) == nil && wrapped.Metadata != nil {
		return wrapped.Output, source.StatusOf(wrapped.Metadata.ExitCode == 0)
	}
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(report, prefix) })
	}
	switch head, output, found := strings.Cut(report, "\nOutput:\n"); {
	case found && starts("Exit code:", "Chunk ID:", "Wall time:", "Command:"):
		code := exitCode.FindStringSubmatch(head)
		return output, source.StatusOf(code == nil || code[1] == "0")
	case report == "aborted" || starts("aborted by user") || (starts("Wall time:") && strings.HasSuffix(report, "\naborted by user")):
		return report, domain.Cancelled
	}
	return report, source.StatusOf(!starts("exec command rejected", "patch rejected", "apply_patch verification failed", "exec_command failed", "failed to parse function arguments", "unsupported call"))
}
