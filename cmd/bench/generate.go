package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"turnlog/domain"
)

// generator writes a history of varied text: prose in several scripts, code and logs.
type generator struct {
	random *rand.Rand
	words  []string
	zipf   *rand.Zipf
	at     domain.Time
	ids    int
	texts  int
}

// rareWord is in one message of a generated history.
const rareWord = "quixotically"

// generate writes sessions of about 100 kB on average into a home folder, in
// the four formats that jq can read, and returns the files.
func generate(b *bench, home string, sessions int) (files []string) {
	g := &generator{random: rand.New(rand.NewPCG(1, 2)), at: domain.TimeOf(time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC))}
	syllables := strings.Fields("ka lo mi ne su tra ver con sta ple ing er ou al ré ño über ство 漢 字 テス _id Map .go /src")
	for range 50_000 {
		var word strings.Builder
		for range 1 + g.random.IntN(3) {
			// Squaring favours the plain syllables, which come first.
			word.WriteString(syllables[int(g.random.Float64()*g.random.Float64()*float64(len(syllables)))])
		}
		g.words = append(g.words, word.String()+string(rune('a'+g.random.IntN(26))))
	}
	g.zipf = rand.NewZipf(g.random, 1.1, 2, uint64(len(g.words)-1))
	formats := []struct {
		path  string
		start func(id string) []object
		turn  func(id string) []object
	}{
		{".claude/projects/p/%s.jsonl", func(string) []object { return nil }, g.claude},
		{".codex/sessions/2026/03/01/rollout-%s.jsonl", func(id string) []object {
			return []object{g.codexLine("session_meta", object{"id": id, "cwd": "/src"})}
		}, g.codex},
		{".gemini/tmp/p/chats/session-%s.jsonl", func(id string) []object { return []object{{"sessionId": id, "startTime": g.now()}} }, g.gemini},
		{".copilot/session-state/%s/events.jsonl", func(id string) []object {
			return []object{g.copilotLine("session.start", object{"sessionId": id})}
		}, g.copilot},
	}
	for i := range sessions {
		format, id := formats[i%len(formats)], g.id()
		var text strings.Builder
		size := int(g.random.ExpFloat64() * 95_000)
		for records := format.start(id); ; records = nil {
			for _, record := range append(records, format.turn(id)...) {
				text.WriteString(line(record))
			}
			if text.Len() >= size {
				break
			}
		}
		path := filepath.Join(home, fmt.Sprintf(format.path, id))
		b.check(os.MkdirAll(filepath.Dir(path), 0o700))
		b.check(os.WriteFile(path, []byte(text.String()), 0o600))
		files = append(files, path)
	}
	return files
}

func (g *generator) id() string {
	g.ids++
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", g.random.Uint32(), g.ids)
}

func (g *generator) now() domain.Time {
	g.at += domain.Time(1 + g.random.IntN(900))
	return g.at
}

func (g *generator) text(meanWords float64) string {
	separators := []string{" ", " ", " ", " ", " ", " ", ", ", ". ", "\n", "\n\t", "(\"", "\") "}
	var text strings.Builder
	if g.texts++; g.texts == 1 {
		text.WriteString(rareWord + " ")
	}
	for range 1 + int(g.random.ExpFloat64()*meanWords) {
		text.WriteString(g.words[g.zipf.Uint64()])
		text.WriteString(separators[g.random.IntN(len(separators))])
	}
	return text.String()
}

func (g *generator) calls() int { return g.random.IntN(5) }

func (g *generator) claude(session string) []object {
	record := func(role, stop string, block object) object {
		return object{
			"type": role, "uuid": g.id(), "sessionId": session, "cwd": "/src", "timestamp": g.now(),
			"message": object{"role": role, "model": "m", "stop_reason": stop, "content": []object{block}},
		}
	}
	records := []object{record("user", "", object{"type": "text", "text": g.text(40)}), record("assistant", "", object{"type": "thinking", "thinking": g.text(80)})}
	for range g.calls() {
		id := g.id()
		records = append(records,
			record("assistant", "tool_use", object{"type": "tool_use", "id": id, "name": "Bash", "input": object{"command": g.text(8)}}),
			record("user", "", object{"type": "tool_result", "tool_use_id": id, "content": g.text(300)}))
	}
	return append(records, record("assistant", "end_turn", object{"type": "text", "text": g.text(150)}))
}

func (g *generator) codexLine(kind string, payload object) object {
	return object{"timestamp": g.now(), "type": kind, "payload": payload}
}

func (g *generator) codex(string) []object {
	item := func(payload object) object { return g.codexLine("response_item", payload) }
	event := func(payload object) object { return g.codexLine("event_msg", payload) }
	prompt, answer := g.text(40), g.text(150)
	records := []object{
		event(object{"type": "task_started", "turn_id": g.id()}),
		item(object{"type": "message", "role": "user", "content": []object{{"text": prompt}}}),
		event(object{"type": "user_message", "message": prompt}),
		item(object{"type": "reasoning", "summary": []object{{"text": g.text(80)}}}),
	}
	for range g.calls() {
		id := g.id()
		records = append(records,
			item(object{"type": "function_call", "name": "exec_command", "call_id": id, "arguments": line(object{"cmd": g.text(8)})}),
			item(object{"type": "function_call_output", "call_id": id, "output": "Exit code: 0\nOutput:\n" + g.text(300)}))
	}
	return append(records, event(object{"type": "agent_message", "message": answer}),
		item(object{"type": "message", "role": "assistant", "content": []object{{"text": answer}}}), event(object{"type": "task_complete"}))
}

func (g *generator) gemini(string) []object {
	records := []object{{"id": g.id(), "timestamp": g.now(), "type": "user", "content": []object{{"text": g.text(40)}}}}
	for range g.calls() {
		id := g.id()
		result := []object{{"functionResponse": object{"id": id, "response": object{"output": g.text(300)}}}}
		call := object{"id": id, "name": "run_shell_command", "args": object{"command": g.text(8)}, "status": "success", "result": result}
		records = append(records, object{"id": g.id(), "timestamp": g.now(), "type": "gemini", "model": "m", "toolCalls": []object{call}})
	}
	return append(records, object{"id": g.id(), "timestamp": g.now(), "type": "gemini", "model": "m", "content": g.text(150), "thoughts": []object{{"description": g.text(80)}}})
}

func (g *generator) copilotLine(kind string, data object) object {
	return object{"id": g.id(), "timestamp": g.now(), "type": kind, "data": data}
}

func (g *generator) copilot(string) []object {
	records := []object{g.copilotLine("user.message", object{"content": g.text(40)})}
	for range g.calls() {
		id := g.id()
		records = append(records,
			g.copilotLine("tool.execution_start", object{"toolCallId": id, "toolName": "bash", "arguments": object{"command": g.text(8)}}),
			g.copilotLine("tool.execution_complete", object{"toolCallId": id, "success": true, "result": object{"content": g.text(300)}}))
	}
	return append(records, g.copilotLine("assistant.message", object{"content": g.text(150), "reasoningText": g.text(80)}), g.copilotLine("assistant.turn_end", object{}))
}
