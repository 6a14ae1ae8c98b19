//go:build linux

package main

import (
	"cmp"
	"errors"
	"time"

	"turnlog/domain"
	"turnlog/gateway/client"
)

const (
	busySessions = 8
	// roundsPerLog is how many kills a data folder takes before it is judged and replaced.
	roundsPerLog = 25
)

// crashes is the crash trial's running count.
type crashes struct {
	*rig
	tally
	// startup is how long the last start took, and usual each chore.
	startup time.Duration
	usual   map[string]time.Duration
	// cutShort counts, by chore, the kills that came before its answer.
	cutShort                map[string]int
	agentKills, connections int
}

// crashTrial kills a busy server again and again, and then checks the log
// against all that clients saw and agents received.
func crashTrial(r *rig) {
	t := &crashes{rig: r, usual: map[string]time.Duration{}, cutShort: map[string]int{}}
	for done := 0; done < r.rounds; done += roundsPerLog {
		r.check(t.batter(min(roundsPerLog, r.rounds-done)).judge(&t.tally))
	}
	r.notef("%d kills of a busy server, %d of an agent, %d connections", r.rounds, t.agentKills, t.connections)
	r.notef("kills that cut short: %v", t.cutShort)
	r.notef("compared %v", t.tally)
}

// batter runs rounds on a new data folder.
func (t *crashes) batter(rounds int) evidence {
	s := t.startNew()
	busy := newCrowd(s, busySessions, 2000, 400*time.Millisecond)
	upkeep := newUpkeep(t.rig)
	chores := upkeep.chores()
	for round := range rounds {
		leave := busy.work(s)
		busy.advance(1 + t.pick(busySessions))
		c, next := s.connect(client.Handlers{}), chores[round%len(chores)]
		p, confirmed := next.prepare(c)
		if agents := s.agents(); len(agents) > 0 && round%3 == 0 {
			t.killProcess(agents[t.pick(len(agents))])
			t.agentKills++
			busy.advance(busySessions)
		}
		t.killDuring(s, c, next.method, p, confirmed)
		leave()
		if round%2 == 0 {
			t.killDuringRecovery()
		}
		s = t.restart()
	}
	t.connections += int(busy.connections.Load())
	e := s.gather(busy.sessions, busy.witnesses()...)
	// Only the crowd's prompts are in the evidence.
	e.received = upkeep.withoutOwn(e.received)
	upkeep.finish(s)
	return e
}

// killDuring kills the server at a random moment of a call, going by how long that took before.
func (t *crashes) killDuring(s *server, c *conn, method string, p params, confirmed func()) {
	defer c.Close()
	usual := cmp.Or(t.usual[method], 50*time.Millisecond)
	began, answered := time.Now(), c.begin(method, p)
	var err error
	select {
	case err = <-answered:
		t.usual[method] = time.Since(began)
		pause(t.ctx, t.upTo(20*time.Millisecond))
		s.kill()
	case <-time.After(t.upTo(usual)):
		t.usual[method] = usual * 5 / 4
		s.kill()
		err = receive(t.rig, "the connection ends", answered)
	}
	switch {
	case errors.Is(err, client.ErrDisconnected):
		t.cutShort[method]++
	case err != nil:
		t.failf("%s: %w", method, err)
	case confirmed != nil:
		confirmed()
	}
}

func (t *crashes) killDuringRecovery() {
	s := t.launch()
	pause(t.ctx, t.upTo(t.startup))
	if s.kill(); !s.listens() {
		t.cutShort["start"]++
	}
}

// restart checks that nothing of the last server is still open or running.
func (t *crashes) restart() (s *server) {
	t.startup = timed(func() { s = t.start() })
	if left := s.agents(); len(left) > 0 {
		t.failf("the processes %v outlived a restart", left)
	}
	c := s.connect(client.Handlers{})
	defer c.Close()
	for _, session := range c.list() {
		if session.State != domain.Idle || session.Questions > 0 {
			t.failf("%w: after a restart, %+v", errTurn, session)
		}
	}
	return s
}
