package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"turnlog/domain"
)

// flood sends a turn of chunks to a new session, and times it until the last follower has them all.
func flood(f *folder, chunks, followers int) *row {
	sockets := []*socket{f.dial(nil)}
	sessionID := sockets[0].create(mainAgent)
	for range followers - 1 {
		s := f.dial(nil)
		s.follow(sessionID, 0)
		sockets = append(sockets, s)
	}
	r := settled(f, func() {
		f.expect("chunks", sockets[0].turn(sessionID, repeat(chunks, chunk)), chunks)
		head, _ := sockets[0].last(sessionID)
		for _, s := range sockets[1:] {
			s.reach(sessionID, head)
			f.expect("chunks at a follower", s.seen.take(), chunks)
		}
	})
	for _, s := range sockets {
		s.close()
	}
	return r.of(chunks*followers, "deliveries")
}

func followers(b *bench) {
	f := b.newFolder().serve()
	chunks := b.scaled(30_000)
	alone := b.add("1", flood(f, chunks, 1))
	for _, count := range []int{10, 100} {
		r := b.add(fmt.Sprint(count), flood(f, chunks, count))
		r.atMost(mostGrowth, alone.rate()/r.rate(), "× linear")
	}
	f.stop()
}

// slowDisk delays each sync with strace, which stops the server for no other call.
func slowDisk(b *bench) {
	const syncs = "fsync,fdatasync"
	chunks, trace := b.scaled(200_000), filepath.Join(b.dir, "syncs")
	measure := func(wrapper ...string) *row {
		f := b.newFolder().serve(wrapper...)
		defer f.stop()
		return flood(f, chunks, 1)
	}
	usual := b.add("usual", measure())
	slow := b.add("10ms", measure("strace", "--follow-forks", "--seccomp-bpf", "--interruptible=anywhere", "--output="+trace, "--trace="+syncs, "--inject="+syncs+":delay_enter=10ms"))
	calls, err := os.ReadFile(trace)
	b.check(err)
	delayed := bytes.Count(calls, []byte("(DELAYED)"))
	b.expect("or more delayed syncs", min(delayed, 1), 1)
	slow.atLeast(1.0/3, slow.rate()/usual.rate(), "× the usual rate").note("%d syncs in all", delayed)
}

// quiet measures the delay of a session that gets 200 chunks a second, while the server does other work.
func quiet(b *bench) {
	f := b.newFolder().serve()
	generate(b, f.home, b.scaled(200))
	measure := func(name string, other func()) { b.add(name, delayDuring(f, other)) }
	measure("alone", func() { time.Sleep(time.Duration(b.scaled(2000)) * time.Millisecond) })
	measure("flood", func() { flood(f, b.scaled(300_000), 1) })
	measure("import", func() {
		f.control.call("ui/history.import", object{}, nil)
		f.settle()
	})
	measure("rebuild", func() { f.control.call("ui/history.rebuild", object{}, nil) })
	f.stop()
}

// delayDuring returns the 99th percentile of the time from the agent to the client.
func delayDuring(f *folder, other func()) *row {
	var delays []time.Duration
	begun := make(chan struct{})
	s := f.dial(func(record domain.Record) {
		var sent int64
		if _, rest, found := bytes.Cut(record.Event, []byte(mark)); found {
			_, _ = fmt.Sscan(string(rest), &sent) // The agent wrote a number there.
			if delays = append(delays, time.Since(time.Unix(0, sent))); len(delays) == 1 {
				close(begun)
			}
		}
	})
	sessionID := s.create(otherAgent)
	ended := f.spawn(func() {
		s.turn(sessionID, step{Repeat: -1, Rate: 200, Steps: []step{{Text: markSource + " {{now}} "}}})
	})
	f.await(begun)
	other()
	s.call("ui/session.cancel", object{"sessionId": sessionID}, nil)
	f.await(ended)
	s.close()
	slices.Sort(delays)
	r := &row{wall: delays[len(delays)*99/100]}
	return r.note("p99 of %d; median %s; longest %s", len(delays), short(delays[len(delays)/2]), short(delays[len(delays)-1]))
}
