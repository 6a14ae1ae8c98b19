package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"turnlog/agents/jsonrpc"
	"turnlog/gateway"
	"turnlog/gateway/client"
	"turnlog/gateway/daemon"
)

func folderAt(dir string) daemon.Folder {
	return daemon.Folder{Dir: dir, Version: version(), Notify: func(message string) { warn("%s", message) }}
}

func folderOf(cmd *cobra.Command) (daemon.Folder, error) {
	dir, err := dataDir(cmd)
	return folderAt(dir), err
}

// connect goes through the folder's server, or opens the folder in this process
// when none runs. Other commands then wait until done is called.
func connect(cmd *cobra.Command, handlers client.Handlers) (c *client.Client, done func(), err error) {
	dir, err := dataDir(cmd)
	if err != nil {
		return nil, nil, err
	}
	ctx, folder := cmd.Context(), folderAt(dir)
	for ctx.Err() == nil {
		c, _, err := folder.Dial(ctx, handlers)
		if err == nil {
			return c, c.Close, nil
		}
		if !errors.Is(err, daemon.ErrNoServer) {
			return nil, nil, err
		}
		claim, err := folder.Hold(ctx)
		if _, held := errors.AsType[*daemon.HeldError](err); held {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		return openHere(ctx, folder, claim, handlers)
	}
	return nil, nil, ctx.Err()
}

// openHere serves a claimed folder to one client inside this process.
func openHere(ctx context.Context, folder daemon.Folder, claim *daemon.Claim, handlers client.Handlers) (*client.Client, func(), error) {
	var s settings
	var access gateway.Access
	var a *app
	err := s.complete(s.flags(), folder.Dir)
	if err == nil {
		access.Token, err = claim.Token()
	}
	if err == nil {
		a, err = openApp(ctx, s, access, func() {})
	}
	if err != nil {
		return nil, nil, errors.Join(err, claim.Release())
	}
	near, far := jsonrpc.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		a.gateway.Serve(far, true)
	}()
	c := client.New(near, handlers)
	return c, func() {
		c.Close()
		<-served
		if err := errors.Join(a.close(context.WithoutCancel(ctx)), claim.Release()); err != nil {
			folder.Notify(err.Error())
		}
	}, nil
}

// connectServer uses the running server, or starts one in the background.
func connectServer(cmd *cobra.Command, handlers client.Handlers) (c *client.Client, done func(), err error) {
	dir, err := dataDir(cmd)
	if err != nil {
		return nil, nil, err
	}
	if c, _, err = folderAt(dir).DialOrStart(cmd.Context(), handlers, backgroundServer(dir)); err != nil {
		return nil, nil, err
	}
	return c, c.Close, nil
}

// callerEnv is what `env` carries in create, prompt and load.
func callerEnv() map[string]string {
	env := map[string]string{}
	for _, variable := range os.Environ() {
		// Windows keeps each drive's folder in a variable whose name starts with =.
		if name, value, _ := strings.Cut(variable, "="); name != "" {
			env[name] = value
		}
	}
	return env
}
