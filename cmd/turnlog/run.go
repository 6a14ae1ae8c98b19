package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

type runOptions struct {
	agent, session, model, mode, approve string
	latest                               bool
	files                                []string
}

func newRunCommand() *cobra.Command {
	var o runOptions
	cmd := withJSON(&cobra.Command{
		Use:   "run [PROMPT...]",
		Short: "Run one turn in the terminal",
		Long: `Send one prompt to an agent, in this folder and with this shell's environment.
With no PROMPT, or in place of "-", stdin is read.

On a terminal, the whole turn is shown and you answer permission requests. In a pipe, stdout
holds only the answer, and a request that --approve does not cover is rejected.

Exit status: 0 done, 1 failed, 2 bad usage, 3 refused, 4 cut short by a limit, 130 cancelled.`,
		Example: `  turnlog run "Why does the build fail?"
  turnlog run --continue --approve all "Fix it"
  turnlog run --agent gemini --file shot.png "What is wrong on this page?"
  git diff | turnlog run --approve reads "Review this:" - > review.md`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return o.run(cmd, args) },
	})
	agentFlag(cmd, &o.agent, "the agent's profile, by `name` (default: the default profile)")
	sessionFlag(cmd, &o.session, "continue the session with this `id`")
	cmd.Flags().BoolVarP(&o.latest, "continue", "c", false, "continue the latest session in this folder")
	cmd.Flags().StringArrayVarP(&o.files, "file", "f", nil, "attach the file at this `path`; may be repeated")
	cmd.Flags().StringVarP(&o.model, "model", "m", "", "the `model` to use from this turn on")
	cmd.Flags().StringVar(&o.mode, "mode", "", "the agent's `mode` from this turn on")
	approveFlag(cmd, &o.approve)
	cmd.MarkFlagsMutuallyExclusive("session", "continue")
	return cmd
}

// turn is one run of the command.
type turn struct {
	runOptions
	*follower
	cmd *cobra.Command
	env map[string]string
	// sent, begun and cancelled say how far the prompt has come.
	sent, begun, cancelled bool
}

func (o runOptions) run(cmd *cobra.Command, args []string) error {
	draft, err := readPrompt(args, o.files)
	if err != nil {
		return err
	}
	t := &turn{runOptions: o, follower: newFollower(cmd, !term.IsTerminal(os.Stdout)), cmd: cmd, env: callerEnv()}
	t.follower.approve, t.refuses, t.observe = o.approve, true, t.track
	// SIGHUP is left alone: a turn outlives its terminal.
	signals := make(chan os.Signal, 2)
	var done func()
	if t.client, done, err = connectServer(cmd, t.handlers()); err != nil {
		return err
	}
	defer done()
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)

	go func() {
		err := t.send(cmd.Context(), draft)
		t.post(func() { t.end(err) })
	}()
	err = t.loop(signals, t.interrupt)
	if t.begun && !isClosedPipe(err) {
		hint("To go on: turnlog run --session %s", t.sessionID)
	}
	return err
}

func (t *turn) track(event domain.Event) {
	state, _ := event.(domain.State)
	switch {
	case state.State == domain.Running && !t.begun:
		// An earlier cancel may have overtaken the prompt.
		if t.begun = true; t.cancelled {
			t.cancel()
		}
	case state.State == domain.Idle && t.begun:
		t.deaf = true
	}
}

// interrupt cancels the turn. The second time, or with nothing to cancel, it leaves at once.
func (t *turn) interrupt(cause error) {
	if !t.sent || (t.cancelled && cause == nil) {
		t.end(&exitError{status: exitCancelled})
		return
	}
	if cause == nil && t.view.Aside.IsTerminal() {
		t.view.Note(term.Dim, "Cancelling. Press Ctrl-C again to leave without waiting.")
	}
	t.cancelled = true
	t.cancel()
}

func (t *turn) cancel() {
	if !t.deaf {
		request := params{"sessionId": t.sessionID}
		// The prompt's own result says how the turn ended.
		go func() { _ = t.client.Call(context.Background(), "ui/session.cancel", request, nil) }()
	}
}

// send opens the session and prompts it. It runs beside the loop.
func (t *turn) send(ctx context.Context, draft draft) error {
	session, isNew, err := t.open(ctx, len(draft.files) > 0)
	if err != nil {
		return err
	}
	err = errors.Join(t.choose(ctx, session, "model", t.model), t.choose(ctx, session, "mode", t.mode))
	var result domain.PromptResult
	if err == nil {
		t.post(func() { t.sessionID, t.sent = session.ID, true })
		select {
		case <-t.left:
			return nil
		default:
		}
		err = t.client.Call(ctx, "ui/session.prompt", domain.PromptRequest{SessionID: session.ID, Prompt: draft.blocks(session.Capabilities), Env: t.env}, &result)
	}
	if err == nil {
		return outcome(result.StopReason)
	}
	if isNew {
		t.discardIfEmpty(ctx, session.ID)
	}
	return err
}

// discardIfEmpty keeps a prompt that was never taken from leaving a session for --continue to find.
func (t *turn) discardIfEmpty(ctx context.Context, id string) {
	if session, err := findSession(ctx, t.client, id); err == nil && session.MessageCount == 0 {
		_ = t.client.Call(ctx, "ui/session.unfollow", params{"sessionId": id}, nil)
		_ = t.client.Call(ctx, "ui/session.delete", params{"sessionId": id}, nil)
	}
}

// outcome turns a stop reason into the command's result.
func outcome(stopReason string) error {
	switch stopReason {
	case domain.StopEndTurn, "":
		return nil
	case domain.StopCancelled:
		return &exitError{exitCancelled, "the turn was cancelled"}
	case "refusal":
		return &exitError{exitRefused, "the agent refused the prompt"}
	case domain.StopTimeout:
		return errors.New("the agent was silent for too long, so the turn timed out; prompt it again, or raise idle-timeout in config.json")
	case domain.StopError:
		return errors.New("the turn failed")
	}
	return &exitError{exitCutShort, fmt.Sprintf("the agent stopped early (%s); prompt it again to go on", stopReason)}
}

// open creates the session, or finds the one to continue.
func (t *turn) open(ctx context.Context, needsCapabilities bool) (session domain.Created, isNew bool, err error) {
	if t.session == "" && !t.latest {
		cwd, err := workingFolder()
		if err == nil {
			err = t.client.Call(ctx, "ui/session.create", domain.CreateRequest{ProfileID: t.agent, Cwd: cwd, Env: t.env}, &session)
		}
		return session, true, err
	}
	var profile domain.Profile
	if t.agent != "" {
		if profile, err = findProfile(t.cmd, t.agent); err != nil {
			return session, false, err
		}
	}
	if t.latest {
		session.ID, err = latestSession(ctx, t.client, profile.ID)
	} else {
		session.ID, err = resolveSession(ctx, t.client, t.session)
	}
	needsAgent := needsCapabilities || t.model+t.mode != ""
	if err != nil || (!needsAgent && t.agent == "") {
		return session, false, err
	}
	summary, err := findSession(ctx, t.client, session.ID)
	switch {
	case err != nil:
	case t.agent != "" && summary.ProfileID != profile.ID && (summary.ProfileID != "" || summary.AgentID != profile.Agent()):
		err = fmt.Errorf("that session belongs to another agent; hand it over with `turnlog fork %s --agent %s`", session.ID, t.agent)
	case summary.State != domain.Idle:
		err = domain.Busy()
	case needsAgent:
		err = t.load(ctx, &session)
	}
	return session, false, err
}

// load reconnects a session to its agent, to learn what that takes and offers now.
func (t *turn) load(ctx context.Context, session *domain.Created) error {
	if err := t.client.Call(ctx, "ui/session.load", domain.LoadRequest{SessionID: session.ID, Env: t.env}, nil); err != nil {
		return err
	}
	var snapshot domain.Snapshot
	err := t.client.Call(ctx, "ui/session.snapshot", domain.SnapshotQuery{SessionID: session.ID, Limit: 1}, &snapshot)
	if session.ConfigOptions = snapshot.ConfigOptions; snapshot.Capabilities != nil {
		session.Capabilities = *snapshot.Capabilities
	}
	return err
}

// latestSession returns the session of this folder that was updated last.
func latestSession(ctx context.Context, c *client.Client, profileID string) (string, error) {
	cwd, err := workingFolder()
	if err != nil {
		return "", err
	}
	// An editor or another shell may have named the folder without its links.
	folders := []string{cwd}
	if resolved, err := filepath.EvalSymlinks(cwd); err == nil && resolved != cwd {
		folders = append(folders, resolved)
	}
	var latest domain.Summary
	for _, folder := range folders {
		var found []domain.Summary
		if err := c.Call(ctx, "ui/session.list", domain.ListQuery{Cwd: folder, ProfileID: profileID, Limit: 1}, &found); err != nil {
			return "", err
		}
		if len(found) > 0 && found[0].UpdatedAt >= latest.UpdatedAt {
			latest = found[0]
		}
	}
	if latest.ID == "" {
		return "", fmt.Errorf("there is no session to continue in %s; leave out --continue to start one, or name one with --session", cwd)
	}
	return latest.ID, nil
}

// choose sets the session's option of a category.
func (t *turn) choose(ctx context.Context, session domain.Created, category, value string) error {
	if value == "" {
		return nil
	}
	i := slices.IndexFunc(session.ConfigOptions, func(o domain.ConfigOption) bool { return o.Category == category || o.ID == category })
	if i < 0 {
		return fmt.Errorf("this agent offers no choice of %[1]s; leave out --%[1]s", category)
	}
	return t.client.Call(ctx, "ui/session.set_config_option", params{"sessionId": session.ID, "configId": session.ConfigOptions[i].ID, "value": value}, nil)
}
