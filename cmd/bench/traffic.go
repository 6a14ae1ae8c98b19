package main

import (
	"fmt"
	"strings"

	"turnlog/agents/fixture"
)

type step = fixture.Step

func repeat(n int, steps ...step) step { return step{Repeat: n, Steps: steps} }

func textBlock(text string) object { return object{"type": "text", "text": text} }

// chunk has about 40 bytes, one mark and no messageId.
var chunk = step{Text: markSource + " is followed by some words, {{n}}. "}

func named(text string) step {
	return step{Update: object{"sessionUpdate": "agent_message_chunk", "messageId": "m", "content": textBlock(text)}}
}

// prose returns about that many bytes of words.
func prose(size int) string {
	const sentence = "The build fails in parseConfig, at src/main.go:{{n}}.\n"
	return strings.Repeat(sentence, size/len(sentence))
}

// A call has one mark, in its title.
func beginCall(kind string) step {
	return step{Update: object{
		"sessionUpdate": "tool_call", "toolCallId": "call-{{n}}", "title": markSource + " file{{n}}.go", "kind": kind, "status": "in_progress",
		"rawInput": object{"path": "src/file{{n}}.go"}, "locations": []object{{"path": "/src/file{{n}}.go"}},
	}}
}

func endCall(content object) step {
	return step{Update: object{"sessionUpdate": "tool_call_update", "toolCallId": "call-{{n}}", "status": "completed", "content": []object{content}}}
}

var (
	readCall = beginCall("read")
	readDone = endCall(object{"type": "content", "content": textBlock(prose(200))})
)

// shape is a kind of traffic. play sends size units of it, and returns how many marks it expects and got.
type shape struct {
	name, unit string
	size       int
	play       func(d door, sessionID string, size int) (got, want int)
}

// inOneTurn repeats each of its steps in turn, for one mark a round in all.
func inOneTurn(rounds ...[]step) func(door, string, int) (int, int) {
	return func(d door, sessionID string, size int) (int, int) {
		var steps []step
		for _, round := range rounds {
			steps = append(steps, repeat(size, round...))
		}
		return d.turn(sessionID, steps...), size
	}
}

var shapes = []shape{
	{"chunks", "chunks", 100_000, inOneTurn([]step{named(chunk.Text)})},
	{"no-message-id", "chunks", 100_000, inOneTurn([]step{chunk})},
	{"non-ascii", "chunks", 50_000, inOneTurn([]step{named(markSource + " Größe 漢字テスト ство 🙂 {{n}} ")})},
	{"1kB-updates", "updates", 10_000, inOneTurn([]step{named(markSource + " " + prose(1000))})},
	{"1MB-updates", "updates", 20, inOneTurn([]step{named(markSource + " {{pad:1000000}} ")})},
	{"one-message", "kB", 50_000, func(d door, sessionID string, size int) (int, int) {
		return d.turn(sessionID, named(fmt.Sprintf("%[1]s {{pad:%[2]d}} %[1]s", markSource, size*1000))), 2
	}},
	{"tool-calls", "calls", 10_000, inOneTurn([]step{readCall, readDone})},
	{"open-calls", "calls", 10_000, inOneTurn([]step{readCall}, []step{readDone})},
	{"diffs", "diffs", 2000, inOneTurn([]step{
		beginCall("edit"), endCall(object{"type": "diff", "path": "/src/file{{n}}.go", "oldText": prose(2000), "newText": prose(1000) + "changed\n" + prose(1000)}),
	})},
	{"permissions", "requests", 300, inOneTurn([]step{{Permission: "call-{{n}}"}, chunk})},
	{"turns", "turns", 100, func(d door, sessionID string, size int) (got, want int) {
		for range size {
			got += d.turn(sessionID, chunk)
		}
		return got, size
	}},
}

// trafficScenarios send each shape through each door, at a tenth of its size and in full.
func trafficScenarios() (all []scenario) {
	for _, s := range shapes {
		all = append(all, scenario{"traffic/" + s.name, func(b *bench) {
			f := b.newFolder().serve()
			for _, way := range doors {
				d := way.on(f)
				b.addLinear(way.name, each([]int{b.scaled(s.size / 10), b.scaled(s.size)}, func(size int) *row {
					sessionID := d.create(mainAgent)
					return settled(f, func() {
						got, want := s.play(d, sessionID, size)
						b.expect("marks by the "+way.name, got, want)
					}).of(size, s.unit)
				}))
				d.close()
			}
			f.stop()
		}})
	}
	return all
}
