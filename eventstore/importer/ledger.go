package importer

import (
	"slices"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// ledger is what a session's events say about one source: which of its turns
// were imported, and which others may be in it too.
type ledger struct {
	from, sourceID string
	// names are the ids under which another program may have run the source's session.
	names []string

	seq int64
	// ours is true if the session was created from this source, and continued
	// if it has since had a turn from elsewhere.
	ours, continued bool
	title           string
	imported        map[string]*importedTurn
	others          []*otherTurn

	// The rest is the position of the fold.
	bound  string
	marker *domain.SessionImported
	span   *span
	other  *otherTurn
}

// importedTurn is where a turn of the source is in the log.
type importedTurn struct {
	extent int64
	spans  []*span
}

// span is the events from after+1 to through.
type span struct{ after, through int64 }

func newLedger(from source.Session) *ledger {
	l := &ledger{from: from.From, sourceID: from.ID, names: []string{from.ID}, imported: map[string]*importedTurn{}}
	if from.ACPSessionID != "" {
		l.names = append(l.names, from.ACPSessionID)
	}
	return l
}

// read folds the session's next event.
func (l *ledger) read(record domain.Record) (bool, error) {
	l.seq = record.Seq
	marker := l.marker
	l.marker = nil
	switch record.Type {
	case "message", "session_imported", "session_info", "session_created", "session_resumed", "context_lost", "session_forked", "state", "error":
		event, err := record.Decode()
		if err != nil {
			return false, err
		}
		l.evolve(event, record.At, marker)
	}
	if l.span != nil {
		l.span.through = record.Seq
	}
	return true, nil
}

// evolve folds an event. marker is the one before it, if that was a session_imported.
func (l *ledger) evolve(event domain.Event, at domain.Time, marker *domain.SessionImported) {
	if binding, ok := domain.BindingOf(event); ok {
		l.bound, l.span = binding.ACPSessionID, nil
	}
	switch e := event.(type) {
	case domain.SessionCreated:
		l.title, l.ours = e.Name, e.ImportedFrom == l.from
	case domain.SessionInfo:
		if e.Title != nil {
			l.title = *e.Title
		}
	case domain.SessionImported:
		l.marker, l.span = &e, nil
		if e.ImportedFrom == l.from && e.SourceID == l.sourceID {
			if l.imported[e.Turn] == nil {
				l.imported[e.Turn] = &importedTurn{}
			}
			turn := l.imported[e.Turn]
			l.span = &span{after: l.seq}
			turn.extent, turn.spans = e.Extent, append(turn.spans, l.span)
		}
	case domain.Message:
		if e.Role != domain.User || e.Mode != domain.Replace {
			l.other.hear(e, at)
		} else if marker == nil || l.span == nil {
			l.continued, l.span = true, nil
			if slices.Contains(l.names, l.bound) || (marker != nil && slices.Contains(l.names, marker.SourceID)) {
				l.other = newOtherTurn(e.Content, at)
				l.others = append(l.others, l.other)
			}
		}
	case domain.Failure:
		if l.other != nil && e.Error != nil && e.Error.Code == domain.Interrupted {
			l.other.interrupted = true
		}
	case domain.State:
		if e.State == domain.Idle {
			l.other.end(at)
			l.other = nil
		}
	}
}
