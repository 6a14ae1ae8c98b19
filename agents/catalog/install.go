package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"turnlog/domain"
)

// installation is an agent that turnlog installed. Each gets a new folder in
// agents/ID and is never moved, since a Python environment cannot be.
type installation struct {
	Name    string            `json:"name"`
	Version string            `json:"version"`
	Folder  string            `json:"folder"`
	Cmd     string            `json:"cmd"` // within Folder
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

// reporter tells the caller of Install how far a stage has come.
type reporter func(stage string, done, total int64)

func (c *Catalog) agentDir(id string) string { return filepath.Join(c.options.Dir, "agents", id) }

// installed returns an agent's installation and its program, which is "" if
// there is none or it has been removed by hand.
func (c *Catalog) installed(s *settings, id string) (installation, string) {
	in, ok := s.Installed[id]
	if !ok {
		return in, ""
	}
	program, err := exec.LookPath(filepath.Join(c.agentDir(id), in.Folder, in.Cmd))
	if err != nil {
		return in, ""
	}
	return in, program
}

// Install puts the catalogue's version of an agent in the data folder, in place
// of any other, and gives it a profile if it has none. progress, which may be
// nil, is called on the caller's goroutine with the stages "downloading" (in
// bytes) and "extracting", or "installing", and then "done".
func (c *Catalog) Install(ctx context.Context, id string, run Runner, progress func(domain.InstallProgress)) (domain.CatalogEntry, error) {
	a, err := c.agentToInstall(ctx, id)
	if err != nil {
		return domain.CatalogEntry{}, err
	}
	report := func(stage string, done, total int64) {
		if progress != nil {
			progress(domain.InstallProgress{AgentID: a.ID, Stage: stage, Done: done, Total: total})
		}
	}
	unlock, err := c.lock(ctx, a.ID)
	if err != nil {
		return domain.CatalogEntry{}, err
	}
	defer unlock()
	defer func() { _ = c.sweep(a.ID) }()

	in, err := c.obtain(ctx, a, run, report)
	if err != nil {
		return domain.CatalogEntry{}, err
	}
	s, err := c.change(func(s *settings) error {
		if in.Folder != "" {
			s.Installed[a.ID] = in
		}
		s.Deleted = slices.DeleteFunc(s.Deleted, func(id string) bool { return id == a.ID })
		if !slices.ContainsFunc(s.Profiles, func(p domain.Profile) bool { return p.ID == a.ID || p.AgentID == a.ID && !p.Custom }) {
			s.Profiles = append(s.Profiles, a.profile())
		}
		return nil
	})
	if err != nil {
		return domain.CatalogEntry{}, err
	}
	report("done", 1, 1)
	return c.entry(s, a), nil
}

func (c *Catalog) agentToInstall(ctx context.Context, id string) (agent, error) {
	// A built-in agent with a way to install it needs no registry.
	if i := indexOfAgent(knownAgents, strings.ToLower(id)); i >= 0 && c.route(knownAgents[i]).kind != "" {
		return c.agent(c.settings.Load(), id)
	}
	_, unknown := c.agent(c.settings.Load(), id)
	fetchErr := c.registry.update(ctx, unknown != nil)
	a, err := c.agent(c.settings.Load(), id)
	switch {
	case ctx.Err() != nil:
		return a, stopped(ctx, "the install")
	case err != nil && fetchErr != nil:
		return a, domain.Errorf(domain.AgentNotInstalled, "%q is not built in, and %v; check the connection and try again", id, fetchErr)
	}
	return a, err
}

// obtain fetches a, unless that version is here or another is all there can be.
func (c *Catalog) obtain(ctx context.Context, a agent, run Runner, report reporter) (installation, error) {
	s, r := c.settings.Load(), c.route(a)
	in, program := c.installed(s, a.ID)
	if _, present := c.present(s, a); program != "" && in.Version == a.Version || present && r.kind == "" {
		return in, nil
	}
	if r.kind == "" {
		return in, unavailable(a, r)
	}
	if err := writePrivate(filepath.Join(c.agentDir(a.ID), unfinishedMark), nil); err != nil {
		return in, storageError(err)
	}
	folder, err := os.MkdirTemp(c.agentDir(a.ID), "")
	if err != nil {
		return in, storageError(err)
	}
	in = installation{Name: a.Name, Version: a.Version, Folder: filepath.Base(folder), Args: r.Args, Env: r.Env}
	switch r.kind {
	case binary:
		in.Cmd, err = installBinary(ctx, r.distribution, folder, report)
	case npx:
		in.Cmd, err = c.installNPM(ctx, r.Package, folder, run, report)
	case uvx:
		in.Cmd, err = c.installUV(ctx, r.Package, folder, run, report)
	}
	if err == nil {
		if _, missing := exec.LookPath(filepath.Join(folder, in.Cmd)); missing != nil {
			err = fmt.Errorf("it holds no program %q", in.Cmd)
		}
	}
	if ctx.Err() != nil {
		return in, stopped(ctx, "the install")
	}
	if err != nil {
		return in, domain.Errorf(domain.AsError(err, domain.AgentNotInstalled).Code,
			"%s could not be installed; try again, or install it yourself and use `turnlog agents add`. The cause: %v", a.Name, err)
	}
	return in, nil
}

// Uninstall removes the copy of an agent that turnlog installed, and the
// profile that came with it unless that was changed since.
func (c *Catalog) Uninstall(ctx context.Context, id string) (domain.CatalogEntry, error) {
	a, err := c.agent(c.settings.Load(), id)
	if err != nil {
		return domain.CatalogEntry{}, err
	}
	unlock, err := c.lock(ctx, a.ID)
	if err != nil {
		return domain.CatalogEntry{}, err
	}
	defer unlock()
	s, err := c.change(func(s *settings) error {
		in, ours := s.Installed[a.ID]
		if launch, present := c.present(s, a); present && !ours {
			return domain.Errorf(domain.InvalidParams, "turnlog did not install %s, which is at %s; remove it the way it was installed, or delete its profile", a.Name, launch.Cmd)
		}
		delete(s.Installed, a.ID)
		if i := indexOf(s.Profiles, a.ID); i >= 0 && ours {
			if p := s.Profiles[i]; p.Name == in.Name && p.AgentID == a.ID && p.Cmd+p.DefaultCwd == "" && len(p.Args)+len(p.Env) == 0 {
				s.remove(a.ID)
			}
		}
		return nil
	})
	if err != nil {
		return domain.CatalogEntry{}, err
	}
	if err := c.sweep(a.ID); err != nil {
		return domain.CatalogEntry{}, domain.Errorf(domain.StorageFailed, "some of %s's files remain: %v; stop the agent and uninstall it again", a.Name, err)
	}
	return c.entry(s, a), nil
}

// unfinishedMark names a file that is in an agent's folder until its install
// has been swept. Without it a folder could be the user's own.
const unfinishedMark = "unfinished-install"

// ClearUnfinished removes what installs left when their process was killed.
// It is for the holder of the data folder, before any install.
func (c *Catalog) ClearUnfinished() error {
	marks, err := fs.Glob(os.DirFS(c.options.Dir), "agents/*/"+unfinishedMark)
	for _, mark := range marks {
		err = errors.Join(err, c.sweep(filepath.Base(filepath.Dir(mark))))
	}
	return err
}

// sweep removes those of an agent's folders that the settings do not name.
func (c *Catalog) sweep(id string) error {
	if !validID.MatchString(id) {
		return fmt.Errorf("%q is not an agent's id", id)
	}
	dir := c.agentDir(id)
	in, installed := c.settings.Load().Installed[id]
	if !installed {
		return os.RemoveAll(dir)
	}
	folders, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, folder := range folders {
		if folder.Name() != in.Folder {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, folder.Name())))
		}
	}
	return err
}

// lock waits until nothing else installs or uninstalls the agent.
func (c *Catalog) lock(ctx context.Context, id string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := c.installing.LoadOrStore(id, mine)
		if !taken {
			return func() {
				c.installing.Delete(id)
				close(mine)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, stopped(ctx, "waiting for another install")
		}
	}
}

// stopped is the error for work that ctx cut short.
func stopped(ctx context.Context, work string) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return domain.Errorf(domain.Timeout, "%s took too long; check the connection and try again", work)
	}
	return domain.Errorf(domain.CancelledByUser, "%s was cancelled", work)
}
