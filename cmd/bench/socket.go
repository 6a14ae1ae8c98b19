package main

import (
	"encoding/json/jsontext"
	"fmt"
	"sync"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

type object = fixture.Object

// socket is a client of the WebSocket, which allows all that it is asked.
type socket struct {
	f      *folder
	client *client.Client
	seen   tally

	mu sync.Mutex // guards the fields below
	// seqs has each followed session's last event, and grown is closed and replaced when that moves.
	seqs  map[string]int64
	grown chan struct{}
}

// dial connects to the server. visit, unless it is nil, gets each event.
func (f *folder) dial(visit func(domain.Record)) *socket {
	s := &socket{f: f, seqs: map[string]int64{}, grown: make(chan struct{})}
	var err error
	s.client, err = client.Dial(f.ctx, f.address, f.token, client.Handlers{
		Events: func(sessionID string, records []domain.Record) {
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, record := range records {
				if last := s.seqs[sessionID]; last > 0 && record.Seq != last+1 {
					f.fail(fmt.Errorf("seq %d came after %d", record.Seq, last))
				}
				s.seqs[sessionID] = record.Seq
				if _, _ = s.seen.Write(record.Event); visit != nil {
					visit(record)
				}
			}
			close(s.grown)
			s.grown = make(chan struct{})
		},
		Question: func(q *client.Question) { q.Decide(domain.Outcome{Outcome: "selected", OptionID: "allow"}) },
	})
	f.check(err)
	return s
}

func (s *socket) call(method string, params, result any) {
	if err := s.client.Call(s.f.ctx, method, params, result); err != nil {
		s.f.check(fmt.Errorf("%s: %w", method, err))
	}
}

func (s *socket) close() { s.client.Close() }

func (s *socket) create(agent string) string {
	var created domain.Created
	s.call("ui/session.create", domain.CreateRequest{ProfileID: agent}, &created)
	return created.ID
}

func (s *socket) turn(sessionID string, steps ...fixture.Step) int {
	s.call("ui/session.prompt", object{"sessionId": sessionID, "prompt": fixture.Prompt(steps...)}, nil)
	return s.seen.take()
}

func (s *socket) list() int {
	var sessions []domain.Summary
	s.call("ui/session.list", domain.ListQuery{Limit: listPage}, &sessions)
	return len(sessions)
}

func (s *socket) open(sessionID string) int {
	head := s.follow(sessionID, 0)
	s.reach(sessionID, head)
	s.unfollow(sessionID)
	return s.seen.take()
}

// follow replays a session from after a seq, and returns its newest.
func (s *socket) follow(sessionID string, after int64) int64 {
	s.mu.Lock()
	s.seqs[sessionID] = after
	s.mu.Unlock()
	replayed, err := s.client.Replay(s.f.ctx, sessionID, after)
	s.f.check(err)
	return replayed.NextSeq
}

func (s *socket) unfollow(sessionID string) {
	s.call("ui/session.unfollow", object{"sessionId": sessionID}, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.seqs, sessionID)
}

// last returns the newest seq that has arrived, and a channel that is closed by the next.
func (s *socket) last(sessionID string) (int64, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seqs[sessionID], s.grown
}

func (s *socket) reach(sessionID string, seq int64) {
	for last, grown := s.last(sessionID); last < seq; last, grown = s.last(sessionID) {
		s.f.await(grown)
	}
}

// snapshot returns the session's newest seq.
func (s *socket) snapshot(sessionID string) int64 {
	var snapshot struct {
		Seq int64 `json:"seq"`
	}
	s.call("ui/session.snapshot", domain.SnapshotQuery{SessionID: sessionID}, &snapshot)
	return snapshot.Seq
}

func (s *socket) search(query string) int {
	var found struct {
		Hits []jsontext.Value `json:"hits"`
	}
	s.call("ui/history.search", object{"query": query}, &found)
	return len(found.Hits)
}

// export returns the number of bytes.
func (s *socket) export(sessionID, format string) int {
	var exported struct {
		Bytes int `json:"bytes"`
	}
	s.call("ui/session.export", object{"sessionId": sessionID, "format": format}, &exported)
	return exported.Bytes
}
