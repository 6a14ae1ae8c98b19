package agents

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"turnlog/agents/acp"
	"turnlog/agents/jsonrpc"
	"turnlog/agents/process"
	"turnlog/domain"
)

// agent is one process, which carries many sessions.
type agent struct {
	host *Host
	plan launchPlan
	// ready is closed after the handshake, or with failed set. gone is closed
	// when the whole process tree has exited.
	ready, gone chan struct{}
	failed      error
	// conn is set before ready is closed.
	conn    *acp.Conn
	secrets redactor
	// heard is set by each frame, and cleared by each idle check.
	heard atomic.Bool
	// stopping is done once the process should stop.
	stopping context.Context
	halt     context.CancelFunc

	// Host.mu guards the fields below.
	process *process.Process
	// users counts the calls that are using the process without a link.
	users int
	links map[*link]need
	// retired is why the process takes no more work.
	retired *domain.Error
	idle    alarm
}

// agentFor returns the running process for a plan, starting one if need be.
// The caller must call done.
func (h *Host) agentFor(ctx context.Context, plan launchPlan) (*agent, error) {
	h.mu.Lock()
	if h.closed {
		h.mu.Unlock()
		return nil, errStopping
	}
	a := h.agents[plan.key]
	if a == nil {
		a = &agent{host: h, plan: plan, ready: make(chan struct{}), gone: make(chan struct{}), links: map[*link]need{}}
		a.stopping, a.halt = context.WithCancel(context.Background())
		h.agents[plan.key], h.running[a] = a, true
		h.work.Go(a.run)
	}
	a.users++
	h.mu.Unlock()
	var err error
	select {
	case <-a.ready:
		err = a.failed
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		a.done()
		return nil, err
	}
	return a, nil
}

func (a *agent) done() {
	a.host.mu.Lock()
	defer a.host.mu.Unlock()
	a.users--
	a.restartIdle()
}

// doneOpening is done for a caller that tried to open a session. A fresh
// process sees a login made meanwhile, and a hung one is no use, so those stop
// unless a session would notice.
func (a *agent) doneOpening(err error) {
	a.done()
	if code := domain.CodeOf(err); code == domain.AuthRequired || code == domain.Timeout {
		a.stopUnless(remembering, nil, domain.AsError(err, code))
	}
}

// run owns the process from its start until its whole tree has exited.
func (a *agent) run() {
	h := a.host
	defer func() {
		a.halt()
		h.mu.Lock()
		delete(h.running, a)
		h.mu.Unlock()
		close(a.gone)
	}()
	p, err := a.start()
	if err != nil {
		a.fail(domain.AsError(err, domain.AgentLaunchFailed))
		close(a.ready)
		return
	}
	var shookHands atomic.Bool
	h.work.Go(func() {
		defer close(a.ready)
		if err := a.conn.Initialize(h.ctx); err != nil {
			a.fail(a.withStderr(domain.AsError(err, domain.Interrupted), p))
			return
		}
		shookHands.Store(true)
		h.noteProfile(a.plan.profile.ID, func(known *profileState) { known.methods = a.conn.Capabilities().AuthMethods })
	})
	h.work.Go(func() {
		<-a.stopping.Done()
		_ = p.Stop(h.force) // The call below reports a failure.
	})

	_ = a.conn.Serve() // However the output ended, the exit says why.
	// An agent that closed its output but lives on is of no more use.
	const exitGrace = time.Second
	select {
	case <-p.Exited():
	case <-time.After(exitGrace):
		a.halt()
	}
	a.stop(a.exitError(p, shookHands.Load()))
	if err := p.Stop(h.force); err != nil {
		slog.Error("cannot stop all of an agent's processes", "agent", a.plan.profile.Name, "error", err)
	}
}

func (a *agent) start() (*process.Process, error) {
	h, plan := a.host, a.plan
	a.secrets.add(h.config.Secrets)
	for _, other := range h.catalog.Profiles() {
		a.secrets.addOthers(other)
	}
	a.secrets.addArgs(plan.launch.Args...)
	for name, value := range plan.launch.Env {
		a.secrets.addVariable(name, value)
	}
	a.secrets.addInherited(plan.environ)
	p, err := process.Start(process.Spec{Cmd: plan.launch.Cmd, Args: plan.launch.Args, Env: plan.environ, Dir: plan.dir, RecordDir: ProcessDir(h.config.Dir)})
	if err != nil {
		advice := "check the profile's command and folder"
		if errors.Is(err, process.ErrNotFound) {
			advice = "install it, or give the profile its full path"
		}
		return nil, domain.Errorf(domain.AgentLaunchFailed, "cannot start %s: %v; %s", plan.profile.Name, err, advice).
			With("command", plan.launch.Cmd).With("stderr", "")
	}
	conn := acp.NewConn(&wire{agent: a, pid: p.Pid(), begun: map[[2]string]string{}, Lines: jsonrpc.NewLines(p.Stdout, p.Stdin, jsonrpc.MaxFrame)}, acp.Options{
		ProfileID: plan.profile.ID, ProfileName: plan.profile.Name, ProfileWord: h.wordFor(plan.profile),
		Version: h.config.Version, Timeout: h.config.RequestTimeout, Noise: p.Note, AuthChanged: a.setAuth,
	})
	h.mu.Lock()
	a.process, a.conn = p, conn
	h.mu.Unlock()
	h.noteProfile(plan.profile.ID, func(known *profileState) { known.latest = a })
	return p, nil
}

func (a *agent) setAuth(state domain.AuthState) {
	a.host.noteProfile(a.plan.profile.ID, func(known *profileState) { known.auth = state })
}

func (a *agent) exitError(p *process.Process, shookHands bool) *domain.Error {
	exit, name := p.Exit(), a.plan.profile.Name
	said := ""
	if lines := strings.Split(strings.TrimSpace(a.secrets.text(p.Stderr())), "\n"); lines[0] != "" {
		said = fmt.Sprintf(" Its last words: %.300s", strings.TrimSpace(lines[len(lines)-1]))
	}
	failure := domain.Errorf(domain.AgentCrashed, "%s ended unexpectedly (%s); send a prompt to start it again.%s", name, exit, said)
	if !shookHands {
		failure = domain.Errorf(domain.AgentLaunchFailed, "%s ended before its handshake (%s); check that %s runs in a terminal, is logged in and speaks ACP.%s", name, exit, p.Path, said)
	}
	if exit.Signal != "" {
		return a.withStderr(failure, p).With("signal", exit.Signal)
	}
	return a.withStderr(failure, p).With("exitCode", exit.Code)
}

// withStderr returns a copy of failure with the command and its stderr as details.
func (a *agent) withStderr(failure *domain.Error, p *process.Process) *domain.Error {
	detailed := &domain.Error{Code: failure.Code, Message: failure.Message, Details: maps.Clone(failure.Details)}
	return detailed.With("command", p.Path).With("stderr", a.secrets.text(p.Stderr()))
}

// stop retires the process, ends its sessions' work and has it stopped, without
// waiting for the exit. The first cause that it was given stands. The caller
// holds no lock.
func (a *agent) stop(cause *domain.Error) {
	h := a.host
	h.mu.Lock()
	a.retire(cause)
	cause, links, conn := a.retired, slices.Collect(maps.Keys(a.links)), a.conn
	h.mu.Unlock()
	for _, l := range links {
		l.lost(cause)
	}
	if conn != nil {
		conn.Close(cause)
	}
	a.halt()
}

// fail stops a process that never became ready, and keeps the reason for those who wait.
func (a *agent) fail(cause *domain.Error) {
	a.stop(cause)
	a.host.mu.Lock()
	defer a.host.mu.Unlock()
	a.failed = a.retired
}

// retire keeps new work from the process. Host.mu is held.
func (a *agent) retire(cause *domain.Error) {
	if a.retired == nil {
		a.retired = cause
		a.idle.stop()
		delete(a.host.agents, a.plan.key)
	}
}

// stopUnless stops the process unless a call is using it, or a link but
// `except` needs it at least this much. It reports whether it is stopping.
func (a *agent) stopUnless(least need, except *link, cause *domain.Error) bool {
	a.host.mu.Lock()
	needed := a.users > 0
	for l, need := range a.links {
		needed = needed || (need >= least && l != except)
	}
	if !needed {
		a.retire(cause)
	}
	a.host.mu.Unlock()
	if !needed {
		a.stop(cause)
	}
	return !needed
}

// mark records how much a link needs the process, or says why that has retired.
func (a *agent) mark(l *link, need need) error {
	a.host.mu.Lock()
	defer a.host.mu.Unlock()
	if a.retired != nil {
		return a.retired
	}
	a.links[l] = need
	a.restartIdle()
	return nil
}

// forget removes a link. If the process is stopping, it returns a channel
// that is closed when it has.
func (a *agent) forget(l *link) <-chan struct{} {
	a.host.mu.Lock()
	defer a.host.mu.Unlock()
	delete(a.links, l)
	if a.restartIdle(); a.retired != nil {
		return a.gone
	}
	return nil
}

var errIdle = domain.Errorf(domain.Interrupted, "the agent was stopped because it was idle; send a prompt to go on")

// restartIdle begins the wait after which an unused process stops. Host.mu is held.
func (a *agent) restartIdle() {
	if a.retired != nil {
		return
	}
	a.heard.Store(false)
	a.idle.set(a.host.config.AgentIdle, func() {
		if a.heard.Load() || !a.stopUnless(remembering, nil, errIdle) {
			a.host.mu.Lock()
			defer a.host.mu.Unlock()
			a.restartIdle()
		}
	})
}
