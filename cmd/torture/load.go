//go:build linux

package main

import (
	"slices"
	"sync/atomic"
	"time"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// follower counts a session's events, which must come in order.
type follower struct {
	*conn
	last atomic.Int64
}

// follow connects a follower that calls dawdle before it reads on.
func (s *server) follow(id string, after int64, dawdle func()) *follower {
	f := &follower{}
	f.last.Store(after)
	f.conn = s.connect(client.Handlers{Events: func(_ string, records []domain.Record) {
		for _, record := range records {
			if before := f.last.Swap(record.Seq); record.Seq != before+1 {
				s.cancel(errMisdelivered)
			}
		}
		dawdle()
	}})
	f.must("ui/session.replay", params{"sessionId": id, "lastSeq": after}, nil)
	return f
}

// followersTrial sends more than sockets can buffer. The quick followers must
// get it all while the others lag or do not read, and those must miss nothing.
func followersTrial(r *rig) {
	const chunkBytes, count = 4000, 2000
	s := r.startNew()
	c := s.connect(client.Handlers{})
	defer c.Close()
	id := c.create(polite)
	head := func() int64 { return c.list()[0].Seq }
	join := func(count int, dawdle func()) (joined []*follower) {
		for range count {
			joined = append(joined, s.follow(id, head(), dawdle))
		}
		return joined
	}
	catchUp := func(followers []*follower) {
		goal := head()
		for _, f := range followers {
			r.until("a follower has every event", func() bool { return f.last.Load() == goal })
		}
	}
	quick := join(r.size(2, 150), func() {})
	flood := func(company string) int {
		var turn time.Duration
		all := timed(func() {
			turn = timed(func() { c.turn(id, chunks(count, chunkBytes)) })
			catchUp(quick)
		})
		r.notef("8 MB to %d quick followers %s: the turn took %v, all had it in %v, the server holds %d MB", len(quick), company, turn, all, s.memoryMB("VmRSS"))
		return s.memoryMB("VmRSS")
	}
	for range r.size(0, 2) {
		flood("alone")
	}
	released := make(chan struct{})
	wait := func(longest time.Duration) func() {
		return func() {
			select {
			case <-released:
			case <-r.ctx.Done():
			case <-time.After(longest):
			}
		}
	}
	laggards := slices.Concat(join(r.size(1, 25), wait(time.Second)), join(r.size(1, 25), wait(time.Hour)))
	var held []int
	for range r.size(1, 6) {
		held = append(held, flood("beside slow and stalled ones"))
	}
	// Buffering for each stalled follower would take 200 MB more with each flood.
	if !r.short && held[len(held)-1] > held[1]+200 {
		r.failf("memory grows with the backlog: %v MB", held)
	}
	close(released)
	catchUp(laggards)
	r.notef("the %d slow and stalled followers then got every event", len(laggards))
	for _, f := range slices.Concat(quick, laggards) {
		f.Close()
	}
	s.stop()
}

// floodTrial runs quiet turns beside one that never stops talking, and then cancels that.
func floodTrial(r *rig) {
	s := r.startNew()
	c := s.connect(client.Handlers{})
	defer c.Close()
	loud, sameProcess, otherProcess := c.create(polite), c.create(polite), c.create(stubborn)
	c.must("ui/session.unfollow", on(loud), nil)
	quietTurns := func(id, where string) {
		var took []time.Duration
		for range r.size(2, 40) {
			took = append(took, timed(func() { c.turn(id, fixture.Step{Text: "Hello."}) }))
		}
		r.notef("a quiet turn %s: median %v, slowest %v", where, median(took), slices.Max(took))
	}
	quietTurns(sameProcess, "with no flood")

	viewer := s.follow(loud, 1, func() {})
	defer viewer.Close()
	began, flooding := time.Now(), viewer.begin("ui/session.prompt", prompt(loud, chunks(-1, 100)))
	r.until("the flood is under way", func() bool { return viewer.last.Load() > 5000 })
	quietTurns(otherProcess, "in another process")
	quietTurns(sameProcess, "in the flooding process")
	confirmed := timed(func() { c.must("ui/session.cancel", on(loud), nil) })
	ended := confirmed + timed(func() { r.check(receive(r, "the flood ends", flooding)) })
	r.notef("the cancel was stored in %v, and the viewer had the turn's end in %v", confirmed, ended)
	r.notef("the flood was %d events in %v; the WAL is %d MB, and the server held at most %d MB", viewer.last.Load(), time.Since(began).Round(time.Second/10), s.walMB(), s.memoryMB("VmHWM"))
	s.stop()
}
