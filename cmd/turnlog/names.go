package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"uuid"

	"github.com/spf13/cobra"

	"turnlog/agents/catalog"
	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// resolveSession returns the id of the one session that starts with prefix.
func resolveSession(ctx context.Context, c *client.Client, prefix string) (string, error) {
	if prefix = strings.TrimSpace(prefix); prefix == "" {
		return "", usageError("the session id is empty; `turnlog sessions` lists them")
	}
	if id, err := uuid.Parse(prefix); err == nil && id.String() == prefix {
		return prefix, nil
	}
	const listed = 10
	var matches []domain.Summary
	for _, spelling := range slices.Compact([]string{prefix, strings.ToLower(prefix)}) {
		if len(matches) == 0 {
			if err := c.Call(ctx, "ui/session.list", domain.ListQuery{Prefix: spelling, Limit: listed}, &matches); err != nil {
				return "", err
			}
		}
	}
	var choices strings.Builder
	for _, match := range matches {
		if len(matches) == 1 || match.ID == prefix {
			return match.ID, nil
		}
		fmt.Fprintf(&choices, "\n  %s  %s", match.ID, term.OneLine(match.Name))
	}
	if len(matches) == 0 {
		return "", domain.NoSuchSession(prefix)
	}
	return "", fmt.Errorf("several session ids start with %q, so it is ambiguous; type more of one:%s", prefix, &choices)
}

// findSession is resolveSession with the session's summary.
func findSession(ctx context.Context, c *client.Client, prefix string) (domain.Summary, error) {
	var snapshot domain.Snapshot
	id, err := resolveSession(ctx, c, prefix)
	if err == nil {
		err = c.Call(ctx, "ui/session.snapshot", domain.SnapshotQuery{SessionID: id, Limit: 1}, &snapshot)
	}
	return snapshot.Session, err
}

// filledArgs accepts from least to most arguments, none of them blank: an
// unset shell variable must not come to mean the default, or everything.
func filledArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch _, names, _ := strings.Cut(cmd.Use, " "); {
		case len(args) < least:
			return fmt.Errorf("%s is missing", strings.TrimSuffix(strings.Fields(names)[len(args)], "..."))
		case len(args) > most:
			return fmt.Errorf("%q is one argument too many", args[most])
		case slices.ContainsFunc(args, func(arg string) bool { return strings.TrimSpace(arg) == "" }):
			return errors.New("an argument is empty")
		}
		return nil
	}
}

// readCatalog returns the folder's profiles as this shell sees them. It is for
// reading only: changes go through whoever holds the folder.
func readCatalog(cmd *cobra.Command) (*catalog.Catalog, error) {
	s, err := settingsOf(cmd)
	if err != nil {
		return nil, err
	}
	return openCatalog(s)
}

// findProfile returns the profile with an id or a name, secrets included.
func findProfile(cmd *cobra.Command, name string) (domain.Profile, error) {
	profiles, err := readCatalog(cmd)
	if err != nil {
		return domain.Profile{}, err
	}
	return profiles.Profile(name)
}

// handle is what a user types for a profile.
func handle(profile domain.Profile) string {
	if profile.ID == profile.AgentID {
		return profile.ID
	}
	return profile.Name
}

// agentNames returns a function that names a session's agent.
func agentNames(cmd *cobra.Command) func(id string) string {
	names := map[string]string{}
	if profiles, err := readCatalog(cmd); err == nil {
		for _, profile := range profiles.Profiles() {
			names[profile.ID] = handle(profile)
		}
	}
	return func(id string) string {
		if name, known := names[id]; known {
			return name
		}
		if _, err := uuid.Parse(id); err == nil {
			return "(no profile)"
		}
		return id
	}
}

// firstArg limits a completion to a command's first argument.
func firstArg(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

// completeFrom offers the words that list finds. It neither waits long for the folder nor creates it.
func completeFrom[T any](method string, query func(typed string) any, word func(T) (value, description string)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
		const patience = 2 * time.Second
		ctx, cancel := context.WithTimeout(cmd.Context(), patience)
		defer cancel()
		cmd.SetContext(ctx)
		var found []T
		if dir, err := dataDir(cmd); err == nil && isFolder(dir) {
			_ = withClient(cmd, client.Handlers{}, func(ctx context.Context, c *client.Client) error { return c.Call(ctx, method, query(typed), &found) })
		}
		for _, item := range found {
			value, description := word(item)
			words = offer(words, typed, value, description)
		}
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func offer(words []cobra.Completion, typed, value, description string) []cobra.Completion {
	if !strings.HasPrefix(value, typed) {
		return words
	}
	return append(words, cobra.CompletionWithDesc(term.OneLine(value), term.OneLine(description)))
}

var completeSessions = completeFrom("ui/session.list",
	func(typed string) any { return domain.ListQuery{Prefix: typed, Limit: 50} },
	func(s domain.Summary) (string, string) { return s.ID, s.Name })

var completeCatalog = completeFrom("ui/agents.list",
	func(string) any { return params{} },
	func(e domain.CatalogEntry) (string, string) { return e.ID, e.Name })

func completeProfiles(cmd *cobra.Command, _ []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	if profiles, err := readCatalog(cmd); err == nil {
		for _, profile := range profiles.Profiles() {
			words = offer(words, typed, handle(profile), profile.Name)
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func agentFlag(cmd *cobra.Command, agent *string, usage string) {
	cmd.Flags().StringVarP(agent, "agent", "a", "", usage)
	_ = cmd.RegisterFlagCompletionFunc("agent", completeProfiles)
}

func sessionFlag(cmd *cobra.Command, session *string, usage string) {
	cmd.Flags().VarP(textFlag{session, func(text string) (string, error) { return text, nil }}, "session", "s", usage)
	_ = cmd.RegisterFlagCompletionFunc("session", completeSessions)
}

// workingFolder is the folder that a new session gets.
func workingFolder() (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("cannot tell the current folder: %w; change to one that exists", err)
	}
	return folder, nil
}
