package catalog

import (
	"context"
	"log/slog"
	"slices"

	"turnlog/domain"
)

// Entries lists the built-in agents, the registry's, and one for each custom
// profile that names no other. The registry is fetched with refresh, or when
// the copy is a day old. If that fails, the copy is used and a warning logged.
func (c *Catalog) Entries(ctx context.Context, refresh bool) ([]domain.CatalogEntry, error) {
	if err := c.registry.update(ctx, refresh); err != nil {
		if ctx.Err() != nil {
			return nil, stopped(ctx, "listing the agents")
		}
		slog.WarnContext(ctx, "listing agents without a fresh registry", "error", err)
	}
	s := c.settings.Load()
	var entries []domain.CatalogEntry
	for _, a := range c.agents(s, c.registry.cached()) {
		// An agent that is only known by its program's name is not on offer.
		if entry := c.entry(s, a); a.Version != "" || entry.InstallState == "installed" {
			entries = append(entries, entry)
		}
	}
	for _, p := range s.Profiles {
		if p.Custom && !slices.ContainsFunc(entries, func(e domain.CatalogEntry) bool { return e.ID == p.Agent() }) {
			entries = append(entries, newEntry(agent{ID: p.Agent(), Name: p.Name, Description: "Runs " + p.Cmd}, "custom"))
		}
	}
	return entries, nil
}

// newEntry describes a as installed.
func newEntry(a agent, source string) domain.CatalogEntry {
	return domain.CatalogEntry{
		ID: a.ID, Name: a.Name, Description: a.Description, Icon: a.Icon, Version: a.Version,
		Source: source, InstallState: "installed",
		AuthState: domain.AuthUnknown, AuthMethods: []domain.AuthMethod{},
		Platform: domain.Availability{Available: true, Key: platform},
	}
}

func (c *Catalog) entry(s *settings, a agent) domain.CatalogEntry {
	entry := newEntry(a, "registry")
	if a.builtin {
		entry.Source = "builtin"
	}
	if in, program := c.installed(s, a.ID); program != "" {
		entry.Version = in.Version
		return entry
	}
	if _, ok := c.present(s, a); ok {
		entry.Version = "" // that of a program on PATH is not known
		return entry
	}
	switch r := c.route(a); r.kind {
	case npx, uvx:
		entry.InstallState = "lazy"
	case binary:
		entry.InstallState = "not_installed"
	default:
		entry.InstallState = "unavailable"
		entry.Platform.Available, entry.Platform.Reason = false, r.obstacle
	}
	return entry
}
