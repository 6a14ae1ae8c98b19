package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"turnlog/agents"
	"turnlog/agents/jsonrpc"
	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
	"turnlog/gateway/daemon"
)

func newLoginCommand() *cobra.Command {
	var methodID string
	cmd := &cobra.Command{
		Use:   "login NAME",
		Short: "Log an agent in",
		Long: `Log an agent in, by one of the methods that it offers: in a browser, on this terminal, or with
a key. A key is taken from this shell's variable or asked for, and kept in the profile.`,
		Example: `  turnlog agents login claude
  turnlog agents login codex --method openai-api-key`,
		Args: filledArgs(1, 1), ValidArgsFunction: firstArg(completeProfiles),
		RunE: func(cmd *cobra.Command, args []string) error { return logIn(cmd, args[0], methodID) },
	}
	cmd.Flags().StringVar(&methodID, "method", "", "the method's `id`, as \"turnlog agents probe\" lists it")
	return cmd
}

// login is one run of the command.
type login struct {
	cmd     *cobra.Command
	client  *client.Client
	profile domain.Profile
	method  domain.AuthMethod
	out     *term.Printer
}

// logIn goes through a server, since some agents hold a login only in their process.
func logIn(cmd *cobra.Command, name, methodID string) (err error) {
	l := login{cmd: cmd, out: term.NewPrinter(os.Stderr)}
	if l.profile, err = findProfile(cmd, name); err != nil {
		return err
	}
	ctx, restore := interruptible(cmd)
	defer restore()
	var done func()
	l.client, done, err = connectServer(cmd, client.Handlers{Notification: func(note *jsonrpc.Request) {
		var link domain.LoginLink
		if note.Method == "ui/agents.login_link" && note.Decode(&link) == nil {
			warn("%s\nOpen this page to go on: %s", link.Message, term.OneLine(link.URL))
		}
	}})
	if err != nil {
		return err
	}
	defer done()
	var probed domain.Probed
	if err := l.client.Call(ctx, "ui/agents.probe", params{"profileId": l.profile.ID, "env": callerEnv()}, &probed); err != nil {
		return err
	}
	if l.method, err = l.choose(ctx, probed.AuthMethods, methodID); err != nil {
		return err
	}
	switch l.method.Type {
	case "terminal":
		err = l.onTerminal(ctx)
	case "env_var":
		if err = l.saveVariables(ctx); err == nil {
			err = l.authenticate(ctx)
		}
	default:
		err = l.authenticate(ctx)
	}
	if err != nil {
		return err
	}
	return say("Logged in to %s.", handle(l.profile))
}

func (l login) choose(ctx context.Context, methods []domain.AuthMethod, id string) (domain.AuthMethod, error) {
	if i := slices.IndexFunc(methods, func(m domain.AuthMethod) bool { return m.ID == id || (id == "" && len(methods) == 1) }); i >= 0 {
		return methods[i], nil
	}
	if len(methods) == 0 {
		return domain.AuthMethod{}, fmt.Errorf("%[1]s offers no login; if it needs a key, add that with `turnlog agents set %[1]s --env NAME`", handle(l.profile))
	}
	var list strings.Builder
	for i, m := range methods {
		fmt.Fprintf(&list, "\n  %d. %s", i+1, term.OneLine(m.ID+": "+m.Name+". "+m.Description))
	}
	if id != "" || !term.IsTerminal(os.Stdin) {
		return domain.AuthMethod{}, usageError("give --method the id of one of %s's login methods:%s", handle(l.profile), &list)
	}
	l.out.Line(term.Plain, "%s offers:%s", handle(l.profile), &list)
	for {
		line, err := new(term.Keyboard).Ask(ctx, l.out, "Choose a number:")
		if err != nil {
			return domain.AuthMethod{}, context.Canceled
		}
		if number, _ := strconv.Atoi(line); number >= 1 && number <= len(methods) {
			return methods[number-1], nil
		}
	}
}

func (l login) authenticate(ctx context.Context) error {
	hint("Waiting for %s. It may open a browser.", handle(l.profile))
	return l.client.Call(ctx, "ui/agents.authenticate", params{"profileId": l.profile.ID, "methodId": l.method.ID, "env": callerEnv()}, nil)
}

func (l login) onTerminal(ctx context.Context) error {
	dir, dirErr := dataDir(l.cmd)
	profiles, catalogErr := readCatalog(l.cmd)
	token, tokenErr := daemon.ReadToken(dir)
	if err := errors.Join(dirErr, catalogErr, tokenErr); err != nil {
		return err
	}
	launch, err := profiles.Resolve(ctx, l.profile)
	if err == nil {
		err = agents.TerminalLogin(ctx, dir, launch, l.method, []string{token})
	}
	if err != nil {
		return err
	}
	// A process that started before the login may not see it.
	return l.client.Call(ctx, "ui/agents.restart", params{"profileId": l.profile.ID, "onlyIdle": true, "env": callerEnv()}, nil)
}

func (l login) saveVariables(ctx context.Context) error {
	var wanted struct {
		Link string `json:"link"`
		Vars []struct {
			Name     string `json:"name"`
			Optional bool   `json:"optional"`
		} `json:"vars"`
	}
	if err := json.Unmarshal(l.method.Rest, &wanted, domain.Lenient); err != nil {
		return fmt.Errorf("the method %s names no variable; add its key with `turnlog agents set %s --env NAME`", l.method.ID, handle(l.profile))
	}
	if wanted.Link != "" {
		l.out.Line(term.Plain, "You can get a key at %s", term.OneLine(wanted.Link))
	}
	profile := l.profile.Public()
	for _, variable := range wanted.Vars {
		value := os.Getenv(variable.Name)
		if value != "" {
			l.out.Line(term.Plain, "Keeping this shell's %s in the profile.", variable.Name)
		} else if term.IsTerminal(os.Stdin) {
			var err error
			if value, err = term.AskSecret(ctx, l.out, term.OneLine(variable.Name)+" (not shown):"); err != nil {
				return context.Canceled
			}
		}
		_ = l.out.Flush()
		if value != "" {
			profile.Env[variable.Name] = value
		} else if l.profile.Env[variable.Name] == "" && !variable.Optional {
			return fmt.Errorf("this login needs %s; export it and try again, or enter it on a terminal", variable.Name)
		}
	}
	return l.client.Call(ctx, "ui/agents.update_profile", patchFor(profile), nil)
}
