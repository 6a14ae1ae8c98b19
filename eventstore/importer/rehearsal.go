package importer

import (
	"context"

	"turnlog/domain"
)

// rehearsal is the Target of a dry run. It builds on its own fold of a session
// and stores nothing.
type rehearsal struct {
	Target
	// session is the last one built on, which a long history extends several times.
	session *domain.Session
}

func (r *rehearsal) Extend(ctx context.Context, sessionID string, build func(*domain.Session) (domain.Batch, error)) (domain.Commit, error) {
	if r.session == nil || r.session.ID != sessionID {
		r.session = domain.NewSession(sessionID)
		for record, err := range r.Records(ctx, sessionID, 0) {
			if domain.CodeOf(err) == domain.SessionNotFound {
				break
			} else if err != nil {
				return nil, err
			}
			event, err := record.Decode()
			if err != nil {
				return nil, err
			}
			r.session.Evolve(event)
		}
	}
	_, err := build(r.session)
	return r, err
}

func (*rehearsal) Wait(context.Context) error { return nil }
