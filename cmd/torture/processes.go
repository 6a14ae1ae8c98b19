//go:build linux

package main

import (
	"turnlog/agents/fixture"
	"turnlog/gateway/client"
)

// processTrial gives agents children that leave the process group and ignore
// SIGTERM. Neither a kill and a restart nor a clean stop may leave one.
func processTrial(r *rig) {
	spawn := func(s *server) int {
		c := s.connect(client.Handlers{})
		defer c.Close()
		for _, profile := range []string{polite, stubborn} {
			c.turn(c.create(profile), fixture.Step{Grandchild: true})
		}
		running := len(s.agents())
		if running != 4 {
			r.failf("two agents and their children are %d processes", running)
		}
		return running
	}
	s := r.startNew()
	started := spawn(s)
	s.kill()
	orphans := len(s.agents())
	s = r.start()
	if left := s.agents(); orphans == 0 || len(left) > 0 {
		r.failf("of %d orphans, %v outlived a restart", orphans, left)
	}
	spawn(s)
	r.notef("%d of %d processes outlived kill -9, and none the restart; a clean stop took %v and left none", orphans, started, timed(s.stop))
}
