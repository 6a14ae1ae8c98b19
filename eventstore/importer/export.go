package importer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

const exportKind = "turnlog"

// exportFormat is turnlog's own JSONL. Its events are copied, not built, so
// its items are read by run.export.
var exportFormat = source.Format{
	Kind: exportKind,
	Find: func(_ context.Context, path string, found *source.Found) {
		found.Files(path, 0, func(path string) bool { return strings.EqualFold(filepath.Ext(path), ".jsonl") }, nil)
	},
}

var sessionIDForm = regexp.MustCompile(`^[A-Za-z0-9][\w.:-]{0,127}$`)

type exportLine struct {
	SessionID string         `json:"sessionId"`
	Seq       int64          `json:"seq"`
	At        *domain.Time   `json:"at"`
	Event     jsontext.Value `json:"event"`
}

// copier checks and stores the events of one exported session.
type copier struct {
	*run
	path    string
	checker domain.Checker
	state   *domain.Session
	records []domain.Record
	events  []domain.Event
	// The first settled records, which have settledBytes, end where nothing is open.
	settled, settledBytes, bytes int
	// diverged is set once the log is known to differ from the file.
	diverged *divergence
	// failed is true once the rest of the session is to be passed over.
	failed bool
}

// export imports a file of whole sessions, one after another.
func (r *run) export(ctx context.Context, item source.Item) error {
	var c *copier
	torn := false
	// A fault ends one session, and only a failure of the log ends the file.
	note := func(err error) error {
		if _, fatal := errors.AsType[logError](err); fatal || err == nil {
			return cmp.Or(err, ctx.Err())
		}
		if c.failed = true; !errors.Is(err, errLeft) {
			r.tally.problem(item.Path, err.Error())
		}
		return nil
	}
	err := source.Lines(item.Path, func(line source.Line) error {
		var parsed exportLine
		cause := source.Decode(line.Text, &parsed)
		if cause == nil && (parsed.At == nil || parsed.Event.Kind() != '{' || !sessionIDForm.MatchString(parsed.SessionID)) {
			cause = errors.New("it lacks a valid sessionId, at or event")
		}
		if cause != nil {
			switch torn, _ = line.Damage(); {
			case torn || (c != nil && c.failed):
				return nil
			case c == nil:
				return fmt.Errorf("line %d is damaged (%v), or else the file is no export; write one with `turnlog export --format jsonl`", line.Number, cause)
			}
			return note(fmt.Errorf("line %d is damaged (%v); export session %s again", line.Number, cause, c.state.ID))
		}
		if c == nil || parsed.SessionID != c.state.ID || parsed.Seq == 1 {
			if err := note(c.finish(ctx, item, false)); err != nil {
				return err
			}
			c = &copier{run: r, path: item.Path, state: domain.NewSession(parsed.SessionID)}
		}
		if c.failed {
			return nil
		}
		if err := c.add(parsed); err != nil {
			return note(fmt.Errorf("line %d: %w; export session %s again, whole", line.Number, err, c.state.ID))
		}
		if c.settledBytes >= source.PartBytes {
			return note(c.store(ctx, c.settled, true))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if c == nil && !torn {
		return errors.New("it is empty, as after an export that failed; export the session again")
	}
	return note(c.finish(ctx, item, torn))
}

// add checks the session's next event and holds it for storing.
func (c *copier) add(line exportLine) error {
	// Formatting makes the event compact and valid UTF-8, as an export's already is.
	if err := line.Event.Format(domain.Lenient); err != nil {
		return err
	}
	record, err := domain.Record{Seq: line.Seq, At: *line.At, Event: line.Event}.WithinLimits()
	if err != nil {
		return err
	}
	event, err := record.Decode()
	if err != nil {
		return err
	}
	record.Type = event.EventType()
	if failure, ok := event.(domain.Failure); record.Type == "" || record.Type == "session_deleted" || (ok && failure.Error == nil) {
		return fmt.Errorf("seq %d is no event", line.Seq)
	}
	if err := c.checker.Next(line.Seq, event); err != nil {
		return err
	}
	c.state.Evolve(event)
	c.records, c.events, c.bytes = append(c.records, record), append(c.events, event), c.bytes+len(record.Event)
	if !c.state.HasOpenWork() && !opensTurn(event) {
		c.settled, c.settledBytes = len(c.records), c.bytes
	}
	return nil
}

// opensTurn reports whether an event is one of those just before a turn's `running`.
func opensTurn(event domain.Event) bool {
	marker, _ := event.(domain.SessionImported)
	_, isPrompt := asPrompt(event)
	return isPrompt || marker.Turn != ""
}

// finish stores the rest of the session. A last turn that may still be running
// is left out, so that a later export can extend the session.
func (c *copier) finish(ctx context.Context, item source.Item, torn bool) error {
	if c == nil || c.failed || len(c.records) == 0 {
		return nil
	}
	last := len(c.records) - 1
	if (c.state.Turn != nil || opensTurn(c.events[last])) && mayBeRunning(item, c.records[last].At, torn) {
		if c.selects(c.state.Cwd, c.records[last].At, false) {
			c.tally.note(c.state.ID, waiting)
		}
		return c.store(ctx, c.settled, true)
	}
	return c.store(ctx, len(c.records), c.records[0].Seq > 1)
}

// store adds the first n records that it holds, as far as the log lacks them.
func (c *copier) store(ctx context.Context, n int, part bool) error {
	if n == 0 {
		return nil
	}
	id, records, events := c.state.ID, c.records[:n], c.events[:n]
	c.records, c.events = append([]domain.Record(nil), c.records[n:]...), append([]domain.Event(nil), c.events[n:]...)
	c.bytes, c.settled, c.settledBytes = c.bytes-c.settledBytes, 0, 0
	if !c.selects(c.state.Cwd, records[n-1].At, part) {
		return errLeft
	}
	if gone, err := c.target.Deleted(ctx, id); err != nil {
		return logError{err}
	} else if gone {
		c.tally.note(id, deleted)
		return errLeft
	}
	return c.extend(ctx, id, func(s *domain.Session) (domain.Batch, int, error) {
		if err := c.compare(ctx, s, records); err != nil {
			return domain.Batch{}, 0, err
		}
		c.tally.note(id, unchanged)
		if c.diverged != nil {
			return c.appendTurns(ctx, s, records, events)
		}
		known := int(s.Seq - records[0].Seq + 1)
		if known >= n {
			return domain.Batch{}, 0, nil
		}
		if s.Turn != nil || known < 0 {
			c.tally.note(id, waiting)
			return domain.Batch{}, 0, errLeft
		}
		return appendCopies(s, records[known:], events[known:])
	})
}

// sameJSON allows for a tool that reordered an export's fields.
func sameJSON(a, b jsontext.Value) bool {
	if bytes.Equal(a, b) {
		return true
	}
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize(domain.Lenient) == nil && b.Canonicalize(domain.Lenient) == nil && bytes.Equal(a, b)
}

// appendCopies adds records to a session as they are, and ends what they leave open.
func appendCopies(s *domain.Session, records []domain.Record, events []domain.Event) (_ domain.Batch, turns int, err error) {
	w := &writer{session: s, at: records[len(records)-1].At, batch: domain.Batch{SessionID: s.ID, Records: records, Inherited: true}}
	for _, event := range events {
		s.Evolve(event)
		if s.Turn != nil && s.Turn.Began == s.Seq {
			turns++
		}
		if binding, ok := domain.BindingOf(event); ok && binding.ACPSessionID != "" {
			w.batch.Origins = append(w.batch.Origins, binding.ACPSessionID)
		}
		if marker, ok := event.(domain.SessionImported); ok && marker.SourceID != "" {
			w.batch.Origins = append(w.batch.Origins, marker.SourceID)
		}
	}
	if s.HasOpenWork() {
		for len(s.Queue) > 0 && w.err == nil {
			w.apply(0, domain.MoveQueued{QueueID: s.Queue[0].QueueID, Status: domain.Withdrawn})
		}
		w.apply(0, domain.FailTurn{AgentGone: true, Error: domain.Errorf(domain.Interrupted, exportedMidTurn)})
	}
	return w.batch, turns, w.err
}
