package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"uuid"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// merger adds the turns of one item to its session.
type merger struct {
	*run
	item   source.Item
	source *source.Builder
	// version is an origin that stands for the item as it is now. It is stored
	// once all of the item is, so that the next run need not read it.
	version   string
	sessionID string
	ledger    *ledger
}

// history imports an item of another program.
func (r *run) history(ctx context.Context, item source.Item) error {
	m := &merger{run: r, item: item}
	if item.Version != "" {
		m.version = strings.Join([]string{r.tally.Kind, item.Path, item.Version}, "\x00")
	}
	// With a filter, only reading tells whether the session counts as unchanged.
	if m.version != "" && r.request.Cwd == "" && r.request.Since == 0 {
		if known, err := m.find(ctx, m.version); known || err != nil {
			return err
		}
	}
	m.source = source.NewBuilder(func(turns []*source.Turn, last bool) error { return m.merge(ctx, turns, last) })
	m.source.From = r.tally.Kind
	if err := item.Read(m.source); err != nil {
		return err
	}
	if err := m.source.Finish(); err != nil || m.source.Damaged == 0 {
		return err
	}
	problem := m.source.Problem
	if others := m.source.Damaged - 1; others > 0 {
		problem += fmt.Sprintf(", as are %d more records", others)
	}
	return fmt.Errorf("%s; the rest was read", problem)
}

// find looks for the session by an origin. It fails with errLeft for a deleted one.
func (m *merger) find(ctx context.Context, origin string) (found bool, err error) {
	// The query is short, and one that can be cancelled costs a goroutine.
	id, gone, err := m.target.Origin(context.WithoutCancel(ctx), origin)
	switch {
	case err != nil:
		return false, logError{err}
	case gone:
		m.tally.note(id, deleted)
		return true, errLeft
	case id != "":
		m.sessionID = id
		m.tally.note(id, unchanged)
	}
	return id != "", nil
}

// choose settles which session the item belongs to.
func (m *merger) choose(ctx context.Context) error {
	from := m.source
	if from.Created == 0 && !m.item.Modified.IsZero() {
		from.Created = domain.TimeOf(m.item.Modified)
	}
	if m.sessionID = m.created[from.ID]; m.sessionID != "" {
		return nil
	}
	if found, err := m.find(ctx, from.ID); found || err != nil {
		return err
	}
	// A program that ran an agent may come second to that agent's own history.
	// Only a UUID is sure to mean the same session to both.
	if native := from.ACPSessionID; native != from.ID {
		if _, malformed := uuid.Parse(native); malformed == nil {
			if found, err := m.find(ctx, native); found || err != nil {
				return err
			}
		}
	}
	m.sessionID = sessionIDFor(from.ID, from.Created)
	m.created[from.ID] = m.sessionID
	return nil
}

// sessionIDFor makes a UUIDv7 of a session's own start. The other bits come
// from its source id, so that two imports at once agree on one session.
func sessionIDFor(sourceID string, created domain.Time) string {
	var id uuid.UUID
	digest := sha256.Sum256([]byte(sourceID))
	binary.BigEndian.PutUint64(id[:], uint64(max(created, 0))<<16)
	copy(id[6:], digest[:])
	id[6], id[8] = id[6]&0x0f|0x70, id[8]&0x3f|0x80
	return id.String()
}

// merge stores what is new among some turns of the source.
func (m *merger) merge(ctx context.Context, turns []*source.Turn, last bool) error {
	from := m.source
	spoken := slices.ContainsFunc(turns, func(t *source.Turn) bool { return t.ID != "" || t.Answered })
	if m.sessionID == "" {
		if from.ID == "" || (!spoken && from.Details == nil) || !m.selects(from.Cwd, from.Updated, !last) {
			return cmp.Or(m.nothingToKeep(last), errLeft)
		}
		if err := m.choose(ctx); err != nil {
			return err
		}
	}
	return m.extend(ctx, m.sessionID, func(s *domain.Session) (domain.Batch, int, error) {
		if s.Turn != nil {
			m.tally.note(s.ID, waiting)
			return domain.Batch{}, 0, errLeft
		}
		w := &writer{session: s}
		added, err := m.build(ctx, w, turns, last)
		return w.batch, added, cmp.Or(err, w.err)
	})
}

// nothingToKeep returns the problem, if any, of an item that gives no session.
func (m *merger) nothingToKeep(last bool) error {
	if last && m.source.Damaged > 0 {
		return fmt.Errorf("%s; nothing was imported from it", m.source.Problem)
	}
	return nil
}

// build applies the new turns to the session, and returns their number.
func (m *merger) build(ctx context.Context, w *writer, turns []*source.Turn, last bool) (count int, err error) {
	from, s := m.source, w.session
	if m.ledger == nil {
		m.ledger = newLedger(from.Session)
	}
	if err := m.each(ctx, s.ID, m.ledger.seq, s.Seq, m.ledger.read); err != nil {
		return 0, err
	}
	turns = m.ledger.withoutCopies(turns)
	complete := last && !from.Torn && from.Damaged == 0
	if n := len(turns) - 1; last && n >= 0 && m.leftForLater(turns[n]) {
		m.tally.note(s.ID, waiting)
		if turns, complete = turns[:n], false; s.Seq == 0 && !slices.ContainsFunc(turns, func(t *source.Turn) bool { return t.ID != "" }) {
			return 0, nil
		}
	}
	name := nameOf(from.Name)
	w.at = from.Created
	if s.Seq == 0 {
		w.report(0, domain.SessionCreated{
			Binding: from.Binding, Name: name, SessionType: from.Type, Model: from.Model, ImportedFrom: from.From,
		})
		if m.ledger.title, m.ledger.ours = name, true; from.Details != nil {
			w.report(0, domain.SessionImported{ImportedFrom: from.From, SourceID: from.ID, Path: m.item.Path, Details: from.Details})
		}
	}
	for _, turn := range turns {
		marker := domain.SessionImported{ImportedFrom: from.From, SourceID: from.ID, Turn: turn.ID, Path: m.item.Path, Extent: turn.Extent()}
		switch known := m.ledger.imported[turn.ID]; {
		case known != nil && marker.Extent > known.extent:
			tail, err := m.tail(ctx, s.ID, known, turn)
			if err != nil {
				return 0, err
			}
			w.loose(marker, tail)
		case known != nil:
		case turn.ID != "":
			w.turn(marker, turn)
			count++
		case m.ledger.ours:
			w.loose(marker, turn.Steps)
		}
	}
	if m.ledger.ours && last {
		if name != "" && name != m.ledger.title && !m.ledger.continued {
			w.report(from.Updated, domain.SessionInfo{Title: &name})
		}
		if from.Closed && !m.ledger.continued {
			w.apply(from.Updated, domain.CloseSession{})
		}
	}
	m.ledger.seq = s.Seq
	w.batch.Origins = append(w.batch.Origins, from.ID)
	if complete && m.version != "" {
		w.batch.Origins = append(w.batch.Origins, m.version)
	}
	return count, nil
}

// leftForLater reports whether a turn is the source's last, and may be running.
func (m *merger) leftForLater(turn *source.Turn) bool {
	return turn.ID != "" && turn == m.source.Turn() && !turn.Ended() && mayBeRunning(m.item, turn.Last, m.source.Torn)
}

// nameOf fits a source's title to a session's name.
func nameOf(title string) string {
	if strings.HasPrefix(title, "<turnlog_transcript>") {
		return ""
	}
	name := []rune(strings.Join(strings.Fields(title), " "))
	return string(name[:min(len(name), domain.MaxNameLength)])
}
