package eventstore

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"turnlog/domain"
)

// queueBytes is how much may wait for the next commit before Admit blocks.
const queueBytes = 768 << 10

// group is what one transaction commits.
type group struct {
	runs      []*run
	bySession map[string]*run
	jobs      []func(*writer) error
	// afterwards holds the work that cannot be done inside a transaction.
	afterwards []func(*writer)
	bytes      int

	done chan struct{}
	err  error // set before done is closed
}

// run is one session's part of a group.
type run struct {
	group     *group
	sessionID string
	records   []domain.Record
	work      domain.Work
	origins   []string
	inherited int64
	deleted   bool
	refused   error // set before group.done is closed
}

func newGroup() *group { return &group{bySession: map[string]*run{}, done: make(chan struct{})} }

func (g *group) empty() bool { return len(g.runs)+len(g.jobs)+len(g.afterwards) == 0 }

func (g *group) Wait(ctx context.Context) error {
	select {
	case <-g.done:
		return g.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *run) Wait(ctx context.Context) error {
	if err := r.group.Wait(ctx); err != nil {
		return err
	}
	return r.refused
}

type refusal struct{ err error }

func (r refusal) Wait(context.Context) error { return r.err }

// Append queues a batch for the next commit and returns at once. It keeps the
// records, but not the batch's slices. The first batch of a session creates it.
func (s *Store) Append(batch domain.Batch) domain.Commit {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return refusal{errClosed}
	}
	r := s.queue.runOf(batch.SessionID)
	for i, record := range batch.Records {
		before := batch.Records[:i]
		if i == 0 {
			before = r.records
		}
		if len(before) > 0 && record.Seq != before[len(before)-1].Seq+1 {
			return refusal{outOfOrder(batch.SessionID, record.Seq, before[len(before)-1].Seq)}
		}
		s.queue.bytes += len(record.Event)
	}
	r.records = append(r.records, batch.Records...)
	r.origins = append(r.origins, batch.Origins...)
	r.work = batch.Work
	if batch.Inherited && len(r.records) > 0 {
		r.inherited = r.records[len(r.records)-1].Seq
	}
	s.queued.Signal()
	return r
}

func (g *group) runOf(sessionID string) *run {
	r := g.bySession[sessionID]
	if r == nil {
		r = &run{group: g, sessionID: sessionID}
		g.bySession[sessionID] = r
		g.runs = append(g.runs, r)
	}
	return r
}

func outOfOrder(sessionID string, seq, head int64) error {
	return domain.Errorf(domain.StorageFailed, "append to session %s: seq %d does not follow %d", sessionID, seq, head)
}

// Admit blocks while the queue has no room for a session. A producer that could
// outrun the disk calls it before each Append, holding no lock.
func (s *Store) Admit(sessionID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.queue.hasRoomFor(sessionID) && !s.closing {
		s.room.Wait()
	}
}

// hasRoomFor keeps a reserve for quiet sessions, so that a flood does not cost them a commit.
func (g *group) hasRoomFor(sessionID string) bool {
	const reserveBytes, quietEvents = queueBytes / 4, 32
	if g.bytes < queueBytes {
		return true
	}
	r := g.bySession[sessionID]
	return g.bytes < queueBytes+reserveBytes && (r == nil || len(r.records) < quietEvents)
}

// do runs job inside the next commit, after its appends. The job is run again
// if that commit fails.
func (s *Store) do(job func(*writer) error) domain.Commit {
	return s.enqueue(func(g *group) { g.jobs = append(g.jobs, job) })
}

func (s *Store) enqueue(add func(*group)) domain.Commit {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return refusal{errClosed}
	}
	add(s.queue)
	s.queued.Signal()
	return s.queue
}

// write is the writer's goroutine. It ends when the store closes.
func (s *Store) write() {
	defer close(s.stopped)
	var lost error
	for g := s.take(); g != nil; g = s.take() {
		// Nothing may be stored after a group that was lost, or seqs would have holes.
		if lost == nil {
			lost = s.commit(g)
		}
		for _, work := range g.afterwards {
			work(s.writer)
		}
		g.err = lost
		close(g.done)
		s.writer.boundWAL(s.path)
	}
}

// take waits for something to commit. It returns nil when the store has closed.
func (s *Store) take() *group {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.queue.empty() {
		if s.closing {
			return nil
		}
		s.queued.Wait()
	}
	g := s.queue
	s.queue = newGroup()
	s.room.Broadcast()
	return g
}

// commit tries until the group is stored, or gives up after StopRetrying.
func (s *Store) commit(g *group) error {
	const retryEvery = 200 * time.Millisecond
	for {
		position, err := s.writer.commit(g)
		s.mu.Lock()
		lastTry := s.lastTry
		s.noteStorage(err)
		if err == nil {
			s.position = position
			s.publish(g)
			announce(&s.committed)
		}
		s.mu.Unlock()
		if err == nil || lastTry {
			return s.Writable()
		}
		time.Sleep(retryEvery)
	}
}

func (s *Store) noteStorage(err error) {
	if s.storage.OK == (err == nil) {
		return
	}
	if err == nil {
		s.storage = domain.Storage{OK: true}
		slog.Info("the log can be written again")
	} else {
		s.storage = domain.Storage{Message: fmt.Sprintf("cannot write %s: %v; free some space on that disk, and turnlog goes on by itself", s.path, err)}
		if IsDamage(err) {
			s.storage.Message = damaged(s.path, err).Error()
		}
		slog.Error(s.storage.Message)
	}
	announce(&s.storageChanged)
}
