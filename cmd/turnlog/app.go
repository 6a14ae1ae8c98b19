package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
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
	if a.log.Writable() == nil {
		if err := a.log.Erase(ctx); err != nil {
			slog.Warn("cannot finish erasing a deleted session", "error", err)
		}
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
	a.importing.Lock()
	defer a.importing.Unlock()
	lookUp := os.Getenv
	if env != nil {
		lookUp = func(name string) string { return env[name] }
	}
	return importer.Run(ctx, importTarget{a.log, a.host}, request, lookUp, progress)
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
