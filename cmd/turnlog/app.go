package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"turnlog/agents"
	"turnlog/agents/catalog"
	"turnlog/domain"
	"turnlog/eventstore"
	"turnlog/eventstore/importer"
	"turnlog/gateway"
	"turnlog/gateway/panel"
	"turnlog/projections"
	"turnlog/projections/transcript"
	"turnlog/projections/verify"
)

// app is an open data folder: the log, the read models, the host and the gateway, wired together.
type app struct {
	log     *eventstore.Store
	views   *projections.Views
	host    *agents.Host
	gateway *gateway.Server
	// importing keeps two imports from both adding the same session.
	importing sync.Mutex
}

// openApp opens a data folder that the caller holds. stop is called when a client asks the server to stop.
func openApp(ctx context.Context, s settings, access gateway.Access, stop func()) (_ *app, err error) {
	cwd, err := workingFolder()
	if err != nil {
		return nil, err
	}
	profiles, err := openCatalog(s)
	if err != nil {
		return nil, err
	}
	a := &app{}
	if a.log, err = eventstore.Open(ctx, filepath.Join(s.dir, "log.db")); err != nil {
		return nil, err
	}
	if a.views, err = projections.Open(ctx, filepath.Join(s.dir, "views.db"), a.log); err != nil {
		return nil, errors.Join(err, a.log.Close())
	}
	erasing, done := a.log.WhileWritable(ctx)
	defer done()
	if err := a.log.Erase(erasing); err != nil {
		slog.Warn("cannot finish erasing a deleted session", "error", err)
	}
	a.host, err = agents.Start(ctx, a.log, profiles, agents.Config{
		Dir: s.dir, Cwd: cwd, Version: version(), Environ: os.Environ(), Secrets: []string{access.Token},
		WorkspaceRoot: s.workspaceRoot, Trace: s.trace, Transcript: transcript.Context,
		IdleTimeout: s.idleTimeout, AgentIdle: s.agentIdle, RequestTimeout: s.requestTimeout, PermissionTimeout: s.permissionTimeout, CancelGrace: s.cancelGrace,
	})
	if err != nil {
		return nil, errors.Join(err, a.views.Close(), a.log.Close())
	}
	a.gateway = gateway.New(
		gateway.Services{Sessions: a.host, Agents: a.host, Catalog: profiles, Log: a.log, Views: a.views, History: a},
		gateway.Config{Access: access, Panel: panel.Handler(), Version: version(), Cwd: cwd, Stop: stop},
	)
	return a, nil
}

func openCatalog(s settings) (*catalog.Catalog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return catalog.Open(catalog.Options{Dir: s.dir, Self: self, RegistryURL: s.registryURL, Path: os.Getenv("PATH")})
}

// close stops everything, and hurries once ctx is done. The host goes first,
// so that clients still see their turns end.
func (a *app) close(ctx context.Context) error {
	a.log.StopRetrying()
	a.host.Close(ctx)
	a.gateway.Close(ctx)
	return errors.Join(a.views.Close(), a.log.Close())
}

// Delete implements gateway.History.
func (a *app) Delete(ctx context.Context, sessionID string) error {
	if err := a.host.Delete(ctx, sessionID); err != nil {
		return err
	}
	return a.views.Purge(ctx)
}

// DeleteMany implements gateway.History. It purges the read models once, at the
// end. A cancel stops it between two sessions, and still erases those before.
func (a *app) DeleteMany(ctx context.Context, request domain.DeleteRequest, progress func(domain.Progress)) (deleted int, err error) {
	erasing := context.WithoutCancel(ctx)
	defer a.views.Postpone()()
	defer func() { err = cmp.Or(err, a.views.Purge(erasing)) }()
	for i, id := range request.SessionIDs {
		snapshot, err := a.views.Snapshot(ctx, domain.SnapshotQuery{SessionID: id, Limit: 1})
		if err = cmp.Or(ctx.Err(), err); err == nil && !request.Spares(snapshot.Session) {
			if err = a.host.Delete(erasing, id); err == nil {
				deleted++
			}
		}
		if err != nil && domain.CodeOf(err) != domain.SessionNotFound {
			return deleted, err
		}
		progress(domain.Progress{Job: "delete", Done: int64(i + 1), Total: int64(len(request.SessionIDs))})
	}
	return deleted, nil
}

// Export implements gateway.History.
func (a *app) Export(ctx context.Context, sessionID, format string, out io.Writer) error {
	if _, err := a.log.Head(ctx, sessionID); err != nil {
		return err
	}
	switch records := a.log.Records(ctx, sessionID, 0); format {
	case "md", "":
		return transcript.Markdown(out, sessionID, records)
	case "jsonl":
		return transcript.JSONL(out, sessionID, records)
	}
	return domain.Errorf(domain.InvalidParams, "there is no export format %q; use md or jsonl", format)
}

// Import implements gateway.History. env stands in for the server's own variables.
func (a *app) Import(ctx context.Context, request domain.ImportRequest, env map[string]string, progress func(domain.Progress)) (domain.ImportReport, error) {
	if a.holds(request.Path) {
		return domain.ImportReport{}, domain.Errorf(domain.InvalidParams, "%s is this server's own database; to copy sessions to another folder, use `turnlog export --format jsonl`", request.Path)
	}
	a.importing.Lock()
	defer a.importing.Unlock()
	defer a.views.Postpone()()
	lookUp := os.Getenv
	if env != nil {
		lookUp = func(name string) string { return env[name] }
	}
	return importer.Run(ctx, importTarget{a.log, a.host}, request, lookUp, progress)
}

// holds reports whether SQLite keeps locks on a file. Closing any descriptor
// of it would drop them, and another program could then delete the WAL.
func (a *app) holds(path string) bool {
	file, err := os.Stat(path)
	return err == nil && slices.ContainsFunc([]string{"log.db", "log.db-shm", "views.db", "views.db-shm"}, func(name string) bool {
		own, err := os.Stat(filepath.Join(filepath.Dir(a.log.Path()), name))
		return err == nil && os.SameFile(file, own)
	})
}

// importTarget reads from the log, and writes through the host, which knows which sessions are live.
type importTarget struct {
	*eventstore.Store
	host *agents.Host
}

func (t importTarget) Extend(ctx context.Context, sessionID string, build func(*domain.Session) (domain.Batch, error)) (domain.Commit, error) {
	return t.host.Extend(ctx, sessionID, build)
}

// Verify implements gateway.History.
func (a *app) Verify(ctx context.Context, progress func(domain.Progress)) (domain.Verdict, error) {
	return verify.Run(ctx, a.log, a.views, progress)
}
