package importer

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"turnlog/domain"
)

// exportedMidTurn ends a turn that an export left open.
const exportedMidTurn = "the session was exported during this turn; send a prompt to go on"

// divergence is what the log holds of a session from the seq at which it
// differs from an export. The export's later turns cannot keep their seqs, so
// they are added at the end.
type divergence struct {
	// from is that seq, and read the last one that the fields below reflect.
	from, read int64
	// prompts has the promptKey of each turn here.
	prompts map[string]bool
	// cut is true if the two differ because an import ended a turn that went
	// on elsewhere, and the rest of that turn has yet to be added.
	cut bool
}

// promptKey names a turn in every log that has it, whatever its seqs and ids are there.
func promptKey(at domain.Time, prompt domain.Message) string {
	return at.String() + " " + domain.PlainText(prompt.Content)
}

func asPrompt(event domain.Event) (domain.Message, bool) {
	message, ok := event.(domain.Message)
	return message, ok && message.Role == domain.User && message.Mode == domain.Replace
}

// learn folds the log's next event.
func (d *divergence) learn(record domain.Record) (bool, error) {
	d.read = record.Seq
	event, err := record.Decode()
	if prompt, ok := asPrompt(event); ok {
		d.prompts[promptKey(record.At, prompt)] = true
	}
	switch e := event.(type) {
	case domain.Failure:
		d.cut = d.cut || (len(d.prompts) == 0 && e.Error != nil && e.Error.Message == exportedMidTurn)
	case domain.SessionImported:
		d.cut = d.cut && (e.ImportedFrom != exportKind || e.Extent != d.from)
	}
	return true, err
}

// appendTurns adds the whole turns among records that the log lacks, and the rest of one that was cut.
func (c *copier) appendTurns(ctx context.Context, s *domain.Session, records []domain.Record, events []domain.Event) (_ domain.Batch, turns int, err error) {
	d, w := c.diverged, &writer{session: s}
	if err := c.each(ctx, s.ID, d.read, s.Seq, d.learn); err != nil {
		return domain.Batch{}, 0, err
	}
	for start := int(max(0, d.from-records[0].Seq)); start < len(events); start++ {
		prompt, isPrompt := asPrompt(events[start])
		rest := d.cut && records[start].Seq == d.from
		if !rest && (!isPrompt || d.prompts[promptKey(records[start].At, prompt)]) {
			continue
		}
		length := 1 + slices.IndexFunc(events[start:], func(event domain.Event) bool {
			state, _ := event.(domain.State)
			return state.State == domain.Idle
		})
		if length == 0 || s.Turn != nil {
			c.tally.note(s.ID, waiting)
			break
		}
		marker := domain.SessionImported{ImportedFrom: exportKind, SourceID: s.ID, Turn: prompt.MessageID, Path: c.path}
		if rest {
			marker.Extent = d.from
		} else {
			turns++
		}
		w.report(records[start].At, marker)
		suffix := "@" + strconv.FormatInt(s.Seq, 10)
		for i := start; i < start+length; i++ {
			c.replay(w, records[i].At, events[i], suffix)
		}
		start += length - 1
	}
	return w.batch, turns, w.err
}

// replay applies an event of an export's turn. Ids that the log may have used
// otherwise get the suffix. What ties the turn to the other log's agent,
// questions, rules or queue is left out.
func (c *copier) replay(w *writer, at domain.Time, event domain.Event, suffix string) {
	s := w.session
	callID := func(id string) string {
		if c.state.Calls.ByID[id].Began < c.diverged.from {
			return id
		}
		return id + suffix
	}
	switch e := event.(type) {
	case domain.Message:
		if e.MessageID, e.SourceID = e.MessageID+suffix, ""; s.Turn == nil && opensTurn(e) {
			w.apply(at, domain.StartTurn{Prompt: e.Content, MessageID: e.MessageID, Extensions: e.Extensions})
		} else {
			w.apply(at, domain.ReportChunk{Chunk: e})
		}
	case domain.ToolCall:
		e.ID, e.SourceID = callID(e.ID), ""
		w.report(at, e)
	case domain.Terminal:
		if e.ToolCallID = callID(e.ToolCallID); s.Calls.ByID[e.ToolCallID] != nil {
			w.report(at, e)
		}
	case domain.CancelRequested:
		w.apply(at, domain.CancelTurn{})
	case domain.Failure:
		if s.Turn == nil {
			w.report(at, domain.Notice{Severity: "error", Title: e.Error.Message})
		} else {
			w.apply(at, domain.FailTurn{Error: e.Error})
		}
	case domain.State:
		if e.State == domain.Idle {
			w.apply(at, domain.EndTurn{StopReason: e.StopReason, Usage: e.Usage})
			w.apply(at, domain.FailTurn{AgentGone: true})
		}
	case domain.Plan, domain.Notice, domain.Compaction, domain.Unknown:
		w.report(at, e)
	}
}

// compare notes where the log first differs from records, as far as both go.
func (c *copier) compare(ctx context.Context, s *domain.Session, records []domain.Record) error {
	if c.diverged != nil {
		return nil
	}
	first := records[0].Seq
	return c.each(ctx, s.ID, first-1, min(s.Seq, records[len(records)-1].Seq), func(local domain.Record) (bool, error) {
		if theirs := records[local.Seq-first]; local.At == theirs.At && sameJSON(local.Event, theirs.Event) {
			return true, nil
		}
		if local.Seq == 1 {
			return false, fmt.Errorf("this log has another session with the id %s, which was left as it is; import the file into another --data folder to read both", s.ID)
		}
		c.diverged = &divergence{from: local.Seq, read: local.Seq - 1, prompts: map[string]bool{}}
		return false, nil
	})
}
