package agents

import (
	"cmp"
	"slices"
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
	if ready, start := s.holdBack(block.Text, secrets); start != "" {
		held, rest := chunk, block
		rest.Text, block.Text = start, ready
		held.Content = []domain.Block{rest}
		s.seam = &held
	}
	chunk.Content = []domain.Block{block}
	s.record(domain.ReportChunk{Chunk: chunk})
}

// holdBack splits off the end of streamed text that could be the start of a secret. s.mu is held.
func (s *session) holdBack(text string, secrets *redactor) (ready, start string) {
	// Outside a turn, no end would come to release it.
	if s.state.Turn != nil {
		start = secrets.unfinished(text)
	}
	return strings.TrimSuffix(text, start), start
}

// releaseText logs the text that waits in s.seam. s.mu is held.
func (s *session) releaseText() {
	if held := s.seam; held != nil {
		s.seam = nil
		s.record(domain.ReportChunk{Chunk: *held})
	}
}

// passCall is passChunk for a tool's output. A terminal's is streamed, so its
// end waits for the next piece. The other fields are resent whole, so one that
// breaks off inside a secret waits for its next version. s.mu is held.
func (s *session) passCall(update domain.ReportCall, secrets *redactor) domain.ReportCall {
	call := &update.Call
	held := s.callSeams[call.ID]
	delete(s.callSeams, call.ID)
	ended := call.Status.Finished()
	waiting := domain.ReportCall{Call: domain.ToolCall{ID: call.ID}}

	if terminal := update.Terminal; terminal == nil && !ended {
		waiting.Terminal = held.Terminal
	} else if update.Terminal = cmp.Or(terminal, held.Terminal); terminal != nil {
		output := &terminal.Output
		if held.Terminal != nil {
			output.Data, output.Mode = string(secrets.frame([]byte(held.Terminal.Output.Data+output.Data))), domain.Append
		}
		if start := secrets.unfinished(output.Data); start != "" && !ended && terminal.ExitStatus == nil {
			output.Data = strings.TrimSuffix(output.Data, start)
			waiting.Terminal = &domain.Terminal{TerminalID: terminal.TerminalID, Output: domain.TerminalOutput{Data: start, Mode: domain.Append}}
		}
	}

	// An update that is all that describes a call must go on describing it.
	mayWait := !ended && (update.Announced || !s.state.BeginsCall(update))
	content := passField(&call.Content, held.Call.Content, mayWait, func(content []domain.ToolContent) bool {
		return slices.ContainsFunc(content, func(c domain.ToolContent) bool {
			// Some agents close a code fence after each version.
			return len(secrets.unfinished(strings.TrimRight(c.Content.Text, "`\n"))) >= tellingStart
		})
	})
	raw := domain.RawIO{
		Input:  passField(&call.Raw.Input, held.Call.Raw.Input, mayWait, secrets.breaksOff),
		Output: passField(&call.Raw.Output, held.Call.Raw.Output, mayWait, secrets.breaksOff),
	}
	if waiting.Terminal != nil || content != nil || raw.Input != nil || raw.Output != nil {
		waiting.Call.Content, waiting.Call.Raw = content, raw
		s.callSeams[call.ID] = waiting
	}
	return update
}

// passField leaves a field's newest version in it, or else returns that to wait.
func passField[S ~[]E, E any](field *S, held S, mayWait bool, breaksOff func(S) bool) (waiting S) {
	if *field == nil {
		*field = held
	}
	if mayWait && breaksOff(*field) {
		waiting, *field = *field, nil
	}
	return waiting
}

// releaseCallSeam passes on what waits of one call. The caller then releases the thinner. s.mu is held.
func (s *session) releaseCallSeam(id string) {
	if held, waits := s.callSeams[id]; waits {
		delete(s.callSeams, id)
		s.record(s.thinner.Pass(s.state, held))
	}
}
