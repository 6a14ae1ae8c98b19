package domain

import (
	"cmp"
	"maps"
	"slices"
)

// FoldVersion changes whenever Overview, Item or their folds do, so that
// stored read models are rebuilt.
const FoldVersion = 2

// Fold turns a session's events into its read models. Like Session.Evolve it
// never refuses. It can start in the middle of a session, from a stored
// Overview, if the caller puts each older item into Items before its next event.
type Fold struct {
	Overview *Overview
	Items    map[ItemKey]*Item
	// Notes holds the seqs of the timeline's other events.
	Notes  []int64
	Detail Detail
}

// NewFold returns a fold that goes on from overview.
func NewFold(overview *Overview, detail Detail) *Fold {
	return &Fold{Overview: overview, Items: map[ItemKey]*Item{}, Detail: detail}
}

// Apply folds the session's next event. A nil event, for a record that could
// not be decoded, only moves the seq.
func (f *Fold) Apply(r Record, event Event) {
	var item *Item
	if key, ok := ItemOf(event); ok {
		if item = f.Items[key]; item == nil {
			if item = BeginItem(r, event); item != nil {
				f.Items[key] = item
			}
		}
	}
	if item != nil {
		item.Apply(r, event, f.Detail)
	} else if IsNote(event) {
		f.Notes = append(f.Notes, r.Seq)
	}
	f.Overview.apply(r, event, item)
}

// Sorted returns the items that the fold holds, oldest first.
func (f *Fold) Sorted() []*Item {
	return slices.SortedFunc(maps.Values(f.Items), func(a, b *Item) int { return cmp.Compare(a.Seq(), b.Seq()) })
}

// IsNote reports whether an event has a place of its own in a timeline,
// between the messages and tool calls.
func IsNote(event Event) bool {
	switch e := event.(type) {
	case nil, Message, ToolCall, Terminal, Plan, Commands, Config, SessionInfo, Usage, QueuedPrompt, CancelRequested,
		SessionCreated, SessionImported, SessionRenamed, PermissionRequest, PermissionOutcome, PermissionRule:
		return false
	case State:
		return e.State == Idle
	case Unknown:
		return !e.Stray
	}
	return true
}
