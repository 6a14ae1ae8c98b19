package opencode

import (
	"cmp"
	"encoding/json/jsontext"
	"regexp"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// stored is the JSON of a row or a file.
type stored struct {
	id   string
	text []byte
}

type message struct {
	id    string
	at    source.Time
	text  []byte
	parts []stored
}

type times struct {
	Created   source.Time `json:"created"`
	Completed source.Time `json:"completed"`
	Start     source.Time `json:"start"`
	End       source.Time `json:"end"`
}

type info struct {
	Role    string `json:"role"`
	Time    times  `json:"time"`
	ModelID string `json:"modelID"`
	Finish  string `json:"finish"`
	// Summary is true on the answer that compacts the context.
	Summary jsontext.Value `json:"summary"`
	Error   struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
		} `json:"data"`
	} `json:"error"`
}

type part struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Prompt    string `json:"prompt"`
	Synthetic bool   `json:"synthetic"`
	Time      times  `json:"time"`
	file
	Tool   string `json:"tool"`
	CallID string `json:"callID"`
	State  struct {
		Status      string         `json:"status"`
		Input       jsontext.Value `json:"input"`
		Output      string         `json:"output"`
		Error       string         `json:"error"`
		Time        times          `json:"time"`
		Attachments []file         `json:"attachments"`
	} `json:"state"`

	stored stored
}

type file struct {
	URL      string `json:"url"`
	Filename string `json:"filename"`
}

// decode reads a record, or skips it as damaged.
func decode[T any](b *source.Builder, record stored) (value T, ok bool) {
	b.Consumed(len(record.text))
	_, damage := source.Record(b, source.Line{Text: record.text}, func(read *T, _ []byte) { value = *read })
	if damage != nil {
		b.Skip("the record "+record.id, damage)
	}
	return value, damage == nil
}

func (m *message) report(b *source.Builder) {
	if m == nil {
		return
	}
	b.At(m.at)
	head, ok := decode[info](b, stored{m.id, m.text})
	if ok && head.Role != "user" && head.Role != "assistant" {
		b.Keep("message/"+head.Role, m.text)
	}
	var parts []part
	for _, record := range m.parts {
		if p, ok := decode[part](b, record); ok {
			p.stored = record
			parts = append(parts, p)
		}
	}
	switch {
	case head.Role == "user":
		m.prompt(b, parts)
	case head.Role != "assistant":
		for _, p := range parts {
			b.Keep(p.Type, p.stored.text)
		}
	case head.Summary.Kind() == 't':
		var summary strings.Builder
		for _, p := range parts {
			if p.Type == "text" {
				summary.WriteString(p.Text)
			}
		}
		b.Compacted(m.id, summary.String())
	default:
		b.Model = cmp.Or(b.Model, head.ModelID)
		for _, p := range parts {
			p.report(b)
		}
		head.end(b)
	}
}

// attachedFile matches the line that opencode puts before a file that came with a prompt over ACP.
var attachedFile = regexp.MustCompile(`^\[(/[^\]\n]+)\]\n`)

func (m *message) prompt(b *source.Builder, parts []part) {
	var blocks []domain.Block
	var others []part
	for _, p := range parts {
		switch head := attachedFile.FindStringSubmatch(p.Text); {
		case p.Synthetic || p.Type == "agent" || p.Type == "compaction":
		case head != nil && len(parts) > 1:
			blocks = append(blocks, source.Resource(source.FileURL(head[1]), "text/plain", p.Text[len(head[0]):]))
		case p.Type == "text" || p.Type == "subtask":
			blocks = append(blocks, source.Words(p.Text+p.Prompt, "system-reminder")...)
		case p.Type == "file":
			blocks = append(blocks, source.Link(p.URL, p.Filename))
		default:
			others = append(others, p)
		}
	}
	b.Prompt(m.id, blocks, nil)
	for _, p := range others {
		b.Keep(p.Type, p.stored.text)
	}
}

func (p *part) report(b *source.Builder) {
	b.At(cmp.Or(p.Time.Start, p.State.Time.Start))
	switch p.Type {
	case "text":
		b.Say(domain.Assistant, p.stored.id, domain.Text(p.Text))
	case "reasoning":
		b.Say(domain.Thought, p.stored.id, domain.Text(p.Text))
	case "file":
		b.Say(domain.Assistant, p.stored.id, source.Link(p.URL, p.Filename))
	case "tool":
		id, state := cmp.Or(p.CallID, p.stored.id), p.State
		b.Call(id, p.Tool, state.Input)
		if state.Status == "completed" || state.Status == "error" {
			output := []domain.Block{domain.Text(cmp.Or(state.Output, state.Error))}
			for _, f := range state.Attachments {
				output = append(output, source.Link(f.URL, f.Filename))
			}
			b.At(state.Time.End)
			b.Result(id, source.StatusOf(state.Status == "completed"), output...)
		}
	case "step-start", "step-finish", "snapshot", "patch":
	default:
		b.Keep(p.Type, p.stored.text)
	}
}

// end says what an answer means for its turn.
func (head *info) end(b *source.Builder) {
	b.At(head.Time.Completed)
	switch cause := head.Error; {
	case cause.Name == "MessageAbortedError":
		b.Cancel()
	case cause.Name != "":
		b.Fail(cmp.Or(cause.Data.Message, cause.Name))
	case head.Finish == "stop":
		b.End(domain.StopEndTurn)
	case head.Finish == "length":
		b.End("max_tokens")
	case head.Finish == "content-filter":
		b.End("refusal")
	default:
		// A turn stops after its tools when the user refuses one.
		b.Turn().Answered = head.Time.Completed != 0
	}
}
