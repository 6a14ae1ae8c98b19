package domain

import (
	"maps"
	"slices"
)

// thinnedFrom is the size in bytes from which a rewritten output is held back.
const thinnedFrom = 512

// Thinner keeps the log linear in the size of a tool's output when an agent
// resends all of it with every update, in a form that is not a plain
// extension. It holds such a version back until the output has doubled, the
// call changes status, or Release is called. The zero value is ready.
type Thinner struct {
	held map[string]ToolFields
}

// Pass returns the update with the parts to hold back removed, and those held
// earlier added where they are now due.
func (t *Thinner) Pass(s *Session, update ReportCall) ReportCall {
	source := update.Call.ID
	_, known := s.Calls.find(source)
	fields := update.Call.over(t.held[source])
	delete(t.held, source)
	if !s.BeginsCall(update) && changed(fields.Status, known.Fields.Status) == "" {
		var hold ToolFields
		logged, news := known.Fields, fields.without(known.Fields)
		if _, extends := addedOutput(logged.Content, news.Content); !extends && tooSoon(outputSize(logged.Content), outputSize(news.Content)) {
			hold.Content, fields.Content = fields.Content, nil
		}
		if tooSoon(len(logged.Raw.Output), len(news.Raw.Output)) {
			hold.Raw.Output, fields.Raw.Output = fields.Raw.Output, nil
		}
		if tooSoon(len(logged.Raw.Input), len(news.Raw.Input)) {
			hold.Raw.Input, fields.Raw.Input = fields.Raw.Input, nil
		}
		if hold.describes() {
			if t.held == nil {
				t.held = map[string]ToolFields{}
			}
			t.held[source] = hold
		}
	}
	update.Call.ToolFields = fields
	return update
}

func tooSoon(logged, size int) bool { return size >= thinnedFrom && size < 2*logged }

// Holds reports whether anything is held for the agent's id. Release that
// before a new call takes the id over.
func (t *Thinner) Holds(source string) bool { return t.held[source].describes() }

// Holding reports whether Release would return anything.
func (t *Thinner) Holding() bool { return len(t.held) > 0 }

// Release returns the updates for all that is held. Call it before a turn
// ends or a question is logged, and now and then, so that viewers see progress.
func (t *Thinner) Release() (updates []ReportCall) {
	for _, source := range slices.Sorted(maps.Keys(t.held)) {
		updates = append(updates, ReportCall{Call: ToolCall{ID: source, ToolFields: t.held[source]}})
	}
	clear(t.held)
	return updates
}
