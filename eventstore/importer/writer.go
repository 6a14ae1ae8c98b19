package importer

import (
	"cmp"

	"turnlog/domain"
	"turnlog/eventstore/importer/source"
)

// writer applies a source's turns to a session, by the commands of a live turn.
type writer struct {
	session *domain.Session
	batch   domain.Batch
	// at is the last time used, which serves for a step that has none.
	at domain.Time
	// err is the first refusal, after which nothing is applied.
	err error
}

func (w *writer) apply(at domain.Time, command domain.Command) {
	if w.at = cmp.Or(at, w.at); w.err == nil {
		_, w.err = w.session.Apply(command, w.at, &w.batch)
	}
}

func (w *writer) report(at domain.Time, event domain.Event) { w.apply(at, domain.Report{Event: event}) }

func (w *writer) turn(marker domain.SessionImported, turn *source.Turn) {
	w.report(turn.At, marker)
	w.apply(turn.At, domain.StartTurn{Prompt: turn.Prompt, MessageID: turn.ID, Extensions: turn.Extensions})
	w.steps(turn.Steps)
	switch {
	case turn.Error != nil:
		w.apply(turn.Last, domain.FailTurn{Error: turn.Error})
	case turn.StopReason == domain.StopCancelled:
		w.apply(turn.Last, domain.CancelTurn{})
		fallthrough
	case turn.Ended() || turn.Answered:
		w.apply(turn.Last, domain.EndTurn{StopReason: turn.StopReason})
	default:
		w.apply(turn.Last, domain.FailTurn{Error: domain.Errorf(domain.Interrupted, "the imported history stops before the end of this turn")})
	}
}

// loose adds steps outside a turn, and closes the calls that they leave open.
func (w *writer) loose(marker domain.SessionImported, steps []source.Step) {
	if len(steps) == 0 {
		return
	}
	w.report(steps[0].At, marker)
	w.steps(steps)
	for _, step := range steps {
		if call, ok := step.Event.(domain.ToolCall); ok {
			id := cmp.Or(w.session.Calls.Aliases[call.ID], call.ID)
			if _, open := w.session.Calls.Open[id]; open {
				w.apply(0, domain.ReportCall{Call: domain.ToolCall{ID: call.ID, Status: domain.Unfinished}})
			}
		}
	}
}

func (w *writer) steps(steps []source.Step) {
	for _, step := range steps {
		switch event := step.Event.(type) {
		case domain.Message:
			w.apply(step.At, domain.ReportChunk{Chunk: event})
		case domain.ToolCall:
			w.apply(step.At, domain.ReportCall{Call: event, Announced: !event.Status.Finished()})
		default:
			w.report(step.At, event)
		}
	}
}
