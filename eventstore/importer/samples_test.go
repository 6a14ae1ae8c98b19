package importer_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"turnlog/domain"
)

// samples returns a private copy of a folder that the real programs wrote.
func samples(t *testing.T, name string) string {
	folder := filepath.Join("..", "..", "..", "shared", name)
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the recorded samples are absent:", err)
	}
	return copyOf(t, folder)
}

// Every agent was given the same prompts, so the outlines of its sessions are known.
func TestTheRealAgentsHistories(t *testing.T) {
	const (
		hello   = " user assistant [end_turn]"
		oneCall = " user assistant call call assistant [end_turn]"
		plan    = " user assistant call call plan assistant [end_turn]"
		twoAt   = " user assistant call call call call assistant [end_turn]"
		inTurn  = " user assistant call call assistant call call assistant [end_turn]"
		think   = " user thought assistant [end_turn]"
		failed  = " user [error]"
		stopped = " user [cancelled]"
		cut     = " user assistant [cancelled]"
		refused = " user assistant call call [cancelled]"
	)
	for name, want := range map[string][]string{
		"claude":    {cut + hello, oneCall + hello, plan + twoAt + failed + hello, think + oneCall + inTurn + plan + failed + hello + hello},
		"codex":     {stopped + hello, refused + hello, plan + twoAt + failed + hello, think + oneCall + oneCall + plan + stopped + hello + hello},
		"codex-zed": {stopped + hello, refused + hello, plan + twoAt + " user [end_turn]" + hello, think + oneCall + oneCall + plan + failed + hello + hello},
		"gemini":    {stopped + hello, oneCall + hello, plan + twoAt + failed + hello, think + oneCall + inTurn + plan + failed + hello},
		"copilot":   {stopped + hello, refused + hello, plan + twoAt + failed + hello, think + oneCall + inTurn + plan + failed + hello},
		"opencode":  {cut + hello, " user assistant call call [end_turn]" + hello, plan + twoAt + failed + hello, think + oneCall + inTurn + plan + failed + hello + hello},
	} {
		t.Run(name, func(t *testing.T) {
			log, folder := newLog(t), samples(t, "real-agents/history/"+name)
			if name == "opencode" {
				database(t, filepath.Join(folder, "opencode.db"), read(t, filepath.Join(folder, "opencode.sql")))
			}
			kind := strings.TrimSuffix(name, "-zed")
			same(t, nil, log.run(domain.ImportRequest{Kind: kind, Path: folder}).Problems)
			log.expect(kind, folder, "unchanged=4")
			same(t, slices.Sorted(slices.Values(want)), outlines(log))
		})
	}
}

// outlines returns each session's roles, calls, notes and turn ends, sorted.
func outlines(l *testLog) (all []string) {
	for _, id := range l.ids() {
		var outline string
		for _, record := range l.checked(id) {
			switch event, _ := record.Decode(); e := event.(type) {
			case domain.Message:
				outline += " " + string(e.Role)
			case domain.ToolCall:
				outline += " call"
			case domain.Plan, domain.Unknown, domain.Notice:
				outline += " " + record.Type
			case domain.State:
				if e.State == domain.Idle {
					outline += " [" + e.StopReason + "]"
				}
			}
		}
		all = append(all, outline)
	}
	return slices.Sorted(slices.Values(all))
}

func TestDevMentorAIsOwnData(t *testing.T) {
	log, folder := newLog(t), samples(t, "legacy/devmentorai-1.8.0")
	before := contentsOf(t, folder)
	log.expect("devmentorai", folder, "sessions=3 turns=5")
	same(t, before, contentsOf(t, folder))
	const turn = " user assistant [end_turn]"
	same(t, []string{"", turn, strings.Repeat(turn, 4)}, outlines(log))
	for text, times := range map[string]int{`"mimeType":"image/jpeg"`: 2, `"uri":"https://ci.example.com/runs/42"`: 1, `"action":"fix_grammar"`: 1, "session_closed": 1} {
		same(t, times, strings.Count(log.export(), text))
	}
}
