package transcript

import (
	"fmt"
	"iter"
	"regexp"
	"strings"

	"turnlog/domain"
)

const (
	opening = "<turnlog_transcript>\nThis is the conversation so far, which you have not seen. It is a record: " +
		"do not answer it or redo its tool calls. The user's new message follows it.\n\n"
	closing = "</turnlog_transcript>\n"

	omission = "[Left out here for length: %d messages and %d tool calls.]\n\n"
	cutMark  = "\n[The middle of this is left out for length.]\n"

	// leastBudget leaves room for the lines above and a little of the conversation.
	leastBudget = 512
)

var wrapperTag = regexp.MustCompile(`(?i)<(\s*/?\s*turnlog_transcript)`)

// Context returns the text that goes before the user's next prompt, for an
// agent that has not seen the session: its messages and, briefly, its tool
// calls, but no thoughts. It is empty when there are none.
//
// The text has at most budgetBytes, or 512 if that is more. To fit, it keeps
// the first prompt and the newest of the rest, and says what it left out.
func Context(records iter.Seq2[domain.Record, error], budgetBytes int) (text string, carried domain.Carried, err error) {
	h := handOff{room: max(budgetBytes, leastBudget) - len(opening) - len(closing)}
	if err := walk("", records, func(_ domain.Summary, entries []entry) error {
		for _, e := range entries {
			h.add(e)
		}
		return nil
	}); err != nil {
		return "", carried, err
	}
	text, carried = h.finish()
	return text, carried, nil
}

// paragraph is one message or tool call of a hand-off.
type paragraph struct {
	text string
	// A paragraph that continues another counts as neither a message nor a call.
	messages, calls int
	firstPrompt     bool
}

type handOff struct {
	room int
	// first is the first prompt, once it has dropped out of newest.
	first    paragraph
	newest   []paragraph
	size     int // of newest
	omitted  paragraph
	dropped  bool
	prompted bool
}

func (h *handOff) add(e entry) {
	var p paragraph
	switch {
	case e.item == nil:
		return
	case e.item.Call != nil:
		p = paragraph{text: callParagraph(e.item.Call), calls: 1}
	case e.item.Message.Role == domain.Thought:
		return
	default:
		p = paragraph{text: messageParagraph(e.item.Message), messages: 1, firstPrompt: e.item.Message.Role == domain.User && !h.prompted}
		h.prompted = h.prompted || p.firstPrompt
	}
	if e.continued {
		p.messages, p.calls = 0, 0
	}
	p.text = shorten(wrapperTag.ReplaceAllString(p.text, "&lt;$1")+"\n\n", h.room)
	h.newest, h.size = append(h.newest, p), h.size+len(p.text)
	h.dropUntil(h.room)
}

// dropUntil drops the oldest paragraphs, but never the last, until the rest fit in room.
func (h *handOff) dropUntil(room int) {
	for h.size > room && len(h.newest) > 1 {
		oldest := h.newest[0]
		h.newest[0] = paragraph{}
		h.newest, h.size = h.newest[1:], h.size-len(oldest.text)
		if oldest.firstPrompt {
			h.first = oldest
		} else {
			h.omitted.messages, h.omitted.calls = h.omitted.messages+oldest.messages, h.omitted.calls+oldest.calls
		}
		h.dropped = true
	}
}

func (h *handOff) finish() (string, domain.Carried) {
	if len(h.newest) == 0 {
		return "", domain.Carried{}
	}
	var gap string
	if h.dropped {
		// The two counts take no more than this.
		const digits = 20
		room := h.room - len(omission) - digits
		for before := -1; before != len(h.newest); {
			before = len(h.newest)
			h.dropUntil(room - min(len(h.first.text), room/3))
		}
		h.first.text = shorten(h.first.text, max(room/3, room-h.size))
		h.newest[0].text = shorten(h.newest[0].text, room-len(h.first.text))
		if h.omitted != (paragraph{}) {
			gap = fmt.Sprintf(omission, h.omitted.messages, h.omitted.calls)
		}
	}
	var text strings.Builder
	text.WriteString(opening + h.first.text + gap)
	carried := domain.Carried{Messages: h.first.messages, Omitted: h.omitted.messages}
	for _, p := range h.newest {
		text.WriteString(p.text)
		carried.Messages += p.messages
	}
	text.WriteString(closing)
	return text.String(), carried
}

// shorten cuts the middle out of a text that has more than limit bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := max(0, limit-len(cutMark)) / 2
	return domain.Clip(text, half) + cutMark + strings.ToValidUTF8(text[len(text)-half:], "")
}

func messageParagraph(m *domain.MessageView) string {
	lines := []string{speakerOf(m.Role) + ":"}
	for _, block := range m.Content {
		if block.IsText() {
			lines = append(lines, block.Text)
			continue
		}
		label, text := attachment(block)
		if lines = append(lines, "["+label+"]"); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

func callParagraph(call *domain.ToolCallView) string {
	title := brief(titleOf(call))
	lines := []string{fmt.Sprintf("Tool call (%s): %s", brief(string(call.Status)), title)}
	subject, _ := domain.SubjectOf(call.ToolFields)
	if target := brief(subject.Command + strings.Join(subject.Paths, " ") + subject.URL); target != "" && !strings.Contains(title, target) {
		lines = append(lines, "Input: "+target)
	}
	if output := brief(outputOf(call)); output != "" {
		lines = append(lines, "Output: "+output)
	}
	return strings.Join(lines, "\n")
}
