package main

import (
	"bytes"
	"sync/atomic"
)

// The agent turns markSource into mark. So a mark in what is delivered comes
// from the agent, and not from the prompt that holds its script.
const (
	markSource = "Q{{pad:1}}Q"
	mark       = "QxQ"
)

// tally counts the marks in a stream, wherever that was cut into pieces.
// It has one writer at a time.
type tally struct {
	// before, if set, counts only the marks that follow it.
	before string
	marks  atomic.Int64
	// edge is the end of the stream, too short for a mark.
	edge []byte
}

func (t *tally) Write(piece []byte) (int, error) {
	wanted := []byte(t.before + mark)
	reach := len(wanted) - 1
	joint := append(t.edge, piece[:min(reach, len(piece))]...)
	t.marks.Add(int64(bytes.Count(joint, wanted) + bytes.Count(piece, wanted)))
	if len(piece) >= reach {
		joint = piece
	}
	t.edge = append(t.edge[:0], joint[max(0, len(joint)-reach):]...)
	return len(piece), nil
}

// take returns the count since it was last called.
func (t *tally) take() int { return int(t.marks.Swap(0)) }
