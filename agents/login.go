package agents

import (
	"context"
	"os"

	"turnlog/agents/acp"
	"turnlog/agents/process"
	"turnlog/domain"
)

// TerminalLogin runs a login of type "terminal" on this process's own
// terminal, and ends whatever that leaves running. launch is the profile's
// command, with its own keys. A variable that holds one of secrets is not inherited.
func TerminalLogin(ctx context.Context, dataDir string, launch domain.Launch, method domain.AuthMethod, secrets []string) error {
	login := acp.TerminalLogin(method, launch)
	exit, err := process.RunInteractive(ctx, process.Spec{
		Cmd: login.Cmd, Args: login.Args, Env: Environ(os.Environ(), login.Env, secrets), Dir: login.Cwd, RecordDir: ProcessDir(dataDir),
	})
	switch {
	case err != nil:
		return domain.Errorf(domain.AgentLaunchFailed, "cannot run the login: %v; check the profile's command", err)
	case exit.Code != 0:
		return domain.Errorf(domain.AuthRequired, "the login ended with exit code %d; see its output above, and try again", exit.Code)
	}
	return nil
}
