//go:build linux

package main

import (
	"context"
	"encoding/json/jsontext"
	"fmt"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

type params = map[string]any

// conn is a client whose calls cannot hang the trial.
type conn struct {
	*client.Client
	*rig
}

func (c *conn) call(method string, p params, result any) error {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	if err := c.Call(ctx, method, p, result); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

func (c *conn) must(method string, p params, result any) { c.check(c.call(method, p, result)) }

// begin makes a call, in order with the others, and returns where its error will come.
func (c *conn) begin(method string, p params) <-chan error {
	answered := make(chan error, 1)
	c.Go(method, p, func(_ jsontext.Value, err error) { answered <- err })
	return answered
}

// refused makes a call that must fail with this code.
func (c *conn) refused(code domain.Code, method string, p params) {
	if err := c.call(method, p, nil); domain.CodeOf(err) != code {
		c.failf("%s must fail with %s, but gave: %v", method, code, err)
	}
}

// create opens a session, which the client then follows.
func (c *conn) create(profile string) string {
	var created domain.Created
	c.must("ui/session.create", params{"profileId": profile}, &created)
	return created.ID
}

func on(sessionID string) params { return params{"sessionId": sessionID} }

func prompt(sessionID string, steps ...fixture.Step) params {
	return params{"sessionId": sessionID, "prompt": fixture.Prompt(steps...)}
}

// turn runs steps as a turn, which must end well.
func (c *conn) turn(sessionID string, steps ...fixture.Step) {
	var result domain.PromptResult
	if c.must("ui/session.prompt", prompt(sessionID, steps...), &result); result.StopReason != domain.StopEndTurn {
		c.failf("a turn ended with %q", result.StopReason)
	}
}

type summary struct {
	ID        string           `json:"id"`
	State     domain.TurnState `json:"state"`
	Questions int              `json:"questions"`
	Seq       int64            `json:"seq"`
}

func (c *conn) list() (all []summary) {
	c.must("ui/session.list", params{}, &all)
	return all
}

// stored reads a session's events, a page at a time.
func (c *conn) stored(sessionID string) (records []domain.Record) {
	for last := int64(0); ; last = records[len(records)-1].Seq {
		var page client.Replayed
		c.must("ui/session.replay", params{"sessionId": sessionID, "lastSeq": last}, &page)
		c.must("ui/session.unfollow", on(sessionID), nil)
		if len(page.Events) == 0 {
			return records
		}
		records = append(records, page.Events...)
	}
}

// verify has the server check its log and its read models.
func (c *conn) verify() (verdict domain.Verdict) {
	if c.must("ui/history.verify", params{}, &verdict); len(verdict.Faults) > 0 {
		c.failf("verify found faults: %v", verdict.Faults)
	}
	return verdict
}
