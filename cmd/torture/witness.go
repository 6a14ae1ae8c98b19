//go:build linux

package main

import (
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"turnlog/domain"
)

// sighting is an event as a client got it.
type sighting struct {
	seq    int64
	at     domain.Time
	digest uint64
}

var digestSeed = maphash.MakeSeed()

func sightingOf(record domain.Record) sighting {
	return sighting{record.Seq, record.At, maphash.Bytes(digestSeed, record.Event)}
}

// witness is what one client has been sent, over all its connections. It judges nothing.
type witness struct {
	mu   sync.Mutex
	seen map[string][]sighting
	// accepted holds, by call id, each answer that the server said it had stored.
	accepted map[string]string
}

func newWitness() *witness {
	return &witness{seen: map[string][]sighting{}, accepted: map[string]string{}}
}

func (w *witness) see(sessionID string, records []domain.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, record := range records {
		w.seen[sessionID] = append(w.seen[sessionID], sightingOf(record))
	}
}

// last returns the seq to reconnect with.
func (w *witness) last(sessionID string) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if seen := w.seen[sessionID]; len(seen) > 0 {
		return seen[len(seen)-1].seq
	}
	return 0
}

func (w *witness) accept(callID, optionID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.accepted[callID] = optionID
}

// compare returns how what was seen of a session differs from its log.
func (w *witness) compare(sessionID string, log []sighting) error {
	for i, seen := range w.seen[sessionID] {
		switch {
		case seen.seq != int64(i)+1:
			return fmt.Errorf("%w: session %s: seq %d came after %d", errMisdelivered, sessionID, seen.seq, i)
		case i < len(log) && log[i] == seen:
		case slices.ContainsFunc(log, func(stored sighting) bool { return stored.seq == seen.seq }):
			return fmt.Errorf("%w: session %s, seq %d", errChanged, sessionID, seen.seq)
		default:
			return fmt.Errorf("%w: session %s, seq %d", errLost, sessionID, seen.seq)
		}
	}
	return nil
}
