package demo

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	acp "github.com/coder/acp-go-sdk"
)

// host is a client of the demo, on the other end of two pipes.
type host struct {
	acp.Client // the demo must call nothing else
	t          *testing.T
	conn       *acp.ClientSideConnection
	session    acp.SessionId
	cwd        string
	answer     func(context.Context) acp.RequestPermissionOutcome

	mu      sync.Mutex // guards the rest
	updates []acp.SessionUpdate
	asked   int
}

func (h *host) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.updates = append(h.updates, n.Update)
	return nil
}

func (h *host) RequestPermission(ctx context.Context, _ acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	h.mu.Lock()
	h.asked++
	h.mu.Unlock()
	return acp.RequestPermissionResponse{Outcome: h.answer(ctx)}, nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, option acp.PermissionOptionId) *host {
	t.Helper()
	agentIn, hostOut, err := os.Pipe()
	check(t, err)
	hostIn, agentOut, err := os.Pipe()
	check(t, err)
	done := make(chan error)
	go func() { done <- serve(context.Background(), agentIn, agentOut, 0) }()
	t.Cleanup(func() {
		check(t, errors.Join(hostOut.Close(), <-done, agentOut.Close(), agentIn.Close(), hostIn.Close()))
	})

	h := &host{t: t, cwd: t.TempDir()}
	h.answer = func(context.Context) acp.RequestPermissionOutcome {
		return acp.NewRequestPermissionOutcomeSelected(option)
	}
	h.conn = acp.NewClientSideConnection(h, hostOut, hostIn)
	h.conn.SetLogger(slog.New(slog.DiscardHandler))
	_, err = h.conn.Initialize(t.Context(), acp.InitializeRequest{ProtocolVersion: 1})
	check(t, err)
	created, err := h.conn.NewSession(t.Context(), acp.NewSessionRequest{Cwd: h.cwd, McpServers: []acp.McpServer{}})
	check(t, err)
	h.session = created.SessionId
	return h
}

// prompt runs a turn that must stop for the given reason, and returns its text.
func (h *host) prompt(want acp.StopReason, blocks ...acp.ContentBlock) string {
	h.t.Helper()
	from := len(h.updates)
	response, err := h.conn.Prompt(h.t.Context(), acp.PromptRequest{SessionId: h.session, Prompt: blocks})
	check(h.t, err)
	if response.StopReason != want {
		h.t.Fatalf("stop reason %s, want %s", response.StopReason, want)
	}
	var text strings.Builder
	for _, u := range h.updates[from:] {
		if u.AgentMessageChunk != nil {
			text.WriteString(u.AgentMessageChunk.Content.Text.Text)
		}
	}
	return text.String()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestTurnShowsEverythingAndWritesNothing(t *testing.T) {
	h := start(t, "allow_once")
	text := h.prompt(acp.StopReasonEndTurn, acp.TextBlock("Hello"), acp.ImageBlock("AAAA", "image/png"))
	contains(t, text, "demo agent", "```go", "Attachments received: 1", "turnlog agents list", "turnlog agents install ID", "turnlog agents add NAME -- CMD")
	for name, is := range map[string]func(acp.SessionUpdate) bool{
		"commands": func(u acp.SessionUpdate) bool { return u.AvailableCommandsUpdate != nil },
		"title":    func(u acp.SessionUpdate) bool { return u.SessionInfoUpdate != nil },
		"thought":  func(u acp.SessionUpdate) bool { return u.AgentThoughtChunk != nil },
		"usage":    func(u acp.SessionUpdate) bool { return u.UsageUpdate != nil && u.UsageUpdate.Used > 0 },
		"command":  func(u acp.SessionUpdate) bool { return u.ToolCall != nil && u.ToolCall.Kind == acp.ToolKindExecute },
		"diff": func(u acp.SessionUpdate) bool {
			return u.ToolCall != nil && len(u.ToolCall.Content) == 1 && u.ToolCall.Content[0].Diff != nil
		},
		"finished plan": func(u acp.SessionUpdate) bool {
			return u.Plan != nil && u.Plan.Entries[2].Status == acp.PlanEntryStatusCompleted
		},
	} {
		if !slices.ContainsFunc(h.updates, is) {
			t.Errorf("no %s was sent", name)
		}
	}
	if files, err := os.ReadDir(h.cwd); err != nil || len(files) > 0 {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}

func TestReactsToTheAnswer(t *testing.T) {
	for option, want := range map[acp.PermissionOptionId]struct {
		reaction string
		asked    int
	}{
		"allow_once":   {"**allowed**", 2},
		"allow_always": {"**always allowed**", 1},
		"reject_once":  {"**rejected**", 2},
		"not_offered":  {"**rejected**", 2},
	} {
		h := start(t, option)
		for range 2 {
			contains(t, h.prompt(acp.StopReasonEndTurn, acp.TextBlock("Hello")), want.reaction)
		}
		if h.asked != want.asked {
			t.Errorf("%s: asked %d times in two turns, want %d", option, h.asked, want.asked)
		}
	}
}

func TestCommandsAndPlanModeAskNothing(t *testing.T) {
	h := start(t, "allow_once")
	contains(t, h.prompt(acp.StopReasonEndTurn, acp.TextBlock("/help")), "Things to try")
	contains(t, h.prompt(acp.StopReasonEndTurn, acp.TextBlock("/agents")), "turnlog agents list")
	if _, err := h.conn.SetSessionMode(t.Context(), acp.SetSessionModeRequest{SessionId: h.session, ModeId: "other"}); err == nil {
		t.Error("an unknown mode was accepted")
	}
	_, err := h.conn.SetSessionMode(t.Context(), acp.SetSessionModeRequest{SessionId: h.session, ModeId: modePlan})
	check(t, err)
	contains(t, h.prompt(acp.StopReasonEndTurn, acp.TextBlock("Hello")), "In **Plan** mode")
	if h.asked != 0 {
		t.Errorf("asked %d times", h.asked)
	}
}

func TestCancelEndsTheTurnWithoutAnAnswer(t *testing.T) {
	h := start(t, "")
	h.answer = func(ctx context.Context) acp.RequestPermissionOutcome {
		if err := h.conn.Cancel(ctx, acp.CancelNotification{SessionId: h.session}); err != nil {
			t.Error(err)
		}
		<-ctx.Done()
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	if text := h.prompt(acp.StopReasonCancelled, acp.TextBlock("Hello")); strings.Contains(text, "turnlog agents") {
		t.Errorf("the reply went on:\n%s", text)
	}
	contains(t, h.prompt(acp.StopReasonEndTurn, acp.TextBlock("/help")), "Things to try")
}

func TestClosedSessionWorksOnlyAfterResume(t *testing.T) {
	h := start(t, "allow_once")
	_, err := h.conn.CloseSession(t.Context(), acp.CloseSessionRequest{SessionId: h.session})
	check(t, err)
	if _, err := h.conn.Prompt(t.Context(), acp.PromptRequest{SessionId: h.session, Prompt: []acp.ContentBlock{acp.TextBlock("Hello")}}); err == nil {
		t.Error("a closed session took a prompt")
	}
	_, err = h.conn.ResumeSession(t.Context(), acp.ResumeSessionRequest{SessionId: h.session, Cwd: h.cwd})
	check(t, err)
	contains(t, h.prompt(acp.StopReasonEndTurn, acp.TextBlock("Hello")), "demo agent")
}

func TestRunReturnsWhenItsContextEnds(t *testing.T) {
	in, open := io.Pipe()
	defer open.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check(t, Run(ctx, in, io.Discard))
}
