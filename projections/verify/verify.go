package verify

import (
	"context"
	"fmt"

	"turnlog/domain"
	"turnlog/eventstore"
	"turnlog/projections"
)

// mostFaults is how many faults of one session's events are named. One wrong
// event often makes many later ones look wrong.
const mostFaults = 10

const (
	inLog   = "log.db: %s"
	inViews = "read models: %s; `turnlog rebuild` makes them again"
)

// Run checks both files' integrity, each session's seqs and turn rules, and
// that the read models equal a fresh fold. What it cannot read is a fault, so
// it fails only when it is cancelled or turnlog stops. progress, which may be
// nil, counts sessions.
func Run(ctx context.Context, log *eventstore.Store, views *projections.Views, progress func(domain.Progress)) (domain.Verdict, error) {
	r := run{log: log}
	faults, err := log.Integrity(ctx)
	r.note("", inLog, faults, err)
	stray, err := log.StrayEvents(ctx)
	if r.note("", inLog, nil, err); stray > 0 {
		r.fault("", inLog, fmt.Sprintf("%d events belong to no session, or to a deleted one", stray))
	}
	ids, err := log.Sessions(ctx)
	r.note("", inLog, nil, err)
	faults, err = views.CheckFile(ctx)
	r.note("", inViews, faults, err)
	viewsReadable := err == nil

	for i, id := range ids {
		if ctx.Err() != nil || r.stopped != nil {
			break
		}
		faults, err := r.checkEvents(ctx, id)
		r.note(id, inLog, faults, err)
		if viewsReadable {
			faults, err = views.CheckSession(ctx, id)
			r.note(id, inViews, faults, err)
		}
		if progress != nil {
			progress(domain.Progress{Job: "verify", Done: int64(i + 1), Total: int64(len(ids))})
		}
	}
	if ctx.Err() != nil {
		return domain.Verdict{}, ctx.Err()
	}
	return r.verdict, r.stopped
}

type run struct {
	log     *eventstore.Store
	verdict domain.Verdict
	stopped error
}

func (r *run) fault(sessionID, where, message string) {
	r.verdict.Faults = append(r.verdict.Faults, domain.Fault{SessionID: sessionID, Message: fmt.Sprintf(where, message)})
}

// note records the result of one check.
func (r *run) note(sessionID, where string, faults []string, err error) {
	switch code := domain.CodeOf(err); {
	case code == domain.SessionNotFound:
		// It was deleted meanwhile.
		return
	case code == domain.Interrupted:
		r.stopped = err
	case err != nil:
		r.fault(sessionID, "%s", err.Error())
	}
	for _, fault := range faults {
		r.fault(sessionID, where, fault)
	}
}

func (r *run) checkEvents(ctx context.Context, id string) (faults []string, err error) {
	stream, err := r.log.Stream(ctx, id)
	if err != nil {
		return nil, err
	}
	r.verdict.Sessions++
	if stream.Head != stream.LastSeq {
		faults = append(faults, fmt.Sprintf("the head is seq %d, but the last event is seq %d", stream.Head, stream.LastSeq))
	}
	var checker domain.Checker
	for seq := int64(0); seq < stream.LastSeq; {
		page, err := r.log.Read(ctx, id, seq)
		if err != nil {
			return faults, err
		} else if len(page) == 0 {
			return nil, domain.NoSuchSession(id)
		}
		for _, record := range page {
			if seq = record.Seq; seq > stream.LastSeq {
				break
			}
			r.verdict.Events++
			if err := checkEvent(&checker, record); err != nil && len(faults) < mostFaults {
				faults = append(faults, err.Error())
			}
		}
	}
	if checker.InTurn() && stream.Work == domain.Settled {
		faults = append(faults, fmt.Sprintf("the last turn has not ended at seq %d, and the session is not marked as having open work", stream.LastSeq))
	}
	return faults, nil
}

func checkEvent(checker *domain.Checker, record domain.Record) error {
	event, err := record.Decode()
	if foreign, ok := event.(domain.Foreign); ok && !foreign.JSON.IsValid(domain.Lenient) {
		err = fmt.Errorf("event %d (%s) is not JSON", record.Seq, record.Type)
	}
	if err != nil {
		// The checker still counts it, so that the next event is not blamed too.
		_ = checker.Next(record.Seq, domain.Foreign{Type: record.Type})
		return err
	}
	return checker.Next(record.Seq, event)
}
