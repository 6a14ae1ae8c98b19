package main

import (
	"bytes"

	"turnlog/domain"
)

// longOne is a folder with one long session.
type longOne struct {
	*folder
	id            string
	events, marks int
	forks         []string
}

// longSession compares a session of a million events with one of a tenth of that.
func longSession(b *bench) {
	const turnRounds = 10
	sides := []*longOne{{events: b.scaled(100_000)}, {events: b.scaled(1_000_000)}}
	b.addLinear("fill", each(sides, func(l *longOne) *row {
		l.folder = b.newFolder().serve()
		l.id = l.control.create(mainAgent)
		turns := max(1, l.events/(turnRounds*roundEvents))
		l.events, l.marks = turns*turnRounds*roundEvents, turns*turnRounds*roundMarks
		return settled(l.folder, func() {
			for range turns {
				b.expect("marks", l.control.turn(l.id, rounds(turnRounds)), turnRounds*roundMarks)
			}
			l.control.unfollow(l.id)
		}).of(l.events, "events")
	}))
	b.addFlat("snapshot/socket", medians(b, sides, func(l *longOne, _ int) *row {
		return timed(l.folder, func() { b.expect("or more events", min(int(l.control.snapshot(l.id)), l.events), l.events) })
	}))
	b.addFlat("first-prompt/socket", medians(b, sides, func(l *longOne, _ int) *row {
		l.stop()
		l.serve()
		l.marks++
		defer l.control.unfollow(l.id)
		return timed(l.folder, func() { b.expect("marks", l.control.turn(l.id, chunk), 1) })
	}))
	linear := func(name string, job func(*longOne)) {
		b.addLinear(name, each(sides, func(l *longOne) *row { return settled(l.folder, func() { job(l) }).of(l.events, "events") }))
	}
	for _, way := range doors {
		linear("open/"+way.name, func(l *longOne) {
			d := way.on(l.folder)
			b.expect("marks", d.open(l.id), l.marks)
			d.close()
		})
	}
	for _, format := range []string{"md", "jsonl"} {
		linear("export-"+format+"/socket", func(l *longOne) {
			b.expect("or more bytes", min(l.control.export(l.id, format), l.events), l.events)
		})
		linear("export-"+format+"/cli", func(l *longOne) {
			b.expect("marks", terminal{l.folder}.marks("", "export", l.id, "--format", format), l.marks)
		})
	}
	linear("fork/socket", func(l *longOne) {
		var fork domain.Created
		s := l.dial(nil)
		s.call("ui/session.fork", domain.ForkRequest{SessionID: l.id}, &fork)
		s.close()
		l.forks = append(l.forks, fork.ID)
	})
	linear("delete/socket", func(l *longOne) { l.control.call("ui/session.delete", object{"sessionId": l.id}, nil) })
	linear("fork/cli", func(l *longOne) {
		l.forks = append(l.forks, string(bytes.TrimSpace(terminal{l.folder}.output("fork", l.forks[0]))))
	})
	linear("delete/cli", func(l *longOne) { l.cli(nil, "delete", "--yes", l.forks[0]) })
	for _, l := range sides {
		b.expect("sessions", l.control.list(), 1)
		b.expect("marks in the fork of a fork", l.control.open(l.forks[1]), l.marks)
		l.stop()
	}
}
