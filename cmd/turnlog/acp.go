package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"turnlog/agents/acp/bridge"
	"turnlog/gateway/client"
)

func newACPCommand() *cobra.Command {
	var agent, login string
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be an ACP agent for an editor",
		Long: `Speak ACP on standard input and output, in front of one of turnlog's agents.
An editor that runs this gets that agent, with its sessions in the log and the panel.
A server is started if none runs, and turns go on when the editor closes.`,
		Example: `  # as the agent's command in Zed, JetBrains, Neovim or Emacs
  turnlog acp --agent claude`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, dirErr := dataDir(cmd)
			self, selfErr := os.Executable()
			if err := errors.Join(dirErr, selfErr); err != nil {
				return err
			}
			if login != "" {
				root := newRootCommand()
				root.SetArgs(loginArgs(dir, agent, login))
				return root.ExecuteContext(cmd.Context())
			}
			return runBridge(cmd, agent, dir, self)
		},
	}
	agentFlag(cmd, &agent, "the agent's profile, by `name` or id (default: the default profile)")
	// ACP has an editor run a terminal login by adding arguments to the agent's own command.
	cmd.Flags().StringVar(&login, "login", "", "run the terminal login with this `id` instead; editors add this themselves")
	return cmd
}

func loginArgs(dir, profileID, methodID string) []string {
	return []string{"agents", "login", "--data", dir, "--method", methodID, "--", profileID}
}

func runBridge(cmd *cobra.Command, agent, dir, self string) error {
	var handlers client.Handlers
	folder := folderAt(dir)
	b := bridge.New(cmd.InOrStdin(), cmd.OutOrStdout(), bridge.Options{
		Agent: agent, Env: callerEnv(), Log: folder.Notify, Disconnected: client.ErrDisconnected,
		Connect: func(start bool) (c bridge.Server, err error) {
			if start {
				c, _, err = connectServer(cmd, handlers)
			} else {
				c, _, err = folder.Dial(cmd.Context(), handlers)
			}
			return c, err
		},
		LoginArgs: func(profileID, methodID string) []string { return []string{"--agent", profileID, "--login", methodID} },
		LoginCommand: func(profileID, methodID string) []string {
			return append([]string{self}, loginArgs(dir, profileID, methodID)...)
		},
	})
	handlers = client.Handlers{
		Events: b.Events, Notification: b.Notification,
		Question:  func(q *client.Question) { b.Ask(q.SessionID, q.Permission, q.Elicitation, q) },
		Withdrawn: func(q *client.Question) { b.Withdraw(q.SessionID, q) },
	}
	return b.Serve()
}
