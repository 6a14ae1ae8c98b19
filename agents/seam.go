package agents

import (
	"strings"

	"turnlog/domain"
)

// passChunk cuts out a secret that a model streams in pieces, where no frame
// holds all of it. Text that could be the start of one waits in s.seam for the
// next chunk, or for the message's end. s.mu is held.
func (s *session) passChunk(chunk domain.Message, secrets *redactor) {
	block := chunk.Content[0]
	if held := s.seam; held != nil && block.IsText() && held.Role == chunk.Role && held.MessageID == chunk.MessageID {
		block.Text = string(secrets.frame([]byte(held.Content[0].Text + block.Text)))
		if s.seam = nil; chunk.Extensions == nil {
			chunk.Extensions = held.Extensions
		}
	}
	s.releaseText()
	// Outside a turn, no end would come to release it.
	if start := secrets.unfinished(block.Text); start != "" && s.state.Turn != nil {
		held, rest := chunk, block
		rest.Text, block.Text = start, strings.TrimSuffix(block.Text, start)
		held.Content = []domain.Block{rest}
		s.seam = &held
	}
	chunk.Content = []domain.Block{block}
	s.record(domain.ReportChunk{Chunk: chunk})
}

// releaseText logs the text that waits in s.seam. s.mu is held.
func (s *session) releaseText() {
	if held := s.seam; held != nil {
		s.seam = nil
		s.record(domain.ReportChunk{Chunk: *held})
	}
}
