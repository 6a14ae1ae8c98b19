package testbed

import (
	"fmt"

	"turnlog/agents/fixture"
	"turnlog/domain"
)

// Agent is a fixture agent with a script, whose processes record what they receive.
type Agent struct {
	// Profile starts it. It has an ID once a client has added it.
	Profile domain.Profile

	bed    *Bed
	script fixture.Script
}

// Agent writes a script to a file and returns the agent that plays it.
func (b *Bed) Agent(script fixture.Script) *Agent {
	b.T.Helper()
	name := fmt.Sprintf("fixture-%d", len(b.agents)+1)
	script.Record = b.Path(name + ".ndjson")
	a := &Agent{bed: b, script: script, Profile: domain.Profile{
		Name: name, Custom: true, Cmd: Program(b.T, "fixture"), Args: []string{b.Write(name+".json", script.JSON())},
	}}
	b.agents = append(b.agents, a)
	return a
}

// Record returns what the agent's processes have received so far.
func (a *Agent) Record() fixture.Record {
	a.bed.T.Helper()
	record, err := fixture.ReadRecord(a.script.Record)
	a.bed.Must(err)
	return record
}

// Calls returns the frames of one method received so far; "" gives the host's responses.
func (a *Agent) Calls(method string) []fixture.Message { return a.Record().Calls(method) }

// AwaitCalls is Calls, once there are at least count.
func (a *Agent) AwaitCalls(method string, count int) []fixture.Message {
	a.bed.T.Helper()
	a.bed.Eventually(fmt.Sprintf("%d frames of %q", count, method), func() bool { return len(a.Calls(method)) >= count })
	return a.Calls(method)
}

// PIDs returns the id of each process that was started, oldest first.
func (a *Agent) PIDs() []int { return a.Record().PIDs(fixture.KindStart) }
