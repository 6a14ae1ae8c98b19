//go:build linux

package main

import (
	"slices"
	"time"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// gauge is something that must stay flat: its last quarter's median may pass
// the second quarter's by a fifth, plus slack.
type gauge struct {
	name    string
	slack   int
	read    func() int
	samples []int
}

// soakTrial keeps a server moderately busy, in shifts with sessions of their
// own, since an open session's state grows with its history.
func soakTrial(r *rig) {
	const shifts, longEnough = 12, 5 * time.Minute
	s := r.startNew()
	c := s.connect(client.Handlers{})
	defer c.Close()
	resources := func() (now domain.Resources) {
		c.must("ui/server.resources", params{}, &now)
		return now
	}
	gauges := []*gauge{
		{name: "resident MB", slack: 8, read: func() int { return s.memoryMB("VmRSS") }},
		{name: "live heap kB", slack: 1024, read: func() int { return int(resources().HeapBytes >> 10) }},
		{name: "goroutines", slack: 5, read: func() int { return resources().Goroutines }},
		{name: "descriptors", slack: 3, read: s.descriptors},
		{name: "WAL MB", slack: 32, read: s.walMB},
	}
	var compared tally
	var connections, errands int64
	began := time.Now()
	for range r.size(1, shifts) {
		busy := newCrowd(s, 4, 200, 5*time.Second)
		leave := busy.work(s)
		busy.advance(1)
		for end := time.Now().Add(r.soak / time.Duration(r.size(1, shifts))); ; pause(r.ctx, time.Second) {
			errand(c, busy.sessions[r.pick(len(busy.sessions))])
			errands++
			for _, g := range gauges {
				g.samples = append(g.samples, g.read())
			}
			if time.Now().After(end) {
				break
			}
		}
		leave()
		connections += busy.connections.Load()
		endShift(s, c, busy, &compared)
	}
	verdict := c.verify()
	r.notef("%v at %.0f%% of a core: %d connections, %d sessions forked, searched and exported", time.Since(began).Round(time.Second), 100*s.cpu().Seconds()/time.Since(began).Seconds(), connections, errands)
	r.notef("compared %v", compared)
	r.notef("verify found no fault in the %d sessions and %d events that were kept", verdict.Sessions, verdict.Events)
	s.stop()
	if r.soak >= longEnough {
		judgeGauges(r, gauges)
	}
}

// errand is what else a user does: a short session, a fork of it, and reads.
func errand(c *conn, busySession string) {
	id := c.create(polite)
	c.turn(id, fixture.Step{Text: errandWord})
	var fork domain.Created
	c.must("ui/session.fork", on(id), &fork)
	c.must("ui/session.export", params{"sessionId": fork.ID, "format": "md"}, nil)
	c.must("ui/session.snapshot", on(busySession), nil)
	c.must("ui/history.search", params{"query": errandWord}, nil)
	for _, done := range []string{id, fork.ID} {
		c.must("ui/session.unfollow", on(done), nil)
		c.must("ui/session.close", on(done), nil)
	}
}

const errandWord = "errand"

// endShift judges the crowd's sessions, deletes one and closes the rest, and restarts the agents.
func endShift(s *server, c *conn, busy *crowd, compared *tally) {
	for _, id := range busy.sessions {
		c.must("ui/session.close", on(id), nil)
	}
	e := s.gather(busy.sessions, busy.witnesses()...)
	e.received = slices.DeleteFunc(e.received, func(frame fixture.Message) bool {
		return frame.PromptText() == fixture.Prompt(fixture.Step{Text: errandWord})
	})
	s.check(e.judge(compared))
	c.must("ui/session.delete", on(busy.sessions[0]), nil)
	for _, profile := range []string{polite, stubborn} {
		c.must("ui/agents.restart", params{"profileId": profile}, nil)
	}
	s.forgetReceived()
}

func judgeGauges(r *rig, gauges []*gauge) {
	var growing []string
	for _, g := range gauges {
		var quarters [4]int
		for i := range quarters {
			quarters[i] = median(g.samples[i*len(g.samples)/4 : (i+1)*len(g.samples)/4])
		}
		r.notef("%s: medians by quarter %v, highest %d", g.name, quarters, slices.Max(g.samples))
		if quarters[3] > quarters[1]+quarters[1]/5+g.slack {
			growing = append(growing, g.name)
		}
	}
	if len(growing) > 0 {
		r.failf("these grow: %q", growing)
	}
}
