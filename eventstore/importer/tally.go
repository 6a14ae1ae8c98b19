package importer

import "turnlog/domain"

// outcome is what became of a session. One that several files feed can have several.
type outcome int

const (
	unchanged outcome = 1 << iota
	added
	deleted
	waiting
)

// tally counts for one source, each session once.
type tally struct {
	domain.ImportedSource
	outcomes map[string]outcome
}

func newTally(kind, path string) *tally {
	return &tally{Kind: kind, Path: path, outcomes: map[string]outcome{}}
}

func (t *tally) note(sessionID string, o outcome) { t.outcomes[sessionID] |= o }

func (t *tally) problem(path, message string) {
	t.Problems = append(t.Problems, domain.ImportProblem{Path: path, Message: message})
}

func (t *tally) total() domain.ImportedSource {
	total := t.ImportedSource
	for _, o := range t.outcomes {
		switch {
		case o&added != 0:
			total.Sessions++
		case o&deleted != 0:
			total.Deleted++
		case o == unchanged:
			total.Unchanged++
		}
		if o&waiting != 0 {
			total.Waiting++
		}
	}
	return total
}
