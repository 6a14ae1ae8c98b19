package main

// A round is 50 events: a message of 48 chunks and a tool call. All but the call's end have a mark.
const roundEvents, roundMarks = 50, 49

func rounds(n int) step { return repeat(n, repeat(roundMarks-1, chunk), readCall, readDone) }

// filledLog is a folder of equal sessions, oldest first.
type filledLog struct {
	*folder
	sessions []string
	door     door
}

// old returns a different one of the oldest sessions in each round.
func (l *filledLog) old(round int) string { return l.sessions[round] }

// bigLog compares everyday jobs on 5 million events in 10,000 sessions with the same on a hundredth of that.
func bigLog(b *bench) {
	const sessionRounds, lastEvents = 10, 100
	logs := []*filledLog{{sessions: make([]string, max(b.scaled(100), b.rounds()))}, {sessions: make([]string, max(b.scaled(10_000), b.rounds()))}}
	b.addLinear("fill", each(logs, func(l *filledLog) *row { return l.fill(b, sessionRounds) }))
	compare := func(name string, job func(l *filledLog, round int)) {
		b.addFlat(name, medians(b, logs, func(l *filledLog, round int) *row { return timed(l.folder, func() { job(l, round) }) }))
	}
	listed := func(l *filledLog, d door) { b.expect("sessions", d.list(), min(listPage, len(l.sessions))) }
	compare("list/cli-without-server", func(l *filledLog, _ int) { listed(l, terminal{l.folder}) })
	b.addFlat("start", medians(b, logs, func(l *filledLog, _ int) *row {
		defer l.stop()
		return timed(l.folder, func() { l.serve() })
	}))
	for _, l := range logs {
		l.serve()
	}
	heads := map[string]int64{}
	compare("snapshot/socket", func(l *filledLog, round int) { heads[l.old(round)] = l.control.snapshot(l.old(round)) })
	compare("last-100/socket", func(l *filledLog, round int) {
		sessionID := l.old(round)
		replayed, err := l.control.client.Replay(b.ctx, sessionID, heads[sessionID]-lastEvents)
		b.check(err)
		b.expect("events", len(replayed.Events), lastEvents)
		l.control.unfollow(sessionID)
	})
	compare("search/socket", func(l *filledLog, _ int) { b.expect("hits", l.control.search("absentword"), 0) })
	compare("search-common/socket", func(l *filledLog, _ int) {
		b.expect("hits", l.control.search("parseConfig"), min(50, len(l.sessions)*(sessionRounds+1)))
	})
	through := func(job func(name string)) {
		for _, way := range doors {
			for _, l := range logs {
				l.door = way.on(l.folder)
			}
			job(way.name)
			for _, l := range logs {
				l.door.close()
				l.stop()
				l.serve()
			}
		}
	}
	through(func(name string) {
		compare("list/"+name, func(l *filledLog, _ int) { listed(l, l.door) })
		compare("open/"+name, func(l *filledLog, round int) { b.expect("marks", l.door.open(l.old(round)), sessionRounds*roundMarks) })
	})
	through(func(name string) {
		compare("first-prompt/"+name, func(l *filledLog, round int) {
			if e, ok := l.door.(*editor); ok {
				e.call("session/resume", object{"sessionId": l.old(round), "cwd": l.home, "mcpServers": []any{}}, new(any))
			}
			b.expect("marks", l.door.turn(l.old(round), chunk), 1)
		})
	})
	b.addFlat("delete/socket", medians(b, logs, func(l *filledLog, round int) *row {
		l.settle()
		return timed(l.folder, func() { l.control.call("ui/session.delete", object{"sessionId": l.old(round)}, nil) })
	}))
	for _, l := range logs {
		l.stop()
	}
}

// fill plays live turns, many at once so that they share their syncs, and leaves the server stopped.
func (l *filledLog) fill(b *bench, sessionRounds int) *row {
	l.folder = b.newFolder().serve()
	workers := min(16, len(l.sessions))
	r := timed(l.folder, func() {
		b.together(workers, func(worker int) {
			s := l.dial(nil)
			defer s.close()
			for i := worker; i < len(l.sessions); i += workers {
				l.sessions[i] = s.create(mainAgent)
				b.expect("marks", s.turn(l.sessions[i], rounds(sessionRounds)), sessionRounds*roundMarks)
				s.unfollow(l.sessions[i])
			}
		})
		l.settle()
	})
	l.stop()
	l.noteDisk(r)
	return r.of(len(l.sessions)*sessionRounds*roundEvents, "events")
}
