package agents

import (
	"context"

	"turnlog/agents/process"
	"turnlog/domain"
)

// Install installs an agent, with the client's environment if it brings one.
// A package manager runs as agents do, so that none outlives a killed host.
func (h *Host) Install(ctx context.Context, agentID string, env map[string]string, progress func(domain.InstallProgress)) (domain.CatalogEntry, error) {
	brought, err := newEnvironment(env)
	if err != nil {
		return domain.CatalogEntry{}, err
	}
	return h.catalog.In(env).Install(ctx, agentID, func(ctx context.Context, tool domain.Launch) error {
		return process.Run(ctx, process.Spec{Cmd: tool.Cmd, Args: tool.Args, Env: h.environ(brought, tool.Env), Dir: tool.Cwd, RecordDir: ProcessDir(h.config.Dir)})
	}, progress)
}
