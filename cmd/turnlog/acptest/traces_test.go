package acptest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

// screen is what an editor shows after some updates.
type screen struct {
	// Timeline has each run of one role's text, and the id of each call, in order.
	Timeline []string
	Calls    map[string]object
	// Others holds the other updates in order. Options are left out, since turnlog reports only their changes.
	Others []object
}

func view(updates []object) screen {
	s := screen{Calls: map[string]object{}}
	for _, update := range updates {
		kind, last := update["sessionUpdate"].(string), len(s.Timeline)-1
		switch role, isChunk := strings.CutSuffix(kind, "_chunk"); {
		case isChunk:
			if said := spoken([]object{update}, role); last >= 0 && strings.HasPrefix(s.Timeline[last], role) {
				s.Timeline[last] += said
			} else if said != "" {
				s.Timeline = append(s.Timeline, role+": "+said)
			}
		case strings.HasPrefix(kind, "tool_call"):
			s.merge(update)
		case kind != "config_option_update" && kind != "current_mode_update":
			s.Others = append(s.Others, update)
		}
	}
	return s
}

func (s *screen) merge(update object) {
	id := update["toolCallId"].(string)
	if s.Calls[id] == nil {
		s.Calls[id], s.Timeline = object{"status": "pending"}, append(s.Timeline, "call "+id)
	}
	call, fields := s.Calls[id], maps.Clone(update)
	meta, _ := fields["_meta"].(object)
	if meta["turnlog"] != nil {
		// The agent left the call open, and turnlog closed it.
		delete(fields, "status")
	}
	maps.Copy(fields, meta)
	for name, value := range fields {
		switch {
		case value == nil || slices.Contains([]string{"sessionUpdate", "_meta", "turnlog"}, name):
		case strings.HasPrefix(name, "terminal_output"):
			before, _ := call["output"].(string)
			call["output"] = before + value.(object)["data"].(string)
		default:
			call[name] = value
		}
	}
}

// TestRecordedAgentsLookTheSameThroughTheBridge plays the editor's side of each
// recording, and compares what the editor shows with what it would have without turnlog.
func TestRecordedAgentsLookTheSameThroughTheBridge(t *testing.T) {
	t.Parallel()
	agents, _ := filepath.Glob(testbed.Repo("../shared/real-agents/traces/*"))
	if len(agents) == 0 {
		t.Skip("the recordings of real agents are not on this machine")
	}
	for _, folder := range agents {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, fixture.Script{})
			for _, name := range []string{"text", "edit", "shell-allow", "shell-reject", "plan-parallel-error", "cancel", "cancel-tool", "cancel-permission"} {
				path := filepath.Join(folder, name+".ndjson")
				trace, err := fixture.ReadTrace(path)
				r.Must(err)
				r.agent = r.panel.Fixture(fixture.Script{Trace: path})
				e := r.editor(capable)
				sent := play(e, trace[0])
				e.quit()
				same(t, name, view(shown(e.all())), text(view(shown(sent))))
				r.panel.Do("ui/agents.restart", object{"profileId": r.agent.Profile.ID})
			}
		})
	}
}

func TestImportedSessionsLoad(t *testing.T) {
	t.Parallel()
	histories := testbed.Repo("../shared/real-agents/history")
	if _, err := os.Stat(histories); err != nil {
		t.Skip("the histories of real agents are not on this machine")
	}
	r := newRig(t, fixture.Script{})
	for _, kind := range []string{"claude", "codex", "copilot", "gemini"} {
		r.panel.Do("ui/history.import", object{"kind": kind, "path": filepath.Join(histories, kind)})
	}
	r.panel.Do("ui/agents.set_default", object{"profileId": r.agent.Profile.ID})
	e := r.editor(capable)
	sessions := r.panel.Call[[]domain.Summary]("ui/session.list", nil)
	if len(sessions) == 0 {
		t.Fatal("nothing was imported")
	}
	for _, session := range sessions {
		from := len(e.all())
		_, answered := e.response(e.send("session/load", e.at(session.ID)))
		history, log := updatesIn(e.all()[from:answered]), r.panel.Log(session.ID)
		same(t, "the prompts", spoken(history, "user_message"), text(log.Text(domain.User)))
		same(t, "the number of calls", len(view(history).Calls), text(len(r.panel.Snapshot(session.ID).ToolCalls)))
	}
}

// shown returns the updates up to the last response. A permission request's call is one too.
func shown(frames []frame) (updates []object) {
	for frames[len(frames)-1].Method != "" {
		frames = frames[:len(frames)-1]
	}
	announced := map[any]bool{}
	for _, f := range frames {
		update := updateIn(f)
		if call, asks := as[object](f.Params)["toolCall"].(object); asks && !announced[call["toolCallId"]] {
			update, call["sessionUpdate"] = call, "tool_call"
		}
		if update != nil {
			updates, announced[update["toolCallId"]] = append(updates, update), true
		}
	}
	return updates
}

// play makes the recorded host's calls, checks each prompt's end, and returns the agent's frames.
func play(e *editor, recording []fixture.Frame) (fromAgent []frame) {
	var sessionID string
	prompts, questions := map[string]int{}, map[string]frame{}
	cancelled := false
	for _, recorded := range recording {
		m, id := recorded.Message, string(recorded.Message.ID)
		if recorded.Dir == fixture.FromAgent {
			fromAgent = append(fromAgent, m)
		}
		switch params := as[object](m.Params); {
		case m.Method == "session/new":
			sessionID = e.newSession()
		case m.Method == "session/prompt":
			prompts[id], cancelled = e.send(m.Method, object{"sessionId": sessionID, "prompt": params["prompt"]}), false
		case m.Method == "session/cancel":
			if len(prompts) > 0 {
				// A cancel that overtook its prompt would keep that from the agent.
				want := view(updatesIn(fromAgent)).Timeline
				e.Eventually("the turn to get as far as it had", func() bool { return len(view(updatesIn(e.all())).Timeline) >= len(want) })
			}
			e.notify(m.Method, object{"sessionId": sessionID})
			cancelled = true
		case m.Method == "session/request_permission":
			questions[id] = e.next(m.Method)
			same(e.T, "the options", as[object](questions[id].Params)["options"], text(params["options"]))
		case m.Method != "":
		case recorded.Dir == fixture.FromHost:
			if question, asked := questions[id]; asked {
				e.reply(question, m.Result)
			}
		case prompts[id] != 0:
			got, _ := e.response(prompts[id])
			delete(prompts, id)
			if !cancelled {
				same(e.T, "the prompt's end", ending(got), text(ending(m)))
			} else {
				same(e.T, "a cancelled prompt's end", as[object](got.Result)["stopReason"], `"cancelled"`)
			}
		}
	}
	return fromAgent
}

func ending(response frame) []any {
	result, failure := as[object](response.Result), as[fixture.Error](response.Error)
	return []any{result["stopReason"], result["usage"], failure.Code, failure.Data}
}
