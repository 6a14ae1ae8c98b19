//go:build linux

package main

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// The limits as docs/reliability.md states them.
const (
	frameBytes  = 128 << 20
	connections = 1024
	openCalls   = 1024
)

// limitsTrial goes to each limit and past it, on a server that the system kills if it takes 2 GiB.
func limitsTrial(r *rig) {
	s := r.startNew("/bin/sh", "-c", `ulimit -d 2097152 && exec "$@"`, "sh")
	c := s.connect(client.Handlers{})
	defer c.Close()
	tooDeep(c)
	tooManyWaiting(c)
	tooManyQuestions(c)
	tooManyConnections(s)
	if !r.short {
		tooLong(s, c)
	}
	r.notef("the server held at most %d MB", s.memoryMB("VmHWM"))
	c.verify()
	s.stop()
	if !r.short {
		costs(r)
	}
}

func nested(depth int) string {
	return strings.Repeat("[", depth) + `"core"` + strings.Repeat("]", depth)
}

// tooDeep tries depths around turnlog's limit, SQLite's and the JSON library's.
func tooDeep(c *conn) {
	id := c.create(polite)
	depths := []int{domain.MaxDepth - 4, domain.MaxDepth, 1001, 9990, 9995, 9996, 9997, 10_001, 100_000}
	for _, depth := range depths {
		c.turn(id, fixture.Step{Raw: fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"{{session}}","update":`+
			`{"sessionUpdate":"tool_call","toolCallId":"%d","title":"Deep","status":"completed","rawInput":%s}}}`+"\n", depth, nested(depth))})
	}
	var snapshot struct {
		ToolCalls []jsontext.Value `json:"toolCalls"`
	}
	c.must("ui/session.snapshot", params{"sessionId": id, "full": true}, &snapshot)
	if len(snapshot.ToolCalls) != len(depths) || slices.ContainsFunc(snapshot.ToolCalls, func(call jsontext.Value) bool { return !bytes.Contains(call, []byte("core")) }) {
		c.failf("of %d deeply nested calls, %d are in the snapshot, or some lost their input", len(depths), len(snapshot.ToolCalls))
	}
	c.stored(id)
	c.must("ui/session.export", params{"sessionId": id, "format": "md"}, nil)
	block := params{"type": "text", "text": "Deep.", "_meta": jsontext.Value(nested(domain.MaxDepth))}
	c.notef("depth: an agent's %d levels were kept; a client's were refused in %v", slices.Max(depths), timed(func() {
		c.refused(domain.LimitExceeded, "ui/session.prompt", params{"sessionId": id, "prompt": []params{block}})
	}))
}

// tooManyWaiting fills a session's queue, and then the connection's calls.
func tooManyWaiting(c *conn) {
	id := c.create(polite)
	first := prompt(id, fixture.Step{WaitFile: c.path("go on")})
	first["key"] = "first"
	waiting := []<-chan error{c.begin("ui/session.prompt", first)}
	queued := params{"sessionId": id, "prompt": "Next.", "queue": true}
	for range domain.MaxQueued {
		waiting = append(waiting, c.begin("ui/session.prompt", queued))
	}
	c.notef("queued prompts: number %d was refused in %v", domain.MaxQueued+1, timed(func() { c.refused(domain.LimitExceeded, "ui/session.prompt", queued) }))
	// A retry waits for the first prompt. A call just answered may still hold its place, so these go past the limit.
	for range openCalls {
		c.begin("ui/session.prompt", first)
	}
	c.notef("open calls: one past %d was refused in %v", openCalls, timed(func() { c.refused(domain.LimitExceeded, "ui/session.prompt", first) }))
	c.touch("go on")
	for _, answered := range waiting {
		c.check(receive(c.rig, "a queued prompt is answered", answered))
	}
}

func tooManyQuestions(c *conn) {
	id := c.create(polite)
	c.turn(id, fixture.Step{Repeat: domain.MaxQuestions, Steps: []fixture.Step{{Permission: "call{{n}}", NoWait: true}}}, ask("one more"))
	if !slices.ContainsFunc(c.received(), func(frame fixture.Message) bool {
		return string(frame.ID) == `"one more"` && frame.Answer() == domain.NoAnswer.Outcome
	}) {
		c.failf("question %d was not cancelled", domain.MaxQuestions+1)
	}
	c.notef("open questions: number %d was cancelled", domain.MaxQuestions+1)
}

// tooManyConnections expects one to be open already.
func tooManyConnections(s *server) {
	for range connections - 1 {
		var c *conn
		// One that was closed earlier may still hold its place.
		s.until("a connection below the limit is taken", func() (taken bool) {
			var err error
			c, err = s.dial(client.Handlers{})
			return err == nil
		})
		defer c.Close()
	}
	s.notef("connections: number %d was refused in %v", connections+1, timed(func() {
		if _, err := s.dial(client.Handlers{}); err == nil || !strings.Contains(err.Error(), "Too many clients") {
			s.failf("connection %d must be refused with the reason, but gave: %v", connections+1, err)
		}
	}))
}

func tooLong(s *server, c *conn) {
	id := c.create(polite)
	took := timed(func() {
		c.turn(id, fixture.Step{Repeat: 8 * frameBytes >> 20, Steps: []fixture.Step{{Raw: "{{pad:1048576}}"}}}, fixture.Step{Raw: "\n"}, fixture.Step{Text: "After."})
	})
	if !slices.ContainsFunc(c.stored(id), func(record domain.Record) bool { return bytes.Contains(record.Event, []byte("output was lost")) }) {
		s.failf("a skipped line left no notice")
	}
	s.notef("line: an agent's 1 GiB was skipped in %v, with a notice, and the turn went on", took)
	sender := s.connect(client.Handlers{})
	defer sender.Close()
	huge := params{"sessionId": id, "prompt": strings.Repeat("x", frameBytes)}
	s.notef("frame: a client's 128 MiB closed its connection in %v", timed(func() {
		if err := receive(s.rig, "the frame is refused", sender.begin("ui/session.prompt", huge)); !errors.Is(err, client.ErrDisconnected) {
			s.failf("a frame past the limit gave: %v", err)
		}
	}))
}

// costs measures the server's processor time for some work, and for ten times as much.
func costs(r *rig) {
	call := fixture.Object{"sessionUpdate": "tool_call", "toolCallId": "call{{n}}", "title": "Read", "status": "completed"}
	for _, work := range []struct {
		unit string
		size int
		step func(size int) fixture.Step
	}{
		{"chunks in a turn", 20_000, func(size int) fixture.Step { return chunks(size, 20) }},
		{"tool calls in a turn", 2000, func(size int) fixture.Step { return fixture.Step{Repeat: size, Steps: []fixture.Step{{Update: call}}} }},
		{"MB in a line", 5, func(size int) fixture.Step { return chunks(1, size<<20) }},
	} {
		cost := func(size int) time.Duration {
			s := r.startNew()
			defer s.stop()
			c := s.connect(client.Handlers{})
			defer c.Close()
			id := c.create(polite)
			before := s.cpu()
			c.turn(id, work.step(size))
			// A search waits for every read model.
			c.must("ui/history.search", params{"query": "read"}, nil)
			return s.cpu() - before
		}
		usual, tenfold := cost(work.size), cost(10*work.size)
		r.notef("cost of %d and %d %s: %v and %v", work.size, 10*work.size, work.unit, usual, tenfold)
		if tenfold > 30*max(usual, 50*time.Millisecond) {
			r.failf("the cost of %s is not linear", work.unit)
		}
	}
}
