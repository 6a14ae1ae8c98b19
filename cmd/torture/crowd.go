//go:build linux

package main

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// crowd keeps sessions busy. Each has a user who prompts it, and one more user
// follows them all. All of them answer questions, and drop their connections at random.
type crowd struct {
	*rig
	sessions []string
	users    []*user
	// rate is each turn's chunks a second, and stay the longest that a connection lasts.
	rate float64
	stay time.Duration

	prompts, turns, connections atomic.Int64
}

type user struct {
	*witness
	follows []string
	// prompts is the session that the user prompts, if any.
	prompts string
	// unanswered is sent again, with its key, on each new connection.
	unanswered params
}

func newCrowd(s *server, sessions int, rate float64, stay time.Duration) *crowd {
	c := s.connect(client.Handlers{})
	defer c.Close()
	busy := &crowd{rig: s.rig, rate: rate, stay: stay}
	for i := range sessions {
		id := c.create([]string{polite, stubborn}[i%2])
		busy.sessions = append(busy.sessions, id)
		busy.users = append(busy.users, &user{witness: newWitness(), follows: []string{id}, prompts: id})
	}
	busy.users = append(busy.users, &user{witness: newWitness(), follows: busy.sessions})
	return busy
}

func (busy *crowd) witnesses() (all []*witness) {
	for _, u := range busy.users {
		all = append(all, u.witness)
	}
	return all
}

// work sets the users going. They end with the server, or with leave, which waits for them.
func (busy *crowd) work(s *server) (leave func()) {
	ctx, cancel := context.WithCancel(busy.ctx)
	var users sync.WaitGroup
	for _, u := range busy.users {
		users.Go(func() {
			for ctx.Err() == nil && busy.visit(ctx, s, u) {
				busy.connections.Add(1)
			}
		})
	}
	return func() {
		cancel()
		users.Wait()
	}
}

// visit is one connection of one user. It reports whether the server was there.
func (busy *crowd) visit(ctx context.Context, s *server, u *user) bool {
	ctx, cancel := context.WithTimeout(ctx, busy.upTo(busy.stay))
	defer cancel()
	var c *conn
	c, err := s.dial(client.Handlers{Events: u.see, Question: func(q *client.Question) {
		time.AfterFunc(busy.upTo(40*time.Millisecond), func() { busy.answer(c, u, q) })
	}})
	if err != nil {
		return false
	}
	defer c.Close()
	for _, id := range u.follows {
		replayed, err := c.Replay(ctx, id, u.last(id))
		if !busy.goesOn(err) {
			return true
		}
		if replayed.Gap {
			busy.failf("%w: session %s ends at %d, and %d was seen", errLost, id, replayed.NextSeq, u.last(id))
		}
	}
	for u.prompts != "" {
		if u.unanswered == nil {
			u.unanswered = busy.newPrompt(u.prompts)
			// A cancel, or a second prompt that must wait or be held.
			switch busy.pick(12) {
			case 0:
				defer time.AfterFunc(busy.upTo(50*time.Millisecond), func() { c.begin("ui/session.cancel", on(u.prompts)) }).Stop()
			case 1:
				c.begin("ui/session.prompt", busy.newPrompt(u.prompts))
			}
		}
		if !busy.goesOn(c.Call(ctx, "ui/session.prompt", u.unanswered, nil)) {
			return true
		}
		u.unanswered = nil
		busy.turns.Add(1)
	}
	select {
	case <-ctx.Done():
	case <-c.Done():
	}
	return true
}

// goesOn reports whether a call was answered. An error that no kill explains fails the trial.
func (busy *crowd) goesOn(err error) bool {
	switch code := domain.CodeOf(err); {
	case errors.Is(err, client.ErrDisconnected), err != nil && code == "":
		return false
	case err != nil && code != domain.Interrupted && code != domain.AgentCrashed && code != domain.AgentLaunchFailed && code != domain.CancelledByUser:
		busy.failf("a user's call failed with %s: %w", code, err)
	}
	return true
}

func (busy *crowd) newPrompt(sessionID string) params {
	key := fmt.Sprint("turn-", busy.prompts.Add(1))
	text := chunks(1+busy.pick(60), busy.pick(200))
	text.Rate = busy.rate
	call := func(kind, status string) fixture.Step {
		return fixture.Step{Update: fixture.Object{"sessionUpdate": kind, "toolCallId": key, "title": "Run " + key, "status": status}}
	}
	p := prompt(sessionID, text, call("tool_call", "in_progress"), ask(key), fixture.Step{Thought: "{{answer}}"}, call("tool_call_update", "completed"), text)
	p["key"], p["queue"] = key, true
	return p
}

// answer uses either way of answering. Several users race, with different options.
func (busy *crowd) answer(c *conn, u *user, q *client.Question) {
	outcome := domain.Selected([]string{"allow", "reject"}[busy.pick(2)])
	if busy.pick(2) == 0 {
		q.Decide(outcome)
		return
	}
	c.Go("ui/permission.respond", params{"sessionId": q.SessionID, "requestId": q.Permission.RequestID, "outcome": outcome}, func(result jsontext.Value, err error) {
		if err == nil && string(result) == `{"accepted":true}` {
			u.accept(q.Permission.ToolCall.ToolCallID, outcome.OptionID)
		}
	})
}

// advance waits until this many more turns have ended.
func (busy *crowd) advance(turns int) {
	goal := busy.turns.Load() + int64(turns)
	busy.until("more turns end", func() bool { return busy.turns.Load() >= goal })
}
