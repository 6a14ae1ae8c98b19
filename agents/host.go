package agents

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"turnlog/agents/catalog"
	"turnlog/agents/process"
	"turnlog/domain"
)

// Log is the event store, as the host uses it.
type Log interface {
	Append(domain.Batch) domain.Commit
	Admit(sessionID string)
	Writable() error
	WhileWritable(context.Context) (context.Context, context.CancelFunc)
	Load(ctx context.Context, sessionID string) (*domain.Session, error)
	Checkpoint(*domain.Session)
	Records(ctx context.Context, sessionID string, after int64) iter.Seq2[domain.Record, error]
	Unsettled(context.Context, domain.Work) ([]string, error)
	Rules(context.Context) (domain.Rules, error)
	Delete(ctx context.Context, sessionID string) error
}

// Config holds the host's settings. A zero duration turns its timer off.
type Config struct {
	// Dir is the data folder, and Cwd the folder for sessions that name none.
	Dir, Cwd string
	Version  string
	// Environ is what agents inherit unless a client brings its own.
	Environ []string
	// Secrets are kept from agents' environments and cut out of what they send.
	Secrets       []string
	WorkspaceRoot string
	Trace         bool

	// IdleTimeout ends a silent turn, and AgentIdle stops a process with nothing to do.
	IdleTimeout, AgentIdle time.Duration
	RequestTimeout         time.Duration
	PermissionTimeout      time.Duration
	// CancelGrace is how long an agent has to honour a cancel. It must be set.
	CancelGrace time.Duration

	// Transcript turns events into the text that gives an agent its context.
	Transcript func(records iter.Seq2[domain.Record, error], budgetBytes int) (string, domain.Carried, error)
}

// Host runs agents and their sessions. It is safe for concurrent use.
type Host struct {
	log     Log
	catalog *catalog.Catalog
	config  Config
	tracer  *tracer
	// ctx is done once the host begins to stop, and force once it should hurry.
	ctx, force  context.Context
	stop, hurry context.CancelFunc
	work        sync.WaitGroup
	turns       atomic.Int32

	mu       sync.Mutex // guards the fields below, and those of agent and session that say so
	sessions map[string]*session
	// agents holds the processes that take new work, by key. running adds those that are stopping.
	agents  map[string]*agent
	running map[*agent]bool
	// known is what each profile's latest process showed.
	known map[string]*profileState
	// environments holds, by session, the variables that a client brought.
	environments map[string]*environment
	// failedResumes counts, by session, the tries in a row at which the agent
	// died or hung. It must outlast the session's stay in memory.
	failedResumes map[string]int
	rules         domain.Rules
	closed        bool
}

// Start returns a host for the log. It first ends the processes, removes the
// partial installs and closes the turns that an earlier host left behind.
func Start(ctx context.Context, log Log, profiles *catalog.Catalog, config Config) (*Host, error) {
	h := &Host{
		log: log, catalog: profiles, config: config,
		sessions: map[string]*session{}, agents: map[string]*agent{}, running: map[*agent]bool{},
		known: map[string]*profileState{}, environments: map[string]*environment{}, failedResumes: map[string]int{},
		tracer: &tracer{path: filepath.Join(config.Dir, "trace.ndjson"), on: config.Trace},
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	h.force, h.hurry = context.WithCancel(context.Background())
	if err := process.Reap(ProcessDir(config.Dir)); err != nil {
		slog.Warn("cannot end all processes of the last run", "error", err)
	}
	if err := profiles.ClearUnfinished(); err != nil {
		slog.Warn("cannot remove all of an unfinished install", "error", err)
	}
	if err := h.recover(ctx); err != nil {
		h.Close(ctx)
		return nil, err
	}
	return h, nil
}

// ProcessDir returns the folder in which a data folder's running processes are recorded.
func ProcessDir(dataDir string) string { return filepath.Join(dataDir, "processes") }

func (h *Host) recover(ctx context.Context) error {
	drafts, err := h.log.Unsettled(ctx, domain.Draft)
	if err != nil {
		return err
	}
	// On a full disk the server starts anyway, and what follows is stored when space returns.
	writable, done := h.log.WhileWritable(ctx)
	defer done()
	for _, id := range drafts {
		if err := h.log.Delete(writable, id); err != nil && writable.Err() == nil {
			return fmt.Errorf("delete the unfinished fork %s: %w", id, err)
		}
	}
	if h.rules, err = h.log.Rules(ctx); err != nil {
		return err
	}
	open, err := h.log.Unsettled(ctx, domain.Open)
	if err != nil {
		return err
	}
	var commits []domain.Commit
	for _, id := range open {
		commit, err := h.command(ctx, id, domain.Recover())
		if err != nil {
			// One unreadable session must not keep the user from all the others.
			slog.Error("cannot close an interrupted turn", "session", id, "error", err)
			continue
		}
		commits = append(commits, commit)
	}
	for _, commit := range commits {
		_ = commit.Wait(writable)
	}
	return nil
}

var errStopping = domain.Errorf(domain.Interrupted, "turnlog is stopping; try again once it has restarted")

// Close ends every open turn as interrupted and stops every process, killing
// them at once when ctx is done. The log's own Close stores the last events.
func (h *Host) Close(ctx context.Context) {
	defer context.AfterFunc(ctx, h.hurry)()
	h.mu.Lock()
	h.closed = true
	sessions, running := slices.Collect(maps.Values(h.sessions)), slices.Collect(maps.Keys(h.running))
	for _, s := range sessions {
		s.eviction.stop()
	}
	h.mu.Unlock()
	for _, s := range sessions {
		s.shutDown()
	}
	h.stop()
	for _, a := range running {
		a.stop(domain.Recover().Error)
	}
	h.work.Wait()
	h.hurry()
	h.tracer.close()
}

// Turns counts the prompts in progress.
func (h *Host) Turns() int { return int(h.turns.Load()) }

// spawn runs work on a goroutine that Close waits for, unless Close has begun.
func (h *Host) spawn(work func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.work.Go(work)
	}
}

// alarm is a timer that can be set again, and whose zero value is ready. Its
// owner's lock guards it. A function that has begun may still run after stop.
type alarm struct{ timer *time.Timer }

func (a *alarm) set(after time.Duration, ring func()) {
	if a.stop(); after > 0 {
		a.timer = time.AfterFunc(after, ring)
	}
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}
