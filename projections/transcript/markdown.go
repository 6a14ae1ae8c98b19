package transcript

import (
	"bufio"
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"turnlog/domain"
)

const bufferBytes = 64 << 10

// Markdown writes a session for people to read. Nothing that the session says
// becomes HTML, an image, a link other than to the web, or a control character.
func Markdown(w io.Writer, sessionID string, records iter.Seq2[domain.Record, error]) error {
	d := document{out: bufio.NewWriterSize(w, bufferBytes)}
	if err := walk(sessionID, records, d.addStretch); err != nil {
		return err
	}
	return d.out.Flush()
}

type document struct {
	out *bufio.Writer
	// err is the first failure to write.
	err     error
	begun   bool
	name    string
	speaker string
}

func (d *document) paragraph(text string) {
	if text == "" || d.err != nil {
		return
	}
	if d.begun {
		text = "\n" + text
	}
	d.begun = true
	_, d.err = d.out.WriteString(text + "\n")
}

func (d *document) addStretch(session domain.Summary, entries []entry) error {
	if !d.begun {
		d.addHeader(session)
	}
	// A plan is restated at each step, and its last form says the most.
	lastPlan := -1
	for i, e := range entries {
		if plan, ok := e.event.(domain.Plan); ok && !plan.Removed {
			lastPlan = i
		}
	}
	for i, e := range entries {
		switch {
		case i == lastPlan:
			d.addPlan(e.event.(domain.Plan))
		case e.item == nil:
			d.addNote(e.event)
		case e.item.Message != nil:
			d.addMessage(e.item.Message)
		default:
			d.addCall(e.item.Call, e.continued)
		}
	}
	if session.Name != d.name {
		d.name = session.Name
		d.remark("Session named", d.name)
	}
	return d.err
}

func (d *document) addHeader(session domain.Summary) {
	d.name = session.Name
	d.paragraph("# " + label(cmp.Or(session.Name, "Session")))
	var facts []string
	for _, fact := range [][2]string{
		{"Session", session.ID}, {"Started", session.CreatedAt.String()}, {"Agent", session.AgentID},
		{"Model", session.Model}, {"Folder", session.Cwd}, {"Imported from", session.ImportedFrom},
	} {
		if fact[1] != "" {
			facts = append(facts, "- "+fact[0]+": "+label(fact[1]))
		}
	}
	d.paragraph(strings.Join(facts, "\n"))
}

// turnTo starts a section, unless this speaker's is open.
func (d *document) turnTo(role domain.Role) {
	if speaker := speakerOf(role); speaker != d.speaker {
		d.speaker = speaker
		d.paragraph("## " + speaker)
	}
}

func (d *document) remark(what, detail string) {
	if detail = label(detail); detail == "" {
		d.paragraph("**" + what + "**")
	} else {
		d.paragraph("**" + what + ":** " + detail)
	}
}

func (d *document) addMessage(m *domain.MessageView) {
	d.turnTo(m.Role)
	d.addBlocks(m.Content)
}

func (d *document) addBlocks(blocks []domain.Block) {
	for _, block := range blocks {
		if block.IsText() {
			d.paragraph(prose(block.Text))
			continue
		}
		name, text := attachment(block)
		d.remark("Attached", name)
		d.addCode("", text)
	}
}

func (d *document) addCode(language, text string) {
	if text != "" {
		d.paragraph(codeBlock(language, text))
	}
}

func (d *document) addJSON(value jsontext.Value) {
	if value = value.Clone(); value.Indent(domain.Lenient, jsontext.WithIndent("  ")) == nil && !slices.Contains([]string{"{}", "null"}, string(value)) {
		d.addCode("json", string(value))
	}
}

func (d *document) addCall(call *domain.ToolCallView, continued bool) {
	d.turnTo(domain.Assistant)
	state := string(call.Status)
	if continued {
		state = "continued, " + state
	}
	d.paragraph("### " + label("Tool: "+titleOf(call)+" ("+state+")"))
	d.addJSON(call.Raw.Input)
	if call.Terminal != nil && call.Raw.Input == nil {
		d.addCode("sh", call.Terminal.Command)
	}
	for _, decision := range call.Decisions {
		d.remark("Permission", fmt.Sprintf("%s, by %s", cmp.Or(decision.Name, decision.OptionID, decision.Outcome), decision.By))
	}
	for _, piece := range call.Content {
		if diff, ok := piece.Diff(); ok {
			d.remark("Changed", diff.Path)
			d.addCode("diff", marked("-", diff.OldText)+marked("+", diff.NewText))
		} else if piece.Type == "content" && !piece.IsText() {
			d.addBlocks([]domain.Block{piece.Content})
		}
	}
	output := outputOf(call)
	if d.addCode("", output); output == "" {
		d.addJSON(call.Raw.Output)
	}
	if t := call.Terminal; t != nil && t.ExitStatus != nil {
		if code := t.ExitStatus.ExitCode; code != nil {
			d.remark("Exit code", fmt.Sprint(*code))
		} else {
			d.remark("Signal", t.ExitStatus.Signal)
		}
	}
}

func marked(mark, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
	}
	return out.String()
}

func (d *document) addPlan(plan domain.Plan) {
	d.turnTo(domain.Assistant)
	d.paragraph("### Plan")
	d.paragraph(prose(plan.Markdown))
	var steps []string
	for _, step := range plan.Entries {
		box := "- [ ] "
		if step.Status == "completed" {
			box = "- [x] "
		}
		steps = append(steps, box+label(step.Content))
	}
	d.paragraph(strings.Join(steps, "\n"))
}

func (d *document) addNote(event domain.Event) {
	switch e := event.(type) {
	case domain.State:
		if e.State == domain.Idle && e.StopReason != domain.StopEndTurn {
			d.remark("Turn ended", e.StopReason)
		}
	case domain.Failure:
		if e.Error != nil {
			d.remark("Error", e.Error.Message)
		}
	case domain.Notice:
		d.remark("Notice", e.Title)
		d.paragraph(prose(e.Description))
	case domain.ElicitationRequest:
		d.remark("Question", e.Message+" "+e.URL)
	case domain.ElicitationOutcome:
		d.remark("Answer", e.Action)
		d.addJSON(e.Content)
	case domain.Compaction:
		if e.Status != "" {
			d.remark("Context compaction", e.Status)
		}
		d.addBlocks(e.Summary)
	case domain.Subagent:
		if e.Title != "" {
			d.remark("Subagent", e.Title)
		}
	case domain.SessionMessage:
		d.remark("Between agents", domain.PlainText(e.Content))
	case domain.ContextLost:
		d.remark("Continued from the transcript", e.Reason)
	case domain.SessionForked:
		d.remark("Forked", fmt.Sprintf("from session %s at event %d, to %s", e.ForkedFrom, e.AtSeq, cmp.Or(e.AgentID, e.ProfileID)))
	}
}
