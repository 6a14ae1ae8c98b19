//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"turnlog/agents/fixture"
)

// The profiles. Each has its own process, and a stubborn one outlives its stdin.
const (
	polite   = "polite"
	stubborn = "stubborn"
)

const recordsFolder = "received"

// beAgent plays the fixture agent. Each process records to a file of its own,
// so that a line torn by a kill spoils no other's.
func beAgent(dir string, args []string) int {
	record := filepath.Join(dir, recordsFolder, fmt.Sprintf("%d-%d.ndjson", time.Now().UnixNano(), os.Getpid()))
	return fixture.Main([]string{fixture.Script{Record: record, IgnoreEOF: slices.Contains(args, stubborn)}.JSON()})
}

// received returns every frame that an agent has got.
func (r *rig) received() (frames []fixture.Message) {
	files, err := os.ReadDir(r.path(recordsFolder))
	r.check(err)
	for _, file := range files {
		record, err := fixture.ReadRecord(filepath.Join(r.path(recordsFolder), file.Name()))
		r.check(err)
		frames = append(frames, record.Messages()...)
	}
	return frames
}

// chunks sends count numbered chunks with this much padding, or no end of them for -1.
func chunks(count, padding int) fixture.Step {
	return fixture.Step{Repeat: count, Steps: []fixture.Step{{Text: fmt.Sprintf("{{n}} {{pad:%d}} ", padding)}}}
}

// ask requests permission. The request's id is the call's, by which the checker finds its answer.
func ask(callID string) fixture.Step { return fixture.Step{Permission: callID, ID: callID} }

// forgetReceived empties the records. No agent may be at work.
func (r *rig) forgetReceived() {
	files, err := filepath.Glob(filepath.Join(r.path(recordsFolder), "*"))
	r.check(err)
	for _, file := range files {
		r.check(os.Truncate(file, 0))
	}
}
