package agents

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"turnlog/domain"
)

// aside is an event from work beside the conversation: a compaction, a
// subagent, or a message to one. Several of those can stream at once.
type aside struct {
	// speaker tells them apart. It is empty for an event with no bearing on streamed text.
	speaker string
	// message names the speaker's message that text belongs to.
	message, text string
	// with returns the event with other text. It is nil for one that ends the speaker's text.
	with func(text string) domain.Event
}

// passAside is passChunk for an aside. s.mu is held.
func (s *session) passAside(event domain.Event, secrets *redactor) domain.Event {
	next := asideOf(event)
	text := next.text
	if held, waits := s.asideSeams[next.speaker]; waits && next.with != nil && held.message == next.message {
		delete(s.asideSeams, next.speaker)
		text = string(secrets.frame([]byte(held.text + text)))
	}
	s.releaseAside(next.speaker)
	text, start := s.holdBack(text, secrets)
	if start != "" {
		held := next
		held.text = start
		s.asideSeams[next.speaker] = held
	}
	if text == next.text {
		return event
	}
	return next.with(text)
}

// releaseAside logs the text that waits of one speaker. s.mu is held.
func (s *session) releaseAside(speaker string) {
	if held, waits := s.asideSeams[speaker]; waits {
		delete(s.asideSeams, speaker)
		s.record(domain.Report{Event: held.with(held.text)})
	}
}

// releaseAsides logs the text that waits of every speaker. s.mu is held.
func (s *session) releaseAsides() {
	for _, speaker := range slices.Sorted(maps.Keys(s.asideSeams)) {
		s.releaseAside(speaker)
	}
}

func asideOf(event domain.Event) aside {
	switch e := event.(type) {
	case domain.Compaction:
		return piece("compaction "+e.CompactionID, e.Mode, e.Summary, func(blocks []domain.Block) domain.Event {
			e.Summary = blocks
			return e
		})
	case domain.SessionMessage:
		return piece("message "+e.MessageID, e.Mode, e.Content, func(blocks []domain.Block) domain.Event {
			e.Content = blocks
			return e
		})
	case domain.Subagent:
		return aside{speaker: "subagent " + e.SessionID}
	case domain.Unknown:
		return subagentPiece(e)
	}
	return aside{}
}

// piece describes an event that holds blocks, which put replaces.
func piece(speaker string, mode domain.Mode, blocks []domain.Block, put func([]domain.Block) domain.Event) aside {
	if mode != domain.Append || len(blocks) != 1 || !blocks[0].IsText() {
		return aside{speaker: speaker}
	}
	return aside{speaker: speaker, text: blocks[0].Text, with: func(text string) domain.Event {
		block := blocks[0]
		block.Text = text
		return put([]domain.Block{block})
	}}
}

// subagentPiece reads a subagent's update, which the log keeps as it came.
func subagentPiece(e domain.Unknown) aside {
	if !strings.HasSuffix(e.SessionUpdate, "_chunk") && e.SessionUpdate != "tool_call" {
		return aside{}
	}
	var params struct {
		SessionID string `json:"sessionId"`
		Update    struct {
			MessageID string         `json:"messageId,omitzero"`
			Content   domain.Block   `json:"content"`
			Rest      jsontext.Value `json:",embed"`
		} `json:"update"`
		Rest jsontext.Value `json:",embed"`
	}
	// A tool call's content is no block, and only its session matters here.
	if json.Unmarshal(e.Data, &params, domain.Lenient) != nil {
		return aside{speaker: "subagent " + params.SessionID}
	}
	chunk := piece("subagent "+params.SessionID, domain.Append, []domain.Block{params.Update.Content}, func(blocks []domain.Block) domain.Event {
		params.Update.Content = blocks[0]
		e.Data, _ = json.Marshal(params, domain.Lenient) // It was decoded from JSON.
		return e
	})
	chunk.message = e.SessionUpdate + " " + params.Update.MessageID
	return chunk
}
