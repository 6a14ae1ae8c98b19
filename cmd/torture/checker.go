//go:build linux

package main

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// The kinds of fault that the checker finds.
var (
	errLost           = errors.New("an event that a client saw is not in the log")
	errChanged        = errors.New("an event that a client saw has changed")
	errMisdelivered   = errors.New("a client got an event twice, or missed one")
	errHole           = errors.New("a session's seqs have a hole")
	errTurn           = errors.New("a turn broke the rules or never ended")
	errPromptTwice    = errors.New("a prompt was logged or sent twice")
	errPromptUnlogged = errors.New("an agent got a prompt that is not in the log")
	errAnswerTwice    = errors.New("an agent got an answer twice")
	errAnswerUnlogged = errors.New("an answer that was sent or confirmed is not in the log")
)

// evidence is the three sides of a run. Every prompt's text and every asked
// call's id must be unique in it.
type evidence struct {
	log       map[string][]domain.Record
	witnesses []*witness
	received  []fixture.Message
}

// gather reads the log of a server that is at rest.
func (s *server) gather(sessions []string, witnesses ...*witness) evidence {
	c := s.connect(client.Handlers{})
	defer c.Close()
	e := evidence{log: map[string][]domain.Record{}, witnesses: witnesses, received: s.received()}
	for _, id := range sessions {
		e.log[id] = c.stored(id)
	}
	return e
}

// tally counts what a check has compared.
type tally struct{ events, sightings, prompts, answers, interrupted int }

func (t tally) String() string {
	return fmt.Sprintf("%d events, %d deliveries, %d prompts and %d answers that agents got, %d turns cut short", t.events, t.sightings, t.prompts, t.answers, t.interrupted)
}

// judge returns every fault, and adds to t.
func (e evidence) judge(t *tally) error {
	logged := ledger{prompts: map[string]int{}, answers: map[string]string{}}
	var faults []error
	for id, records := range e.log {
		faults = append(faults, logged.read(id, records, t))
		sightings := make([]sighting, len(records))
		for i, record := range records {
			sightings[i] = sightingOf(record)
		}
		for _, w := range e.witnesses {
			faults = append(faults, w.compare(id, sightings))
			t.sightings += len(w.seen[id])
		}
	}
	for _, w := range e.witnesses {
		for callID, answer := range w.accepted {
			faults = append(faults, logged.hasAnswer(callID, answer))
		}
	}
	return errors.Join(append(faults, logged.covers(e.received, t)...)...)
}

// ledger is what the log says went to agents: prompts by text, and answers by call id.
type ledger struct {
	prompts map[string]int
	answers map[string]string
}

func (l ledger) read(sessionID string, records []domain.Record, t *tally) error {
	t.events += len(records)
	for i, record := range records {
		if record.Seq != int64(i)+1 {
			return fmt.Errorf("%w: session %s, after seq %d", errHole, sessionID, i)
		}
		event, err := record.Decode()
		if err != nil {
			return err
		}
		switch e := event.(type) {
		case domain.Message:
			if text := domain.PlainText(e.Content); e.Role == domain.User {
				if l.prompts[text]++; l.prompts[text] > 1 {
					return fmt.Errorf("%w: %.80s", errPromptTwice, text)
				}
			}
		case domain.PermissionOutcome:
			l.answers[e.ToolCallID] = cmp.Or(e.Outcome.OptionID, e.Outcome.Outcome)
		case domain.Failure:
			t.interrupted++
		}
	}
	if err := domain.CheckLog(records); err != nil {
		return fmt.Errorf("%w: session %s: %w", errTurn, sessionID, err)
	}
	return nil
}

func (l ledger) hasAnswer(callID, answer string) error {
	if logged := l.answers[callID]; logged != answer {
		return fmt.Errorf("%w: %q for %s, where the log has %q", errAnswerUnlogged, answer, callID, logged)
	}
	return nil
}

// covers checks that agents got nothing twice, and nothing but what the log holds.
func (l ledger) covers(received []fixture.Message, t *tally) (faults []error) {
	prompts, answers := map[string]bool{}, map[string]bool{}
	for _, frame := range received {
		var callID string
		switch text := frame.PromptText(); {
		case frame.Method == "session/prompt":
			if t.prompts++; prompts[text] {
				faults = append(faults, fmt.Errorf("%w: %.80s", errPromptTwice, text))
			} else if l.prompts[text] == 0 {
				faults = append(faults, fmt.Errorf("%w: %.80s", errPromptUnlogged, text))
			}
			prompts[text] = true
		case frame.Method == "" && json.Unmarshal(frame.ID, &callID) == nil:
			if t.answers++; answers[callID] {
				faults = append(faults, fmt.Errorf("%w: %s", errAnswerTwice, callID))
			} else if frame.Answer() != domain.NoAnswer.Outcome || l.answers[callID] != "" {
				// A question that comes after its turn was closed is dismissed, and never logged.
				faults = append(faults, l.hasAnswer(callID, frame.Answer()))
			}
			answers[callID] = true
		}
	}
	return faults
}
