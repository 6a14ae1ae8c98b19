package importer

import (
	"slices"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// otherTurn is a turn in the log that ran in the source's own agent session,
// live or under another program. The source should hold a copy of it, though
// the two share no id.
type otherTurn struct {
	// texts are the prompt's text blocks, and reply the start of the answer, without spaces.
	texts []string
	reply string
	// began and ended bound the turn, and heard is the time of its last message.
	began, heard, ended domain.Time
	interrupted         bool
	// claimed is true once a turn of the source has been taken for its copy.
	claimed bool
}

const (
	// replyBytes is how much of two answers is compared.
	replyBytes = 256
	minute     = domain.Time(60_000)
)

func newOtherTurn(prompt []domain.Block, at domain.Time) *otherTurn {
	turn := &otherTurn{began: at, heard: at, ended: at}
	for _, block := range prompt {
		if block.IsText() {
			turn.texts = append(turn.texts, squeeze(block.Text))
		}
	}
	return turn
}

// squeeze drops white space, which agents trim and add.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func extendReply(reply string, message domain.Message) string {
	if message.Role == domain.Assistant && len(reply) < replyBytes {
		reply += squeeze(domain.PlainText(message.Content))
	}
	return reply[:min(len(reply), replyBytes)]
}

func (o *otherTurn) hear(message domain.Message, at domain.Time) {
	if o != nil {
		o.reply, o.heard = extendReply(o.reply, message), at
	}
}

func (o *otherTurn) end(at domain.Time) {
	if o == nil {
		return
	}
	// The end of an interrupted turn may be logged days later, at the next start.
	if o.ended = at; o.interrupted {
		o.ended = min(at, o.heard+minute)
	}
}

func (o *otherTurn) during(at domain.Time) bool { return o.began <= at && at <= o.ended }

// asks reports whether a prompt holds all of this turn's, since agents add to it.
func (o *otherTurn) asks(prompt string) bool {
	return !slices.ContainsFunc(o.texts, func(text string) bool { return !strings.Contains(prompt, text) })
}

// candidate is a turn of the source that has not been imported.
type candidate struct {
	*source.Turn
	prompt, reply string
}

// copyTests tell a copy, surest first. Each is tried on all the turns before
// the next, so that a prompt which was sent both live and in the agent's own
// CLI pairs with the right one.
var copyTests = []func(o *otherTurn, c candidate) bool{
	// The same words, during the turn.
	func(o *otherTurn, c candidate) bool { return o.during(c.At) && o.asks(c.prompt) },
	// Other words during the turn: the agent expanded a command.
	func(o *otherTurn, c candidate) bool { return o.during(c.At) && (!o.interrupted || c.At <= o.heard) },
	// The clocks differ. Only a turn that was answered is sure to have reached the agent.
	func(o *otherTurn, c candidate) bool {
		const skew = 5 * minute
		near := o.began-skew <= c.At && c.At <= o.heard+skew
		return o.reply != "" && len(o.texts) > 0 && (near || o.reply == c.reply) && o.asks(c.prompt) &&
			(o.reply == c.reply || c.prompt == strings.Join(o.texts, ""))
	},
}

// withoutCopies returns turns less those that the log has from elsewhere.
func (l *ledger) withoutCopies(turns []*source.Turn) []*source.Turn {
	if len(l.others) == 0 {
		return turns
	}
	var candidates []candidate
	for _, turn := range turns {
		if turn.ID == "" || l.imported[turn.ID] != nil {
			continue
		}
		c := candidate{Turn: turn, prompt: squeeze(domain.PlainText(turn.Prompt))}
		for _, step := range turn.Steps {
			if message, ok := step.Event.(domain.Message); ok {
				c.reply = extendReply(c.reply, message)
			}
		}
		candidates = append(candidates, c)
	}
	copies := map[*source.Turn]bool{}
	for _, isCopy := range copyTests {
		for _, c := range candidates {
			if copies[c.Turn] {
				continue
			}
			if i := slices.IndexFunc(l.others, func(o *otherTurn) bool { return !o.claimed && isCopy(o, c) }); i >= 0 {
				l.others[i].claimed, copies[c.Turn] = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(turns), func(turn *source.Turn) bool { return copies[turn] })
}
