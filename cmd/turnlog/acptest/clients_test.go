package acptest

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
)

// installed returns the path of a file in the panel's packages, or skips the test.
func installed(t *testing.T, name string) string {
	t.Helper()
	path := testbed.Repo("gateway/panel/node_modules", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%s is not installed; run `npm ci` in gateway/panel", name)
	}
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("Node.js is not installed")
	}
	return path
}

func (r *rig) node(args ...string) string {
	r.T.Helper()
	ctx, cancel := context.WithTimeout(r.T.Context(), 2*testbed.Patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "node", args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = r.Work, r.Env, &stderr, testbed.Patience
	output, err := cmd.Output()
	if err != nil {
		r.T.Fatalf("%v: %v\n%s\n%s", args, err, output, &stderr)
	}
	return string(output)
}

// checkWire validates the bridge's side of a conversation that is given as lines of JSON.
func checkWire(t *testing.T, lines string) (frames []frame) {
	t.Helper()
	methods := map[string]string{}
	for line := range strings.Lines(lines) {
		f := as[frame]([]byte(line))
		switch fromBridge := f.Method == "session/update" || f.Method == "session/request_permission" || f.Method == "$/cancel_request"; {
		case f.Method != "" && !fromBridge:
			methods[string(f.ID)] = f.Method
		case as[object](f.Result)["outcome"] == nil:
			frames = append(frames, f)
		}
	}
	checkFrames(t, frames, func(id jsontext.Value) string { return methods[string(id)] })
	return frames
}

func TestWithTheTypeScriptSDK(t *testing.T) {
	t.Parallel()
	sdk := url.URL{Scheme: "file", Path: filepath.ToSlash(installed(t, "@agentclientprotocol/sdk/dist/v1/stable/acp.js"))}
	r := newRig(t, fixture.Script{NewSession: object{"modes": object{"currentModeId": "ask", "availableModes": []object{{"id": "ask", "name": "Ask"}, {"id": "code", "name": "Code"}}}}})
	report := as[map[string]jsontext.Value]([]byte(r.node(testbed.Repo("cmd/turnlog/acptest/testdata/sdk-client.mjs"), sdk.String(),
		fixture.Prompt(sends(runningCall)[0], asks[0], sends(output("built"))[0], asks[1]), fixture.Prompt(step{Permission: "t2"}, step{Hang: true}),
		testbed.Program(t, "turnlog"), "acp", "--agent", r.agent.Profile.Name)))
	same(t, "what happened", []any{report["allowed"], report["cancelled"], report["withdrawn"], report["listed"], report["mode"]},
		`[{"stopReason":"end_turn"},{"stopReason":"cancelled"},true,[true],"code"]`)
	live, loaded := as[[]object](report["live"]), as[[]object](report["loaded"])
	same(t, "the answer", []string{spoken(live, "agent_message"), spoken(loaded, "agent_message")}, `["chose allow","chose allow"]`)
	same(t, "the loaded calls", view(loaded).Calls, text(view(live).Calls))
	var updates int
	for _, wire := range as[[]map[string]string](report["wire"]) {
		updates += len(updatesIn(checkWire(t, wire["sent"]+wire["received"])))
	}
	same(t, "the updates that the SDK accepted", len(live)+len(loaded), text(updates))
}

func TestWithAcpx(t *testing.T) {
	t.Parallel()
	cli := installed(t, "acpx/dist/cli.js")
	r := newRig(t, fixture.Script{Initialize: object{"agentCapabilities": object{}}})
	acpx := func(args ...string) string {
		return r.node(append([]string{cli, "--agent", text(testbed.Program(t, "turnlog")) + " acp --agent " + r.agent.Profile.Name, "--approve-all", "--ttl", "1"}, args...)...)
	}
	frames := checkWire(t, acpx("--format", "json", "exec", fixture.Prompt(asks...)))
	holds(t, spoken(updatesIn(frames), "agent_message"), "chose allow")

	// The session is made by one process of the bridge, and taken up by another.
	acpx("sessions", "new")
	holds(t, acpx("--format", "quiet", "prompt", "Hello again"), "Hello again")
	acpx("sessions", "close")
	same(t, "the agent's sessions", len(r.agent.Calls("session/new")), `2`)
}
