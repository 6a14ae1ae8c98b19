package gemini

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

type message struct {
	ID        string      `json:"id"`
	Type      string      `json:"type"`
	Timestamp source.Time `json:"timestamp"`
	Content   content     `json:"content"`
	// DisplayContent is a prompt as it was typed, before commands and files were expanded.
	DisplayContent content `json:"displayContent"`
	Model          string  `json:"model"`
	Thoughts       []struct {
		Subject     string `json:"subject"`
		Description string `json:"description"`
	} `json:"thoughts"`
	ToolCalls []struct {
		call
		Status    string        `json:"status"`
		Timestamp source.Time   `json:"timestamp"`
		Result    content       `json:"result"`
		Display   source.String `json:"resultDisplay"`
	} `json:"toolCalls"`

	rewritten bool
	rewindTo  string
	unknown   []byte
}

type content = source.TextOr[part]

type call struct {
	ID   string         `json:"id"`
	Name string         `json:"name"`
	Args jsontext.Value `json:"args"`
}

type part struct {
	Text       string `json:"text"`
	Thought    bool   `json:"thought"`
	InlineData *struct {
		MimeType string `json:"mimeType"`
		Data     string `json:"data"`
	} `json:"inlineData"`
	FileData *struct {
		URI string `json:"fileUri"`
	} `json:"fileData"`
	Call     *call `json:"functionCall"`
	Response *struct {
		ID       string `json:"id"`
		Response struct {
			Output outputText     `json:"output"`
			Error  outputText     `json:"error"`
			Rest   jsontext.Value `json:",embed"`
		} `json:"response"`
	} `json:"functionResponse"`
}

// outputText is a string's text, or the JSON of any other value.
type outputText string

func (o *outputText) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if kind := in.PeekKind(); kind == '"' || kind == 'n' {
		return json.UnmarshalDecode(in, (*string)(o))
	}
	value, err := in.ReadValue()
	*o = outputText(value)
	return err
}

func partsOf(c content) []part {
	if c.List == nil {
		return []part{{Text: c.Text}}
	}
	return c.List
}

func (p part) block() domain.Block {
	switch {
	case p.InlineData != nil:
		return source.Media(p.InlineData.MimeType, p.InlineData.Data)
	case p.FileData != nil:
		return source.Link(p.FileData.URI, "")
	}
	return domain.Text(p.Text)
}

func (m *message) text() string {
	var text strings.Builder
	for _, p := range partsOf(m.Content) {
		if !p.Thought {
			text.WriteString(p.Text)
		}
	}
	return strings.TrimSpace(text.String())
}

// fillers are what Gemini CLI says in either role to keep the model's context well-formed.
var fillers = map[string]bool{
	"Got it. Thanks for the additional context!":                   true,
	"Got it. Thanks for the context!":                              true,
	"Binary content received. Proceeding with analysis.":           true,
	"[The previous response was interrupted before it completed.]": true,
	"System: Please continue.":                                     true,
}

// replay reports the journal's messages.
func (j *journal) replay() {
	type saying struct{ role, text string }
	said, calls := map[saying]bool{}, map[string]bool{}
	// After a summary, the messages that the model keeps are written again under new ids.
	compacting := false
	for i, m := range j.entries {
		j.entries[i] = nil
		delete(j.byID, m.ID)
		text := m.text()
		repeated := said[saying{m.Type, text}] || text == ""
		said[saying{m.Type, text}] = true
		compacting = compacting && (fillers[text] || repeated) && m.Model == "" && !j.answeredLive(i)
		if fillers[text] || compacting || (m.rewritten && repeated) {
			continue
		}
		j.At(m.Timestamp)
		j.Consumed(len(text))
		if m.unknown != nil {
			j.KeepTyped(m.unknown)
		}
		switch {
		case m.rewindTo == j.Turn().ID && m.rewindTo != "" && !j.Turn().Ended():
			j.Cancel()
		case m.rewindTo != "":
			j.Notice("info", "Gemini CLI was rewound to an earlier message here")
		case m.Type == "user" && strings.Contains(text, "<state_snapshot>") && strings.HasSuffix(text, "</state_snapshot>"):
			j.Compacted(m.ID, text)
			compacting = true
		case m.Type == "user":
			j.user(m)
		case m.Type == "gemini":
			j.answer(m, calls)
		case m.Type == "error":
			j.Fail(text)
		case m.Type == "info" && text == "Request cancelled.":
			j.Cancel()
		case m.Type == "info" || m.Type == "warning":
			j.Notice(m.Type, text)
		}
	}
}

// answeredLive reports whether the model itself answered entry i, which is then no copy.
func (j *journal) answeredLive(i int) bool {
	return i+1 < len(j.entries) && j.entries[i+1].Model != ""
}

func (j *journal) user(m *message) {
	var blocks []domain.Block
	typed, files, results := m.DisplayContent.List != nil || m.DisplayContent.Text != "", false, false
	if typed {
		for _, p := range partsOf(m.DisplayContent) {
			blocks = append(blocks, source.Words(p.Text)...)
		}
	}
	for _, p := range partsOf(m.Content) {
		switch block := p.block(); {
		case p.Response != nil:
			if results = true; j.Called(p.Response.ID) {
				output, failed := outputOf(content{List: []part{p}}, p.Response.ID)
				j.Result(p.Response.ID, source.StatusOf(!failed), output...)
			}
		case !block.IsText():
			blocks = append(blocks, block)
		case !typed && !files:
			// The files that a prompt names with @, and those that an editor attached, follow it.
			p.Text, _, files = strings.Cut(p.Text, "\n--- Content from referenced ")
			blocks = append(blocks, source.Words(p.Text, "session_context", "hook_context")...)
		}
	}
	if !results {
		j.Prompt(m.ID, blocks, nil)
	}
}

// answer reports a message of the model. calls holds the ids of those reported before.
func (j *journal) answer(m *message, calls map[string]bool) {
	j.Model = cmp.Or(j.Model, m.Model)
	var thoughts []string
	for _, t := range m.Thoughts {
		if t.Subject != "" {
			t.Description = "**" + t.Subject + "** " + t.Description
		}
		thoughts = append(thoughts, t.Description)
	}
	var blocks []domain.Block
	for _, p := range partsOf(m.Content) {
		if !p.Thought {
			blocks = append(blocks, p.block())
		} else if len(m.Thoughts) == 0 {
			thoughts = append(thoughts, p.Text)
		}
	}
	j.Say(domain.Thought, m.ID+"/thought", domain.Text(strings.Join(thoughts, "\n\n")))
	j.Say(domain.Assistant, m.ID, blocks...)
	for _, c := range m.ToolCalls {
		j.Call(c.ID, c.Name, c.Args)
		calls[c.ID] = true
	}
	for _, p := range m.Content.List {
		if p.Call != nil && !calls[p.Call.ID] {
			j.Call(p.Call.ID, p.Call.Name, p.Call.Args)
		}
	}
	for _, c := range m.ToolCalls {
		if status := statuses[c.Status]; status != "" {
			output, failed := outputOf(c.Result, c.ID)
			if failed && status == domain.Completed {
				status = domain.Failed
			}
			if domain.PlainText(output) == "" {
				output = append(output, domain.Text(string(c.Display)))
			}
			j.At(c.Timestamp)
			j.Consumed(len(domain.PlainText(output)))
			j.Result(c.ID, status, output...)
		}
	}
	// The history marks no ends, but an answer that calls no tool is the last of its turn.
	if j.Turn().Answered {
		j.End(domain.StopEndTurn)
	}
}

var statuses = map[string]domain.Status{"success": domain.Completed, "error": domain.Failed, "cancelled": domain.Cancelled}

// outputOf returns what a call gave the model. A result can hold the responses
// of the calls beside it too.
func outputOf(result content, id string) (output []domain.Block, failed bool) {
	for _, p := range partsOf(result) {
		if p.Response == nil {
			output = append(output, p.block())
		} else if cmp.Or(p.Response.ID, id) == id || len(result.List) == 1 {
			response := p.Response.Response
			text := cmp.Or(string(response.Output), string(response.Error), string(response.Rest))
			failed = response.Error != ""
			if inner, wrapped := strings.CutPrefix(text, "<untrusted_context>\n"); wrapped {
				text = strings.TrimSuffix(inner, "\n</untrusted_context>")
			}
			output = append(output, domain.Text(text))
		}
	}
	return output, failed
}
