package demo

import (
	"context"
	"slices"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

// turn sends one reply, working on a copy of its session. After a cancel or an
// error its methods do nothing, so the script reads straight through.
type turn struct {
	session
	ctx       context.Context
	conn      *acp.AgentSideConnection
	beat      time.Duration
	cancelled bool // by the answer to a permission request
	err       error
}

func (t *turn) over() bool { return t.cancelled || t.err != nil || t.ctx.Err() != nil }

func (t *turn) send(update acp.SessionUpdate) {
	if !t.over() {
		t.err = t.conn.SessionUpdate(t.ctx, acp.SessionNotification{SessionId: t.id, Update: update})
	}
}

func (t *turn) pause(beats int) {
	if t.over() {
		return
	}
	select {
	case <-time.After(time.Duration(beats) * t.beat):
	case <-t.ctx.Done():
	}
}

// stream sends text a few words at a time, as a model would.
func (t *turn) stream(chunk func(string) acp.SessionUpdate, text string) {
	t.characters += len(text)
	for words := range slices.Chunk(strings.SplitAfter(text, " "), 2) {
		t.send(chunk(strings.Join(words, "")))
		t.pause(1)
	}
}

func (t *turn) say(text string) { t.stream(acp.UpdateAgentMessageText, text) }

// plan shows steps with the first done of them completed and the next under way.
func (t *turn) plan(steps []string, done int) {
	entries := make([]acp.PlanEntry, len(steps))
	for i, step := range steps {
		status := acp.PlanEntryStatusPending
		if i < done {
			status = acp.PlanEntryStatusCompleted
		} else if i == done {
			status = acp.PlanEntryStatusInProgress
		}
		entries[i] = acp.PlanEntry{Content: step, Priority: acp.PlanEntryPriorityMedium, Status: status}
	}
	t.send(acp.UpdatePlan(entries...))
}

// ask returns the kind of option chosen for a tool call, which is also its id.
func (t *turn) ask(call acp.ToolCallUpdate) acp.PermissionOptionKind {
	if t.over() {
		return ""
	}
	option := func(kind acp.PermissionOptionKind, name string) acp.PermissionOption {
		return acp.PermissionOption{OptionId: acp.PermissionOptionId(kind), Kind: kind, Name: name}
	}
	var answer acp.RequestPermissionResponse
	answer, t.err = t.conn.RequestPermission(t.ctx, acp.RequestPermissionRequest{
		SessionId: t.id,
		ToolCall:  call,
		Options: []acp.PermissionOption{
			option(acp.PermissionOptionKindAllowOnce, "Allow once"),
			option(acp.PermissionOptionKindAllowAlways, "Always allow"),
			option(acp.PermissionOptionKindRejectOnce, "Reject"),
		},
	})
	if answer.Outcome.Selected == nil {
		t.cancelled = t.err == nil
		return ""
	}
	return acp.PermissionOptionKind(answer.Outcome.Selected.OptionId)
}
